; RUN: llc -mtriple=aarch64 -global-isel -o - %s | FileCheck %s
; Wrong code after legalizer: defined value became undefined: at the return, lane 0 of $w0: expected 0x????0000, got undef
; Pass: legalizer
; Kind: miscompile
; Target: aarch64
; Fails on: 22
; Executed: @f(%x = 0xf29b, %n = 0xfd80) returns 0xffff, and the right value is 0x0d64
declare i16 @llvm.fshl.i16(i16,i16,i16)
define i16 @f(i16 %x, i16 %n) {
  %r = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 %n)
  %c = xor i16 %r, -1
  ret i16 %c
}

; CHECK: mov x8, xzr
; CHECK: neg w9, w1
; CHECK: and w10, w0, #0xffff
; CHECK: sub x8, x8, w9, uxth
; CHECK: and x9, x9, #0xf
; CHECK: lsr w9, w10, w9
; CHECK: and x8, x8, #0xf
; CHECK: lsl w8, w0, w8
; CHECK: eon w0, w9, w8
; CHECK: ret
