; RUN: not --crash llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O0 -verify-machineinstrs -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after instruction-selection: Illegal virtual register for instruction
; Model-labelled: At -O0, a divergent compare that is used both inside a loop and after it is given a register of the wrong class.
; Pass: instruction-selection
; Kind: verifier
; Target: amdgcn-amd-amdhsa
; Fails on: 18-20, 22
; Passes on: 13-15
; CHECK: Illegal virtual register for instruction
define void @f(i32 inreg %a0, i64 %a1, ptr addrspace(1) noalias align 16 dereferenceable(1024) %out, i32 %a2, i32 %a3, i32 %a4, i64 %a5, i1 %a6) {
entry:
  %v1 = and i32 %a0, 3
  br label %loop1
loop1:
  %v2 = phi i32 [ 0, %entry ], [ %v5, %join16 ]
  %v3 = icmp ult i64 %a5, %a1
  %v4 = zext i1 %v3 to i8
  store i8 %v4, ptr addrspace(1) %out, align 1
  br i1 %a6, label %then16, label %join16
then16:
  br label %join16
join16:
  %v5 = add i32 %v2, 1
  %v6 = icmp ult i32 %v2, %v1
  br i1 %v6, label %loop1, label %exit1
exit1:
  %v7 = select i1 %v3, i32 %a4, i32 %a2
  %v8 = icmp ne i32 %a3, %v7
  %v9 = zext i1 %v8 to i8
  %v10 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 88
  store i8 %v9, ptr addrspace(1) %v10, align 1
  ret void
}
