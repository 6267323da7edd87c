package word

import "math/bits"

// A Word is up to 64 bits, each of which is defined or poison. A poison bit still has a value,
// which is arbitrary, and operations compute with it as they do with the others. They may mark
// more of a result as poison than is strictly so, and never less.
type Word struct{ Bits, Poison uint64 }

func Known(n uint64) Word { return Word{Bits: n} }

func Ones(width int) uint64 { return ^uint64(0) >> (64 - width) }

// Derived returns n, wholly poison if any bit of the inputs is.
func Derived(n uint64, inputs ...Word) Word {
	for _, w := range inputs {
		if w.Poison != 0 {
			return Word{n, ^uint64(0)}
		}
	}
	return Word{Bits: n}
}

// Truth returns 1 or 0, poison if any bit of the inputs is.
func Truth(b bool, inputs ...Word) Word {
	if b {
		return Derived(1, inputs...).Zext(1)
	}
	return Derived(0, inputs...).Zext(1)
}

// upward spreads poison to all higher bits, as a carry does.
func upward(p uint64) uint64 { return p | -p }

func (a Word) Add(b Word) Word { return Word{a.Bits + b.Bits, upward(a.Poison | b.Poison)} }
func (a Word) Sub(b Word) Word { return Word{a.Bits - b.Bits, upward(a.Poison | b.Poison)} }
func (a Word) Mul(b Word) Word { return Word{a.Bits * b.Bits, upward(a.Poison | b.Poison)} }
func (a Word) Xor(b Word) Word { return Word{a.Bits ^ b.Bits, a.Poison | b.Poison} }
func (a Word) Not() Word       { return Word{^a.Bits, a.Poison} }
func (a Word) Or(b Word) Word  { return a.Not().And(b.Not()).Not() }

// And is defined where either side is a defined zero.
func (a Word) And(b Word) Word {
	return Word{a.Bits & b.Bits, (a.Poison | b.Poison) & (a.Bits | a.Poison) & (b.Bits | b.Poison)}
}

func (a Word) Shl(n int) Word { return Word{a.Bits << n, a.Poison << n} }
func (a Word) Shr(n int) Word { return Word{a.Bits >> n, a.Poison >> n} }
func (a Word) Sar(n int) Word { return Word{uint64(int64(a.Bits) >> n), uint64(int64(a.Poison) >> n)} }

// Zext keeps the low width bits, and sext extends them.
func (a Word) Zext(width int) Word { return Word{a.Bits & Ones(width), a.Poison & Ones(width)} }
func (a Word) Sext(width int) Word { return a.Shl(64 - width).Sar(64 - width) }

func (a Word) Reverse() Word { return Word{bits.Reverse64(a.Bits), bits.Reverse64(a.Poison)} }

// By shifts a by an amount that may be poison.
func (a Word) By(amount Word, shift func(Word, int) Word) Word {
	r := shift(a, int(amount.Bits&127))
	r.Poison |= Derived(0, amount).Poison
	return r
}

// Choose returns a if the low bit of cond is set, else b.
func Choose(cond, a, b Word) Word {
	if cond.Bits&1 == 0 {
		a = b
	}
	a.Poison |= Derived(0, cond.Zext(1)).Poison
	return a
}
