package target

import "math/bits"

// A Word is up to 64 bits, each of which is defined or poison. A poison bit still has a value,
// which is arbitrary, and operations compute with it as they do with the others. They may mark
// more of a result as poison than is strictly so, and never less.
type Word struct{ Bits, Poison uint64 }

func known(n uint64) Word { return Word{Bits: n} }

func ones(width int) uint64 { return ^uint64(0) >> (64 - width) }

// all returns n, wholly poison if any bit of the inputs is.
func all(n uint64, inputs ...Word) Word {
	for _, w := range inputs {
		if w.Poison != 0 {
			return Word{n, ^uint64(0)}
		}
	}
	return Word{Bits: n}
}

// truth returns 1 or 0, poison if any bit of the inputs is.
func truth(b bool, inputs ...Word) Word {
	if b {
		return all(1, inputs...).zext(1)
	}
	return all(0, inputs...).zext(1)
}

// upward spreads poison to all higher bits, as a carry does.
func upward(p uint64) uint64 { return p | -p }

func (a Word) add(b Word) Word { return Word{a.Bits + b.Bits, upward(a.Poison | b.Poison)} }
func (a Word) sub(b Word) Word { return Word{a.Bits - b.Bits, upward(a.Poison | b.Poison)} }
func (a Word) mul(b Word) Word { return Word{a.Bits * b.Bits, upward(a.Poison | b.Poison)} }
func (a Word) xor(b Word) Word { return Word{a.Bits ^ b.Bits, a.Poison | b.Poison} }
func (a Word) not() Word       { return Word{^a.Bits, a.Poison} }
func (a Word) or(b Word) Word  { return a.not().and(b.not()).not() }

// and is defined where either side is a defined zero.
func (a Word) and(b Word) Word {
	return Word{a.Bits & b.Bits, (a.Poison | b.Poison) & (a.Bits | a.Poison) & (b.Bits | b.Poison)}
}

func (a Word) shl(n int) Word { return Word{a.Bits << n, a.Poison << n} }
func (a Word) shr(n int) Word { return Word{a.Bits >> n, a.Poison >> n} }
func (a Word) sar(n int) Word { return Word{uint64(int64(a.Bits) >> n), uint64(int64(a.Poison) >> n)} }

// zext keeps the low width bits, and sext extends them.
func (a Word) zext(width int) Word { return Word{a.Bits & ones(width), a.Poison & ones(width)} }
func (a Word) sext(width int) Word { return a.shl(64 - width).sar(64 - width) }

func (a Word) reverse() Word { return Word{bits.Reverse64(a.Bits), bits.Reverse64(a.Poison)} }

// by shifts a by an amount that may be poison.
func (a Word) by(amount Word, shift func(Word, int) Word) Word {
	r := shift(a, int(amount.Bits&127))
	r.Poison |= all(0, amount).Poison
	return r
}

// choose returns a if the low bit of cond is set, else b.
func choose(cond, a, b Word) Word {
	if cond.Bits&1 == 0 {
		a = b
	}
	a.Poison |= all(0, cond.zext(1)).Poison
	return a
}
