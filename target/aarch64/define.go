package aarch64

import (
	"strings"

	"mirfuzz/target"
)

// unselected stands for the feature of a shape that the generator never uses, since no CPU has what it
// needs. Such a shape only serves to check the opcode against a real machine.
const unselected = "unselected"

// addOpcode defines an opcode with a shape that belongs to a feature.
func addOpcode(isa *target.ISA, feature, name, text string, op target.Opcode) {
	op.Operands, op.Shape = countOperands(text), target.Shape{Feature: feature, Text: text}
	if feature == unselected {
		op.Shape.Feature, op.Shape.Needs = "", unselected
	}
	isa.Define(op, name)
}

// addReal is addOpcode for an opcode that needs nothing but its Eval.
func addReal(isa *target.ISA, feature, name, text string, eval func(*target.Exec)) {
	addOpcode(isa, feature, name, text, target.Opcode{Eval: eval})
}

// define is addReal for an opcode that the generator does not use.
func define(isa *target.ISA, name, text string, eval func(*target.Exec)) {
	addReal(isa, unselected, name, text, eval)
}

// named puts an opcode's name into a shape.
func named(name, text string) string { return strings.Replace(text, "#", name, 1) }

// countOperands counts the explicit operands of the line with "#". Parsing every shape would slow the
// start of each command.
func countOperands(text string) (n int) {
	defs, uses, _ := strings.Cut(text, "#")
	uses, _, _ = strings.Cut(uses, "\n")
	uses, _, _ = strings.Cut(uses, ", implicit")
	uses, _, _ = strings.Cut(uses, " ::")
	for _, list := range []string{defs[strings.LastIndexByte(defs, '\n')+1:], uses} {
		if list != "" {
			n += 1 + strings.Count(list, ",") - strings.Count(list, "range(")
		}
	}
	return n
}
