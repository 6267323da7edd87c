; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0 -global-isel -o - %s | FileCheck %s
; Wrong code after phi-node-elimination: defined value became undefined: at the exit, memory at 0x49ec9f191020: expected 0x23c50008, got undef
; Model-labelled: A PHI of a vector is split, and the code that joins its parts is put before the end of a divergent loop's control flow, where no thread is on.
; Pass: phi-node-elimination
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 13, 18-20, 22
define void @f(<8 x i32> %a0, i32 %a1, ptr addrspace(1) %out) {
entry:
  %v1 = and i32 %a1, 3
  br label %loop3
loop3:
  %v2 = phi i32 [ 0, %entry ], [ %v4, %loop3 ]
  %v3 = trunc <8 x i32> %a0 to <8 x i16>
  %v4 = add i32 %v2, 1
  %v5 = icmp ult i32 %v2, %v1
  br i1 %v5, label %loop3, label %exit3
exit3:
  %v6 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 32
  store <8 x i16> %v3, ptr addrspace(1) %v6, align 16
  ret void
}

; CHECK: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK: s_xor_saveexec_b64 s[4:5], -1
; CHECK: buffer_store_dword v11, off, s[0:3], s32 offset:100
; CHECK: s_mov_b64 exec, s[4:5]
; CHECK: buffer_store_dword v0, off, s[0:3], s32 offset:48
; CHECK: buffer_store_dword v1, off, s[0:3], s32 offset:44
; CHECK: buffer_store_dword v2, off, s[0:3], s32 offset:40
; CHECK: buffer_store_dword v3, off, s[0:3], s32 offset:36
; CHECK: buffer_store_dword v4, off, s[0:3], s32 offset:32
; CHECK: buffer_store_dword v5, off, s[0:3], s32 offset:28
; CHECK: buffer_store_dword v6, off, s[0:3], s32 offset:24
; CHECK: buffer_store_dword v7, off, s[0:3], s32 offset:20
; CHECK: v_mov_b32_e32 v0, v9
; CHECK: v_mov_b32_e32 v1, v10
; CHECK: buffer_store_dword v0, off, s[0:3], s32 offset:12
; CHECK: s_nop 0
; CHECK: buffer_store_dword v1, off, s[0:3], s32 offset:16
; CHECK: s_mov_b32 s4, 3
; CHECK: v_mov_b32_e32 v0, s4
; CHECK: v_and_b32_e64 v0, v8, v0
; CHECK: buffer_store_dword v0, off, s[0:3], s32 offset:8
; CHECK: s_mov_b32 s4, 0
; CHECK: s_mov_b64 s[6:7], 0
; CHECK: v_writelane_b32 v11, s6, 0
; CHECK: v_writelane_b32 v11, s7, 1
; CHECK: s_or_saveexec_b64 s[10:11], -1
; CHECK: buffer_store_dword v11, off, s[0:3], s32
; CHECK: s_mov_b64 exec, s[10:11]
; CHECK: v_mov_b32_e32 v0, s4
; CHECK: buffer_store_dword v0, off, s[0:3], s32 offset:4
; CHECK: s_or_saveexec_b64 s[10:11], -1
; CHECK: buffer_load_dword v11, off, s[0:3], s32
; CHECK: s_mov_b64 exec, s[10:11]
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_readlane_b32 s6, v11, 0
; CHECK: v_readlane_b32 s7, v11, 1
; CHECK: buffer_load_dword v0, off, s[0:3], s32 offset:20
; CHECK: buffer_load_dword v1, off, s[0:3], s32 offset:24
; CHECK: buffer_load_dword v2, off, s[0:3], s32 offset:28
; CHECK: buffer_load_dword v3, off, s[0:3], s32 offset:32
; CHECK: buffer_load_dword v4, off, s[0:3], s32 offset:36
; CHECK: buffer_load_dword v5, off, s[0:3], s32 offset:40
; CHECK: buffer_load_dword v6, off, s[0:3], s32 offset:44
; CHECK: buffer_load_dword v7, off, s[0:3], s32 offset:48
; CHECK: buffer_load_dword v9, off, s[0:3], s32 offset:4
; CHECK: buffer_load_dword v10, off, s[0:3], s32 offset:8
; CHECK: s_mov_b32 s4, 1
; CHECK: v_mov_b32_e32 v8, s4
; CHECK: s_waitcnt vmcnt(1)
; CHECK: v_add_u32_e64 v8, v9, v8
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_cmp_ge_u32_e64 s[4:5], v9, v10
; CHECK: s_or_b64 s[4:5], s[4:5], s[6:7]
; CHECK: s_mov_b64 s[6:7], s[4:5]
; CHECK: v_writelane_b32 v11, s6, 0
; CHECK: v_writelane_b32 v11, s7, 1
; CHECK: buffer_store_dword v8, off, s[0:3], s32 offset:4
; CHECK: buffer_store_dword v7, off, s[0:3], s32 offset:80
; CHECK: buffer_store_dword v6, off, s[0:3], s32 offset:76
; CHECK: buffer_store_dword v5, off, s[0:3], s32 offset:72
; CHECK: buffer_store_dword v4, off, s[0:3], s32 offset:68
; CHECK: buffer_store_dword v3, off, s[0:3], s32 offset:64
; CHECK: buffer_store_dword v2, off, s[0:3], s32 offset:60
; CHECK: buffer_store_dword v1, off, s[0:3], s32 offset:56
; CHECK: buffer_store_dword v0, off, s[0:3], s32 offset:52
; CHECK: s_mov_b64 s[6:7], s[4:5]
; CHECK: v_writelane_b32 v11, s6, 2
; CHECK: v_writelane_b32 v11, s7, 3
; CHECK: s_or_saveexec_b64 s[10:11], -1
; CHECK: buffer_store_dword v11, off, s[0:3], s32
; CHECK: s_mov_b64 exec, s[10:11]
; CHECK: s_andn2_b64 exec, exec, s[4:5]
; CHECK: s_cbranch_execnz .LBB0_1
; CHECK: s_or_saveexec_b64 s[10:11], -1
; CHECK: buffer_load_dword v11, off, s[0:3], s32
; CHECK: s_mov_b64 exec, s[10:11]
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_readlane_b32 s4, v11, 2
; CHECK: v_readlane_b32 s5, v11, 3
; CHECK: buffer_load_dword v8, off, s[0:3], s32 offset:80
; CHECK: buffer_load_dword v0, off, s[0:3], s32 offset:76
; CHECK: buffer_load_dword v7, off, s[0:3], s32 offset:72
; CHECK: buffer_load_dword v4, off, s[0:3], s32 offset:68
; CHECK: buffer_load_dword v5, off, s[0:3], s32 offset:64
; CHECK: buffer_load_dword v2, off, s[0:3], s32 offset:60
; CHECK: buffer_load_dword v3, off, s[0:3], s32 offset:56
; CHECK: buffer_load_dword v1, off, s[0:3], s32 offset:52
; CHECK: v_mov_b32_e32 v6, 0xffff
; CHECK: s_waitcnt vmcnt(7)
; CHECK: v_and_b32_e64 v6, v6, v8
; CHECK: s_waitcnt vmcnt(6)
; CHECK: v_lshl_or_b32 v0, v0, 16, v6
; CHECK: v_mov_b32_e32 v6, 0xffff
; CHECK: s_waitcnt vmcnt(5)
; CHECK: v_and_b32_e64 v6, v6, v7
; CHECK: s_waitcnt vmcnt(4)
; CHECK: v_lshl_or_b32 v6, v4, 16, v6
; CHECK: v_mov_b32_e32 v4, 0xffff
; CHECK: s_waitcnt vmcnt(3)
; CHECK: v_and_b32_e64 v4, v4, v5
; CHECK: s_waitcnt vmcnt(2)
; CHECK: v_lshl_or_b32 v5, v2, 16, v4
; CHECK: v_mov_b32_e32 v2, 0xffff
; CHECK: s_waitcnt vmcnt(1)
; CHECK: v_and_b32_e64 v2, v2, v3
; CHECK: s_waitcnt vmcnt(0)
; CHECK: v_lshl_or_b32 v4, v1, 16, v2
; CHECK: v_mov_b32_e32 v1, v6
; CHECK: v_mov_b32_e32 v2, v5
; CHECK: v_mov_b32_e32 v3, v4
; CHECK: buffer_store_dword v0, off, s[0:3], s32 offset:84
; CHECK: s_nop 0
; CHECK: buffer_store_dword v1, off, s[0:3], s32 offset:88
; CHECK: buffer_store_dword v2, off, s[0:3], s32 offset:92
; CHECK: buffer_store_dword v3, off, s[0:3], s32 offset:96
; CHECK: s_or_b64 exec, exec, s[4:5]
; CHECK: buffer_load_dword v0, off, s[0:3], s32 offset:12
; CHECK: buffer_load_dword v1, off, s[0:3], s32 offset:16
; CHECK: buffer_load_dword v2, off, s[0:3], s32 offset:84
; CHECK: buffer_load_dword v3, off, s[0:3], s32 offset:88
; CHECK: buffer_load_dword v4, off, s[0:3], s32 offset:92
; CHECK: buffer_load_dword v5, off, s[0:3], s32 offset:96
; CHECK: s_waitcnt vmcnt(0)
; CHECK: global_store_dwordx4 v[0:1], v[2:5], off offset:32
; CHECK: s_xor_saveexec_b64 s[4:5], -1
; CHECK: buffer_load_dword v11, off, s[0:3], s32 offset:100
; CHECK: s_mov_b64 exec, s[4:5]
; CHECK: s_waitcnt vmcnt(0)
; CHECK: s_setpc_b64 s[30:31]
