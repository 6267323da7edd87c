; RUN: not --crash llc -mtriple=spirv64 -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after irtranslator: Type mismatch in generic instruction
; Model-labelled: For SPIR-V, an argument of 48 bits gets another type than the instructions that read it.
; Pass: irtranslator
; Kind: verifier
; Target: spirv64
; Fails on: 20, 22
; CHECK: Type mismatch in generic instruction
define i48 @f(i48 %a0) {
entry:
  %v1 = and i48 %a0, %a0
  ret i48 %v1
}
