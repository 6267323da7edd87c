package amdgpu

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// explicit returns how many operands come before the implicit ones.
func explicit(x *target.Exec) int {
	ops := x.Instr.Ops
	for i := range ops {
		if ops[i].Has(mir.Implicit) || ops[i].Kind == mir.Attr {
			return i
		}
	}
	return len(ops)
}

// source returns operand i: a register, an immediate, a stack object's offset in scratch memory, or a
// half of a symbol's address.
func source(x *target.Exec, i int) word.Word {
	switch o := &x.Instr.Ops[i]; o.Kind {
	case mir.Virt, mir.Phys:
		return x.Values[i].Word()
	case mir.Stack:
		return word.Known(x.Address(i)).Zext(32)
	case mir.Global, mir.Symbol:
		return symbolHalf(x, i)
	case mir.Other:
		if strings.ContainsAny(o.Text, "@&") {
			return symbolHalf(x, i)
		}
	}
	return x.Get(i)
}

// pc is what every instruction takes the program counter to be.
const pc = 0x7A11_9C3D_E000

// symbolHalf returns the half of a symbol's address, or of its distance from the PC, that the operand's target flag names.
func symbolHalf(x *target.Exec, i int) word.Word {
	flag := "abs32-lo"
	if rest, ok := strings.CutPrefix(x.Instr.Ops[i].Text, "target-flags(amdgpu-"); ok {
		flag, _, _ = strings.Cut(rest, ")")
	}
	address := x.Constant(i).Bits
	kind, half, _ := strings.Cut(flag, "-")
	switch kind {
	case "abs32":
	case "rel32":
		address -= pc
	case "gotprel32":
		address = target.GOTEntry(address) - pc
	default:
		x.Unsupported(i)
	}
	switch {
	case half == "hi":
		address >>= 32
	case kind != "abs32":
		address -= literalDistance(x, i)
	}
	return word.Known(address).Zext(32)
}

// threadBit returns the running thread's bit of a mask.
func threadBit(x *target.Exec, mask word.Word) word.Word { return mask.Shr(x.Thread).Zext(1) }

// threadMask returns a mask with a truth value in the running thread's bit.
func threadMask(x *target.Exec, truth word.Word) word.Word { return truth.Zext(1).Shl(x.Thread) }

// execNames are the ways in which an implicit operand names EXEC.
var execNames = []string{"$exec", "$exec_lo"}

func exec(x *target.Exec) word.Word       { return x.Implicit("$exec", false).Word() }
func setExec(x *target.Exec, w word.Word) { x.Implicit("$exec", true).SetWord(w) }

// nonzero returns a truth value. One defined bit that is set settles it.
func nonzero(w word.Word) word.Word {
	if w.Bits&^w.Poison != 0 {
		return word.Known(1)
	}
	return word.Truth(w.Bits != 0, w)
}

// undefinedAbove keeps the low n bits of w and makes the others poison.
func undefinedAbove(w word.Word, n int) word.Word {
	w = w.Zext(n)
	w.Poison |= ^word.Ones(n)
	return w
}

// join returns the value whose halves have n bits each.
func join(low, high word.Word, n int) word.Word { return low.Zext(n).Or(high.Zext(n).Shl(n)) }
