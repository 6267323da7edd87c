; RUN: not --crash llc -mtriple=avr -mcpu=atmega328p -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after avr-expand-pseudo: Using an undefined physical register
; Model-labelled: A 16-bit store of an undef register is expanded on AVR into two stores that lack the undef flag.
; Pass: avr-expand-pseudo
; Kind: verifier
; Target: avr
; Fails on: 22
; CHECK: Using an undefined physical register
define void @f(ptr %out, <8 x i16> %a0, i1 %a1) {
entry:
  %v1 = shufflevector <8 x i16> %a0, <8 x i16> <i16 1, i16 1, i16 1, i16 1, i16 1, i16 1, i16 1, i16 1>, <8 x i32> <i32 6, i32 7, i32 poison, i32 poison, i32 10, i32 11, i32 12, i32 poison>
  %v2 = or <8 x i16> %v1, <i16 2747, i16 2747, i16 2747, i16 2747, i16 2747, i16 2747, i16 2747, i16 2747>
  br i1 %a1, label %leave43, label %stay43
leave43:
  ret void
stay43:
  %v3 = getelementptr inbounds i8, ptr %out, i32 32
  store <8 x i16> %v2, ptr %v3, align 16
  ret void
}
