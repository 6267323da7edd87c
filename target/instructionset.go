package target

import (
	"strings"

	"mirfuzz/mir"
)

// An instructionSet collects opcodes, each with a shape that uses it. So the generator reaches
// every opcode that the oracle knows, and each can be checked against a real machine.
type instructionSet struct {
	opcodes opcodeTable
	shapes  []Shape
}

// def adds an opcode and its shape, in which "#" stands for its name.
func (isa *instructionSet) def(feature, name, text string, op Opcode) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "#") {
			continue
		}
		for _, o := range ParseShape(strings.Replace(line, "#", name, 1))[0].Ops {
			if !o.Has(mir.Implicit) {
				op.Operands++
			}
		}
	}
	isa.opcodes.add(op, name)
	isa.use(feature, strings.ReplaceAll(text, "#", name))
}

// real is def for an opcode that needs nothing but its Eval.
func (isa *instructionSet) real(feature, name, text string, eval func(*Exec)) {
	isa.def(feature, name, text, Opcode{Eval: eval})
}

// use adds shapes alone.
func (isa *instructionSet) use(feature string, texts ...string) {
	isa.shapes = append(isa.shapes, shapes(Shape{Feature: feature}, texts...)...)
}
