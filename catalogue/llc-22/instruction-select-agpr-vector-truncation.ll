; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O2 -global-isel -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-select: Illegal virtual register for instruction
; Model-labelled: A truncation of a vector in AGPRs is selected with instructions that cannot read AGPRs.
; Pass: instruction-select
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 13-20, 22
; CHECK: Illegal virtual register for instruction
define <8 x i16> @f() {
entry:
  %v1 = call { <2 x i32>, <8 x i32> } asm sideeffect "; def 2", "=a,=a"()
  %v2 = extractvalue { <2 x i32>, <8 x i32> } %v1, 1
  %v3 = trunc <8 x i32> %v2 to <8 x i16>
  ret <8 x i16> %v3
}
