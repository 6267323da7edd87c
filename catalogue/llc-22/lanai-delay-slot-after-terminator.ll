; RUN: not --crash llc -mtriple=lanai -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after lanai-delay-slot-filler: Non-terminator instruction after the first terminator
; Model-labelled: Lanai fills the delay slot of a return with instructions that follow the terminator outside a bundle, which the verifier rejects in every function.
; Pass: lanai-delay-slot-filler
; Kind: verifier
; Target: lanai
; Fails on: 8-9, 12-20, 22
; CHECK: Non-terminator instruction after the first terminator
define void @f() {
entry:
  ret void
}
