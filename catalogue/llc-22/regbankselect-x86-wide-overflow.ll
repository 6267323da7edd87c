; RUN: not --crash llc -mtriple=x86_64 -global-isel -global-isel-abort=0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after regbankselect: Register bank is too small for virtual register
; Model-labelled: For a 65-bit subtraction with overflow, X86 gives a register a bank that is too small for it.
; Pass: regbankselect
; Kind: verifier
; Target: x86_64
; Fails on: 19, 22
; Passes on: 18, 20
; CHECK: Register bank is too small for virtual register
define void @f(i128 %xw, i128 %yw, ptr %o) {
  %x = trunc i128 %xw to i65
  %y = trunc i128 %yw to i65
  %s = call {i65, i1} @llvm.usub.with.overflow(i65 %x, i65 %y)
  %r = extractvalue {i65, i1} %s, 1
  %e = zext i1 %r to i32
  store i32 %e, ptr %o
  ret void
}
