package respell

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

var x86Changes = []Change{
	{Arch: "x86_64", Probe: "JCC_1 %bb.0, 4, implicit undef $eflags", ToOld: nameCondition},
}

// x86Conditions are the condition codes, by number.
var x86Conditions = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")

// nameCondition turns "JCC_1 %bb.1, 4" into "JE_1 %bb.1".
func nameCondition(in *mir.Instr, _ func(string) string) *mir.Instr {
	if in.Opcode != "JCC_1" || len(in.Ops) < 2 || in.Ops[1].Kind != mir.Imm || uint64(in.Ops[1].Imm) >= uint64(len(x86Conditions)) {
		return in
	}
	to := in.Clone()
	to.Opcode, to.Ops = "J"+x86Conditions[in.Ops[1].Imm]+"_1", slices.Delete(to.Ops, 1, 2)
	return to
}
