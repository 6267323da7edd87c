package target

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// A gprSize is W or X.
type gprSize struct {
	letter string
	bits   int
}

var gprSizes = []gprSize{{"W", 32}, {"X", 64}}

// text fills in a shape: "R" is the class, and "TOP" the number of its highest bit.
func (r gprSize) text(shape string) string {
	return strings.NewReplacer(":R", ":"+strings.ToLower(r.letter), "TOP", fmt.Sprint(r.bits-1)).Replace(shape)
}

// A secondOperand is one way to write the second source of an arithmetic or logical instruction.
type secondOperand struct {
	suffix, text string
	// withSP says that the first source and the result may be the stack pointer.
	withSP bool
	value  func(x *Exec, n int) Word
}

func registerOperand(x *Exec, _ int) Word { return x.get(2) }

var shiftKinds = [...]binaryOp{shiftLeft, shiftRight, shiftArithmetic, rotateRight}

func shiftedOperand(x *Exec, n int) Word {
	shift := x.field(3, 256)
	return shiftKinds[shift>>6](x.get(2), known(uint64(shift&63)), n)
}

func extendedOperand(x *Exec, _ int) Word {
	how := x.field(3, 64)
	return x.get(2).extend(8<<(how>>3&3), how&32 != 0).shl(how & 7)
}

// immediateOperand also takes the low bits of a symbol's address.
func immediateOperand(x *Exec, _ int) Word {
	if _, offset, ok := symbol(x.Instr.Ops[2].Text); ok {
		return known(offset)
	}
	return x.get(2).shl(x.field(3, 64))
}

// logicalOperand decodes a run of ones that is rotated within an element, and the element repeated.
func logicalOperand(x *Exec, _ int) Word {
	code := x.field(2, 1<<13)
	size := 1 << bits.Len(uint(code>>12<<6|^code&63)) >> 1
	if size < 2 {
		x.unsupported(2)
		return Word{}
	}
	return repeat(rotateRight(known(ones(code&(size-1)+1)), known(uint64(code>>6&63)), size), size)
}

// repeat fills a word with copies of the low n bits of w.
func repeat(w Word, n int) Word {
	for w = w.zext(n); n < 64; n *= 2 {
		w = w.or(w.shl(n))
	}
	return w
}

func oneOf[T any](options ...T) string {
	texts := make([]string, len(options))
	for i, o := range options {
		texts[i] = fmt.Sprint(o)
	}
	return "oneof(" + strings.Join(texts, " | ") + ")"
}

func (r gprSize) arithmeticOperands() []secondOperand {
	forms := []secondOperand{
		{"rr", "%b:R", false, registerOperand},
		{"rs", "%b:R, " + oneOf(0, 1, 4, r.bits-1, 64+3, 64+16, 128+7, 128+r.bits-1), false, shiftedOperand},
		{"ri", "oneof(0 | 1 | 2 | 42 | 2048 | 4095), oneof(0 | 0 | 12)", true, immediateOperand},
		{"rx", "%b:w, oneof(0 | 9 | 16 | 18 | 35 | 40 | 48 | 52)", true, extendedOperand},
	}
	if r.bits == 64 {
		forms = append(forms, secondOperand{"rx64", "%b:x, oneof(24 | 26 | 57)", true, extendedOperand})
	}
	return forms
}

func (r gprSize) logicalOperands() []secondOperand {
	masks := []int{0, 7, 15, 30, 64, 1<<6 | 30, 8<<6 | 7, 16<<6 | 15, 0x27, 0x33, 0x3c, 3<<6 | 0x21}
	if r.bits == 64 {
		masks = append(masks, 4096, 4096|7, 4096|31, 4096|32<<6|31, 4096|60<<6|40, 4096|1<<6|62)
	}
	return []secondOperand{
		{"rr", "%b:R", false, registerOperand},
		{"rs", "%b:R, " + oneOf(0, 2, 64+8, 128+r.bits-1, 192+5), false, shiftedOperand},
		{"ri", oneOf(masks...), true, logicalOperand},
	}
}

func (o secondOperand) class() string {
	if o.withSP {
		return "Rsp"
	}
	return "R"
}

// defBinary adds an opcode of two registers.
func (r gprSize) defBinary(isa *instructionSet, name string, f binaryOp) {
	isa.real("arithmetic", name, r.text("%d:R = # %a:R, %b:R"), func(x *Exec) { x.set(0, f(x.get(1), x.get(2), r.bits)) })
}

func addAArch64Integer(isa *instructionSet) {
	for _, r := range gprSizes {
		addAArch64Arithmetic(isa, r)
		addAArch64Bits(isa, r)
		addAArch64Constants(isa, r)
	}
	for _, sign := range []string{"U", "S"} {
		signed := sign == "S"
		gprSizes[1].defBinary(isa, sign+"MULHrr", productHigh(signed))
		for _, op := range []namedOp{{"MADDLrrr", plus}, {"MSUBLrrr", minus}} {
			isa.real("arithmetic", sign+op.name, "%d:x = # %a:w, %b:w, %c:x", func(x *Exec) {
				x.set(0, op.f(x.get(3), x.get(1).extend(32, signed).mul(x.get(2).extend(32, signed)), 64))
			})
		}
	}
}

type namedOp struct {
	name string
	f    binaryOp
}

