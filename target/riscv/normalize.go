package riscv

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// normalize rewrites the instructions whose operands do not say what they read and write.
func (i isa) normalize(before, after *target.Code) (b, a *mir.Func) {
	b, a = i.spellOut(before.Func), withWholeCopies(i.spellOut(after.Func))
	if i.xlen == 64 && before.Module != nil {
		b = withAssumptions(b, a, before.Module)
	}
	if listsAddressFirst(before.Target, b, a) {
		b = b.Clone()
		b.Set(addressFirstField, "true")
	}
	return b, a
}

// addressFirstField marks an input for the ABI, which is not told the release.
const addressFirstField = "atomicsListAddressFirst"

// listsAddressFirst reports whether the functions have atomic instructions, with their address before
// their value. That was the order until LLVM 22. An SC shows it by sharing its address with an LR.
func listsAddressFirst(t *target.Target, funcs ...*mir.Func) bool {
	atomic, reserved := false, ""
	for _, f := range funcs {
		for in := range f.Instrs {
			switch {
			case strings.HasPrefix(in.Opcode, "AMO"):
				atomic = true
			case strings.HasPrefix(in.Opcode, "LR_") && len(in.Ops) > 1:
				reserved = in.Ops[1].Text
			case strings.HasPrefix(in.Opcode, "SC_") && len(in.Ops) > 2:
				if atomic = true; (in.Ops[1].Text == reserved) != (in.Ops[2].Text == reserved) {
					return in.Ops[1].Text == reserved
				}
			}
		}
	}
	return atomic && (t.Description().Release < 22 || t == t.ForRelease(21))
}

// spellOut replaces each instruction that stands for several with those.
func (i isa) spellOut(f *mir.Func) *mir.Func {
	standsForSeveral := func(in *mir.Instr) bool { return i.steps(in) != nil }
	if !slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool { return slices.ContainsFunc(b.Instrs, standsForSeveral) }) {
		return f
	}
	f = f.Clone()
	for _, b := range f.Blocks {
		var instrs []*mir.Instr
		for _, in := range b.Instrs {
			steps := i.steps(in)
			if steps == nil {
				instrs = append(instrs, in)
			}
			for _, step := range steps {
				step.Flags, step.Line = in.Flags, in.Line
				instrs = append(instrs, step)
			}
		}
		b.Instrs = instrs
	}
	return f
}

// savedInOrder are the registers that -msave-restore and Zcmp save, of which they take the first few.
var savedInOrder = strings.Fields("$x1 $x8 $x9 $x18 $x19 $x20 $x21 $x22 $x23 $x24 $x25 $x26 $x27")

// steps returns the instructions that in stands for, or nil.
func (i isa) steps(in *mir.Instr) []*mir.Instr {
	if len(in.Ops) < 2 {
		return nil
	}
	switch in.Opcode {
	case "PseudoCALLReg":
		if n, ok := libraryNumber(in.Ops[1], "&__riscv_save_"); ok {
			return target.ParseShape(i.push(savedInOrder[:n+1], 0) + "$x5 = LUI 1")
		}
		if in.Ops[1].Kind == mir.Global { // an outlined function, whose return address goes to operand 0
			call := &mir.Instr{Opcode: "PseudoCALL", Ops: []mir.Operand{withoutFlag(in.Ops[1])}}
			return []*mir.Instr{{Opcode: "LUI", NumDefs: 1, Ops: []mir.Operand{in.Ops[0], {Kind: mir.Imm, Imm: 1}}}, call}
		}
	case "PseudoTAIL":
		if n, ok := libraryNumber(in.Ops[0], "&__riscv_restore_"); ok {
			return append(target.ParseShape(i.pop(savedInOrder[:n+1], 0)), returnOf(in))
		}
		if strings.Contains(in.Ops[0].Text, ") @OUTLINED_FUNCTION") {
			tail := in.Clone()
			tail.Ops[0] = withoutFlag(tail.Ops[0])
			return []*mir.Instr{tail}
		}
	case "CM_PUSH", "CM_POP", "CM_POPRET", "CM_POPRETZ":
		return i.pushOrPop(in)
	case "CM_MVA01S":
		return target.ParseShape(fmt.Sprintf("$x10 = ADDI %s, 0\n$x11 = ADDI %s, 0", in.Ops[0].Text, in.Ops[1].Text))
	case "CM_MVSA01":
		return target.ParseShape(fmt.Sprintf("%s = ADDI $x10, 0\n%s = ADDI $x11, 0", in.Ops[0].Text, in.Ops[1].Text))
	}
	return nil
}

