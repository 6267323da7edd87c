; RUN: not --crash llc -mtriple=avr -mcpu=atmega328p -O1 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-selection: Illegal physical register for instruction
; Model-labelled: A signed compare of an i64 on AVR is selected with a physical register that its instruction does not take.
; Pass: instruction-selection
; Kind: verifier
; Target: avr
; Fails on: 17-20, 22
; CHECK: Illegal physical register for instruction
define void @f(i64 %a0) {
entry:
  %v1 = or i64 %a0, 4294967295
  %v2 = icmp sle i64 %v1, 0
  br i1 %v2, label %then71, label %else71
then71:
  ret void
else71:
  ret void
}
