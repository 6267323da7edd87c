; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after machine-scheduler: No live segment at use
; Model-labelled: After the AMDGPU scheduler has moved the copies from inline-asm outputs that name registers, a read of one has no live segment.
; Pass: machine-scheduler
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 13-20, 22
; CHECK: No live segment at use
define void @f(ptr addrspace(1) %out, i32 %a0) {
entry:
  %v1 = call { i32, i32 } asm sideeffect "; def 1", "={v8},={v0}"()
  %v2 = extractvalue { i32, i32 } %v1, 0
  %v3 = and i32 %a0, 33554431
  store i32 %v2, ptr addrspace(1) %out, align 4
  %v4 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 4
  store i32 %v3, ptr addrspace(1) %v4, align 4
  ret void
}
