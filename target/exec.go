package target

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target/word"
)

// Memory is what loads and stores reach. It holds the function's constant pool and jump tables at the
// addresses that [Exec.Constant] gives for them, and at [GOTEntry] the address of each symbol.
type Memory interface {
	Load(addr uint64, into Value)
	Store(addr uint64, from Value)
	// JumpTarget returns the address of the block at an index of the jump table at an address.
	JumpTarget(table uint64, index word.Word) word.Word
}

// The layout of memory. All but the stack of a 64-bit target lies below 2 GB.
const (
	// GOTOffset is how far a symbol's entry in the global offset table lies from the symbol.
	GOTOffset = 0x3000_0000
	// SideTable is the start of 64 GB in which a target keeps state beside its registers. They start
	// as poison, all threads share them, and nothing compares them.
	SideTable = 0xFFF5_7100_0000_0000
	// StackTop is where the stack pointer of a 64-bit target points at the entry, give or take a return address.
	StackTop = 0xFFF5_7001_7000_0000
)

// GOTEntry returns the address of a pointer to the symbol at addr.
func GOTEntry(addr uint64) uint64 { return addr + GOTOffset }

// An Exec is one execution of an instruction.
type Exec struct {
	Instr *Instr
	// Values holds, for each register operand, what it read or what it is to write. The latter
	// starts as poison. Implicit operands have one only if the opcode Touches them.
	Values []Value
	Memory Memory
	ABI    *ABI
	// Input says that this is the function before the passes. Where it is unclear whether a bit is
	// defined, it is poison in an input and defined in an output, so that no pass is accused.
	Input bool
	// Thread is the number of the thread that runs, which is its bit in a mask of threads.
	Thread int
	// Symbol returns the address of a symbol that no operand names. The name has no sigil.
	Symbol func(name string) uint64
	// InThread returns what a thread has in operand k of the instruction that is running, and whether
	// that thread is on. The value is empty if the run lacks the thread, and valid until the next call.
	InThread func(thread, k int) (v Value, on bool)

	Effects
}

// Effects are what an Eval reports besides the values of its defs.
type Effects struct {
	// Taken says, in its low bit, whether a Branch or a TailCall jumps.
	Taken word.Word
	// Dest is the address that a Call, a TailCall, a Jump or a Return goes to.
	Dest word.Word
	// StackAdjust is what a TailCall adds to the stack pointer first.
	StackAdjust int64
	// Pops is how many bytes of arguments a Return takes off the stack.
	Pops int64
	// Comparison is what Compare was last given. Its Bits are 0 if it was not called.
	Comparison Comparison
	// Broken says which promise does not hold, and Undefined says what undefined behaviour was reached.
	Broken, Undefined string
	// UnsureAddress says that an address had a poison bit.
	UnsureAddress bool
	// Fault is set by an Eval that meets an operand that it does not model. It must not depend on
	// values: the oracle asks once, and then takes the instruction as uninterpreted.
	Fault string
}

// A Comparison is two values that an instruction compares.
type Comparison struct {
	A, B uint64
	Bits int
}

// Compare tells the oracle that the instruction compares a with b, so that it can look for inputs
// that make them equal or nearly so. A test of bits compares those bits with zero.
func (x *Exec) Compare(a, b word.Word, bits int) {
	x.Comparison = Comparison{a.Zext(bits).Bits, b.Zext(bits).Bits, bits}
}

// Flagged reports whether the instruction has a flag, such as "nsw".
func (x *Exec) Flagged(flag string) bool {
	return x.Instr.Flags != "" && strings.Contains(x.Instr.Flags, flag)
}

// Promise checks what a flag says, if the instruction has the flag. A run of the input that breaks a
// promise is not held against llc. In an output, the instruction's results are then poison.
func (x *Exec) Promise(flag string, holds func() word.Word) {
	if x.Flagged(flag) && x.fails(holds()) {
		x.Broken = "breaks its flag " + flag
	}
}

// Require reports undefined behaviour, such as "divides by zero", unless the truth value ok is 1.
func (x *Exec) Require(ok word.Word, otherwise string) {
	if x.fails(ok) {
		x.Undefined = otherwise
	}
}

// fails reports whether a truth value may be false in an input, or is surely false in an output.
func (x *Exec) fails(ok word.Word) bool {
	if ok.Poison&1 != 0 {
		return x.Input
	}
	return ok.Bits&1 == 0
}

// HasTargetFlag reports whether operand i has a target flag, such as "aarch64-got".
func (x *Exec) HasTargetFlag(i int, flag string) bool {
	list, ok := strings.CutPrefix(x.Instr.Ops[i].Text, "target-flags(")
	if !ok {
		return false
	}
	list, _, _ = strings.Cut(list, ")")
	for each := range strings.SplitSeq(list, ", ") {
		if each == flag {
			return true
		}
	}
	return false
}

