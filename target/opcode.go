package target

import "slices"

// An Opcode is what an instruction does. The interpreter runs Eval on values. The prover runs the
// Eval of a move on labelled bytes to learn where each byte goes, and reads only Kind of the others.
type Opcode struct {
	Kind OpKind
	// Eval computes the defs from the uses. It is nil for the kinds that the oracle handles itself.
	Eval func(*Exec)
	// Operands is the least number of operands that Eval needs. Define counts them in Shape if it is 0.
	Operands int
	// Compares says that the result turns on special values, which random inputs seldom hit.
	Compares bool
	// IsMove, unless it is nil, reports whether a Real instruction only copies a register, as an addition of 0 does.
	IsMove func(*Instr) bool
	// Reads and Writes name the registers, other than Status ones, that Eval reaches through implicit operands.
	Reads, Writes []string
	// AllImplicit says that it reaches every implicit operand, and KeepsStatus that it leaves the flags
	// alone although LLVM lists them as a def.
	AllImplicit, KeepsStatus bool
	// Threads says how it runs on a target whose registers hold a value for each thread.
	Threads Threading
	// Rejoins is 1 + the index of an operand that holds a mask of threads, or 0. Those threads run from
	// the start of the instruction's block, since that is where LLVM will switch them on.
	Rejoins int
	// Shape, if it has a Text, is an instruction with this opcode for the generator and for the check
	// against real execution. In the text, "#" stands for the opcode's name.
	Shape Shape
}

// Touches reports whether in really reads or writes its implicit operand o, which else only
// declares that a register is live.
func (t *Target) Touches(in *Instr, o *Operand) bool {
	switch {
	case in.Op.AllImplicit, o.Tied > 0:
		return true
	case in.Op.KeepsStatus && o.IsDef() && o.Role == Status:
		return false
	case !o.IsDef():
		return o.Role == Status || slices.Contains(in.Op.Reads, o.Text)
	case o.Role != Status:
		return slices.Contains(in.Op.Writes, o.Text)
	}
	// A Status register may be built in parts, as in "$vcc_lo = S_MOV_B32 0, implicit-def $vcc".
	d := t.Describe(in.Opcode)
	return d == nil || in.Op.Kind > Copy || slices.ContainsFunc(d.Defs, func(r *PhysReg) bool { return Overlap(r.Spans, o.Loc.Spans) })
}

// An OpKind says how an opcode differs from one that computes values.
type OpKind uint8

// The kinds of opcode.
const (
	Real    OpKind = iota // computes its defs, and zeroes the Rest of each
	Move                  // a Real that copies its source, undefined lanes and all
	Pseudo                // computes its defs, and leaves the Rest of each undefined
	Copy                  // COPY and its like
	Kill                  // changes no value
	Ignored               // carries no values: a label, a debug value, the head of a bundle
	Phi
	Asm // inline asm
	Nop // does nothing, but its implicit operands are observed and defined

	// Call goes to Exec.Dest. Its implicit operands are observed and defined, and its mask clobbers.
	// The oracle handles the return address, and leaves the stack pointer as it was.
	Call
	// TailCall is a Call and then a Return. It does nothing if Eval clears Exec.Taken.
	TailCall
	// Branch goes to its block operand if Eval sets Exec.Taken.
	Branch
	// Jump goes to the block whose address is Exec.Dest.
	Jump
	// Return has its register operands observed. If Eval does not set Exec.Dest, the ABI says where the
	// return address is. The stack pointer must be what it was at the entry, less Exec.StackAdjust.
	Return
	// Trap ends the program, and is observed.
	Trap
	// Fence orders memory: others see the stores before it, and may change memory. Its operands are observed.
	Fence

	// CallSetup and CallDestroy stand around a call and its arguments until the prologue is inserted.
	// Operand 0 of a CallSetup is the size of the arguments on the stack.
	CallSetup
	CallDestroy
	// Label is an EH_LABEL, and LifetimeStart and LifetimeEnd mark when a stack object holds a value.
	Label
	LifetimeStart
	LifetimeEnd
)

// A Threading says which threads run an instruction.
type Threading uint8

// The ways to run an instruction.
const (
	// ByOperands is EachThread if an operand holds a value for each thread, and else Once.
	ByOperands Threading = iota
	// EachThread runs Eval for each thread that the ABI's Mask has on. A def that all threads share is a
	// mask of threads: Eval writes only bit Exec.Thread of it, and zeros, and the results are ORed.
	EachThread
	// Once runs Eval one time, whatever the mask, and writes the defs of all threads. Exec.Values holds
	// what the first thread that is on has, or thread 0 if none is.
	Once
	// AllThreads is EachThread whatever the mask.
	AllThreads
)
