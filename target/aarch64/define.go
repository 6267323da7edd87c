package aarch64

import "mirfuzz/target"

// addOpcode defines an opcode with a shape that belongs to a feature.
func addOpcode(isa *target.ISA, feature, name, text string, op target.Opcode) {
	op.Shape = target.Shape{Feature: feature, Text: text}
	isa.Define(op, name)
}

// addReal is addOpcode for an opcode that needs nothing but its Eval.
func addReal(isa *target.ISA, feature, name, text string, eval func(*target.Exec)) {
	addOpcode(isa, feature, name, text, target.Opcode{Eval: eval})
}
