package target

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// Memory is what loads and stores reach.
type Memory interface {
	Load(addr uint64, into Value)
	Store(addr uint64, from Value)
}

// Addresses from Private up are the function's own. They start as poison and are not observed.
const (
	Private    = 0xFFF5_7000_0000_0000
	StackTop   = Private + 1<<32 // where Frame registers point at first
	frameSlots = Private + 2<<32
	sideTable  = Private + 1<<40 // for what a target keeps beside its registers
	PrivateEnd = Private + 1<<41
)

// An Exec is one execution of an instruction.
type Exec struct {
	Instr *Instr
	// Values holds, for each register operand, what it read or what it is to write. The latter
	// starts as poison. Implicit operands have one only if the opcode Touches them.
	Values []Value
	Memory Memory
	// Input says that this is the function before the passes. Where it is unclear whether a bit is
	// defined, it is poison in an input and defined in an output, so that no pass is accused.
	Input bool

	// Taken is the result of a Branch: its low bit says whether it jumps.
	Taken Word
	// Fault is set by an Eval that cannot go on: it says what is not modelled or not defined.
	Fault string
}

// get returns the value of operand i: the low 64 bits of a register, or an immediate.
func (x *Exec) get(i int) Word {
	switch o := &x.Instr.Operands[i]; o.Kind {
	case mir.Virt, mir.Phys:
		return x.Values[i].Word()
	case mir.Imm, mir.TypedImm:
		return known(uint64(o.Imm))
	case mir.NoReg:
		return Word{Poison: ^uint64(0)}
	case mir.Other:
		if n, err := strconv.ParseUint(o.Text, 10, 64); err == nil { // too large for an Imm
			return known(n)
		}
	}
	x.unsupported(i)
	return Word{}
}

// imm returns operand i, which must be an immediate.
func (x *Exec) imm(i int) int {
	o := &x.Instr.Operands[i]
	if o.Kind != mir.Imm {
		x.unsupported(i)
	}
	return int(o.Imm)
}

// plain demands that these operands, modifiers that are not modelled, are zero or absent.
func (x *Exec) plain(operands ...int) {
	for _, i := range operands {
		if ops := x.Instr.Ops; i < len(ops) && ops[i].Kind == mir.Imm && ops[i].Imm != 0 {
			x.unsupported(i)
		}
	}
}

func (x *Exec) unsupported(i int) {
	x.Fault = "no semantics for operand '" + x.Instr.Ops[i].String() + "' of " + x.Instr.Opcode
}

func (x *Exec) set(i int, w Word) { x.Values[i].SetWord(w) }

// elem returns element k of operand i, where an element has size bytes.
func (x *Exec) elem(i, k, size int) Word { return x.Values[i].Slice(k*size, size).Word() }

func (x *Exec) setElem(i, k, size int, w Word) { x.Values[i].Slice(k*size, size).SetWord(w) }

// status returns the value of the first implicit def or use of a Status register.
func (x *Exec) status(def bool) Value {
	for i := range x.Instr.Operands {
		if o := &x.Instr.Operands[i]; o.Role == Status && o.Has(mir.Implicit) && o.Has(mir.Def) == def {
			return x.Values[i]
		}
	}
	x.Fault = x.Instr.Opcode + " lacks its implicit operand"
	return Value{}
}

// address returns the address that operand i holds: a stack object's, or a register's value.
func (x *Exec) address(i int) uint64 {
	if o := &x.Instr.Operands[i]; o.Kind == mir.Stack {
		return o.Address
	}
	return x.pointer(x.get(i))
}

// pointer returns w as an address. An input may not use an undefined one.
func (x *Exec) pointer(w Word) uint64 {
	if w.Poison != 0 && x.Input {
		x.Fault = x.Instr.Opcode + " uses an undefined address"
	}
	return w.Bits
}

// field returns operand i, which must be an immediate from 0 to limit-1.
func (x *Exec) field(i, limit int) int {
	n := x.imm(i)
	if n < 0 || n >= limit {
		x.unsupported(i)
		return 0
	}
	return n
}

// constant returns operand i: an immediate, or a symbol, which has an address from its name.
func (x *Exec) constant(i int) Word {
	o := &x.Instr.Ops[i]
	if o.Kind == mir.Imm {
		return known(uint64(o.Imm))
	}
	if o.IsReg() || o.Kind == mir.NoReg || o.Kind == mir.Stack || o.Kind == mir.BlockRef {
		x.unsupported(i)
	}
	if n, err := strconv.ParseUint(o.Text, 10, 64); err == nil { // too large for an Imm
		return known(n)
	}
	return known(x.Instr.Operands[i].Address)
}

// fixed returns the value of an implicit operand that the opcode lists in Reads or Writes.
func (x *Exec) fixed(name string, def bool) Value {
	i := slices.IndexFunc(x.Instr.Ops, func(o mir.Operand) bool { return o.Text == name && o.Has(mir.Implicit) && o.IsDef() == def })
	if i < 0 {
		x.Fault = x.Instr.Opcode + " lacks its implicit operand"
		return Value{}
	}
	return x.Values[i]
}

// implicit returns the value of the first implicit def or use of a register, or of its low half.
func (x *Exec) implicit(name string, def bool) Value {
	for i, o := range x.Instr.Ops {
		if o.Has(mir.Implicit) && o.IsDef() == def && strings.TrimSuffix(o.Text, "_lo") == name {
			return x.Values[i]
		}
	}
	x.Fault = x.Instr.Opcode + " lacks its implicit operand"
	return Value{}
}
