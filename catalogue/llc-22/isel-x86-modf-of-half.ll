; RUN: not --crash llc -mtriple=x86_64 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in x86-isel: Cannot select: N: f16,f16 = fmodf N
; Model-labelled: X86 does not promote a modf of half values, and cannot select it.
; Pass: x86-isel
; Kind: fatal
; Target: x86_64
; Fails on: 22
; Passes on: 18
; CHECK: Cannot select: {{.+}}: f16,f16 = fmodf {{.+}}
define void @f(ptr %p, ptr %o) {
  %x = load <1 x half>, ptr %p
  %s = call {<1 x half>, <1 x half>} @llvm.modf(<1 x half> %x)
  %r = extractvalue {<1 x half>, <1 x half>} %s, 0
  store <1 x half> %r, ptr %o
  ret void
}
