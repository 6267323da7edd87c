; RUN: not --crash llc -mtriple=r600 -mcpu=cypress -O2 -o /dev/null %s 2>&1 | FileCheck %s
; Crash in amdgpustructurizer: SIGSEGV in MachineBasicBlock::removeSuccessor
; Model-labelled: R600's structurizer crashes on a loop that can leave by two returns.
; Pass: amdgpustructurizer
; Kind: crash
; Target: r600
; Fails on: 13-20, 22
; CHECK: Running pass 'AMDGPU Control Flow Graph structurizer Pass' on function '@f'
define void @f(ptr addrspace(1) %out, i32 %a0, i1 %a1, i32 %a2) {
entry:
  %v1 = and i32 %a0, 3
  br label %loop44
loop44:
  %v2 = phi i32 [ 0, %entry ], [ %v3, %stay49 ]
  br i1 %a1, label %leave49, label %stay49
leave49:
  ret void
stay49:
  %v3 = add i32 %v2, 1
  %v4 = icmp ult i32 %v2, %v1
  br i1 %v4, label %loop44, label %exit44
exit44:
  %v5 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 8
  store i32 %a2, ptr addrspace(1) %v5, align 4
  ret void
}
