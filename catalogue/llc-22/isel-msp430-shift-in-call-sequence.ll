; RUN: not --crash llc -mtriple=msp430 -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-selection: Call frame size on entry does not match value computed from predecessor
; Model-labelled: A shift by a variable becomes a loop inside a call sequence on MSP430, and the new blocks lack the size of the call frame.
; Pass: instruction-selection
; Kind: verifier
; Target: msp430
; Fails on: 18-20, 22
; CHECK: Call frame size on entry does not match value computed from predecessor
define void @f(i8 %a0, i32 %a1, i32 %a2, i32 %a3) {
entry:
  %v1 = and i8 %a0, 7
  %v2 = lshr i8 %a0, %v1
  call void @callee_void_i8_i8_i32_i8_i32_i8_i8_i32_i32_i32(i8 %v2, i8 %v2, i32 %a1, i8 %v1, i32 -268435456, i8 %a0, i8 %a0, i32 %a2, i32 %a3, i32 1)
  ret void
}

declare void @callee_void_i8_i8_i32_i8_i32_i8_i8_i32_i32_i32(i8, i8, i32, i8, i32, i8, i8, i32, i32, i32)
