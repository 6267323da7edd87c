package aarch64

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A gprSize is W or X.
type gprSize struct {
	letter string
	bits   int
}

var gprSizes = []gprSize{{"W", 32}, {"X", 64}}

// text fills in a shape: "R" is the class, and "TOP" the number of its highest bit.
func (r gprSize) text(shape string) string {
	return strings.ReplaceAll(strings.ReplaceAll(shape, ":R", ":"+strings.ToLower(r.letter)), "TOP", strconv.Itoa(r.bits-1))
}

// A secondOperand is one way to write the second source of an arithmetic or logical instruction.
type secondOperand struct {
	suffix, text string
	// withSP says that the first source and the result may be the stack pointer.
	withSP bool
	value  func(x *target.Exec, n int) word.Word
}

func registerOperand(x *target.Exec, _ int) word.Word { return x.Get(2) }

var shiftKinds = [...]word.BinaryOp{word.ShiftLeft, word.ShiftRight, word.ShiftArithmetic, word.RotateRight}

func shiftedOperand(x *target.Exec, n int) word.Word {
	shift := x.Field(3, 256)
	return shiftKinds[shift>>6](x.Get(2), word.Known(uint64(shift&63)), n)
}

func extendedOperand(x *target.Exec, _ int) word.Word {
	how := x.Field(3, 64)
	return x.Get(2).Extend(8<<(how>>3&3), how&32 != 0).Shl(how & 7)
}

// immediateOperand also takes a part of a symbol's address.
func immediateOperand(x *target.Exec, _ int) word.Word {
	if x.Instr.Ops[2].Kind != mir.Imm {
		return addressPart(x, 2)
	}
	return x.Get(2).Shl(x.Field(3, 64))
}

// firstSource returns operand 1, which may be a stack object until the frame is laid out.
func firstSource(x *target.Exec) word.Word {
	if x.Instr.Ops[1].Kind == mir.Stack {
		return word.Known(x.Address(1))
	}
	return x.Get(1)
}

// promiseNoOverflow checks the nsw flag, on which peephole-opt relies when it drops a compare with zero.
func promiseNoOverflow(x *target.Exec, a, b word.Word, subtract bool, n int) {
	x.Promise("nsw", func() word.Word {
		_, flags := addOrSubtract(a, b, word.Truth(subtract), subtract, n)
		return flags.Shr(flagV).Not()
	})
}

// logicalOperand decodes a run of ones that is rotated within an element, and the element repeated.
func logicalOperand(x *target.Exec, _ int) word.Word {
	code := x.Field(2, 1<<13)
	size := 1 << bits.Len(uint(code>>12<<6|^code&63)) >> 1
	if size < 2 {
		x.Unsupported(2)
		return word.Word{}
	}
	return repeat(word.RotateRight(word.Known(word.Ones(code&(size-1)+1)), word.Known(uint64(code>>6&63)), size), size)
}

// repeat fills a word with copies of the low n bits of w.
func repeat(w word.Word, n int) word.Word {
	for w = w.Zext(n); n < 64; n *= 2 {
		w = w.Or(w.Shl(n))
	}
	return w
}

func (r gprSize) arithmeticOperands() []secondOperand {
	forms := []secondOperand{
		{"rr", "%b:R", false, registerOperand},
		{"rs", "%b:R, " + target.OneOf(0, 1, 4, r.bits-1, 64+3, 64+16, 128+7, 128+r.bits-1), false, shiftedOperand},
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
		{"rs", "%b:R, " + target.OneOf(0, 2, 64+8, 128+r.bits-1, 192+5), false, shiftedOperand},
		{"ri", target.OneOf(masks...), true, logicalOperand},
	}
}

func (o secondOperand) class() string {
	if o.withSP {
		return "Rsp"
	}
	return "R"
}

// defBinary adds an opcode of two registers.
func (r gprSize) defBinary(isa *target.ISA, name string, f word.BinaryOp) {
	addReal(isa, "arithmetic", name, r.text("%d:R = # %a:R, %b:R"), func(x *target.Exec) { x.Set(0, f(x.Get(1), x.Get(2), r.bits)) })
}

