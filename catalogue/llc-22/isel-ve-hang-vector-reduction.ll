; RUN: llc -mtriple=ve -O0 -o /dev/null %s
; UNSUPPORTED: true
; Hang in ve-isel: does not end
; Model-labelled: VE does not end on the XOR of the elements of a vector.
; Pass: ve-isel
; Kind: hang
; Target: ve
; Fails on: 18-20, 22
; Passes on: 14-17
define i32 @f(<2 x i32> %a0) {
entry:
  %v1 = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %a0)
  ret i32 %v1
}

declare i32 @llvm.vector.reduce.xor.v2i32(<2 x i32>)
