; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in amdgpu-isel: Cannot select: N: i16,i16 = sdivrem # D:1 N, N
; Model-labelled: A signed fixed-point division of i8 leaves an sdivrem that AMDGPU cannot select.
; Pass: amdgpu-isel
; Kind: fatal
; Target: amdgcn
; Fails on: 18-20, 22
; CHECK: Cannot select: {{.+}}: i16,i16 = sdivrem # D:1 {{.+}}, {{.+}}
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %o) {
  %x = load i8, ptr addrspace(1) %p
  %y = load i8, ptr addrspace(1) %p
  %r = call i8 @llvm.sdiv.fix(i8 %x, i8 %y, i32 3)
  store i8 %r, ptr addrspace(1) %o
  ret void
}
