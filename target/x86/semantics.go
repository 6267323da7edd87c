package x86

import "mirfuzz/target"

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := new(target.ISA)
	// The order of these is that of the shapes, on which the function for a seed depends.
	addCalls(isa)
	extended := addInteger(isa)
	addConditionals(isa)
	addMoves(isa)
	addMaskMoves(isa)
	addMMXMoves(isa)
	addVectorShapes(isa)

	addBranches(isa)
	addTailCalls(isa)
	addHints(isa)
	addStack(isa)
	addStrings(isa)
	addPositionIndependence(isa)
	addSelects(isa)
	addSpecialMoves(isa)
	addFlaglessShifts(isa)
	addWideMultiplies(isa)
	addBits(isa)
	addAtomics(isa)
	addVectorConstants(isa)
	addVectors(isa, sse|vex)

	addAPX(isa, extended)
	addVectors(isa, evex)
	addMasks(isa)
	addX87(isa)
	return isa
}
