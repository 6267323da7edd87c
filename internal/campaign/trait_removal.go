package campaign

import (
	"slices"

	"mirfuzz/mir"
)

// opaqueDef is inline asm that lacks only the register that it writes.
var opaqueDef, _ = mir.ParseInstr(`INLINEASM &"", 1, 10`) // TestCause fails if it does not parse

// defineOpaquely puts inline asm in the place of each IMPLICIT_DEF.
//
//	%0 = IMPLICIT_DEF   =>   INLINEASM &"", 1, 10, def %0
func defineOpaquely(f *mir.Func) {
	for in := range f.Instrs {
		if in.Opcode == "IMPLICIT_DEF" && len(in.Ops) == 1 {
			asm := opaqueDef.Clone()
			asm.Ops = append(asm.Ops, in.Ops[0])
			*in = *asm
		}
	}
}

// lacksDef reports whether o is an undef use of a virtual register that nothing in f defines.
func lacksDef(f *mir.Func, o mir.Operand) bool {
	if o.Kind != mir.Virt || !o.IsUse() || !o.Has(mir.Undef) {
		return false
	}
	for in := range f.Instrs {
		if slices.ContainsFunc(in.Ops, func(def mir.Operand) bool { return def.IsDef() && def.Text == o.Text }) {
			return false
		}
	}
	return true
}

// supplyDefs starts the function with an IMPLICIT_DEF of each register that has only undef uses.
func supplyDefs(f *mir.Func) {
	entry := f.Blocks[0]
	for _, in := range slices.Collect(f.Instrs) {
		for _, o := range in.Ops {
			if lacksDef(f, o) {
				o.Flags, o.Sub, o.Tied = mir.Def, "", 0
				entry.Instrs = slices.Insert(entry.Instrs, 0, &mir.Instr{Opcode: "IMPLICIT_DEF", NumDefs: 1, Ops: []mir.Operand{o}})
			}
		}
	}
}
