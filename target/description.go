package target

import (
	"iter"
	"maps"
	"slices"
)

// A Description is what one release of LLVM says of one backend. A C++ program that is linked with
// that release prints it, and [ParseDescription] reads it. Names are spelled as in MIR, without "$".
// A register or a subregister index is referred to by LLVM's number for it, which is its place in
// Registers or Indices; number 0 stands for none.
type Description struct {
	// Release is LLVM's major version, and Backend its name for the target, such as "X86".
	Release int
	Backend string

	Registers []RegisterDesc
	Indices   []SubRegIndex
	Classes   []ClassDesc
	// Banks are GlobalISel's register banks.
	Banks []string
	// Masks holds the registers that each named register mask preserves.
	Masks      map[string]Numbers
	Subtargets []Subtarget

	// Jump is the opcode of an unconditional branch, and the other two are those that stand before
	// and after a call. Each is "" if the backend has none.
	Jump, CallFrameSetup, CallFrameDestroy string

	// The fields from here on are set only in a description with examples, which [Infer] works from.

	// StackPointer and ReturnAddress are registers, or "".
	StackPointer, ReturnAddress string
	StackGrowsUp                bool
	// Usable are the classes that the first subtarget can allocate, copy and spill.
	Usable []UsableClass
	// Copies are the pairs of classes, destination first, between which a copy is one instruction.
	Copies [][2]string
	// Examples holds instructions that the backend has emitted, by their kind: see package describe.
	Examples map[string][]string

	registerNumbers, indexNumbers, classNumbers map[string]int
	// opcodes returns the unparsed fields of each opcode. There are tens of thousands, of which a
	// function uses a few.
	opcodes func() map[string]string
	// base, if set, has the opcodes that this description leaves out for being the same.
	base *Description
}

// A RegisterDesc describes a physical register.
type RegisterDesc struct {
	Name string
	// Bits is the size of the widest class that holds it, or 0 if none does.
	Bits int
	// Allocatable says that it is in an allocatable class. It may still be reserved.
	Allocatable bool
	// Constant says that its value never changes.
	Constant bool
	// Tuple says that it is named after its parts, as vgpr0_vgpr1 is.
	Tuple bool

	ownUnits Numbers // those that none of its parts has
	subregs  *subregList
}

// A subregList is shared by the registers whose subregisters lie at the same distances from them.
type subregList struct {
	entries []subregEntry
	parts   int // how many of the first entries are parts
}

type subregEntry struct{ index, distance int32 }

// A SubRegIndex describes a subregister index.
type SubRegIndex struct {
	Name string
	// Offset and Bits are in bits, and -1 where LLVM does not know. Many backends leave every Offset
	// at 0 in a tuple, so only offsets that differ can be trusted.
	Offset, Bits int
	LaneMask     uint64
}

// A ClassDesc describes a register class.
type ClassDesc struct {
	Name             string
	Bits, SpillBytes int
	Allocatable      bool
	LaneMask         uint64
	Members          Numbers
}

// A UsableClass is a class that a backend has been seen to copy and spill.
type UsableClass struct {
	// Name is spelled as in LLVM's sources.
	Name string
	// Typed says that instruction selection puts some type in it.
	Typed bool
	// Order has the members that are not reserved, in the order of allocation.
	Order Numbers
}

// A Subtarget holds what depends on the triple and the CPU. It is what LLVM says of an empty
// function with the C calling convention; a frame pointer, say, is reserved only in some functions.
type Subtarget struct {
	// Name is a triple and any function attributes, as in "x86_64-linux target-cpu=skx".
	Name                  string
	DataLayout            string
	Reserved, CalleeSaved Numbers
}

// An OpcodeDesc describes an opcode.
type OpcodeDesc struct {
	Properties
	// Operands are the explicit operands. A Variadic opcode may have more.
	Operands                   []OperandDesc
	ImplicitUses, ImplicitDefs []string
	// Swaps are the pairs of operands that change places when the backend commutes the first two
	// operands that it will. It is empty if the backend commuted none of an example's.
	Swaps [][2]int
	// Commuted is the opcode after that, which is often the same one. It is "" if an immediate
	// changes too, as the condition of a conditional move does, or decides whether it commutes.
	Commuted string
}

