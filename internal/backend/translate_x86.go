package backend

import (
	"slices"
	"strings"

	"mirfuzz/internal/mir"
)

// x86Conditions are the condition codes, by number.
var x86Conditions = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")

// namedJump returns a JCC_1 with its condition in its name, as it was before LLVM 9.
func namedJump(in *mir.Instr) *mir.Instr {
	if len(in.Ops) < 2 || in.Ops[1].Kind != mir.Imm || uint64(in.Ops[1].Imm) >= uint64(len(x86Conditions)) {
		return in
	}
	to := in.Clone()
	to.Opcode, to.Ops = "J"+x86Conditions[in.Ops[1].Imm]+"_1", slices.Delete(to.Ops, 1, 2)
	return to
}
