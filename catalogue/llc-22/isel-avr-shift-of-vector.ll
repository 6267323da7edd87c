; RUN: not --crash llc -mtriple=avr -mcpu=atmega328p -O2 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in verify: Broken function found, compilation aborted!
; Model-labelled: AVR's expansion of shifts by a variable makes invalid IR of a shift of a vector.
; Pass: verify
; Kind: fatal
; Target: avr
; Fails on: 17-20, 22
; CHECK: Broken function found, compilation aborted!
define <4 x i32> @f(<4 x i32> %a0) {
entry:
  %v1 = and <4 x i32> %a0, <i32 31, i32 31, i32 31, i32 31>
  %v2 = lshr <4 x i32> %a0, %v1
  ret <4 x i32> %v2
}
