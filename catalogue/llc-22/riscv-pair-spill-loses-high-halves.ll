; RUN: llc -mtriple=riscv64 -o - %s | FileCheck %s
; Wrong code after riscv-expand-pseudo: wrong value: at asm "# use $0", lane 3 of %1: expected 0x00006c75, got 0x00000000
; Model-labelled: On RV64, a register pair is spilled and reloaded with the 32-bit instructions of RV32, so each register loses its upper half.
; Pass: riscv-expand-pseudo
; Kind: miscompile
; Target: riscv64
; Fails on: 20, 22
target triple = "riscv64"
define void @f() nounwind {
  %a = call i128 asm sideeffect "# def $0", "=R"()
  call void asm sideeffect "", "~{x1},~{x5},~{x6},~{x7},~{x8},~{x9},~{x10},~{x11},~{x12},~{x13},~{x14},~{x15},~{x16},~{x17},~{x18},~{x19},~{x20},~{x21},~{x22},~{x23},~{x24},~{x25},~{x26},~{x27},~{x28},~{x29},~{x30},~{x31}"()
  call void asm sideeffect "# use $0", "R"(i128 %a)
  ret void
}

; CHECK: addi sp, sp, -128
; CHECK: sd ra, 120(sp)
; CHECK: sd s0, 112(sp)
; CHECK: sd s1, 104(sp)
; CHECK: sd s2, 96(sp)
; CHECK: sd s3, 88(sp)
; CHECK: sd s4, 80(sp)
; CHECK: sd s5, 72(sp)
; CHECK: sd s6, 64(sp)
; CHECK: sd s7, 56(sp)
; CHECK: sd s8, 48(sp)
; CHECK: sd s9, 40(sp)
; CHECK: sd s10, 32(sp)
; CHECK: sd s11, 24(sp)
; CHECK: sw a0, 8(sp)
; CHECK: sw a1, 12(sp)
; CHECK: lw a0, 8(sp)
; CHECK: lw a1, 12(sp)
; CHECK: ld ra, 120(sp)
; CHECK: ld s0, 112(sp)
; CHECK: ld s1, 104(sp)
; CHECK: ld s2, 96(sp)
; CHECK: ld s3, 88(sp)
; CHECK: ld s4, 80(sp)
; CHECK: ld s5, 72(sp)
; CHECK: ld s6, 64(sp)
; CHECK: ld s7, 56(sp)
; CHECK: ld s8, 48(sp)
; CHECK: ld s9, 40(sp)
; CHECK: ld s10, 32(sp)
; CHECK: ld s11, 24(sp)
; CHECK: addi sp, sp, 128
; CHECK: ret
