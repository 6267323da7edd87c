; RUN: llc -mtriple=amdgcn -mcpu=gfx908 -global-isel -o - %s | FileCheck %s
; Wrong code after si-fold-operands: wrong value: at the return, lane 0 of $vgpr1: expected 0xffffffff, got 0x000023c5
; Pass: si-fold-operands
; Kind: miscompile
; Target: amdgcn
; Fails on: 22
define i64 @f(i64 %x) {
  %r = or i64 %x, -10
  ret i64 %r
}

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: v_or_b32_e32 v0, -10, v0
; CHECK: v_mov_b32_e32 v1, v1
; CHECK: s_setpc_b64 s[30:31]
