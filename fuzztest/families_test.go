package fuzztest_test

import (
	"testing"

	"mirfuzz/fuzztest"
)

const known = "testdata/known.txt"

// FuzzCopyPhysReg fuzzes copies between physical registers, their propagation and their expansion.
func FuzzCopyPhysReg(f *testing.F) {
	fuzztest.Run(f, fuzztest.Config{
		Pipelines: []string{"postrapseudos", "machine-cp"}, Known: known,
		With: []string{"copies", "copy-chains", "agprs", "sgprs", "moves", "kill-flags", "renamable"},
	})
}

// FuzzFoldRegSequence fuzzes the folding of operands through REG_SEQUENCE and copies.
func FuzzFoldRegSequence(f *testing.F) {
	fuzztest.Run(f, fuzztest.Config{
		Pipelines: []string{"fold-operands", "peephole"}, Known: known,
		With: []string{"reg-sequence", "splats", "copies", "phys-copies", "moves", "arithmetic", "subregs", "agprs"},
	})
}

// FuzzFollowCopyChain fuzzes the coalescer on chains of copies through subregisters.
func FuzzFollowCopyChain(f *testing.F) {
	fuzztest.Run(f, fuzztest.Config{
		Pipelines: []string{"coalescer"}, Known: known,
		With: []string{"copy-chains", "subregs", "partial-defs", "redefine", "undef-lanes", "diamonds", "loops"},
	})
}

// FuzzRenameTiedSubregs fuzzes the renaming of subregisters that are tied.
func FuzzRenameTiedSubregs(f *testing.F) {
	fuzztest.Run(f, fuzztest.Config{
		Pipelines: []string{"rename-subregs", "allocate"}, Known: known,
		With: []string{"tied", "subregs", "partial-defs", "redefine", "undef-uses", "loops"},
	})
}

// FuzzDefIgnoringCopies fuzzes GlobalISel's look through copies, some of them from physical registers.
func FuzzDefIgnoringCopies(f *testing.F) {
	fuzztest.Run(f, fuzztest.Config{
		Target: "aarch64", Form: "generic", Known: known,
		With: []string{"copies", "copy-chains", "phys-copies", "arithmetic", "moves"},
	})
}
