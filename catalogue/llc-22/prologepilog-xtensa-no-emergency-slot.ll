; RUN: not --crash llc -mtriple=xtensa -O1 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in prologepilog: Error while trying to spill A12 from class AR: Cannot scavenge register without an emergency spill slot!
; Model-labelled: Xtensa finds no register for a stack offset between two calls with vector arguments, and has no slot to spill one.
; Pass: prologepilog
; Kind: fatal
; Target: xtensa
; Fails on: 16, 19, 22
; CHECK: Error while trying to spill A12 from class AR: Cannot scavenge register without an emergency spill slot!
define i64 @f(i32 %a0, <16 x i8> %a1, i64 %a2) "frame-pointer"="all" {
entry:
  %v1 = call <16 x i8> @callee_v16i8_i64_i32_v16i8(i64 %a2, i32 %a0, <16 x i8> %a1)
  %v2 = call i64 @callee_i64_i64_v16i8_i32(i64 -1, <16 x i8> %v1, i32 %a0)
  ret i64 %v2
}

declare <16 x i8> @callee_v16i8_i64_i32_v16i8(i64, i32, <16 x i8>)
declare i64 @callee_i64_i64_v16i8_i32(i64, <16 x i8>, i32)
