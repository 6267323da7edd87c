// Package fuzztest runs the generator, llc and the oracle under "go test -fuzz".
//
// A target is one call:
//
//	func FuzzMyPass(f *testing.F) {
//		fuzztest.Run(f, fuzztest.Config{Form: "ssa", Args: []string{"-run-pass=my-pass"}})
//	}
//
// The fuzzer's bytes are the generator's choices. The first few pick the pipeline, the CPU and the
// features, and the rest are cut into stretches of a fixed length, one for each function, so that
// a changed byte changes one decision in one function. Go's coverage comes from the generator and
// from the oracle's path through llc's output; llc itself is not instrumented.
//
// Go ends a worker that spends ten seconds on one input, so llc and the reducer share a smaller
// budget. A failure that is not fully reduced by then is saved, with the command that finishes it.
package fuzztest
