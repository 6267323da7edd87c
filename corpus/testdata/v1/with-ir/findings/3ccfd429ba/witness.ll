; RUN: llc -mtriple=aarch64-linux-gnu -O0 -global-isel=0 -o - %s
; Wrong code after aarch64-isel: wrong value: at the return, lane 1 of $x0: expected 0xffffffff, got 0x00000000; the expected value is that of GlobalISel's translation of the IR, so the fault may be irtranslator's
define i64 @f(i8 signext %a0) {
entry:
  %v1 = sext i8 %a0 to i64
  ret i64 %v1
}
