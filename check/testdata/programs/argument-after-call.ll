; Some bytes of the first call's arguments look like a pointer to %a6, which the callee still cannot change.
define i64 @f(i64 %a0, i64 %a1, i32 %a2, <8 x i16> %a3, i32 %a4, <4 x i32> %a5, i32 %a6) {
entry:
  call void @first(i64 2, i32 %a2, <8 x i16> %a3, i32 1, i32 %a4, i64 %a0, i32 %a4, <4 x i32> %a5, i32 %a2, <8 x i16> <i16 -1, i16 -1, i16 -1, i16 -1, i16 -1, i16 -1, i16 -1, i16 -1>, i32 %a4)
  %v1 = call i32 @second(i32 %a6, <8 x i16> %a3, i32 %a6, <4 x i32> %a5, <8 x i16> %a3, <4 x i32> %a5, i32 29)
  ret i64 %a1
}

declare i32 @second(i32, <8 x i16>, i32, <4 x i32>, <8 x i16>, <4 x i32>, i32)
declare void @first(i64, i32, <8 x i16>, i32, i32, i64, i32, <4 x i32>, i32, <8 x i16>, i32)
