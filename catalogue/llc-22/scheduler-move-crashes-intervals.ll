; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -O2 -global-isel -o /dev/null %s 2>&1 | FileCheck %s
; Crash in machine-scheduler: SIGSEGV
; Pass: machine-scheduler
; Kind: crash
; Target: amdgcn
; Fails on: 22
; CHECK: Running pass 'Machine Instruction Scheduler' on function '@f'
define void @f(<6 x i32> %a0) {
entry:
  br label %b0
b0:
  %v2 = phi <6 x i32> [ %a0, %entry ], [ %v52, %b0 ]
  %v3 = insertelement <6 x i32> %v2, i32 0, i32 2
  %v4 = shufflevector <6 x i32> %v3, <6 x i32> poison, <5 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5>
  %v7 = extractelement <5 x i32> %v4, i32 2
  %v8 = extractelement <5 x i32> %v4, i32 3
  %v10 = call { i32, i32, i32, i32, i32 } asm sideeffect "; op 2", "=v,=v,=v,=v,=v,0,1,2,3,4"(i32 0, i32 0, i32 %v7, i32 %v8, i32 0)
  %v13 = extractvalue { i32, i32, i32, i32, i32 } %v10, 2
  %v18 = insertelement <5 x i32> zeroinitializer, i32 %v13, i32 2
  %v19 = insertelement <5 x i32> %v18, i32 0, i32 3
  %v20 = insertelement <5 x i32> %v19, i32 0, i32 4
  %v21 = shufflevector <5 x i32> %v20, <5 x i32> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
  %v22 = shufflevector <16 x i32> poison, <16 x i32> %v21, <16 x i32> <i32 16, i32 17, i32 18, i32 19, i32 20, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %v48 = shufflevector <16 x i32> %v22, <16 x i32> zeroinitializer, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 16, i32 17, i32 12, i32 13, i32 14, i32 15>
  %v50 = call <4 x i32> asm sideeffect "; op 5", "={v[0:3]},0"(<4 x i32> zeroinitializer)
  %v51 = shufflevector <4 x i32> %v50, <4 x i32> poison, <6 x i32> <i32 0, i32 1, i32 2, i32 3, i32 poison, i32 poison>
  %v52 = shufflevector <6 x i32> %v3, <6 x i32> %v51, <6 x i32> <i32 6, i32 7, i32 8, i32 9, i32 4, i32 5>
  %v57 = call { <8 x i32>, <8 x i32> } asm sideeffect "; op 6", "=v,=v,0,1"(<8 x i32> zeroinitializer, <8 x i32> zeroinitializer)
  %v68 = shufflevector <16 x i32> %v48, <16 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  call void asm sideeffect "; use 10", "v,v"(<8 x i32> %v68, <8 x i32> zeroinitializer)
  br label %b0
}
