; The copy of a shared constant to the tied registers reaches only the threads that are on.
define void @f(i1 %a0) {
entry:
  br i1 %a0, label %leave2, label %stay2
leave2:
  ret void
stay2:
  %v1 = call { <4 x i32>, <4 x i32> } asm sideeffect "; tied 1", "=&{v[0:3]},={v[8:11]},0,1"(<4 x i32> <i32 256, i32 256, i32 256, i32 256>, <4 x i32> <i32 53204293, i32 53204293, i32 53204293, i32 53204293>)
  ret void
}