func addInteger(isa *target.ISA) {
	for _, r := range gprSizes {
		addArithmetic(isa, r)
		addBits(isa, r)
		addConstants(isa, r)
	}
	for _, sign := range []string{"U", "S"} {
		signed := sign == "S"
		gprSizes[1].defBinary(isa, sign+"MULHrr", word.ProductHigh(signed))
		for _, op := range []word.NamedOp{{Name: "MADDLrrr", F: word.Plus}, {Name: "MSUBLrrr", F: word.Minus}} {
			addReal(isa, "arithmetic", sign+op.Name, "%d:x = # %a:w, %b:w, %c:x", func(x *target.Exec) {
				x.Set(0, op.F(x.Get(3), x.Get(1).Extend(32, signed).Mul(x.Get(2).Extend(32, signed)), 64))
			})
		}
	}
}

func addArithmetic(isa *target.ISA, r gprSize) {
	for _, o := range r.arithmeticOperands() {
		for _, op := range []word.NamedOp{{Name: "ADD", F: word.Plus}, {Name: "SUB", F: word.Minus}} {
			subtract := op.Name == "SUB"
			addReal(isa, "arithmetic", op.Name+r.letter+o.suffix, r.text("%d:"+o.class()+" = # %a:"+o.class()+", "+o.text), func(x *target.Exec) {
				a, b := firstSource(x), o.value(x, r.bits)
				promiseNoOverflow(x, a, b, subtract, r.bits)
				x.Set(0, op.F(a, b, r.bits))
			})
		}
	}
	for _, o := range r.logicalOperands() {
		for i, op := range []word.NamedOp{
			{Name: "AND", F: word.BitAnd}, {Name: "ORR", F: word.BitOr}, {Name: "EOR", F: word.BitXor},
			{Name: "BIC", F: word.AndNot}, {Name: "ORN", F: word.OrNot}, {Name: "EON", F: word.XorNot},
		} {
			opcode := target.Opcode{Eval: func(x *target.Exec) { x.Set(0, op.F(x.Get(1), o.value(x, r.bits), r.bits)) }}
			if op.Name == "ORR" && o.suffix != "ri" {
				opcode.Kind = target.Move // what a COPY becomes
			}
			if i < 3 || o.suffix != "ri" {
				addOpcode(isa, "arithmetic", op.Name+r.letter+o.suffix, r.text("%d:"+o.class()+" = # %a:R, "+o.text), opcode)
			}
		}
	}
	for i, name := range []string{"LSLV", "LSRV", "ASRV", "RORV"} {
		r.defBinary(isa, name+r.letter+"r", func(a, b word.Word, n int) word.Word { return shiftKinds[i](a, b.And(word.Known(uint64(n-1))), n) })
	}
	r.defBinary(isa, "UDIV"+r.letter+"r", word.UnsignedDivide)
	r.defBinary(isa, "SDIV"+r.letter+"r", word.SignedDivide)
	for _, op := range []word.NamedOp{{Name: "MADD", F: word.Plus}, {Name: "MSUB", F: word.Minus}} {
		addReal(isa, "arithmetic", op.Name+r.letter+"rrr", r.text("%d:R = # %a:R, %b:R, %c:R"), func(x *target.Exec) {
			x.Set(0, op.F(x.Get(3), x.Get(1).Mul(x.Get(2)), r.bits))
		})
	}
	zero := "$" + strings.ToLower(r.letter) + "zr"
	isa.Use("arithmetic", r.text("%d:R = MADD"+r.letter+"rrr %a:R, %b:R, "+zero))
	// A constant of 24 bits can be added in two halves, by opcodes that cannot name the zero register.
	constant := fmt.Sprintf("%%t:R = MOVi%dimm range(-16777215, 16777215)\n%%d:R = #%srr ", r.bits, r.letter)
	isa.Use("arithmetic", slices.Concat(target.Each(r.text(constant+"%a:R, %t"), "ADD SUB AND"), target.Each(r.text(constant+zero+", %t"), "ADD SUB"))...)
}

