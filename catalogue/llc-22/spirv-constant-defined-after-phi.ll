; RUN: not --crash llc -mtriple=spirv64 -O0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-select: PHI operand is not live-out from predecessor
; Model-labelled: For SPIR-V, the zero that a PHI takes from the entry block is defined inside the loop, where an atomic exchange needs it too.
; Pass: instruction-select
; Kind: verifier
; Target: spirv64
; Fails on: 22
; CHECK: PHI operand is not live-out from predecessor
define void @f(i8 %a0, ptr %p) {
entry:
  %v1 = and i32 0, 3
  br label %loop61
loop61:
  %v2 = phi i32 [ 0, %entry ], [ %v4, %loop61 ]
  %v3 = atomicrmw xchg ptr %p, i8 %a0 monotonic
  %v4 = add i32 %v2, 1
  %v5 = icmp ult i32 %v2, %v1
  br i1 %v5, label %loop61, label %exit61
exit61:
  ret void
}
