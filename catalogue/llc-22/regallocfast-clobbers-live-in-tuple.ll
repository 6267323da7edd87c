; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0 -o - %s | FileCheck %s
; Wrong code after regallocfast: defined value became undefined: at asm "; use $0 $1 $2 $3 $4 $5 $6 $7 $8 $9 $10 $11 $12 $13 $14", lane 0 of %42: expected 0x00000000, got undef
; Pass: regallocfast
; Kind: miscompile
; Target: amdgcn-amd-amdhsa
; Fails on: 22
define amdgpu_kernel void @f() "amdgpu-num-vgpr"="16" {
  %s0 = call i32 asm sideeffect "; def $0", "=v"()
  %s1 = call i32 asm sideeffect "; def $0", "=v"()
  %s2 = call i32 asm sideeffect "; def $0", "=v"()
  %s3 = call i32 asm sideeffect "; def $0", "=v"()
  %s4 = call i32 asm sideeffect "; def $0", "=v"()
  %s5 = call i32 asm sideeffect "; def $0", "=v"()
  %s6 = call i32 asm sideeffect "; def $0", "=v"()
  %s7 = call i32 asm sideeffect "; def $0", "=v"()
  %s8 = call i32 asm sideeffect "; def $0", "=v"()
  %s9 = call i32 asm sideeffect "; def $0", "=v"()
  %s10 = call i32 asm sideeffect "; def $0", "=v"()
  %s11 = call i32 asm sideeffect "; def $0", "=v"()
  %s12 = call i32 asm sideeffect "; def $0", "=v"()
  %s13 = call i32 asm sideeffect "; def $0", "=v"()
  %r = call {<8 x i32>, i32} asm sideeffect "; wide $0, fixed $1", "=v,={v4}"()
  %b = extractvalue {<8 x i32>, i32} %r, 1
  call void asm sideeffect "; use $0 $1 $2 $3 $4 $5 $6 $7 $8 $9 $10 $11 $12 $13 $14", "v,v,v,v,v,v,v,v,v,v,v,v,v,v,v"(i32 %s0, i32 %s1, i32 %s2, i32 %s3, i32 %s4, i32 %s5, i32 %s6, i32 %s7, i32 %s8, i32 %s9, i32 %s10, i32 %s11, i32 %s12, i32 %s13, i32 %b)
  ret void
}

; CHECK: s_add_u32 s0, s0, s17
; CHECK: s_addc_u32 s1, s1, 0
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:4
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:8
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:12
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:16
; CHECK: buffer_store_dword v0, off, s[0:3], 0
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:20
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:24
; CHECK: buffer_store_dword v0, off, s[0:3], 0 offset:28
; CHECK: buffer_load_dword v7, off, s[0:3], 0 offset:28
; CHECK: buffer_load_dword v6, off, s[0:3], 0 offset:24
; CHECK: buffer_load_dword v5, off, s[0:3], 0 offset:20
; CHECK: buffer_load_dword v3, off, s[0:3], 0 offset:16
; CHECK: buffer_load_dword v2, off, s[0:3], 0 offset:12
; CHECK: buffer_load_dword v1, off, s[0:3], 0 offset:8
; CHECK: buffer_load_dword v0, off, s[0:3], 0 offset:4
; CHECK: v_mov_b32_e32 v14, v4
; CHECK: buffer_load_dword v4, off, s[0:3], 0
; CHECK: s_waitcnt vmcnt(0)
; CHECK: s_endpgm
