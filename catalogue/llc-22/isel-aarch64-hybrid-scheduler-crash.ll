; RUN: not --crash llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1 -O1 -pre-RA-sched=list-hybrid -o /dev/null %s 2>&1 | FileCheck %s
; Crash in aarch64-isel: SIGSEGV
; Model-labelled: With -pre-RA-sched=list-hybrid, AArch64 crashes on a volatile vector load that is extended and used in another block.
; Pass: aarch64-isel
; Kind: crash
; Target: aarch64-linux-gnu
; Fails on: 22
; Passes on: 14-20
; CHECK: Running pass 'AArch64 Instruction Selection' on function '@f'
define i32 @f(i32 %a0, <4 x i32> %a1, i64 %a2, i1 %a3) {
entry:
  %v1 = alloca i8, i32 16, align 16
  store <4 x i32> %a1, ptr %v1, align 16
  %v2 = and i64 %a2, 12
  %v3 = getelementptr inbounds i8, ptr %v1, i64 %v2
  %v4 = load volatile <2 x i16>, ptr %v3, align 4
  %v5 = zext <2 x i16> %v4 to <2 x i64>
  br i1 %a3, label %one33, label %other33
one33:
  %v6 = trunc <2 x i64> %v5 to <2 x i32>
  call void asm sideeffect "// use 6", "w"(<2 x i32> %v6)
  br label %done33
other33:
  br label %done33
done33:
  ret i32 %a0
}
