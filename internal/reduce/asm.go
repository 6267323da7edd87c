package reduce

import (
	"slices"
	"strings"

	"mirfuzz/internal/mir"
)

// The parts of the flag word that leads each group of an inline asm's operands.
const (
	asmUse          = 1
	asmDef          = 2
	asmEarlyClobber = 3
	asmKind         = 7
	oneOperand      = 1 << 3
	asmCount        = 0x1fff << 3
	asmExtra        = 0xffff << 16 // a class, or asmTied and the number of a group
	asmTied         = 1 << 31
)

// An asmGroup is a flag word and the operands that it describes.
type asmGroup struct {
	start, end int
	flag       int64
}

func (g asmGroup) tiedTo() (group int, tied bool) {
	return int(g.flag & asmExtra &^ asmTied >> 16), g.flag&asmTied != 0
}

func asmGroups(in *mir.Instr) (groups []asmGroup) {
	for k := 2; in.IsAsm() && k < len(in.Ops) && in.Ops[k].Kind == mir.Imm; {
		flag := in.Ops[k].Imm & 0xffffffff
		end := k + 1 + int(flag&asmCount>>3)
		if end > len(in.Ops) {
			return nil
		}
		groups, k = append(groups, asmGroup{k, end, flag}), end
	}
	return groups
}

// untie makes a tied use a plain one.
func untie(in *mir.Instr, g asmGroup) {
	in.Ops[g.start] = mir.Operand{Kind: mir.Imm, Imm: g.flag &^ asmExtra}
	for k := g.start + 1; k < g.end; k++ {
		in.Ops[k].Tied = 0
	}
}

// dropAsmOperands deletes groups of operands from inline asm, and renumbers its ties.
func dropAsmOperands(d *draft) {
	for _, in := range d.backward {
		groups := asmGroups(in)
		if len(groups) < 2 {
			continue
		}
		gone := make([]bool, len(groups))
		for i, g := range slices.Backward(groups) {
			gone[i] = g.end > g.start+1 && !(&mir.Instr{Ops: in.Ops[g.start:g.end]}).IsBranch() && d.take(in.Line, i)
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
			for k := g.start; k < g.end; k++ {
				dropped[k] = gone[i]
			}
			switch def, tied := g.tiedTo(); {
			case !tied || def >= i:
			case gone[def]:
				untie(in, g)
			default:
				in.Ops[g.start] = mir.Operand{Kind: mir.Imm, Imm: g.flag&^asmExtra | asmTied | int64(number[def])<<16}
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
		groups := asmGroups(in)
		for i, g := range groups {
			if g.flag&asmKind > asmEarlyClobber || g.end == g.start+1 {
				continue
			}
			if _, tied := g.tiedTo(); g.flag&asmExtra != 0 && !tied && d.take(in.Line, 3*i) {
				g.flag &^= asmExtra
				in.Ops[g.start] = mir.Operand{Kind: mir.Imm, Imm: g.flag}
			}
			groups[i] = g
		}
	}
	for _, in := range d.backward {
		for i, g := range asmGroups(in) {
			if _, tied := g.tiedTo(); tied && g.flag&asmKind == asmUse && d.take(in.Line, 3*i+1) {
				untie(in, g)
			}
			if g.flag&asmKind == asmEarlyClobber && d.take(in.Line, 3*i+2) {
				flag := &in.Ops[g.start]
				flag.Imm, flag.Comment = g.flag&^asmKind|asmDef, strings.Replace(flag.Comment, "regdef-ec", "regdef", 1)
				for k := g.start + 1; k < g.end; k++ {
					in.Ops[k].Flags &^= mir.EarlyClobber
				}
			}
		}
	}
}
