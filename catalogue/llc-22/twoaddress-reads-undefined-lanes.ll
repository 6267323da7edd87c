; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -verify-machineinstrs -verify-coalescing -o /dev/null %s 2>&1 | FileCheck %s
; Bad machine code after register-coalescer: No live subrange at use
; Pass: register-coalescer
; Kind: verifier
; Target: amdgcn
; Fails on: 22
; CHECK: No live subrange at use
define <4 x i32> @f() {
entry:
  br label %loop
loop:
  %all = call { <2 x i32>, <4 x i32>, <2 x i32> } asm sideeffect "; def 1", "=v,=v,={v[0:1]}"()
  %pair = extractvalue { <2 x i32>, <4 x i32>, <2 x i32> } %all, 0
  %wide = shufflevector <2 x i32> %pair, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %r = shufflevector <4 x i32> <i32 0, i32 poison, i32 poison, i32 poison>, <4 x i32> %wide, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  call void asm sideeffect "; use 2", "v"(<4 x i32> %r)
  %n = call i32 asm sideeffect "; def 3", "=s"()
  %again = icmp eq i32 %n, 0
  br i1 %again, label %loop, label %exit
exit:
  ret <4 x i32> %r
}
