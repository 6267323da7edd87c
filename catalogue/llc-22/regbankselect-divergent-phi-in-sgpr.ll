; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -O2 -global-isel -o - %s | FileCheck %s
; Wrong code after si-pre-emit-peephole: wrong value: at the return, lane 0 of $vgpr0: expected 0x00000001, got 0x00000008
; Model-labelled: GlobalISel puts a PHI of two uniform values in an SGPR although the branch before it is divergent, so every thread gets the same value.
; Pass: si-pre-emit-peephole
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 18-20, 22
define i16 @f(i16 zeroext inreg %a0, i1 %a1) {
entry:
  br i1 %a1, label %exit2, label %rest2
rest2:
  br label %exit2
exit2:
  %v1 = phi i16 [ 1, %entry ], [ %a0, %rest2 ]
  ret i16 %v1
}

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: v_and_b32_e32 v0, 1, v0
; CHECK: s_mov_b32 s4, 1
; CHECK: v_cmp_ne_u32_e32 vcc_lo, 0, v0
; CHECK: s_xor_b32 s6, vcc_lo, -1
; CHECK: s_and_saveexec_b32 s5, s6
; CHECK: s_mov_b32 s4, s16
; CHECK: s_or_b32 exec_lo, exec_lo, s5
; CHECK: v_mov_b32_e32 v0, s4
; CHECK: s_setpc_b64 s[30:31]
