; RUN: not --crash llc -mtriple=ve -O0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after postrapseudos: Illegal physical register for instruction
; Model-labelled: At -O0, a 32-bit copy on VE is expanded into an instruction that does not take its registers.
; Pass: postrapseudos
; Kind: verifier
; Target: ve
; Fails on: 14-20, 22
; CHECK: Illegal physical register for instruction
define i32 @f(i32 %a0) {
entry:
  %v1 = mul i32 %a0, -12800
  ret i32 %v1
}
