; RUN: not --crash llc -mtriple=aarch64 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in aarch64-isel: Do not know how to scalarize this operator's operand!
; Model-labelled: The type legalizer cannot scalarize the search for the last active element of a vector of one.
; Pass: aarch64-isel
; Kind: fatal
; Target: aarch64
; Fails on: 20, 22
; CHECK: Do not know how to scalarize this operator's operand!
define void @f(ptr %p, ptr %q, ptr %o) {
  %x = load <1 x i8>, ptr %p
  %y = load <1 x i8>, ptr %q
  %c = icmp ult <1 x i8> %x, %y
  %r = call i8 @llvm.experimental.vector.extract.last.active(<1 x i8> %x, <1 x i1> %c, i8 1)
  store i8 %r, ptr %o
  ret void
}
