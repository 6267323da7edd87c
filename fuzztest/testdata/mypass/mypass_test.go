package mypass

import (
	"testing"

	"mirfuzz/fuzztest"
)

func FuzzMyPass(f *testing.F) {
	fuzztest.Run(f, fuzztest.Config{LLC: "/src/llvm/build/bin/llc", Form: "ssa", Args: []string{"-run-pass=my-pass"}})
}
