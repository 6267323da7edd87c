; RUN: not --crash llc -mtriple=aarch64 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in aarch64-isel: Do not know how to widen the result of this operator!
; Model-labelled: An atomic load or store of a short vector is valid IR, and the type legalizer cannot widen it.
; Pass: aarch64-isel
; Kind: fatal
; Target: aarch64
; Fails on: 22
; CHECK: Do not know how to widen the result of this operator!
define void @f(ptr %p, ptr %o) {
  %r = load atomic <2 x half>, ptr %p monotonic, align 4
  store <2 x half> %r, ptr %o
  ret void
}
