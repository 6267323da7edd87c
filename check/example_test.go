package check_test

import (
	"context"
	"fmt"
	"log"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
)

// This asks whether llc compiles a function of IR correctly.
func Example() {
	const ir = `
define i32 @larger(i32 %a, i32 %b) {
  %c = icmp sgt i32 %a, %b
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}`
	ctx := context.Background()
	llc, err := backend.Find(ctx, "") // $LLC, else the newest
	if err != nil {
		log.Fatal(err)
	}
	checker := check.Checker{LLC: llc}
	results, err := checker.Program(ctx, mir.Case{File: &mir.File{IR: ir}, Args: []string{"-mtriple=aarch64"}}, check.ProgramOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Name, r.Verdict, r.Range)
	}
	// Output:
	// larger ok from the IR to the final code
}
