package amdgpu

import "mirfuzz/target"

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := &target.ISA{Shapes: shapes()}
	vector := vectorISA{isa, map[string]*operation{}}
	addIntegers(vector)
	addFloats(vector)
	addVectorCompares(vector)
	addPacked(vector)
	addDual(vector)
	addMoves(isa)
	addIndexedMoves(isa)
	addScalars(isa)
	addScalarFloats(vector)
	addScalarCompares(isa)
	addMaskLogic(isa)
	addFlow(isa)
	addCalls(isa)
	addHints(isa)
	addMemory(isa)
	addSpills(isa)
	return isa
}
