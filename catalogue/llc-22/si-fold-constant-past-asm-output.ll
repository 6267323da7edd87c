; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -o - %s | FileCheck %s
; Wrong code after si-fold-operands: wrong value: at the exit, memory at 0x574f18da86c152b8: expected 0xcc7ae338, got 0x494123cf
; Model-labelled: A register pair holds a constant as one inline asm's input, and is the output of the next. That output is replaced by the constant.
; Pass: si-fold-operands
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 22
; Passes on: 14-20
define amdgpu_kernel void @f(i64 %a0, ptr addrspace(1) %out) {
entry:
  %v1 = call <4 x i32> asm sideeffect "; early 1", "=&{s[40:43]},s,{s[48:49]}"(<4 x i32> <i32 -1357359503, i32 -1357359503, i32 -1357359503, i32 -1357359503>, <2 x i32> <i32 -174, i32 -174>)
  %v2 = call i64 asm sideeffect "; early 2", "=&{s[48:49]},{s[56:57]},s"(i64 -2752512, <4 x i32> %v1)
  %v3 = sub i64 %v2, %a0
  store i64 %v3, ptr addrspace(1) %out, align 8
  ret void
}

; CHECK: s_load_dwordx4 s[0:3], s[8:9], 0x0
; CHECK: s_movk_i32 s48, 0xff52
; CHECK: v_mov_b32_e32 v2, 0
; CHECK: s_mov_b32 s4, 0xaf185671
; CHECK: s_mov_b32 s49, s48
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: s_sub_u32 s0, 0xffffff52, s0
; CHECK: s_subb_u32 s1, 0xffffff52, s1
; CHECK: v_mov_b32_e32 v0, s0
; CHECK: s_mov_b32 s56, 0xffd60000
; CHECK: v_mov_b32_e32 v1, s1
; CHECK: s_mov_b32 s5, s4
; CHECK: s_mov_b32 s6, s4
; CHECK: s_mov_b32 s7, s4
; CHECK: s_mov_b32 s57, -1
; CHECK: global_store_dwordx2 v2, v[0:1], s[2:3]
; CHECK: s_endpgm
