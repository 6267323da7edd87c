; RUN: llc -mtriple=x86_64-linux-gnu -O2 -global-isel -o - %s | FileCheck %s
; Wrong code after prologepilog: defined value became undefined: at the return, lane 0 of $ax: expected 0x0008, got undef
; Model-labelled: With GlobalISel, a preserve_most or preserve_all function saves RAX, and restores it over its own result.
; Pass: prologepilog
; Kind: miscompile
; Target: x86_64-linux-gnu
; Fails on: 8-9, 11-20, 22
; Executed: @f(%a0 = 0x7a60) returns 0x0000, and the right value is 0x7a60
define preserve_mostcc i16 @f(i16 %a0) {
entry:
  ret i16 %a0
}

; CHECK: pushq %rax
; CHECK: movl %edi, %eax
; CHECK: popq %rax
; CHECK: retq
