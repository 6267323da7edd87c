; RUN: llc -mtriple=aarch64 -global-isel -global-isel-abort=0 -o /dev/null %s
; UNSUPPORTED: true
; Hang in legalizer: does not end
; Model-labelled: The AArch64 legalizer does not end on a count of leading zeros in a vector of i1 or i24.
; Pass: legalizer
; Kind: hang
; Target: aarch64
; Fails on: 22
; Passes on: 18-20
define void @f(<8 x i32> %x, ptr %out) {
  %bits = trunc <8 x i32> %x to <8 x i1>
  %r = call <8 x i1> @llvm.ctlz.v8i1(<8 x i1> %bits, i1 false)
  %wide = zext <8 x i1> %r to <8 x i32>
  store <8 x i32> %wide, ptr %out
  ret void
}
