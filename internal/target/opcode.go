package target

import (
	"encoding/binary"
	"slices"
	"strconv"

	"mirfuzz/internal/mir"
)

// An Opcode is what an instruction does.
type Opcode struct {
	Kind OpKind
	// Eval computes the defs from the uses. It is nil for the kinds that the oracle handles itself.
	Eval func(*Exec)
	// Operands is the least number of operands that Eval needs.
	Operands int
	// Compares says that the result turns on special values, which random inputs seldom hit.
	Compares bool
	// Reads and Writes name the data registers that Eval reaches through implicit operands.
	Reads, Writes []string
}

// Touches reports whether op really reads or writes an implicit operand, which else only declares
// that a register is live.
func (op *Opcode) Touches(o *Operand) bool {
	if o.IsDef() {
		return o.Role == Status || slices.Contains(op.Writes, o.Text)
	}
	return o.Role == Status || slices.Contains(op.Reads, o.Text)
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
	Asm    // inline asm
	Nop    // does nothing, but its implicit operands are observed and defined
	Call   // its implicit operands are observed and defined, and its mask clobbers
	Branch // goes to its block operand if Eval sets Taken
	Return // its register operands are observed
)

// A Value is the bytes of an operand, low first, each with a byte of poison bits.
type Value struct{ Bits, Poison []byte }

// Slice returns n bytes of v from off, or as many as it has.
func (v Value) Slice(off, n int) Value {
	off = min(off, len(v.Bits))
	end := min(off+n, len(v.Bits))
	return Value{v.Bits[off:end], v.Poison[off:end]}
}

// Copy sets the low bytes of v to those of from.
func (v Value) Copy(from Value) {
	switch min(len(v.Bits), len(from.Bits)) {
	case 4:
		*(*[4]byte)(v.Bits), *(*[4]byte)(v.Poison) = [4]byte(from.Bits), [4]byte(from.Poison)
	case 8:
		*(*[8]byte)(v.Bits), *(*[8]byte)(v.Poison) = [8]byte(from.Bits), [8]byte(from.Poison)
	default:
		copy(v.Bits, from.Bits)
		copy(v.Poison, from.Poison)
	}
}

// Word returns the low eight bytes of v, or all that it has.
func (v Value) Word() Word { return Word{load(v.Bits), load(v.Poison)} }

// SetWord sets the low eight bytes of v, or all that it has.
func (v Value) SetWord(w Word) {
	store(v.Bits, w.Bits)
	store(v.Poison, w.Poison)
}

func (v Value) zero() {
	clear(v.Bits)
	clear(v.Poison)
}

func load(b []byte) (n uint64) {
	switch {
	case len(b) >= 8:
		return binary.LittleEndian.Uint64(b)
	case len(b) == 4:
		return uint64(binary.LittleEndian.Uint32(b))
	}
	for i, c := range b {
		n |= uint64(c) << (8 * i)
	}
	return n
}

func store(b []byte, n uint64) {
	switch {
	case len(b) >= 8:
		binary.LittleEndian.PutUint64(b, n)
	case len(b) == 4:
		binary.LittleEndian.PutUint32(b, uint32(n))
	default:
		for i := range b {
			b[i] = byte(n >> (8 * i))
		}
	}
}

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

// opcodeTable is a table under construction.
type opcodeTable map[string]*Opcode

// add gives each of the names the same meaning.
func (t opcodeTable) add(op Opcode, names ...string) {
	for _, name := range names {
		t[name] = &op
	}
}