// withoutFlag returns a global as the oracle expects to find an outlined function named.
func withoutFlag(o mir.Operand) mir.Operand {
	o.Text = o.Text[strings.IndexByte(o.Text, '@'):]
	return o
}

// libraryNumber returns the number that ends the name of a function which saves or restores registers.
func libraryNumber(o mir.Operand, prefix string) (int, bool) {
	at := strings.Index(o.Text, prefix)
	if at < 0 {
		return 0, false
	}
	return target.Numbered(o.Text[at:], prefix, len(savedInOrder))
}

// pushOrPop takes one of Zcmp's, whose operands are a code for the registers and more bytes of stack.
func (i isa) pushOrPop(in *mir.Instr) []*mir.Instr {
	const onlyLink, all = 4, 15
	code, more := int(in.Ops[0].Imm), int(in.Ops[1].Imm)
	if code < onlyLink || code > all {
		return nil
	}
	regs := slices.Clone(savedInOrder)
	if code < all {
		regs = regs[:code-onlyLink+1]
	}
	slices.Reverse(regs)
	switch in.Opcode {
	case "CM_PUSH":
		return target.ParseShape(i.push(regs, more))
	case "CM_POP":
		return target.ParseShape(i.pop(regs, more))
	case "CM_POPRET":
		return append(target.ParseShape(i.pop(regs, more)), returnOf(in))
	}
	ret := returnOf(in)
	if !slices.ContainsFunc(ret.Ops, func(o mir.Operand) bool { return o.Text == "$x10" }) {
		ret.Ops = slices.Insert(ret.Ops, 0, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: "$x10"})
	}
	return append(target.ParseShape(i.pop(regs, more)+"\n$x10 = ADDI $x0, 0"), ret)
}

// returnOf returns a plain return with the results that in lists.
func returnOf(in *mir.Instr) *mir.Instr {
	ret := &mir.Instr{Opcode: "PseudoRET"}
	for _, o := range in.Ops {
		if o.Kind == mir.Phys && o.IsUse() && o.Text != "$x2" {
			ret.Ops = append(ret.Ops, o)
		}
	}
	return ret
}

// push returns the lines that make a frame, and store registers from its top down.
func (i isa) push(regs []string, more int) string {
	size, lines := i.transfers(regs, more, "S# %s, $x2, %d\n")
	return fmt.Sprintf("$x2 = ADDI $x2, %d\n%s", -size, lines)
}

func (i isa) pop(regs []string, more int) string {
	size, lines := i.transfers(regs, more, "%s = L# $x2, %d\n")
	return fmt.Sprintf("%s$x2 = ADDI $x2, %d", lines, size)
}

// transfers returns the size of a frame, and a line for each register with its offset. In the format,
// "#" stands for the letter of a register's size.
func (i isa) transfers(regs []string, more int, format string) (size int, lines string) {
	letter, bytes := "D", i.xlen/8
	if i.xlen == 32 {
		letter = "W"
	}
	size = (len(regs)*bytes+15)&^15 + more
	for k, reg := range regs {
		lines += fmt.Sprintf(strings.Replace(format, "#", letter, 1), reg, size-(k+1)*bytes)
	}
	return size, lines
}