func addAArch64Arithmetic(isa *instructionSet, r gprSize) {
	def := func(op namedOp, o secondOperand, source string) {
		opcode := Opcode{Eval: func(x *Exec) { x.set(0, op.f(x.get(1), o.value(x, r.bits), r.bits)) }}
		if op.name == "ORR" && o.suffix != "ri" {
			opcode.Kind = Move // what a COPY becomes
		}
		isa.def("arithmetic", op.name+r.letter+o.suffix, r.text("%d:"+o.class()+" = # %a:"+source+", "+o.text), opcode)
	}
	for _, o := range r.arithmeticOperands() {
		def(namedOp{"ADD", plus}, o, o.class())
		def(namedOp{"SUB", minus}, o, o.class())
	}
	for _, o := range r.logicalOperands() {
		for i, op := range []namedOp{{"AND", bitAnd}, {"ORR", bitOr}, {"EOR", bitXor}, {"BIC", andNot}, {"ORN", orNot}, {"EON", xorNot}} {
			if i < 3 || o.suffix != "ri" {
				def(op, o, "R")
			}
		}
	}
	for i, name := range []string{"LSLV", "LSRV", "ASRV", "RORV"} {
		r.defBinary(isa, name+r.letter+"r", func(a, b Word, n int) Word { return shiftKinds[i](a, b.and(known(uint64(n-1))), n) })
	}
	r.defBinary(isa, "UDIV"+r.letter+"r", unsignedDivide)
	r.defBinary(isa, "SDIV"+r.letter+"r", signedDivide)
	for _, op := range []namedOp{{"MADD", plus}, {"MSUB", minus}} {
		isa.real("arithmetic", op.name+r.letter+"rrr", r.text("%d:R = # %a:R, %b:R, %c:R"), func(x *Exec) {
			x.set(0, op.f(x.get(3), x.get(1).mul(x.get(2)), r.bits))
		})
	}
	zero := "$" + strings.ToLower(r.letter) + "zr"
	isa.use("arithmetic", r.text("%d:R = MADD"+r.letter+"rrr %a:R, %b:R, "+zero))
	// A constant of 24 bits can be added in two halves, by opcodes that cannot name the zero register.
	constant := fmt.Sprintf("%%t:R = MOVi%dimm range(-16777215, 16777215)\n%%d:R = #%srr ", r.bits, r.letter)
	isa.use("arithmetic", slices.Concat(each(r.text(constant+"%a:R, %t"), "ADD SUB AND"), each(r.text(constant+zero+", %t"), "ADD SUB"))...)
}

// inPieces returns f applied to each piece of size bits.
func inPieces(size int, f unaryOp) unaryOp {
	return func(a Word, n int) (r Word) {
		for at := 0; at < n; at += size {
			r = r.or(f(a.shr(at).zext(size), size).zext(size).shl(at))
		}
		return r
	}
}

type namedUnary struct {
	name string
	f    unaryOp
}

func addAArch64Bits(isa *instructionSet, r gprSize) {
	unary := []namedUnary{{"CLZ", leadingZeros}, {"CLS", leadingSigns}, {"RBIT", reverseBits}, {"REV", reverseBytes}, {"REV16", inPieces(16, reverseBytes)}}
	if r.bits == 64 {
		unary = append(unary, namedUnary{"REV32", inPieces(32, reverseBytes)})
	}
	for _, op := range unary {
		isa.real("arithmetic", op.name+r.letter+"r", r.text("%d:R = # %a:R"), func(x *Exec) { x.set(0, op.f(x.get(1), r.bits)) })
	}
	// bitfield reads the operands from i on: the field is at the bottom of w, and goes to bit at.
	bitfield := func(x *Exec, i int) (w Word, width, at int) {
		rotate, top := x.field(i+1, r.bits), x.field(i+2, r.bits)
		if top >= rotate {
			return x.get(i).shr(rotate), top - rotate + 1, 0
		}
		return x.get(i), top + 1, r.bits - rotate
	}
	for _, sign := range []string{"U", "S"} {
		isa.real("arithmetic", sign+"BFM"+r.letter+"ri", r.text("%d:R = # %a:R, range(0, TOP), range(0, TOP)"), func(x *Exec) {
			w, width, at := bitfield(x, 1)
			x.set(0, w.extend(width, sign == "S").shl(at))
		})
	}
	isa.real("tied", "BFM"+r.letter+"ri", r.text("%d:R = # %d, %a:R, range(0, TOP), range(0, TOP)"), func(x *Exec) {
		w, width, at := bitfield(x, 2)
		x.set(0, blend(known(ones(width)<<at), w.shl(at), x.get(1)))
	})
	isa.real("arithmetic", "EXTR"+r.letter+"rri", r.text("%d:R = # %a:R, %b:R, range(0, TOP)"), func(x *Exec) {
		x.set(0, funnelRight(x.get(1), x.get(2), x.get(3), r.bits))
	})
}

func addAArch64Constants(isa *instructionSet, r gprSize) {
	half := "range(0, 65535), " + oneOf([]int{0, 16, 32, 48}[:r.bits/16]...)
	isa.def("moves", fmt.Sprintf("MOVi%dimm", r.bits), r.text(fmt.Sprintf("%%d:R = # any(%d)", r.bits)), Opcode{Kind: Move, Eval: move})
	isa.real("moves", "MOVZ"+r.letter+"i", r.text("%d:R = # "+half), func(x *Exec) { x.set(0, x.get(1).shl(x.field(2, r.bits))) })
	isa.real("moves", "MOVN"+r.letter+"i", r.text("%d:R = # "+half), func(x *Exec) { x.set(0, x.get(1).shl(x.field(2, r.bits)).not()) })
	isa.real("tied", "MOVK"+r.letter+"i", r.text("%d:R = # %d, "+half), func(x *Exec) {
		at := x.field(3, r.bits)
		x.set(0, blend(known(0xFFFF<<at), x.get(2).shl(at), x.get(1)))
	})
}
