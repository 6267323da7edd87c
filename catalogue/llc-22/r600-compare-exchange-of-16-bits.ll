; RUN: not --crash llc -mtriple=r600 -mcpu=cypress -O2 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in unnamed-pass: Cannot select: N: i32,ch = AtomicCmpSwap<(load store monotonic monotonic (s32) on %ir.AlignedAddr, addrspace 1)> N, N, N, N
; Model-labelled: R600 widens a compare-and-exchange of 16 bits to one that it cannot select.
; Pass: unnamed-pass
; Kind: fatal
; Target: r600
; Fails on: 19-20, 22
; CHECK: Cannot select: {{.+}}: i32,ch = AtomicCmpSwap<(load store monotonic monotonic (s32) on %ir.AlignedAddr, addrspace 1)> {{.+}}, {{.+}}, {{.+}}, {{.+}}
define void @f(i16 %a0, ptr addrspace(1) %p) {
entry:
  %v1 = cmpxchg ptr addrspace(1) %p, i16 %a0, i16 %a0 monotonic monotonic
  ret void
}
