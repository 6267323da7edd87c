; RUN: not --crash llc -mtriple=x86_64 -global-isel -global-isel-abort=0 -o /dev/null %s 2>&1 | FileCheck %s
; Crash in regbankselect: SIGSEGV
; Model-labelled: X86 register bank selection crashes on a compare and select of half values.
; Pass: regbankselect
; Kind: crash
; Target: x86_64
; Fails on: 22
; Passes on: 13-20
; CHECK: Running pass 'RegBankSelect' on function '@f'
define void @f(ptr %p, ptr %o) {
  %x = load half, ptr %p
  %y = load half, ptr %p
  %c = fcmp one half %x, %y
  %r = select i1 %c, half %x, half %y
  store half %r, ptr %o
  ret void
}
