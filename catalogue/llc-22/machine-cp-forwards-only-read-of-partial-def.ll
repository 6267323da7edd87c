; RUN: llc -mtriple=x86_64-unknown-linux-gnu -o - %s | FileCheck %s
; Wrong code after machine-cp: defined value became undefined: at the return, lane 0 of $rax: expected 0x933846a6, got 0x????46a6
; Pass: machine-cp
; Kind: miscompile
; Target: x86_64-unknown-linux-gnu
; Fails on: 22
; Executed: @f(%x = 0x0000000103451920) returns 0x000000000000b2ac, and the right value is 0x000000010345b2ac
define i64 @f(i64 %x) {
  %p = inttoptr i64 %x to ptr
  %l = load i16, ptr %p
  %z = zext i16 %l to i64
  %h = and i64 %x, -65536
  %r = or i64 %h, %z
  ret i64 %r
}

; CHECK: movzwl (%rdi), %eax
; CHECK: retq
