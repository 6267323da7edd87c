; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in amdgpu-isel: Cannot select: N: i32 = lrint # D:1 N
; Model-labelled: AMDGPU does not promote an lrint or an lround of a bfloat, and cannot select it.
; Pass: amdgpu-isel
; Kind: fatal
; Target: amdgcn
; Fails on: 18-20, 22
; CHECK: Cannot select: {{.+}}: i32 = lrint # D:1 {{.+}}
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %o) {
  %x = load bfloat, ptr addrspace(1) %p
  %r = call i32 @llvm.lrint(bfloat %x)
  store i32 %r, ptr addrspace(1) %o
  ret void
}
