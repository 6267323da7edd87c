; RUN: not --crash llc -mtriple=ve -O2 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in ve-isel: Cannot select: N: v256i32 = bswap N
; Model-labelled: VE widens a short vector to 256 elements, and then cannot select a byte swap, a sign extension and other operations on it.
; Pass: ve-isel
; Kind: fatal
; Target: ve
; Fails on: 18-20, 22
; CHECK: Cannot select: {{.+}}: v256i32 = bswap {{.+}}
define <2 x i32> @f(<2 x i32> %a0) {
entry:
  %v1 = call <2 x i32> @llvm.bswap.v2i32(<2 x i32> %a0)
  ret <2 x i32> %v1
}

declare <2 x i32> @llvm.bswap.v2i32(<2 x i32>)
