; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O0 -o - %s | FileCheck %s
; Wrong code after prologepilog: broken frame: at the return, the callee-saved $vgpr41: expected 0x1c096608, got undef
; Model-labelled: On gfx908, a copy to an AGPR goes through a callee-saved VGPR that the prologue does not save.
; Pass: prologepilog
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 15-20, 22
; Passes on: 13-14
define i64 @f(i32 %a0, i64 %a1, ptr addrspace(1) %out) {
entry:
  %v1 = call i32 asm sideeffect "; early 1", "=&a,a,a"(i32 2, i32 %a0)
  %v2 = call i64 @callee_i64_i64(i64 -8192)
  store i32 %v1, ptr addrspace(1) %out, align 4
  ret i64 %a1
}

declare i64 @callee_i64_i64(i64)

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: s_mov_b32 s16, s33
; CHECK: s_mov_b32 s33, s32
; CHECK: s_or_saveexec_b64 s[18:19], -1
; CHECK: buffer_store_dword v40, off, s[0:3], s33 offset:24
; CHECK: s_mov_b64 exec, s[18:19]
; CHECK: v_writelane_b32 v40, s16, 2
; CHECK: s_add_i32 s32, s32, 0x800
; CHECK: v_writelane_b32 v40, s30, 0
; CHECK: v_writelane_b32 v40, s31, 1
; CHECK: buffer_store_dword v3, off, s[0:3], s33 offset:20
; CHECK: v_mov_b32_e32 v5, v2
; CHECK: buffer_store_dword v5, off, s[0:3], s33
; CHECK: v_mov_b32_e32 v2, v1
; CHECK: buffer_load_dword v1, off, s[0:3], s33 offset:20
; CHECK: s_nop 0
; CHECK: buffer_store_dword v2, off, s[0:3], s33 offset:4
; CHECK: v_mov_b32_e32 v2, v4
; CHECK: s_waitcnt vmcnt(1)
; CHECK: buffer_store_dword v1, off, s[0:3], s33 offset:12
; CHECK: s_nop 0
; CHECK: buffer_store_dword v2, off, s[0:3], s33 offset:16
; CHECK: v_mov_b32_e32 v1, 2
; CHECK: s_nop 1
; CHECK: v_accvgpr_write_b32 a1, v1
; CHECK: v_accvgpr_write_b32 a2, v0
; CHECK: v_accvgpr_read_b32 v41, a0
; CHECK: s_nop 1
; CHECK: buffer_store_dword v41, off, s[0:3], s33 offset:8
; CHECK: s_getpc_b64 s[16:17]
; CHECK: s_add_u32 s16, s16, callee_i64_i64@gotpcrel32@lo+4
; CHECK: s_addc_u32 s17, s17, callee_i64_i64@gotpcrel32@hi+12
; CHECK: s_load_dwordx2 s[16:17], s[16:17], 0x0
; CHECK: s_mov_b64 s[22:23], s[2:3]
; CHECK: s_mov_b64 s[20:21], s[0:1]
; CHECK: v_mov_b32_e32 v0, 0xffffe000
; CHECK: v_mov_b32_e32 v1, -1
; CHECK: s_mov_b64 s[0:1], s[20:21]
; CHECK: s_mov_b64 s[2:3], s[22:23]
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: s_swappc_b64 s[30:31], s[16:17]
; CHECK: buffer_load_dword v2, off, s[0:3], s33 offset:12
; CHECK: buffer_load_dword v3, off, s[0:3], s33 offset:16
; CHECK: buffer_load_dword v41, off, s[0:3], s33 offset:8
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_accvgpr_write_b32 a0, v41
; CHECK: buffer_load_dword v0, off, s[0:3], s33 offset:4
; CHECK: buffer_load_dword v1, off, s[0:3], s33
; CHECK: s_nop 0
; CHECK: v_accvgpr_read_b32 v4, a0
; CHECK: s_nop 1
; CHECK: global_store_dword v[2:3], v4, off
; CHECK: v_readlane_b32 s31, v40, 1
; CHECK: v_readlane_b32 s30, v40, 0
; CHECK: s_mov_b32 s32, s33
; CHECK: v_readlane_b32 s4, v40, 2
; CHECK: s_or_saveexec_b64 s[6:7], -1
; CHECK: buffer_load_dword v40, off, s[0:3], s33 offset:24
; CHECK: s_mov_b64 exec, s[6:7]
; CHECK: s_mov_b32 s33, s4
; CHECK: s_waitcnt vmcnt(0)
; CHECK: s_setpc_b64 s[30:31]
