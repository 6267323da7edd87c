package mir_test

import (
	"fmt"
	"log"

	"mirfuzz/mir"
)

// Drop every "killed" flag. Only the line that changes is written anew.
func Example() {
	file, err := mir.Parse("f.mir", `name: f
body: |
  bb.0:
    %0:gpr64  =  COPY $x0 ; the argument
    $w0 = LDRWui killed %0, 0 :: (volatile load (s32))
`)
	if err != nil {
		log.Fatal(err)
	}
	for in := range file.Funcs[0].Instrs {
		for i := range in.Ops {
			in.Ops[i].Flags &^= mir.Killed
		}
		accesses, err := in.MemOperands()
		if err != nil {
			log.Fatal(err)
		}
		for _, m := range accesses {
			fmt.Printf("line %d loads %s, volatile: %t\n", in.Line, m.Type, m.Volatile)
		}
	}
	fmt.Print(file)
	// Output:
	// line 5 loads s32, volatile: true
	// name: f
	// body: |
	//   bb.0:
	//     %0:gpr64  =  COPY $x0 ; the argument
	//     $w0 = LDRWui %0, 0 :: (volatile load (s32))
}
