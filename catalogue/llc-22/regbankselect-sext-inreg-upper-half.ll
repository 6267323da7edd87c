; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O1 -global-isel -o - %s | FileCheck %s
; Wrong code after regbankselect: wrong value: at the return, lane 0 of $vgpr1: expected 0x000023c5, got 0x00000008
; Pass: regbankselect
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 22
define i64 @f(i48 %a0) {
entry:
  %v1 = sext i48 %a0 to i64
  ret i64 %v1
}

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: v_bfe_i32 v1, v0, 0, 16
; CHECK: s_setpc_b64 s[30:31]
