; RUN: not --crash llc -mtriple=lanai -O2 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-selection: MBB exits via conditional branch/fall-through but ends with a barrier instruction!
; Model-labelled: Lanai's conditional branch is marked as a barrier, so the verifier rejects each block that falls through after one.
; Pass: instruction-selection
; Kind: verifier
; Target: lanai
; Fails on: 8-9, 11-20, 22
; CHECK: MBB exits via conditional branch/fall-through but ends with a barrier instruction!
define void @f(i32 %a0) {
entry:
  switch i32 %a0, label %join9 [ i32 0, label %first9 i32 1, label %second9 i32 3, label %third9 i32 4, label %first9 i32 5, label %second9 i32 7, label %third9 ]
first9:
  ret void
second9:
  ret void
third9:
  ret void
join9:
  ret void
}
