; RUN: not --crash llc -mtriple=r600 -mcpu=cypress -O2 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in unnamed-pass: Cannot select: N: i32 = GlobalAddress<ptr addrspace(1) @state> 0
; Model-labelled: R600 cannot select the address of a variable in global memory.
; Pass: unnamed-pass
; Kind: fatal
; Target: r600
; Fails on: 19-20, 22
; CHECK: Cannot select: {{.+}}: i32 = GlobalAddress<ptr addrspace(1) @state> 0
define void @f() {
entry:
  %v1 = getelementptr inbounds i8, ptr addrspace(1) @state, i32 8
  %v2 = load volatile <2 x i32>, ptr addrspace(1) %v1, align 8
  ret void
}

@state = dso_local addrspace(1) global [64 x i8] zeroinitializer, align 16
