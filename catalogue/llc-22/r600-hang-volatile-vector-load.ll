; RUN: llc -mtriple=r600 -mcpu=cypress -O2 -o /dev/null %s
; UNSUPPORTED: true
; Hang in unnamed-pass: does not end
; Model-labelled: R600 does not end on a volatile load of eight 16-bit elements from the stack.
; Pass: unnamed-pass
; Kind: hang
; Target: r600
; Fails on: 19-20, 22
define i64 @f(<8 x i16> %a0, ptr addrspace(1) %out, i64 %a1) {
entry:
  %v1 = alloca i8, i32 16, align 16, addrspace(5)
  store <8 x i16> %a0, ptr addrspace(5) %v1, align 16
  %v2 = load volatile <8 x i16>, ptr addrspace(5) %v1, align 16
  store <8 x i16> %v2, ptr addrspace(1) %out, align 16
  ret i64 %a1
}
