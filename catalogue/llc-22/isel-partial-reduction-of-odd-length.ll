; RUN: not --crash llc -mtriple=aarch64 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in aarch64-isel: Do not know how to widen the result of this operator!
; Model-labelled: The type legalizer cannot widen a partial reduction into three elements.
; Pass: aarch64-isel
; Kind: fatal
; Target: aarch64
; Fails on: 22
; Passes on: 18
; CHECK: Do not know how to widen the result of this operator!
define void @f(ptr %p, ptr %q, ptr %o) {
  %x = load <6 x i32>, ptr %p
  %a = load <3 x i32>, ptr %q
  %r = call <3 x i32> @llvm.vector.partial.reduce.add(<3 x i32> %a, <6 x i32> %x)
  store <3 x i32> %r, ptr %o
  ret void
}
