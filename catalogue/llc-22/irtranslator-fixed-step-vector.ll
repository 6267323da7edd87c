; RUN: not --crash llc -mtriple=aarch64 -global-isel -global-isel-abort=0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after irtranslator: Destination type must be a scalable vector
; Model-labelled: A step vector of fixed length is translated to G_STEP_VECTOR, which takes only scalable ones.
; Pass: irtranslator
; Kind: verifier
; Target: aarch64
; Fails on: 20, 22
; Passes on: 18
; CHECK: Destination type must be a scalable vector
define void @f(ptr %p, ptr %o) {
  %r = call <2 x i32> @llvm.stepvector()
  store <2 x i32> %r, ptr %o
  ret void
}
