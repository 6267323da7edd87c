; RUN: not --crash llc -mtriple=aarch64 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in aarch64-isel: Cannot select: N: i32 = any_extend N
; Model-labelled: An ldexp of a bfloat leaves an any_extend that AArch64 cannot select.
; Pass: aarch64-isel
; Kind: fatal
; Target: aarch64
; Fails on: 18-20, 22
; CHECK: Cannot select: {{.+}}: i32 = any_extend {{.+}}
define void @f(ptr %p, ptr %o) {
  %x = load bfloat, ptr %p
  %i = load i32, ptr %p
  %r = call bfloat @llvm.ldexp(bfloat %x, i32 %i)
  store bfloat %r, ptr %o
  ret void
}
