; RUN: not --crash llc -mtriple=x86_64 -O0 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in x86-isel: Do not know how to scalarize the result of this operator!
; Model-labelled: The type legalizer cannot scalarize a vector compress of one element.
; Pass: x86-isel
; Kind: fatal
; Target: x86_64
; Fails on: 19-20, 22
; Passes on: 18
; CHECK: Do not know how to scalarize the result of this operator!
define void @f(ptr %p, ptr %o) {
  %x = load volatile <1 x i16>, ptr %p
  %y = load volatile <1 x i16>, ptr %p
  %c = icmp ult <1 x i16> %x, %y
  %r = call <1 x i16> @llvm.experimental.vector.compress(<1 x i16> %x, <1 x i1> %c, <1 x i16> %y)
  store <1 x i16> %r, ptr %o
  ret void
}
