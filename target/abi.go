package target

import "mirfuzz/mir"

// A Context is what decides a function's ABI. Any field but Func may be unknown, and is then empty.
type Context struct {
	Func *mir.Func
	// Triple, CPU and Features are llc's, or those of the function's attributes.
	Triple, CPU, Features string
	// Convention is the calling convention as IR spells it, such as "fastcc". It is "" for C's.
	Convention string
	// Attributes is the text of its attributes in the IR, and Local says that only its module can call it.
	Attributes string
	Local      bool
}

// An ABI holds the conventions between a function and its caller.
type ABI struct {
	// PointerBytes is the size of a pointer to code or to global memory, and StackPointerBytes that
	// of a pointer to a stack object, which is the low bytes of its address.
	PointerBytes, StackPointerBytes int

	// StackPointer is the register that points at StackTop at the entry. If Scale is not 0, the
	// register holds the low StackPointerBytes of the address, times Scale.
	StackPointer *PhysReg
	StackTop     uint64
	Scale        uint64
	// Origin is the address of a stack object whose offset is 0, less StackTop.
	Origin  int64
	GrowsUp bool
	// RedZone is how many bytes beyond the stack pointer a function may use.
	RedZone int
	// OwnsStack says that the function has no caller, as a GPU's kernel has none. It restores nothing,
	// and its frame starts at StackTop wherever the stack pointer is.
	OwnsStack bool

	// Link holds the return address at the entry. If it is nil, that is in memory at StackTop.
	Link *PhysReg
	// Preserved names the register mask that the function must keep for its caller. It is "" if that is unknown.
	Preserved string
	// Presets are reserved registers that hold a known value at the entry, and keep it over a call.
	Presets []Preset

	// Mask, unless it is nil, has a bit for each thread that is on. The registers of ThreadBanks then
	// hold a value for each thread, and each thread has a stack of its own at the same addresses.
	Mask        *PhysReg
	ThreadBanks []string
	// Restored, on such a target, says that the masks which LLVM computes for a callee leave out some
	// registers that it restores. This is one that every callee does.
	Restored *PhysReg

	// Variant is what the target's own Evals need to know of the CPU and the function.
	Variant any
}

// A Preset is a register and its value.
type Preset struct {
	Reg   *PhysReg
	Value uint64
}
