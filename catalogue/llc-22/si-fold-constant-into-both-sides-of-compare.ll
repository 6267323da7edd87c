; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O1 -o - %s | FileCheck %s
; Wrong code after si-fold-operands: wrong observer reached: expected the return, got the call of @callee_void_i64_v2i16
; Pass: si-fold-operands
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 22
define <2 x i32> @f(<2 x i32> %a0, i32 %a1) {
entry:
  %v1 = shufflevector <2 x i32> zeroinitializer, <2 x i32> splat (i32 65536), <2 x i32> <i32 3, i32 2>
  %v2 = icmp ne i32 %a1, 0
  br i1 %v2, label %common.ret, label %stay2

common.ret:
  ret <2 x i32> %v1

stay2:
  %v3 = trunc <2 x i32> %v1 to <2 x i16>
  %v4 = extractelement <2 x i16> %v3, i32 0
  %v5 = zext i16 %v4 to i64
  %v6 = icmp sgt i64 %v5, 0
  br label %stay14

stay14:
  call void @callee_void_i64_v2i16(i64 %v5)
  call void @callee_void_i64_v2i32(i64 0, <2 x i32> %a0)
  br label %common.ret
}

declare void @callee_void_i64_v2i16(i64)

declare void @callee_void_i64_v2i32(i64, <2 x i32>)

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: s_mov_b32 s16, s33
; CHECK: s_mov_b32 s33, s32
; CHECK: s_or_saveexec_b64 s[18:19], -1
; CHECK: buffer_store_dword v43, off, s[0:3], s33 offset:12
; CHECK: s_mov_b64 exec, s[18:19]
; CHECK: v_writelane_b32 v43, s16, 16
; CHECK: v_writelane_b32 v43, s30, 0
; CHECK: v_writelane_b32 v43, s31, 1
; CHECK: v_writelane_b32 v43, s34, 2
; CHECK: v_writelane_b32 v43, s35, 3
; CHECK: v_writelane_b32 v43, s36, 4
; CHECK: v_writelane_b32 v43, s37, 5
; CHECK: v_writelane_b32 v43, s38, 6
; CHECK: v_writelane_b32 v43, s39, 7
; CHECK: v_writelane_b32 v43, s48, 8
; CHECK: v_writelane_b32 v43, s49, 9
; CHECK: v_writelane_b32 v43, s50, 10
; CHECK: v_writelane_b32 v43, s51, 11
; CHECK: v_writelane_b32 v43, s52, 12
; CHECK: v_writelane_b32 v43, s53, 13
; CHECK: buffer_store_dword v40, off, s[0:3], s33 offset:8
; CHECK: buffer_store_dword v41, off, s[0:3], s33 offset:4
; CHECK: buffer_store_dword v42, off, s[0:3], s33
; CHECK: v_writelane_b32 v43, s54, 14
; CHECK: v_mov_b32_e32 v40, v1
; CHECK: v_mov_b32_e32 v41, v0
; CHECK: v_cmp_eq_u32_e64 s[16:17], 0, 0
; CHECK: s_addk_i32 s32, 0x800
; CHECK: v_writelane_b32 v43, s55, 15
; CHECK: s_and_saveexec_b64 s[54:55], s[16:17]
; CHECK: s_cbranch_execz .LBB0_2
; CHECK: s_getpc_b64 s[18:19]
; CHECK: s_add_u32 s18, s18, callee_void_i64_v2i16@gotpcrel32@lo+4
; CHECK: s_addc_u32 s19, s19, callee_void_i64_v2i16@gotpcrel32@hi+12
; CHECK: s_load_dwordx2 s[18:19], s[18:19], 0x0
; CHECK: s_mov_b32 s16, 0
; CHECK: v_mov_b32_e32 v0, s16
; CHECK: v_mov_b32_e32 v1, 0
; CHECK: s_mov_b64 s[34:35], s[4:5]
; CHECK: s_mov_b64 s[36:37], s[6:7]
; CHECK: s_mov_b64 s[38:39], s[8:9]
; CHECK: s_mov_b64 s[48:49], s[10:11]
; CHECK: s_mov_b32 s50, s12
; CHECK: s_mov_b32 s51, s13
; CHECK: s_mov_b32 s52, s14
; CHECK: s_mov_b32 s53, s15
; CHECK: v_mov_b32_e32 v42, v31
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: s_swappc_b64 s[30:31], s[18:19]
; CHECK: s_getpc_b64 s[4:5]
; CHECK: s_add_u32 s4, s4, callee_void_i64_v2i32@gotpcrel32@lo+4
; CHECK: s_addc_u32 s5, s5, callee_void_i64_v2i32@gotpcrel32@hi+12
; CHECK: s_load_dwordx2 s[16:17], s[4:5], 0x0
; CHECK: s_mov_b64 s[4:5], s[34:35]
; CHECK: s_mov_b64 s[6:7], s[36:37]
; CHECK: s_mov_b64 s[8:9], s[38:39]
; CHECK: s_mov_b64 s[10:11], s[48:49]
; CHECK: s_mov_b32 s12, s50
; CHECK: s_mov_b32 s13, s51
; CHECK: s_mov_b32 s14, s52
; CHECK: s_mov_b32 s15, s53
; CHECK: v_mov_b32_e32 v31, v42
; CHECK: v_mov_b32_e32 v0, 0
; CHECK: v_mov_b32_e32 v1, 0
; CHECK: v_mov_b32_e32 v2, v41
; CHECK: v_mov_b32_e32 v3, v40
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: s_swappc_b64 s[30:31], s[16:17]
; CHECK: s_or_b64 exec, exec, s[54:55]
; CHECK: buffer_load_dword v42, off, s[0:3], s33
; CHECK: buffer_load_dword v41, off, s[0:3], s33 offset:4
; CHECK: buffer_load_dword v40, off, s[0:3], s33 offset:8
; CHECK: v_mov_b32_e32 v0, 0x10000
; CHECK: v_mov_b32_e32 v1, 0x10000
; CHECK: v_readlane_b32 s55, v43, 15
; CHECK: v_readlane_b32 s54, v43, 14
; CHECK: v_readlane_b32 s53, v43, 13
; CHECK: v_readlane_b32 s52, v43, 12
; CHECK: v_readlane_b32 s51, v43, 11
; CHECK: v_readlane_b32 s50, v43, 10
; CHECK: v_readlane_b32 s49, v43, 9
; CHECK: v_readlane_b32 s48, v43, 8
; CHECK: v_readlane_b32 s39, v43, 7
; CHECK: v_readlane_b32 s38, v43, 6
; CHECK: v_readlane_b32 s37, v43, 5
; CHECK: v_readlane_b32 s36, v43, 4
; CHECK: v_readlane_b32 s35, v43, 3
; CHECK: v_readlane_b32 s34, v43, 2
; CHECK: v_readlane_b32 s31, v43, 1
; CHECK: v_readlane_b32 s30, v43, 0
; CHECK: s_mov_b32 s32, s33
; CHECK: v_readlane_b32 s4, v43, 16
; CHECK: s_or_saveexec_b64 s[6:7], -1
; CHECK: buffer_load_dword v43, off, s[0:3], s33 offset:12
; CHECK: s_mov_b64 exec, s[6:7]
; CHECK: s_mov_b32 s33, s4
; CHECK: s_waitcnt vmcnt(0)
; CHECK: s_setpc_b64 s[30:31]
