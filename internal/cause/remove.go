package cause

import (
	"cmp"
	"fmt"
	"slices"

	"mirfuzz/mir"
)

// Each function here takes one construct out of a function, and changes as little else as it can.

func clearing(flag mir.Flags) func(*mir.Func) {
	return func(f *mir.Func) {
		for in := range f.Instrs {
			for i := range in.Ops {
				in.Ops[i].Flags &^= flag
			}
		}
	}
}

// clearEarlyClobbers also changes inline asm's flag words, from which llc would take the flag again.
func clearEarlyClobbers(f *mir.Func) {
	clearing(mir.EarlyClobber)(f)
	for in := range f.Instrs {
		if !in.IsAsm() {
			continue
		}
		for _, g := range in.AsmGroups(nil) {
			if word := &in.Ops[g.First-1]; g.Kind == mir.AsmEarlyDef {
				word.Imm, word.Comment = word.Imm-int64(mir.AsmEarlyDef-mir.AsmDef), ""
			}
		}
	}
}

// asm returns inline asm with one operand.
func asm(kind mir.AsmKind, reg mir.Operand) mir.Instr {
	in, _ := mir.ParseInstr(fmt.Sprintf(`INLINEASM &"; op 0", 1, %d`, 8+kind)) // TestAssign fails if it does not parse
	in.Ops = append(in.Ops, reg)
	return *in
}

// replaceIdentities leaves of each identity copy only the read, which may be all that a failure needs of it.
//
//	%0 = COPY %0   =>   INLINEASM &"; op 0", 1, 9, %0
func replaceIdentities(f *mir.Func) {
	for in := range f.Instrs {
		if isIdentity(in) && !in.Bundled {
			source := in.Ops[1]
			source.Class = cmp.Or(source.Class, in.Ops[0].Class)
			*in = asm(mir.AsmUse, source)
		}
	}
}

// defineOpaquely puts inline asm in the place of each IMPLICIT_DEF.
//
//	%0 = IMPLICIT_DEF   =>   INLINEASM &"; op 0", 1, 10, def %0
func defineOpaquely(f *mir.Func) {
	for in := range f.Instrs {
		if in.Opcode == "IMPLICIT_DEF" && len(in.Ops) == 1 && !in.Bundled {
			*in = asm(mir.AsmDef, in.Ops[0])
		}
	}
}

// defineUndefs gives each undef operand an IMPLICIT_DEF to read in its place.
//
//	%0 = COPY undef %1   =>   %2 = IMPLICIT_DEF
//	                          %0 = COPY %2
func defineUndefs(f *mir.Func) {
	regs := f.VirtRegs()
	next := 0
	for in := range f.Instrs {
		for _, o := range in.Ops {
			if n, ok := o.Number(); ok && o.Kind == mir.Virt {
				next = max(next, n+1)
			}
		}
	}
	next += len(f.Entries("registers"))
	for _, b := range f.Blocks {
		for _, in := range slices.Clone(b.Instrs) {
			for i := range in.Ops {
				o := &in.Ops[i]
				if !isUndefUse(*o) || in.IsDebug() {
					continue
				}
				def := mir.Operand{Kind: o.Kind, Flags: mir.Def, Text: o.Text}
				if o.Kind == mir.Virt {
					def.Class, def.Type = regs[o.Text].Class, regs[o.Text].Type
					// An operand that its instruction also defines may be tied to that def.
					if !slices.ContainsFunc(in.Ops, func(p mir.Operand) bool { return p.IsDef() && p.Text == o.Text }) {
						def.Text, next = mir.VirtName(next), next+1
					}
				}
				o.Flags, o.Text = o.Flags&^mir.Undef, def.Text
				where, at := placeBefore(f, b, in)
				where.Instrs = slices.Insert(where.Instrs, at, &mir.Instr{Opcode: "IMPLICIT_DEF", NumDefs: 1, Ops: []mir.Operand{def}})
			}
		}
	}
}

// placeBefore returns the last place at which an instruction can be put so that it runs before in.
func placeBefore(f *mir.Func, b *mir.Block, in *mir.Instr) (*mir.Block, int) {
	if in.IsPHI() {
		return f.Blocks[0], 0
	}
	at := slices.Index(b.Instrs, in)
	for at > 0 && (b.Instrs[at].Bundled || b.Instrs[at-1].IsBranch()) {
		at--
	}
	return b, at
}
