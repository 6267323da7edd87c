package ir_test

import (
	"fmt"

	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/target"
)

func Example() {
	t, _ := target.Named("aarch64")
	on, _ := ir.Mask([]string{"arithmetic"})
	// With no bytes, each choice is the simplest.
	f, _ := ir.New(t, "generic", 22).Func("f", on, gen.Bytes(nil))
	fmt.Print(ir.Module(f))
	// Output:
	// define i32 @f(i32 %a0) {
	// entry:
	//   %v1 = add i32 %a0, 0
	//   %v2 = add i32 %v1, 0
	//   ret i32 %v2
	// }
}
