; With 32-bit pointers the store is split, and its second half could wrap around to address 0.
define void @split(ptr %out, i64 %a, i64 %b) {
  %d = sub i64 %b, %a
  store i64 %d, ptr %out, align 8
  ret void
}

; The count is looked up in a table that the constant pool holds as a string.
define i32 @table(i32 %a) {
  %n = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  ret i32 %n
}

declare i32 @llvm.cttz.i32(i32, i1)
