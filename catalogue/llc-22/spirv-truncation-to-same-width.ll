; RUN: not --crash llc -mtriple=spirv64 -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after spirv-postlegalizer: Generic truncate has destination type no smaller than source
; Model-labelled: For SPIR-V, a truncation that is followed by an extension becomes a G_TRUNC between types of one width.
; Pass: spirv-postlegalizer
; Kind: verifier
; Target: spirv64
; Fails on: 22
; CHECK: Generic truncate has destination type no smaller than source
define i32 @f(i64 %a0) {
entry:
  %v1 = trunc i64 %a0 to i8
  %v2 = zext i8 %v1 to i32
  ret i32 %v2
}
