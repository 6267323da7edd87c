package aarch64

import "mirfuzz/target"

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := new(target.ISA)
	for _, add := range []func(*target.ISA){
		addInteger, addFlags, addBranches, addCalls, addMemory, addMoves, addVector, addGeneric, addScalable,
		addSymbols, addStructures, addAtomics, addSystem, addAuthentication, addTagging,
		addFloat, addConversions, addReductions, addSaturating, addExtensions,
	} {
		add(isa)
	}
	return isa
}
