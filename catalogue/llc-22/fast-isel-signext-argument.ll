; RUN: llc -mtriple=aarch64 -O0 -global-isel=0 -o - %s | FileCheck %s
; Wrong code after aarch64-isel: wrong value: at the return, lane 1 of $x0: expected 0xffffffff, got 0x00000000
; Model-labelled: FastISel takes a signext i16 argument to be extended to 64 bits, and emits nothing for its sext to i64.
; Pass: aarch64-isel
; Kind: miscompile
; Target: aarch64
; Fails on: 16-20, 22
; Executed: @f(%a0 = 0x8000) returns 0x00000000ffff8000, and the right value is 0xffffffffffff8000
define i64 @f(i16 signext %a0) {
entry:
  %v1 = sext i16 %a0 to i64
  ret i64 %v1
}

; CHECK: ret
