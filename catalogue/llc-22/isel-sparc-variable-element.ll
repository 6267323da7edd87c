; RUN: not --crash llc -mtriple=sparc -O0 -o /dev/null %s 2>&1 | FileCheck %s
; Fatal error in sparc-isel: Cannot select: N: i32 = extract_vector_elt N, N
; Model-labelled: SPARC cannot select the extraction of an element at a variable index from a vector of two i16.
; Pass: sparc-isel
; Kind: fatal
; Target: sparc
; Fails on: 16-20, 22
; CHECK: Cannot select: {{.+}}: i32 = extract_vector_elt {{.+}}, {{.+}}
define i16 @f(<2 x i16> %a0, i32 %a1) {
entry:
  %v1 = and i32 %a1, 1
  %v2 = extractelement <2 x i16> %a0, i32 %v1
  ret i16 %v2
}
