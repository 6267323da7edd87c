; RUN: llc -mtriple=aarch64 -O0 -o - %s | FileCheck %s
; Wrong code after aarch64-O0-prelegalizer-combiner: wrong value: at the return, lane 0 of $x0: expected 0x00000089, got 0xffffff89
; Pass: aarch64-O0-prelegalizer-combiner
; Kind: miscompile
; Target: aarch64
; Fails on: 22
; Executed: @f(%p = 0x0000000103451900, %q = 0x0000000103451d00) returns 0xffffffffffffffff, and the right value is 0x00000000000000ff
define i64 @f(ptr %p, ptr %q) {
  %b = load i8, ptr %p
  %h = zext i8 %b to i16
  %w = zext i16 %h to i32
  store i32 %w, ptr %q
  %s = sext i16 %h to i64
  ret i64 %s
}

; CHECK: ldrsb x0, [x0]
; CHECK: mov w8, w0
; CHECK: and w8, w8, #0xffff
; CHECK: str w8, [x1]
; CHECK: ret
