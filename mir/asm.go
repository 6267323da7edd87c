package mir

import "strings"

// IsAsm reports whether in is an INLINEASM or an INLINEASM_BR.
func (in *Instr) IsAsm() bool { return strings.HasPrefix(in.Opcode, "INLINEASM") }

// An AsmKind says what an operand group of inline asm does.
type AsmKind uint8

// The kinds of group that hold registers, numbered as in LLVM's flag words.
const (
	AsmUse AsmKind = 1 + iota
	AsmDef
	AsmEarlyDef
	AsmClobber
)

// An AsmGroup is a flag word of inline asm and the operands that it describes.
type AsmGroup struct {
	Kind AsmKind
	// Ops[First:End] are its operands. The flag word stands before them.
	First, End int
	// Tied is the number of the group that a use is tied to, or -1.
	Tied int
	// Constrained says that the flag word names a register class, or a kind of memory.
	Constrained bool
}

// Word returns the flag word of g, without a constraint.
func (g AsmGroup) Word() int64 {
	word := int64(g.Kind) | int64(g.End-g.First)<<3
	if g.Tied >= 0 {
		word |= 1<<31 | int64(g.Tied)<<16
	}
	return word
}

// AsmGroups appends the groups of in to groups, if it is inline asm. Implicit operands may follow the last.
func (in *Instr) AsmGroups(groups []AsmGroup) []AsmGroup {
	if !in.IsAsm() {
		return groups
	}
	for i := 2; i < len(in.Ops) && in.Ops[i].Kind == Imm; {
		word := uint32(in.Ops[i].Imm)
		g := AsmGroup{Kind: AsmKind(word & 7), First: i + 1, End: min(i+1+int(word>>3&0x1FFF), len(in.Ops)), Tied: -1}
		if word>>31 != 0 {
			g.Tied = int(word >> 16 & 0x7FFF)
		} else {
			g.Constrained = word>>16 != 0
		}
		groups, i = append(groups, g), g.End
	}
	return groups
}

// AsmText returns the text of an INLINEASM, without its quotes.
func (in *Instr) AsmText() string {
	if len(in.Ops) == 0 || in.Ops[0].Text == "" {
		return ""
	}
	return strings.Trim(in.Ops[0].Text[1:], `"`)
}
