; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in amdgpu-isel: Do not know how to promote this operator's operand!
; Model-labelled: The type legalizer cannot promote an operand in a saturating conversion of three halves to i24.
; Pass: amdgpu-isel
; Kind: fatal
; Target: amdgcn
; Fails on: 18-20, 22
; CHECK: Do not know how to promote this operator's operand!
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %o) {
  %x = load <3 x half>, ptr addrspace(1) %p
  %c = call <3 x i24> @llvm.fptosi.sat(<3 x half> %x)
  %r = sext <3 x i24> %c to <3 x i32>
  store <3 x i32> %r, ptr addrspace(1) %o
  ret void
}
