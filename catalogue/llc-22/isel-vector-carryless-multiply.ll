; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck %s
; Crash in amdgpu-isel: SIGSEGV
; Model-labelled: AMDGPU selection crashes on a carry-less multiplication of vectors.
; Pass: amdgpu-isel
; Kind: crash
; Target: amdgcn
; Fails on: 22
; Passes on: 18
; CHECK: Running pass 'AMDGPU DAG->DAG Pattern Instruction Selection' on function '@f'
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %o) {
  %x = load <2 x i32>, ptr addrspace(1) %p
  %y = load <2 x i32>, ptr addrspace(1) %q
  %r = call <2 x i32> @llvm.clmul(<2 x i32> %x, <2 x i32> %y)
  store <2 x i32> %r, ptr addrspace(1) %o
  ret void
}
