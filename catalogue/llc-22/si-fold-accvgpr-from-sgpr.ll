; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O2 -global-isel -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after si-fold-operands: Invalid register class: v_accvgpr_write with an SGPR is not supported on this GPU
; Pass: si-fold-operands
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 22
; CHECK: Invalid register class: v_accvgpr_write with an SGPR is not supported on this GPU
define void @f() {
entry:
  call void asm sideeffect "; use 1", "{a8}"(i32 -67108864)
  ret void
}
