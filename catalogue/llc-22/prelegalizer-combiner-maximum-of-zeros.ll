; RUN: llc -mtriple=aarch64 -O2 -global-isel -o - %s | FileCheck %s
; Wrong code after aarch64-prelegalizer-combiner: wrong value: at the return, lane 0 of $s0: expected 0x80000000, got 0x00000000
; Model-labelled: A select of zero for a value below zero becomes a maximum, which gives +0 where the select gives -0.
; Pass: aarch64-prelegalizer-combiner
; Kind: miscompile
; Target: aarch64
; Fails on: 16-20, 22
; Passes on: 8-9, 12-15
; Executed: @f(%x = 0x80000000) returns 0x00000000, and the right value is 0x80000000
define float @f(float %x) {
  %c = fcmp olt float %x, 0.0
  %r = select i1 %c, float 0.0, float %x
  ret float %r
}

; CHECK: movi d1, #0000000000000000
; CHECK: fmax s0, s0, s1
; CHECK: ret
