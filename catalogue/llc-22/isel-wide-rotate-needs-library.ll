; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in amdgpu-isel: unsupported library call operation
; Model-labelled: A rotate of an i65 is expanded with a 128-bit remainder, for which AMDGPU has no library call.
; Pass: amdgpu-isel
; Kind: fatal
; Target: amdgcn
; Fails on: 18-20, 22
; CHECK: unsupported library call operation
define void @f(i128 %xw, i128 %yw, ptr addrspace(1) %o) {
  %x = trunc i128 %xw to i65
  %y = trunc i128 %yw to i65
  %r = call i65 @llvm.fshr(i65 %x, i65 %x, i65 %y)
  %e = zext i65 %r to i128
  store i128 %e, ptr addrspace(1) %o
  ret void
}
