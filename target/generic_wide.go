package target

import (
	"math/big"
	"slices"
	"strings"

	"mirfuzz/target/word"
)

// Scalars of more than 64 bits are rare, so they are computed with math/big.

// addGenericWide gives some opcodes a second meaning, for such scalars.
func addGenericWide(t *ISA) {
	widen := func(name string, wide func(x *Exec)) {
		op := *t.Lookup(name)
		narrow := op.Eval
		op.Eval = func(x *Exec) {
			if x.isWide() {
				wide(x)
			} else {
				narrow(x)
			}
		}
		t.Define(op, name)
	}
	for name, f := range map[string]func(z, a, b *big.Int) *big.Int{"G_ADD": (*big.Int).Add, "G_SUB": (*big.Int).Sub, "G_MUL": (*big.Int).Mul} {
		widen(name, func(x *Exec) {
			x.setWide(0, f(new(big.Int), x.wide(1, false), x.wide(2, false)), x.anyPoison(1, 2))
			x.noWrap(func(signed bool) word.Word {
				return x.differs(0, signed, f(new(big.Int), x.wide(1, signed), x.wide(2, signed)))
			})
		})
	}
	for name, f := range map[string]word.BinaryOp{"G_AND": word.BitAnd, "G_OR": word.BitOr, "G_XOR": word.BitXor} {
		widen(name, func(x *Exec) {
			x.fillWide(func(k int) word.Word { return f(x.Elem(1, k, 8), x.Elem(2, k, 8), 64) })
			x.Promise("disjoint", func() word.Word { return word.Truth(new(big.Int).And(x.wide(1, false), x.wide(2, false)).Sign() == 0) })
		})
	}
	widen("G_SELECT", func(x *Exec) {
		x.fillWide(func(k int) word.Word { return word.Choose(x.boolean(1, 0), x.Elem(2, k, 8), x.Elem(3, k, 8)) })
	})
	for _, name := range []string{"G_SHL", "G_LSHR", "G_ASHR"} {
		widen(name, func(x *Exec) { x.shiftWide(name == "G_SHL", name == "G_ASHR") })
	}
	for _, name := range []string{"G_ZEXT", "G_SEXT", "G_ANYEXT", "G_TRUNC"} {
		widen(name, func(x *Exec) {
			poison := x.widePoison(1, name == "G_SEXT")
			if name == "G_ANYEXT" {
				poison.Or(poison, new(big.Int).Lsh(big.NewInt(-1), uint(x.totalBits(1))))
			}
			x.setWide(0, x.wide(1, name == "G_SEXT"), poison)
			x.Promise("nneg", func() word.Word { return word.Truth(x.wide(1, true).Sign() >= 0) })
			x.noWrap(func(signed bool) word.Word { return x.differs(0, signed, x.wide(1, signed)) })
		})
	}
	widen("G_CONSTANT", func(x *Exec) {
		_, digits, _ := strings.Cut(x.Instr.Ops[1].String(), " ")
		if n, ok := new(big.Int).SetString(digits, 10); ok {
			x.setWide(0, n, new(big.Int))
		} else {
			x.Unsupported(1)
		}
	})
	widen("G_ICMP", compareWide)
}

// isWide reports whether all the registers of an instruction are scalars, and one has more than 64 bits.
func (x *Exec) isWide() (wide bool) {
	for i := range x.Instr.Operands {
		o := &x.Instr.Operands[i]
		if wide = wide || o.Bits > 64; o.IsReg() && o.Elems != 1 {
			return false
		}
	}
	return wide && x.Instr.Operands[0].IsReg()
}

// bigInt reads the low n bits of some bytes.
func bigInt(bytes []byte, n int, signed bool) *big.Int {
	bytes = slices.Clone(bytes)
	slices.Reverse(bytes)
	z, limit := new(big.Int).SetBytes(bytes), new(big.Int).Lsh(big.NewInt(1), uint(n))
	if z.Mod(z, limit); signed && n > 0 && z.Bit(n-1) != 0 {
		z.Sub(z, limit)
	}
	return z
}

func (x *Exec) wide(i int, signed bool) *big.Int {
	return bigInt(x.Values[i].Bits, x.totalBits(i), signed)
}

func (x *Exec) widePoison(i int, signed bool) *big.Int {
	return bigInt(x.Values[i].Poison, x.totalBits(i), signed)
}

// anyPoison returns all ones if operand i or j has a bit of poison, and else zero.
func (x *Exec) anyPoison(i, j int) *big.Int {
	return big.NewInt(-int64(x.widePoison(i, false).Sign() | x.widePoison(j, false).Sign()))
}

func (x *Exec) setWide(i int, bits, poison *big.Int) {
	put := func(bytes []byte, z *big.Int) {
		new(big.Int).Mod(z, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes)))).FillBytes(bytes)
		slices.Reverse(bytes)
	}
	put(x.Values[i].Bits, bits)
	put(x.Values[i].Poison, poison)
}

// fillWide sets the result, 64 bits at a time.
func (x *Exec) fillWide(piece func(k int) word.Word) {
	for k := 0; 8*k < len(x.Values[0].Bits); k++ {
		x.SetElem(0, k, 8, piece(k))
	}
}

// differs returns whether operand i is not the exact value.
func (x *Exec) differs(i int, signed bool, exact *big.Int) word.Word {
	return word.Truth(x.wide(i, signed).Cmp(exact) != 0, word.Word{Poison: uint64(x.widePoison(i, false).Sign())})
}

func (x *Exec) shiftWide(left, signed bool) {
	amount, n := x.wide(2, false), x.totalBits(0)
	inRange := x.widePoison(2, false).Sign() == 0 && amount.Cmp(big.NewInt(int64(n))) < 0
	if x.demand(word.Truth(inRange), "may shift too far"); !inRange {
		return
	}
	by, shift := uint(amount.Uint64()), (*big.Int).Rsh
	if left {
		shift = (*big.Int).Lsh
	}
	shifted := func(z *big.Int) *big.Int { return shift(z, z, by) }
	x.setWide(0, shifted(x.wide(1, signed)), shifted(x.widePoison(1, signed)))
	x.noWrap(func(signed bool) word.Word { return x.differs(0, signed, shifted(x.wide(1, signed))) })
	x.Promise("exact", func() word.Word {
		a := x.wide(1, false)
		return word.Truth(a.Sign() == 0 || a.TrailingZeroBits() >= by)
	})
}

func compareWide(x *Exec) {
	holds, name := x.predicate()
	if holds == nil {
		return
	}
	signed := name[0] == 's'
	// The outcome of comparing 0, 1 or 2 with 1 is that of the operands.
	order := word.Word{Bits: uint64(1 + x.wide(2, signed).Cmp(x.wide(3, signed))), Poison: uint64(-x.anyPoison(2, 3).Sign())}
	half := 1
	if x.Elem(2, 1, 8) == x.Elem(3, 1, 8) {
		half = 0
	}
	x.Compare(x.Elem(2, half, 8), x.Elem(3, half, 8), 64)
	x.Promise("samesign", func() word.Word { return word.Truth(x.wide(2, true).Sign() < 0 == (x.wide(3, true).Sign() < 0)) })
	x.Set(0, holds(order, word.Known(1), 8))
}
