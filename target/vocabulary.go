package target

import "slices"

// A Vocabulary is the few instructions of which most compiled code consists, as the text of [Shape]s and
// sorted by what they are for. The generator writes ordinary code with them: see its feature "ordinary-code".
//
// Unlike other shapes, one of these may leave flags for a later one, and may read what an earlier one left.
// A def named "%q" is a pointer.
type Vocabulary struct {
	// Kinds are the kinds of value. The first is that of pointers.
	Kinds []Kind

	Constants, Operations []string
	// Addresses compute "%q" from "%p".
	Addresses     []string
	Loads, Stores []string
	// Compares set the flags, and Conditionals compute a value from them.
	Compares, Conditionals []string
	// Conversions use subregisters, as instruction selection does. They appear only in SSA.
	Conversions []string
	// Calls come with the instructions that bracket them.
	Calls []string
	// Stack holds accesses to the first 8 bytes of "%stack.0", with memory operands that name it. The first
	// stores a pointer there, and the second loads it. Addressed holds uses of that object's address.
	Stack, Addressed []string

	// Branches are conditional.
	Branches, Returns []string
	// Count starts a counter at 2 or 3, and Latch counts it down and branches while it is above 0.
	Count, Latch string
	// Counters are the registers that hold one after allocation. No Kind has them.
	Counters []string
	// Scratch are the registers of a Kind that a prologue takes to be free at the entry, so that no argument is in one.
	Scratch []string
}

// A Kind is a kind of value, such as a 32-bit integer.
type Kind struct {
	// Keys name its classes. Each is a subclass of the one before it.
	Keys []string
	// Regs are its physical registers. They include those that calls and returns name. Those of two
	// kinds either start at the same byte or do not overlap.
	Regs []string
	// Load and Store reach one of many places, apart from those of Loads and Stores.
	Load, Store string
}

// Plain returns the shapes that need no stack object and no other block.
func (v *Vocabulary) Plain() []string {
	if v == nil {
		return nil
	}
	return slices.Concat(v.Constants, v.Operations, v.Addresses, v.Loads, v.Stores, v.Compares, v.Conditionals, v.Conversions)
}
