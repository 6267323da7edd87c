package aarch64

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A sign is the letter that starts the names of a signed or an unsigned opcode.
type sign struct {
	letter string
	signed bool
}

var signs = []sign{{"U", false}, {"S", true}}

// shiftRight shifts n bits by any amount that is not negative.
func (s sign) shiftRight(a, amount word.Word, n int) word.Word {
	amount.Bits = min(amount.Bits, 64)
	if s.signed {
		return word.ShiftArithmetic(a, amount, n)
	}
	return word.ShiftRight(a, amount, n)
}

// shiftRounding is shiftRight by at least 1, rounded to nearest with halves going up.
func (s sign) shiftRounding(a, amount word.Word, n int) word.Word {
	return s.shiftRight(a, amount, n).Add(s.shiftRight(a, amount.Sub(word.Known(1)), n).Zext(1))
}

// eitherWay returns a shift by a register, whose low byte is signed: a negative amount shifts right.
func eitherWay(left, right word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		if amount := b.Signed(8); amount < 0 {
			return right(a, word.Derived(uint64(-amount), b.Zext(8)), n)
		}
		return left(a, b.Zext(8), n)
	}
}

// byImmediate returns the Eval that applies f to each element and the immediate after the vector.
func (v arrangement) byImmediate(f word.BinaryOp) func(*target.Exec) {
	return func(x *target.Exec) {
		v.fill(x, func(k int) word.Word { return f(v.get(x, 1, k), word.Known(uint64(x.Imm(2))), v.bits()) })
	}
}

func addVectorShifts(isa *target.ISA, v arrangement) {
	accumulate := func(shift word.BinaryOp) func(*target.Exec) {
		return func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return v.get(x, 1, k).Add(shift(v.get(x, 2, k), x.Get(3), v.bits())) })
		}
	}
	insert := func(shift word.BinaryOp) func(*target.Exec) {
		return func(x *target.Exec) {
			mask := shift(word.Known(word.Ones(v.bits())), x.Get(3), v.bits())
			v.fill(x, func(k int) word.Word {
				return word.Blend(mask, shift(v.get(x, 2, k), x.Get(3), v.bits()), v.get(x, 1, k))
			})
		}
	}
	for _, op := range []word.NamedOp{{Name: "SHL", F: word.ShiftLeft}, {Name: "USHR", F: word.ShiftRight}, {Name: "SSHR", F: word.ShiftArithmetic}} {
		addReal(isa, v.feature(), op.Name+v.shiftName(), v.text("%d:V = # %a:V, range(1, TOP)"), v.byImmediate(op.F))
	}
	for _, s := range signs {
		addReal(isa, v.feature(), s.letter+"SRA"+v.shiftName(), v.text("%d:V = # %d, %a:V, range(1, TOP)"), accumulate(s.shiftRight))
		v.defBinary(isa, word.NamedOp{Name: s.letter + "SHL", F: eitherWay(word.ShiftLeft, s.shiftRight)}, target.Opcode{})
		define(isa, s.letter+"RSHR"+v.shiftName(), v.text("%d:V = # %a:V, range(1, BITS)"), v.byImmediate(s.shiftRounding))
		define(isa, s.letter+"RSRA"+v.shiftName(), v.text("%d:V = # %d, %a:V, range(1, BITS)"), accumulate(s.shiftRounding))
		define(isa, s.letter+"RSHL"+v.name(), v.text(binaryShape), v.binary(eitherWay(word.ShiftLeft, s.shiftRounding)))
	}
	define(isa, "SLI"+v.shiftName(), v.text("%d:V = # %d, %a:V, range(0, TOP)"), insert(word.ShiftLeft))
	define(isa, "SRI"+v.shiftName(), v.text("%d:V = # %d, %a:V, range(1, BITS)"), insert(word.ShiftRight))
}
