package gen_test

import (
	"fmt"
	"log"

	"mirfuzz/gen"
	"mirfuzz/target"
	_ "mirfuzz/target/all" // registers the targets
)

// This makes a small function for the register coalescer on X86, with no feature but single copies.
func Example() {
	x86, err := target.Named("x86")
	if err != nil {
		log.Fatal(err)
	}
	copies, err := gen.Mask(x86, []string{"copies"})
	if err != nil {
		log.Fatal(err)
	}
	coalescer := x86.Pipelines[0]
	choices := []byte{0, 0, 0, 0, 20} // and then zeros; gen.Seeded gives random ones
	f, _ := gen.New(x86, coalescer, "generic", nil).Func("example", copies, gen.Bytes(choices))
	fmt.Println(coalescer.Args)
	for in := range f.Instrs {
		fmt.Println(in)
	}
	// Output:
	// [-run-pass=register-coalescer]
	// INLINEASM &"; def 1", 1, 65546 /* regdef:GR32 */, def %0:gr32
	// %1:gr32 = COPY %0
	// INLINEASM &"; use 2", 1, 65545 /* reguse:GR32 */, %1
	// INLINEASM &"; use 3", 1, 65545 /* reguse:GR32 */, %1
	// INLINEASM &"; use 4", 1, 65545 /* reguse:GR32 */, %1
	// RET 0
}
