; RUN: not llc -mtriple=spirv64 -O0 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in instruction-select: cannot select: %4:id(s64), %5:_(s64) = G_SSUBO %0:iid, %6:iid
; Model-labelled: SPIR-V cannot select a signed subtraction with overflow.
; Pass: instruction-select
; Kind: fatal
; Target: spirv64
; Fails on: 20, 22
; CHECK: cannot select: %4:id(s64), %5:_(s64) = G_SSUBO %0:iid, %6:iid
define i16 @f(i16 %a0) {
entry:
  %v1 = call { i16, i1 } @llvm.ssub.with.overflow.i16(i16 %a0, i16 1)
  %v2 = extractvalue { i16, i1 } %v1, 0
  ret i16 %v2
}

declare { i16, i1 } @llvm.ssub.with.overflow.i16(i16, i16)
