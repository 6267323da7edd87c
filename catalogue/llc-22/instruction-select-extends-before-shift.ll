; RUN: llc -mtriple=aarch64 -global-isel -o - %s | FileCheck %s
; Wrong code after instruction-select: wrong value: at the return, lane 0 of $x0: expected 0xfb218a59, got 0x6b83118f
; Model-labelled: A 32-bit shift that is then zero-extended is folded into an address that extends first, so the bits that it should drop stay in the offset.
; Pass: instruction-select
; Kind: miscompile
; Target: aarch64
; Fails on: 13-20, 22
; Executed: @f(%x = 0x80000000, %p = 0x0000000103451900) dies of a signal (segmentation fault), and should return
define i64 @f(i32 %x, ptr %p) {
  %scaled = mul i32 %x, 8
  %offset = zext i32 %scaled to i64
  %base = ptrtoint ptr %p to i64
  %sum = add i64 %base, %offset
  %address = inttoptr i64 %sum to ptr
  %r = load i64, ptr %address
  ret i64 %r
}

; CHECK: ldr x0, [x1, w0, uxtw #3]
; CHECK: ret
