; RUN: not --crash llc -mtriple=aarch64 -global-isel -global-isel-abort=0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after irtranslator: G_SHUFFLE_VECTOR must have vector dst
; Model-labelled: Deinterleaving a vector of two elements makes a G_SHUFFLE_VECTOR whose result is a scalar.
; Pass: irtranslator
; Kind: verifier
; Target: aarch64
; Fails on: 19-20, 22
; Passes on: 18
; CHECK: G_SHUFFLE_VECTOR must have vector dst
define void @f(ptr %p, ptr %o) {
  %x = load <2 x i32>, ptr %p
  %s = call {<1 x i32>, <1 x i32>} @llvm.vector.deinterleave2(<2 x i32> %x)
  %r = extractvalue {<1 x i32>, <1 x i32>} %s, 1
  store <1 x i32> %r, ptr %o
  ret void
}
