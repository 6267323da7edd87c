; RUN: llc -mtriple=x86_64-linux-gnu -O3 -global-isel -o - %s | FileCheck %s
; Wrong code after legalizer: wrong value: at the exit, memory at 0x4c80b4a22300: expected 0x9e000008, got 0x00000008
; Pass: legalizer
; Kind: miscompile
; Target: x86_64-linux-gnu
; Fails on: 22
; Executed: @f(%out = 0x0000000103451900, %a0 = 0xae7a60) leaves 0xab630d9c00ae7a60 at address 0x103451900, and the right value is 0xab630d9c83ae7a60
define void @f(ptr %out, i24 %a0) {
entry:
  store i24 %a0, ptr %out, align 1
  ret void
}

; CHECK: movl %esi, (%rdi)
; CHECK: retq
