; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -global-isel -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after phi-node-elimination: illegal copy from vector register to SGPR
; Model-labelled: With GlobalISel, a branch on an inline-asm output that names a VGPR leads to a copy from a vector register to an SGPR.
; Pass: phi-node-elimination
; Kind: verifier
; Target: amdgcn
; Fails on: 20, 22
; CHECK: illegal copy from vector register to SGPR
define amdgpu_kernel void @f() {
entry:
  br label %b1
b1:
  %v2 = call i32 asm sideeffect "; def 2", "=s"()
  %v3 = icmp sgt i32 %v2, 0
  br i1 %v3, label %b1, label %b3
b3:
  %v8 = call i32 asm sideeffect "; def 5", "={v8}"()
  %v9 = icmp eq i32 %v8, 0
  br i1 %v9, label %b1, label %b4
b4:
  %v10 = call <2 x i32> asm sideeffect "; def 6", "={v[8:9]}"()
  br label %b3
}
