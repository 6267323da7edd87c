package x86

import "mirfuzz/target"

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := &target.ISA{Normalize: normalize, Refuse: refuse}
	// The order of these is that of the shapes, on which the function for a seed depends.
	addCalls(isa)
	extended := addInteger(isa)
	addConditionals(isa)
	addMoves(isa)
	addMaskMoves(isa)
	addMMXMoves(isa)
	addVectorShapes(isa)
	isa.Shapes = append(isa.Shapes, target.ShapesOfTypes(target.Scalars, nil)...)

	addBranches(isa)
	addTailCalls(isa)
	addHints(isa)
	addStack(isa)
	addVectorConstants(isa)
	isa.Later(func(isa *target.ISA) {
		addStrings(isa)
		addPositionIndependence(isa)
		addSelects(isa)
		addSpecialMoves(isa)
		addFlaglessShifts(isa)
		addWideMultiplies(isa)
		addBits(isa)
		addAtomics(isa)
		addVectors(isa, sse|vex)
		addX87(isa)
		isa.Later(func(isa *target.ISA) {
			addVectors(isa, evex)
			addMasks(isa)
			addAPX(isa, extended)
		})
	})
	return isa
}
