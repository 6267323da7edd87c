; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O2 -global-isel -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after si-post-ra-bundler: Using an undefined physical register
; Model-labelled: The header of a bundle of loads and stores reads a register pair that nothing has defined before it.
; Pass: si-post-ra-bundler
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 14-20, 22
; CHECK: Using an undefined physical register
define void @f(i32 %a0, ptr addrspace(1) %out, i32 %a1, <4 x i32> %a2, i64 %a3, i1 %a4, i1 %a5) "amdgpu-waves-per-eu"="8" {
entry:
  %v1 = alloca i8, i32 16, align 16, addrspace(5)
  store <4 x i32> %a2, ptr addrspace(5) %v1, align 16
  call void @callee_void()
  %v2 = icmp ne i32 %a1, 0
  br i1 %v2, label %then17, label %join17
then17:
  %v3 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 16
  store i32 %a0, ptr addrspace(1) %v3, align 4
  ret void
join17:
  br i1 %a5, label %leave49, label %stay49
leave49:
  ret void
stay49:
  br i1 %a4, label %then54, label %else54
then54:
  %v4 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 40
  store i64 %a3, ptr addrspace(1) %v4, align 8
  ret void
else54:
  store i32 %a1, ptr addrspace(5) %v1, align 4
  ret void
}

declare void @callee_void()
