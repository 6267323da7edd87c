; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O2 -global-isel -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after regbankselect: Type mismatch in generic instruction
; Model-labelled: A sign extension of the truncated result of an inline asm with a tied AGPR pair gets operands of different types.
; Pass: regbankselect
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 11-16, 20, 22
; CHECK: Type mismatch in generic instruction
define i64 @f(i64 %a0) {
entry:
  %v1 = call i64 asm sideeffect "; tied 1", "=&a,0,a"(i64 140737488355328, i64 %a0)
  %v2 = trunc i64 %v1 to i32
  %v3 = sext i32 %v2 to i64
  ret i64 %v3
}