// inPieces returns f applied to each piece of size bits.
func inPieces(size int, f word.UnaryOp) word.UnaryOp {
	return func(a word.Word, n int) (r word.Word) {
		for at := 0; at < n; at += size {
			r = r.Or(f(a.Shr(at).Zext(size), size).Zext(size).Shl(at))
		}
		return r
	}
}

func addBits(isa *target.ISA, r gprSize) {
	unary := []word.NamedUnary{{Name: "CLZ", F: word.LeadingZeros}, {Name: "CLS", F: word.LeadingSigns}, {Name: "RBIT", F: word.ReverseBits}, {Name: "REV", F: word.ReverseBytes}, {Name: "REV16", F: inPieces(16, word.ReverseBytes)}}
	if r.bits == 64 {
		unary = append(unary, word.NamedUnary{Name: "REV32", F: inPieces(32, word.ReverseBytes)})
	}
	for _, op := range unary {
		addReal(isa, "arithmetic", op.Name+r.letter+"r", r.text("%d:R = # %a:R"), func(x *target.Exec) { x.Set(0, op.F(x.Get(1), r.bits)) })
	}
	// bitfield reads the operands from i on: the field is at the bottom of w, and goes to bit at.
	bitfield := func(x *target.Exec, i int) (w word.Word, width, at int) {
		rotate, top := x.Field(i+1, r.bits), x.Field(i+2, r.bits)
		if top >= rotate {
			return x.Get(i).Shr(rotate), top - rotate + 1, 0
		}
		return x.Get(i), top + 1, r.bits - rotate
	}
	for _, sign := range []string{"U", "S"} {
		addReal(isa, "arithmetic", sign+"BFM"+r.letter+"ri", r.text("%d:R = # %a:R, range(0, TOP), range(0, TOP)"), func(x *target.Exec) {
			w, width, at := bitfield(x, 1)
			x.Set(0, w.Extend(width, sign == "S").Shl(at))
		})
	}
	addReal(isa, "tied", "BFM"+r.letter+"ri", r.text("%d:R = # %d, %a:R, range(0, TOP), range(0, TOP)"), func(x *target.Exec) {
		w, width, at := bitfield(x, 2)
		x.Set(0, word.Blend(word.Known(word.Ones(width)<<at), w.Shl(at), x.Get(1)))
	})
	addReal(isa, "arithmetic", "EXTR"+r.letter+"rri", r.text("%d:R = # %a:R, %b:R, range(0, TOP)"), func(x *target.Exec) {
		x.Set(0, word.FunnelRight(x.Get(1), x.Get(2), x.Get(3), r.bits))
	})
}

func addConstants(isa *target.ISA, r gprSize) {
	half := "range(0, 65535), " + target.OneOf([]int{0, 16, 32, 48}[:r.bits/16]...)
	addOpcode(isa, "moves", fmt.Sprintf("MOVi%dimm", r.bits), r.text(fmt.Sprintf("%%d:R = # any(%d)", r.bits)), target.Opcode{Kind: target.Move, Eval: target.CopyValue})
	addReal(isa, "moves", "MOVZ"+r.letter+"i", r.text("%d:R = # "+half), func(x *target.Exec) { x.Set(0, halfword(x, 1).Shl(x.Field(2, r.bits))) })
	addReal(isa, "moves", "MOVN"+r.letter+"i", r.text("%d:R = # "+half), func(x *target.Exec) { x.Set(0, x.Get(1).Shl(x.Field(2, r.bits)).Not()) })
	addReal(isa, "tied", "MOVK"+r.letter+"i", r.text("%d:R = # %d, "+half), func(x *target.Exec) {
		at := x.Field(3, r.bits)
		x.Set(0, word.Blend(word.Known(0xFFFF<<at), halfword(x, 2).Shl(at), x.Get(1)))
	})
}
