package riscv

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An isa is the opcodes of RV64 or RV32 while they are being defined.
type isa struct {
	*target.ISA
	// xlen is the number of bits in a general register.
	xlen int
}

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics(xlen int) *target.ISA {
	i := isa{new(target.ISA), xlen}
	i.Normalize, i.Refuse = i.normalize, refuse
	for _, add := range []func(){i.addInteger, i.addSymbols, i.addConditional, i.addFlow, i.addMemory, i.addAtomics, i.addFloat, i.addAssumptions} {
		add()
	}
	return i.ISA
}

// unselected stands for the feature of a shape that the generator never uses, since no CPU has what it
// needs. Such a shape only serves to check the opcode against a real machine.
const unselected = "unselected"

// shortBranches is a capability of a CPU. It also stands for the feature of a shape that needs it.
const shortBranches = "short-forward-branches"

// add defines an opcode with a shape of one line that belongs to a feature.
func (i isa) add(feature, name, text string, op target.Opcode) {
	op.Operands, op.Shape = countOperands(text), target.Shape{Feature: feature, Text: text}
	if feature == unselected || feature == shortBranches {
		op.Shape.Feature, op.Shape.Needs = "compares", feature
	}
	i.Define(op, name)
}

// compute is add for an opcode whose one result is a function of its operands.
func (i isa) compute(feature, name, text string, f func(*target.Exec) word.Word) {
	i.add(feature, name, text, target.Opcode{Compares: feature == "compares", Eval: func(x *target.Exec) { x.Set(0, f(x)) }})
}

// countOperands counts a shape's explicit operands. Parsing every shape would slow the start of each command.
func countOperands(text string) int {
	text, _, _ = strings.Cut(text, " ::")
	text, _, _ = strings.Cut(text, ", implicit")
	return 1 + strings.Count(text, ",") + strings.Count(text, "= # ") - strings.Count(text, "range(")
}

// get returns operand k: a register, an immediate, a stack object's address, or a part of a symbol's.
func get(x *target.Exec, k int) word.Word {
	switch o := &x.Instr.Operands[k]; o.Kind {
	case mir.Stack:
		return word.Known(o.Address)
	case mir.Virt, mir.Phys, mir.Imm, mir.NoReg:
		return x.Get(k)
	}
	return symbolPart(x, k)
}

// equal is defined if the two differ in any bit that is defined.
func equal(a, b word.Word, _ int) word.Word {
	if d := a.Xor(b); d.Bits&^d.Poison != 0 {
		return word.Known(0)
	}
	return word.Equal(a, b, 0)
}

func notEqual(a, b word.Word, n int) word.Word { return equal(a, b, n).Xor(word.Known(1)) }