// Get returns the value of operand i: the low 64 bits of a register, or an immediate.
func (x *Exec) Get(i int) word.Word {
	switch o := &x.Instr.Operands[i]; o.Kind {
	case mir.Virt, mir.Phys:
		return x.Values[i].Word()
	case mir.Imm, mir.TypedImm:
		return word.Known(uint64(o.Imm))
	case mir.NoReg:
		return word.Word{Poison: ^uint64(0)}
	case mir.Other:
		if n, err := strconv.ParseUint(o.Text, 10, 64); err == nil { // too large for an Imm
			return word.Known(n)
		}
	}
	x.Unsupported(i)
	return word.Word{}
}

// Imm returns operand i, which must be an immediate.
func (x *Exec) Imm(i int) int {
	o := &x.Instr.Operands[i]
	if o.Kind != mir.Imm {
		x.Unsupported(i)
	}
	return int(o.Imm)
}

// Plain demands that these operands, modifiers that are not modelled, are zero or absent.
func (x *Exec) Plain(operands ...int) {
	for _, i := range operands {
		if ops := x.Instr.Ops; i < len(ops) && ops[i].Kind == mir.Imm && ops[i].Imm != 0 {
			x.Unsupported(i)
		}
	}
}

func (x *Exec) Unsupported(i int) {
	x.Fault = "no semantics for operand '" + x.Instr.Ops[i].String() + "' of " + x.Instr.Opcode
}

func (x *Exec) Set(i int, w word.Word) { x.Values[i].SetWord(w) }

// Elem returns element k of operand i, where an element has size bytes.
func (x *Exec) Elem(i, k, size int) word.Word { return x.Values[i].Slice(k*size, size).Word() }

func (x *Exec) SetElem(i, k, size int, w word.Word) { x.Values[i].Slice(k*size, size).SetWord(w) }

// Status returns the value of the first implicit def or use of a Status register.
func (x *Exec) Status(def bool) Value {
	for i := range x.Instr.Operands {
		if o := &x.Instr.Operands[i]; o.Role == Status && o.Has(mir.Implicit) && o.Has(mir.Def) == def {
			return x.Values[i]
		}
	}
	x.Fault = x.Instr.Opcode + " lacks its implicit operand"
	return Value{}
}

// Address returns the address that operand i holds: a stack object's, or a register's value.
func (x *Exec) Address(i int) uint64 {
	if o := &x.Instr.Operands[i]; o.Kind == mir.Stack {
		return o.Address
	}
	return x.Pointer(x.Get(i))
}

// Pointer returns w as an address. An input may not use an undefined one.
func (x *Exec) Pointer(w word.Word) uint64 {
	x.UnsureAddress = x.UnsureAddress || w.Poison != 0
	return w.Bits
}

// Field returns operand i, which must be an immediate from 0 to limit-1.
func (x *Exec) Field(i, limit int) int {
	n := x.Imm(i)
	if n < 0 || n >= limit {
		x.Unsupported(i)
		return 0
	}
	return n
}

// Constant returns operand i: an immediate, or the address of a symbol plus its offset, of a
// block, a constant or a jump table. Target flags are left to the caller.
func (x *Exec) Constant(i int) word.Word {
	o := &x.Instr.Ops[i]
	if o.Kind == mir.Imm {
		return word.Known(uint64(o.Imm))
	}
	if o.IsReg() || o.Kind == mir.NoReg || o.Kind == mir.Stack {
		x.Unsupported(i)
	}
	if n, err := strconv.ParseUint(o.Text, 10, 64); err == nil { // too large for an Imm
		return word.Known(n)
	}
	return word.Known(x.Instr.Operands[i].Address)
}

// Fixed returns the value of an implicit operand that the opcode lists in Reads or Writes.
func (x *Exec) Fixed(name string, def bool) Value {
	i := slices.IndexFunc(x.Instr.Ops, func(o mir.Operand) bool { return o.Text == name && o.Has(mir.Implicit) && o.IsDef() == def })
	if i < 0 {
		x.Fault = x.Instr.Opcode + " lacks its implicit operand"
		return Value{}
	}
	return x.Values[i]
}

// Implicit returns the value of the first implicit def or use of a register, or of its low half.
func (x *Exec) Implicit(name string, def bool) Value {
	for i, o := range x.Instr.Ops {
		if o.Has(mir.Implicit) && o.IsDef() == def && strings.TrimSuffix(o.Text, "_lo") == name {
			return x.Values[i]
		}
	}
	x.Fault = x.Instr.Opcode + " lacks its implicit operand"
	return Value{}
}
