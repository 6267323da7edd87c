; RUN: llc -mtriple=aarch64 -O0 -global-isel=0 -o - %s | FileCheck %s
; Wrong code after aarch64-isel: wrong value: at the return, lane 0 of $w0: expected 0xfffffffe, got 0x00000002
; Model-labelled: AArch64 FastISel turns an exact division by a negative power of two into a shift, and does not negate the result.
; Pass: aarch64-isel
; Kind: miscompile
; Target: aarch64
; Fails on: 16-20, 22
; Executed: @f(%x = 0x24ae7a60) returns 0x092b9e98, and the right value is 0xf6d46168
define i32 @f(i32 %x) {
  %r = sdiv exact i32 %x, -4
  ret i32 %r
}

; CHECK: asr w0, w0, #2
; CHECK: ret
