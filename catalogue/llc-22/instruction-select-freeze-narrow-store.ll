; RUN: llc -mtriple=aarch64 -global-isel -o - %s | FileCheck %s
; Wrong code after virtregrewriter: defined value became undefined: at the exit, memory at 0x66949338f100: expected 0xaada7406, got 0xaada74??
; Pass: virtregrewriter
; Kind: miscompile
; Target: aarch64
; Fails on: 22
; Executed: @f(%p = 0x0000000103451900, %q = 0x0000000103451d00) leaves 0xab630d9c83129500 at address 0x103451900, and the right value is 0xab630d9c831295f7
define void @f(ptr %p, ptr %q) {
  %x = load i16, ptr %q
  %frozen = freeze i16 %x
  %low = trunc i16 %frozen to i8
  store i8 %low, ptr %p
  ret void
}

; CHECK: ldrh w8, [x1]
; CHECK: mrs w8, NZCV
; CHECK: strb w8, [x0]
; CHECK: ret
