package aarch64

import (
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// limit returns the least value of n bits if low is 1, and else the greatest.
func (s sign) limit(low word.Word, n int) word.Word {
	return word.Known(word.Ones(n) >> word.Truth(s.signed).Bits).Xor(low.Sext(1))
}

// negative returns whether a, of n bits, is below zero.
func (s sign) negative(a word.Word, n int) word.Word { return a.Shr(n - 1).And(word.Truth(s.signed)) }

func (s sign) saturatingAdd(a, b word.Word, n int) word.Word {
	return word.Choose(target.SumOverflows(a, b, n, s.signed), s.limit(s.negative(a, n), n), a.Add(b))
}

func (s sign) saturatingSubtract(a, b word.Word, n int) word.Word {
	low := s.negative(a, n).Or(word.Truth(!s.signed))
	return word.Choose(target.DifferenceOverflows(a, b, n, s.signed), s.limit(low, n), a.Sub(b))
}

func (s sign) saturatingShift(a, amount word.Word, n int) word.Word {
	shifted := word.ShiftLeft(a, amount, n).Zext(n)
	return word.Choose(word.Equal(s.shiftRight(shifted, amount, n).Zext(n), a, n), shifted, s.limit(s.negative(a, n), n))
}

// saturate returns the value of half of n bits that is nearest to a.
func saturate(a word.Word, n int, from, to sign) word.Word {
	a = a.Extend(n, from.signed)
	return word.Choose(word.Equal(a.Extend(n/2, to.signed), a, 64), a, to.limit(from.negative(a, n), n/2))
}

// doublingHigh returns the high half of twice a product of up to 32 bits, after adding round.
func doublingHigh(round uint64) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		product := a.Sext(n).Mul(b.Sext(n)).Add(word.Known(round << (n - 2))).Sar(n - 1)
		return saturate(product, 2*n, signs[1], signs[1])
	}
}

// addSaturating adds the integer opcodes that cannot wrap: they saturate, or halve their result.
func addSaturating(isa *target.ISA) {
	unsigned, signed := signs[0], signs[1]
	for _, v := range slices.Concat(arrangements, []arrangement{{1, 1}, v1i16, v1i32, v1i64}) {
		binary := func(name string, f word.BinaryOp) { define(isa, name+v.name(), v.text(binaryShape), v.binary(f)) }
		shift := func(name string, f word.BinaryOp) {
			define(isa, name+v.shiftName(), v.text("%d:V = # %a:V, range(0, TOP)"), v.byImmediate(f))
		}
		for _, s := range signs {
			binary(s.letter+"QADD", s.saturatingAdd)
			binary(s.letter+"QSUB", s.saturatingSubtract)
			binary(s.letter+"QSHL", eitherWay(s.saturatingShift, s.shiftRight))
			binary(s.letter+"QRSHL", eitherWay(s.saturatingShift, s.shiftRounding))
			shift(s.letter+"QSHL", s.saturatingShift)
			if v.size == 8 || v.count == 1 {
				continue
			}
			for _, op := range []word.NamedOp{{Name: "HADD", F: word.Plus}, {Name: "HSUB", F: word.Minus}, {Name: "RHADD", F: plusOne}} {
				binary(s.letter+op.Name, s.halving(op.F))
			}
		}
		shift("SQSHLU", func(a, amount word.Word, n int) word.Word {
			return word.Choose(signed.negative(a, n), word.Known(0), unsigned.saturatingShift(a, amount, n))
		})
		negate := func(a word.Word, n int) word.Word { return signed.saturatingSubtract(word.Known(0), a, n) }
		define(isa, "SQNEG"+v.name(), v.text(unaryShape), v.unary(negate))
		define(isa, "SQABS"+v.name(), v.text(unaryShape), v.unary(func(a word.Word, n int) word.Word { return word.Choose(a.Shr(n-1), negate(a, n), a) }))
		if v.size == 2 || v.size == 4 {
			for round, name := range []string{"SQDMULH", "SQRDMULH"} {
				binary(name, doublingHigh(uint64(round)))
				define(isa, name+v.name()+"_indexed", v.text("%d:V = # %a:V, ")+v.elementText(), v.byElement(doublingHigh(uint64(round))))
			}
		}
		if v.size < 8 {
			addSaturatingNarrows(isa, v, "N", unsigned, unsigned)
			addSaturatingNarrows(isa, v, "N", signed, signed)
			addSaturatingNarrows(isa, v, "UN", signed, unsigned)
		}
	}
}

func plusOne(a, b word.Word, _ int) word.Word { return a.Add(b).Add(word.Known(1)) }

func addSaturatingNarrows(isa *target.ISA, v arrangement, suffix string, from, to sign) {
	v.defNarrowing(isa, unselected, from.letter+"QXT"+suffix+v.name(), "", func(a, _ word.Word, n int) word.Word { return saturate(a, n, from, to) })
	for _, op := range []word.NamedOp{{Name: "QSHR", F: from.shiftRight}, {Name: "QRSHR", F: from.shiftRounding}} {
		v.defNarrowing(isa, unselected, from.letter+op.Name+suffix+v.shiftName(), "range(1, BITS)", func(a, amount word.Word, n int) word.Word {
			return saturate(op.F(a, amount, n), n, from, to)
		})
	}
}

// halving returns half of what f gives for two values of up to 32 bits.
func (s sign) halving(f word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		return f(a.Extend(n, s.signed), b.Extend(n, s.signed), 64).Shr(1)
	}
}
