package reduce_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/reduce"
)

// This judge takes a case to fail if it multiplies. A real one would run llc, or a tool of one's own.
func Example() {
	file, err := mir.Parse("example.mir", `name: f
body: |
  bb.0:
    %0:_(s32) = G_CONSTANT i32 1000
    %1:_(s32) = G_ADD %0, %0
  bb.1:
    %2:_(s32) = G_MUL %1, %0
    %3:_(s32) = G_SUB %2, %1
`)
	if err != nil {
		log.Fatal(err)
	}
	judge := func(_ context.Context, candidates []mir.Case) ([]reduce.Outcome, error) {
		if strings.Contains(candidates[0].File.String(), "G_MUL") {
			return []reduce.Outcome{reduce.Same}, nil
		}
		return []reduce.Outcome{reduce.Gone}, nil
	}
	small, err := reduce.Reduce(context.Background(), mir.Case{File: file}, reduce.Options{Judge: judge})
	if err != nil {
		log.Fatal(err)
	}
	small.File.Respell()
	fmt.Print(small.File)
	// Output:
	// ---
	// name: f
	// body: |
	//   bb.0:
	//     %0:_(s32) = G_IMPLICIT_DEF
	//     %1:_(s32) = G_MUL %0, %0
	// ...
}
