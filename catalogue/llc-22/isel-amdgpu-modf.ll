; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in amdgpu-isel: Cannot select: N: f32,f32 = fmodf # D:1 N
; Model-labelled: AMDGPU has no lowering of modf, even for float, and cannot select it.
; Pass: amdgpu-isel
; Kind: fatal
; Target: amdgcn
; Fails on: 22
; Passes on: 18
; CHECK: Cannot select: {{.+}}: f32,f32 = fmodf # D:1 {{.+}}
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %o) {
  %x = load <3 x float>, ptr addrspace(1) %p
  %s = call {<3 x float>, <3 x float>} @llvm.modf(<3 x float> %x)
  %r = extractvalue {<3 x float>, <3 x float>} %s, 0
  store <3 x float> %r, ptr addrspace(1) %o
  ret void
}
