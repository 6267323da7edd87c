package amdgpu

import "mirfuzz/target"

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := opcodes()
	isa.Shapes = append(isa.Shapes, shapes()...)
	return isa
}
