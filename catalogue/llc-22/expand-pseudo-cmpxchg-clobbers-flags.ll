; RUN: not --crash llc -mtriple=aarch64-linux-gnu -O0 -global-isel=0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after aarch64-expand-pseudo: Live in register not found to be live out from predecessor.
; Model-labelled: At -O0, the flags of an addition are read after a cmpxchg, whose expansion overwrites them.
; Pass: aarch64-expand-pseudo
; Kind: verifier
; Target: aarch64-linux-gnu
; Fails on: 13, 22
; Passes on: 14-20
; CHECK: Live in register not found to be live out from predecessor.
define i8 @f(i32 %a0, i32 %a1, i32 %a2, ptr %p, i32 %a3) {
entry:
  %v1 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a0, i32 %a1)
  %v2 = extractvalue { i32, i1 } %v1, 1
  %v3 = getelementptr inbounds i8, ptr %p, i32 8
  %v4 = cmpxchg ptr %v3, i32 %a2, i32 %a3 seq_cst monotonic
  %v5 = sext i1 %v2 to i8
  ret i8 %v5
}

declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
