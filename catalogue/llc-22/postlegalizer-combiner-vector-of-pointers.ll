; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel -global-isel-abort=0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after amdgpu-postlegalizer-combiner: operand types must be all-vector or all-scalar
; Model-labelled: For a vector of three pointers, the AMDGPU combiner makes an instruction that mixes a vector with a scalar.
; Pass: amdgpu-postlegalizer-combiner
; Kind: verifier
; Target: amdgcn
; Fails on: 16-20, 22
; Passes on: 15
; CHECK: operand types must be all-vector or all-scalar
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %o) {
  %x = load <3 x ptr>, ptr addrspace(1) %p
  %r = getelementptr i32, <3 x ptr> %x, i16 3
  store <3 x ptr> %r, ptr addrspace(1) %o
  ret void
}
