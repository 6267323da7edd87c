package respell

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// A Change is one difference between two releases in a target's instructions.
type Change struct {
	// Arch is one name of the architecture.
	Arch string
	// Probe is an instruction that only releases with the change read. If ProbeIsOld, only those without it do.
	Probe      string
	ProbeIsOld bool
	// ToOld and ToNew write an instruction for a release without the change, and with it. Either may be nil.
	ToOld, ToNew Rewrite
}

// A Rewrite returns a changed copy of an instruction, or the instruction itself if the change does not
// concern it. It may call complaint, which returns llc's reason to refuse an instruction, or "".
type Rewrite func(in *mir.Instr, complaint func(instr string) string) *mir.Instr

// Changes returns the changes of all targets.
func Changes() []Change { return slices.Concat(amdgpuChanges, x86Changes) }

// narrowPointers are the address spaces whose pointers have 32 bits on a 64-bit architecture.
var narrowPointers = map[string][]int{"amdgcn": {2, 3, 5, 6}, "s390x": nil, "": nil}

// PointerBits returns the size of a pointer into an address space, which old releases want written
// out in a memory operand. The architecture is the first word of any triple, or "" for the host.
func PointerBits(arch string, space int) int {
	narrow, listed := narrowPointers[arch]
	if wide := listed || strings.Contains(arch, "64"); wide && !slices.Contains(narrow, space) {
		return 64
	}
	return 32
}
