package corpus_test

import (
	"fmt"
	"log"
	"maps"
	"slices"

	"mirfuzz/corpus"
)

// This lists the findings in a folder that "mirfuzz run --out" has written.
func Example() {
	c, err := corpus.Read("testdata/v1/campaign")
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Findings)) {
		f := c.Findings[id]
		fmt.Printf("%s: %s in %s, hits: %d, instructions: %d\n", id, f.Kind, f.Pass, c.State.Hits(id).Count, f.Instructions)
	}
	for _, d := range c.Damaged {
		fmt.Println("damaged:", d.Err)
	}
	// Output:
	// 0f27427b1d: verifier in register-coalescer, hits: 1, instructions: 3
	// 9b4b66386e: verifier in register-coalescer, hits: 25, instructions: 5
	// c91ac6b6b1: miscompile in register-coalescer, hits: 26, instructions: 4
}
