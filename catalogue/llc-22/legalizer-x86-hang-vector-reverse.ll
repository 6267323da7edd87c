; RUN: llc -mtriple=x86_64 -global-isel -global-isel-abort=0 -o /dev/null %s
; UNSUPPORTED: true
; Hang in legalizer: does not end
; Model-labelled: The X86 legalizer does not end on the reversal of a vector of three elements.
; Pass: legalizer
; Kind: hang
; Target: x86_64
; Fails on: 19-20, 22
; Passes on: 18
define void @f(ptr %p, ptr %o) {
  %x = load <3 x i32>, ptr %p
  %r = call <3 x i32> @llvm.vector.reverse(<3 x i32> %x)
  store <3 x i32> %r, ptr %o
  ret void
}