// Properties are the flags of LLVM's MCInstrDesc.
type Properties struct {
	Loads, Stores, SideEffects, RaisesFPException, Convergent bool
	// Commutable says that some of its sources may change places, though perhaps only together
	// with the opcode or an immediate.
	Commutable                    bool
	Rematerializable, CheapAsMove bool
	// Move says that it copies a register.
	Move, MoveImmediate, Compare, Select bool
	Call, Return                         bool
	// Branch is set for a direct or an Indirect one. Nothing runs after a Barrier.
	Branch, Indirect, Barrier, Terminator bool
	Trap, DelaySlot, Predicable           bool
	Pseudo, Variadic                      bool
}

// An OperandDesc describes an explicit operand.
type OperandDesc struct {
	// Class is "" for an operand that is no register, or may be any.
	Class             string
	Def, EarlyClobber bool
	// Tied is 1 + the index of the def that it is tied to, or 0.
	Tied int
}

// Numbers is a list of registers or register units, stored as arithmetic sequences.
type Numbers []sequence

type sequence struct{ first, last, step int32 }

// All yields the numbers in order.
func (ns Numbers) All(yield func(int) bool) {
	for _, s := range ns {
		for n := s.first; n <= s.last; n += s.step {
			if !yield(int(n)) {
				return
			}
		}
	}
}

// Register returns the number of the register with this name, or 0.
func (d *Description) Register(name string) int { return d.registerNumbers[name] }

// Index returns the subregister index with this name, or nil.
func (d *Description) Index(name string) *SubRegIndex {
	if n, ok := d.indexNumbers[name]; ok {
		return &d.Indices[n]
	}
	return nil
}

// Class returns the class with this name, or nil.
func (d *Description) Class(name string) *ClassDesc {
	if n, ok := d.classNumbers[name]; ok {
		return &d.Classes[n]
	}
	return nil
}

// SubRegs yields the index and the number of each subregister of a register.
func (d *Description) SubRegs(reg int) iter.Seq2[int, int] {
	return subregsAt(reg, d.Registers[reg].subregs.entries)
}

// Parts is [Description.SubRegs] for the disjoint subregisters that a register is declared with,
// in that order: AX and HAX for EAX, but not AL.
func (d *Description) Parts(reg int) iter.Seq2[int, int] {
	list := d.Registers[reg].subregs
	return subregsAt(reg, list.entries[:list.parts])
}

func subregsAt(reg int, entries []subregEntry) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, e := range entries {
			if !yield(int(e.index), reg+int(e.distance)) {
				return
			}
		}
	}
}

// SubReg returns the subregister of a register that has an index of this name, or 0.
func (d *Description) SubReg(reg int, index string) int {
	wanted := d.indexNumbers[index]
	for index, sub := range d.SubRegs(reg) {
		if index == wanted {
			return sub
		}
	}
	return 0
}

// Units returns the register units of a register. Two registers alias if they share one.
func (d *Description) Units(reg int) []int {
	units := slices.Collect(d.Registers[reg].ownUnits.All)
	for _, sub := range d.SubRegs(reg) {
		units = slices.AppendSeq(units, d.Registers[sub].ownUnits.All)
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// Opcode returns the opcode with this name, or nil.
func (d *Description) Opcode(name string) *OpcodeDesc {
	fields, ok := d.opcodes()[name]
	switch {
	case ok:
		op, _ := parseOpcode(name, fields) // ParseDescription has checked it, or the test of the snapshots
		return op
	case d.base != nil:
		return d.base.Opcode(name)
	}
	return nil
}

// Opcodes returns the names of the opcodes, sorted. An older snapshot lists only those that differ
// from the newest one's.
func (d *Description) Opcodes() []string { return slices.Sorted(maps.Keys(d.opcodes())) }
