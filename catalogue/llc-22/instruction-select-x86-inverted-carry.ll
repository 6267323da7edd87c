; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=skylake-avx512 -O3 -global-isel -o - %s | FileCheck %s
; Wrong code after instruction-select: wrong value: at the return, lane 0 of $rdx: expected 0xb4a22300, got 0xb4a22301
; Model-labelled: The carry between the halves of a 128-bit addition is set again by a compare with 1, which inverts it.
; Pass: instruction-select
; Kind: miscompile
; Target: x86_64-linux-gnu
; Fails on: 22
; Passes on: 19-20
; Executed: @f(%a0 = 0xfde5ec5c3338be753685d34b24ae7a60) returns 0xfde5ec5c3338be763685d34b24ae7ae0, and the right value is 0xfde5ec5c3338be753685d34b24ae7ae0
define i128 @f(i128 %a0) {
entry:
  %v1 = add i128 %a0, 128
  ret i128 %v1
}

; CHECK: movq %rdi, %rax
; CHECK: movq %rsi, %rdx
; CHECK: addq $128, %rax
; CHECK: setb %cl
; CHECK: cmpb $1, %cl
; CHECK: adcq $0, %rdx
; CHECK: retq
