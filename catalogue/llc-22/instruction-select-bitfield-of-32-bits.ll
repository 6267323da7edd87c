; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel -o - %s | FileCheck %s
; Wrong code after instruction-select: wrong value: at the return, lane 0 of $vgpr0: expected 0x634c3c80, got 0x00000000
; Model-labelled: A signed extract of 32 bits from a 64-bit value becomes V_BFE_I32 with a width of 32, which the GPU reads as 0.
; Pass: instruction-select
; Kind: miscompile
; Target: amdgcn
; Fails on: 14-17, 22
; Passes on: 18-20
define i64 @f(ptr %p) {
  %v1 = load i64, ptr %p
  %v2 = ashr i64 %v1, 2
  %v3 = trunc i64 %v2 to i32
  %v4 = sext i32 %v3 to i64
  ret i64 %v4
}

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: flat_load_dwordx2 v[0:1], v[0:1]
; CHECK: s_waitcnt vmcnt(0) lgkmcnt(0)
; CHECK: v_ashrrev_i64 v[0:1], 2, v[0:1]
; CHECK: v_bfe_i32 v0, v0, 0, 32
; CHECK: v_ashrrev_i32_e32 v1, 31, v0
; CHECK: s_setpc_b64 s[30:31]
