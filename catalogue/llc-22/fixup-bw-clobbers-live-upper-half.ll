; RUN: llc -mtriple=x86_64 -o - %s | FileCheck %s
; Wrong code after x86-fixup-bw-insts: wrong value: at the exit, memory at 0x6ce59001a4fcef88: expected 0x79a0326d, got 0x0000326d
; Pass: x86-fixup-bw-insts
; Kind: miscompile
; Target: x86_64
; Fails on: 22
; Executed: @f(%p = 0x0000000103451900, %out = 0x0000000103451d00) leaves 0x0000000000000000 at address 0x103451d00, and the right value is 0x0000000103450000
define void @f(ptr %p, ptr %out) {
  %x = load i64, ptr %p
  %q = inttoptr i64 %x to ptr
  %low = load i16, ptr %q
  %wide = zext i16 %low to i64
  %high = and i64 %x, -65536
  %r = or i64 %high, %wide
  store i64 %r, ptr %out
  ret void
}

; CHECK: movq (%rdi), %rax
; CHECK: movzwl (%rax), %eax
; CHECK: movq %rax, (%rsi)
; CHECK: retq
