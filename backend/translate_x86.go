package backend

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// x86Conditions are the condition codes, by number.
var x86Conditions = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")

// x86Instr puts the condition of a JCC_1 in its name, where it was before LLVM 9.
func (t *translator) x86Instr(in *mir.Instr) *mir.Instr {
	if !t.NamedJumps || in.Opcode != "JCC_1" || len(in.Ops) < 2 || in.Ops[1].Kind != mir.Imm || uint64(in.Ops[1].Imm) >= uint64(len(x86Conditions)) {
		return in
	}
	to := in.Clone()
	to.Opcode, to.Ops = "J"+x86Conditions[in.Ops[1].Imm]+"_1", slices.Delete(to.Ops, 1, 2)
	return to
}
