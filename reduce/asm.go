package reduce

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// respell writes a group's flag word, without its class and its comment.
func respell(in *mir.Instr, g mir.AsmGroup) {
	in.Ops[g.First-1] = mir.Operand{Kind: mir.Imm, Imm: g.Word()}
}

// untie makes a tied use a plain one.
func untie(in *mir.Instr, g mir.AsmGroup) {
	g.Tied = -1
	respell(in, g)
	for k := g.First; k < g.End; k++ {
		in.Ops[k].Tied = 0
	}
}

// dropAsmOperands deletes groups of operands from inline asm, and renumbers its ties.
func dropAsmOperands(d *draft) {
	for _, in := range d.backward {
		groups := in.AsmGroups(nil)
		if len(groups) < 2 {
			continue
		}
		gone := make([]bool, len(groups))
		for i, g := range slices.Backward(groups) {
			gone[i] = g.End > g.First && !(&mir.Instr{Ops: in.Ops[g.First:g.End]}).IsBranch() && d.take(in.Line, i)
		}
		if !slices.Contains(gone, true) {
			continue
		}
		number, dropped := make([]int, len(groups)), make([]bool, len(in.Ops))
		left := 0
		for i, g := range groups {
			if number[i] = left; !gone[i] {
				left++
			}
			for k := g.First - 1; k < g.End; k++ {
				dropped[k] = gone[i]
			}
			switch {
			case g.Tied < 0 || g.Tied >= i:
			case gone[g.Tied]:
				untie(in, g)
			default:
				g.Tied = number[g.Tied]
				respell(in, g)
			}
		}
		d.dropOperandsFunc(in, func(k int, _ *mir.Operand) bool { return dropped[k] })
		if strings.Contains(in.Ops[0].Text, "$") { // the text may name an operand that is gone
			in.Ops[0].Text = `&""`
		}
	}
}

// simplifyAsm takes ties, early clobbers and classes from the operands of inline asm.
func simplifyAsm(d *draft) {
	for _, in := range d.backward {
		for i, g := range in.AsmGroups(nil) {
			if g.Constrained && g.Kind <= mir.AsmEarlyDef && g.End > g.First && d.take(in.Line, 3*i) {
				respell(in, g)
			}
		}
	}
	for _, in := range d.backward {
		for i, g := range in.AsmGroups(nil) {
			if g.Tied >= 0 && g.Kind == mir.AsmUse && d.take(in.Line, 3*i+1) {
				untie(in, g)
			}
			if g.Kind == mir.AsmEarlyDef && d.take(in.Line, 3*i+2) {
				flag := &in.Ops[g.First-1]
				flag.Imm -= int64(mir.AsmEarlyDef - mir.AsmDef) // the kind is in the lowest bits
				flag.Comment = strings.Replace(flag.Comment, "regdef-ec", "regdef", 1)
				for k := g.First; k < g.End; k++ {
					in.Ops[k].Flags &^= mir.EarlyClobber
				}
			}
		}
	}
}

// reclassAsm names a new class in the flag word of operand k, if that names one. A class's number
// differs between releases, so the backend derives it from the name in the comment.
func reclassAsm(in *mir.Instr, k int, class string) {
	for _, g := range in.AsmGroups(nil) {
		if g.First != k || k == g.End || !g.Constrained {
			continue
		}
		if kind, _, _ := strings.Cut(in.Ops[k-1].Comment, ":"); kind != "" && class != "" {
			in.Ops[k-1].Comment = kind + ":" + class
		} else {
			respell(in, g)
		}
	}
}
