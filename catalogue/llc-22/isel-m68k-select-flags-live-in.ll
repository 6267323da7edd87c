; RUN: not --crash llc -mtriple=m68k -O0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-selection: MBB has allocatable live-in, but isn't entry, landing-pad, or inlineasm-br-indirect-target.
; Model-labelled: At -O0, a select on M68k becomes blocks that have an allocatable register live in.
; Pass: instruction-selection
; Kind: verifier
; Target: m68k
; Fails on: 22
; CHECK: MBB has allocatable live-in, but isn't entry, landing-pad, or inlineasm-br-indirect-target.
define i32 @f(i32 %a0, ptr %out) {
entry:
  %v1 = icmp sgt i32 %a0, 0
  %v2 = select i1 %v1, i32 255, i32 %a0
  %v3 = zext i32 %v2 to i64
  %v4 = trunc i64 %v3 to i32
  %v5 = sext i1 %v1 to i32
  %v6 = zext i32 %v5 to i64
  %v7 = getelementptr inbounds i8, ptr %out, i32 16
  store i64 %v6, ptr %v7, align 8
  ret i32 %v4
}
