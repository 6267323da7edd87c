; RUN: not --crash llc -mtriple=r600 -mcpu=cypress -O0 -o /dev/null %s 2>&1 | FileCheck %s
; Crash in finalize-isel: SIGSEGV in MCRegisterInfo::getCachedAliasesOf
; Model-labelled: At -O0, R600 crashes on stores to a stack of some hundred bytes.
; Pass: finalize-isel
; Kind: crash
; Target: r600
; Fails on: 17-20, 22
; CHECK: Running pass 'Finalize ISel and expand pseudo-instructions' on function '@f'
define void @f(i16 %a0, <4 x i32> %a1) {
entry:
  %v1 = alloca i8, i32 100, align 16, addrspace(5)
  %v2 = alloca i8, i32 400, align 16, addrspace(5)
  store <4 x i32> %a1, ptr addrspace(5) %v2, align 16
  store i16 %a0, ptr addrspace(5) %v1, align 2
  ret void
}
