; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O0 -global-isel -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after regbankselect: Multiple virtual register defs in SSA form
; Model-labelled: Truncating a vector that inline asm leaves in AGPRs gives one virtual register two defs.
; Pass: regbankselect
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 12-16, 20, 22
; Passes on: 11
; CHECK: Multiple virtual register defs in SSA form
define <4 x i8> @f() {
entry:
  %v1 = call <4 x i32> asm sideeffect "; def 1", "=a"()
  %v2 = trunc <4 x i32> %v1 to <4 x i8>
  %v3 = add <4 x i8> %v2, <i8 46, i8 46, i8 46, i8 46>
  ret <4 x i8> %v3
}
