; RUN: llc -mtriple=aarch64 -o - %s | FileCheck %s
; Wrong code after prologepilog: broken frame: at the return, the callee-saved $x9: expected 0xb7d4eec8, got undef
; Model-labelled: The prologue of a preserve_most function realigns the stack through X9, which that convention must keep and does not save.
; Pass: prologepilog
; Kind: miscompile
; Target: aarch64
; Fails on: 14-20, 22
; Executed: @f(%x = 0x3685d34b24ae7a60) returns 0x0000005500800dc0, and the right value is 0x3685d34b24ae7a60
define preserve_mostcc void @realigns(i64 %x) {
  %slot = alloca i64, align 64
  store volatile i64 %x, ptr %slot
  ret void
}

define i64 @f(i64 %x) {
  %before = call i64 asm sideeffect "// in x9", "={x9},0"(i64 %x)
  call preserve_mostcc void @realigns(i64 0)
  %after = call i64 asm sideeffect "// still in x9", "={x9},0"(i64 %before)
  ret i64 %after
}

; CHECK: stp x29, x30, [sp, #-16]!
; CHECK: sub x9, sp, #48
; CHECK: mov x29, sp
; CHECK: and sp, x9, #0xffffffffffffffc0
; CHECK: str x0, [sp]
; CHECK: mov sp, x29
; CHECK: ldp x29, x30, [sp], #16
; CHECK: ret
