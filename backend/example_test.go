package backend_test

import (
	"context"
	"fmt"
	"log"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// Run a batch: a function that llc refuses does not cost the others their output.
func Example() {
	file, err := mir.Parse("batch.mir", `
---
name: copies
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0
    %0:gpr64 = COPY $x0
    %1:gpr64 = COPY %0
    $x0 = COPY %1
    RET_ReallyLR implicit $x0
...
---
name: misspelled
body: |
  bb.0:
    RETURN
...
`)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	llc, err := backend.Find(ctx, "") // $LLC, else the newest
	if err != nil {
		log.Fatal(err)
	}
	args := backend.WithVerifiers([]string{"-mtriple=aarch64", "-run-pass=register-coalescer"})
	c, err := llc.Translate(ctx, mir.Case{File: file, Args: args})
	if err != nil {
		log.Fatal(err)
	}
	outcomes, err := llc.Batch(ctx, c, backend.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	for i, o := range outcomes {
		if f := file.Funcs[i]; o.Failure != nil {
			fmt.Printf("%s: %v\n", f.Name(), o.Failure)
		} else {
			fmt.Printf("%s: %d instructions became %d\n", f.Name(), f.NumInstrs(), o.Output.NumInstrs())
		}
	}
	// Output:
	// copies: 4 instructions became 3
	// misspelled: invalid: unknown machine instruction name 'RETURN'
}
