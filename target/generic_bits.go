package target

import (
	"mirfuzz/target/word"
)

// addGenericBits adds shifts, extensions, counts and bit fields.
func addGenericBits(t *ISA) {
	for name, shift := range map[string]word.BinaryOp{"G_SHL": word.ShiftLeft, "G_LSHR": word.ShiftRight, "G_ASHR": word.ShiftArithmetic} {
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a, amount := x.Typed(1, k), x.Typed(2, k)
			x.demand(word.Truth(amount.Bits|amount.Poison < uint64(n)), "may shift too far")
			if amount.Bits >= uint64(n) && !x.Input {
				return x.noise()
			}
			amount.Bits %= uint64(n) // as most machines do, so that the input's run can go on
			r := shift(a, amount, n).Zext(n)
			x.Promise("exact", func() word.Word { return word.Equal(word.ShiftLeft(r, amount, n).Zext(n), a, n) })
			x.Promise("nuw", func() word.Word { return word.Equal(word.ShiftRight(r, amount, n), a, n) })
			x.Promise("nsw", func() word.Word { return word.Equal(word.ShiftArithmetic(r, amount, n).Zext(n), a, n) })
			return r
		}, name)
	}
	for name, back := range map[string]word.BinaryOp{"G_USHLSAT": word.ShiftRight, "G_SSHLSAT": word.ShiftArithmetic} {
		signed := name == "G_SSHLSAT"
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a, amount := x.Typed(1, k), x.Typed(2, k)
			x.demand(word.Truth(amount.Bits|amount.Poison < uint64(n)), "may shift too far")
			r := word.ShiftLeft(a, amount, n).Zext(n)
			return word.Choose(word.Equal(back(r, amount, n).Zext(n), a, n), r, saturated(a.Shr(n-1).And(word.Truth(signed)), n, signed))
		}, name)
	}
	addGenericFunnels(t)
	for name, f := range map[string]word.UnaryOp{
		"G_ABS": word.Absolute, "G_BSWAP": word.ReverseBytes, "G_BITREVERSE": word.ReverseBits,
		"G_CTLZ": word.LeadingZeros, "G_CTTZ": word.TrailingZeros, "G_CTPOP": word.CountOnes, "G_CTLS": word.LeadingSigns,
	} {
		t.Elementwise(2, func(x *Exec, k, n int) word.Word { return f(x.Typed(1, k), n) }, name)
		if name == "G_CTLZ" || name == "G_CTTZ" {
			t.Elementwise(2, func(x *Exec, k, n int) word.Word {
				a := x.Typed(1, k)
				x.demand(word.Truth(a.Bits&^a.Poison != 0), "may count in zero")
				return word.Choose(word.Equal(a, word.Known(0), n), x.noise(), f(a, n))
			}, name+"_ZERO_UNDEF")
		}
	}
	addGenericExtensions(t)
	for _, sign := range []string{"U", "S"} {
		t.Elementwise(4, func(x *Exec, k, n int) word.Word {
			at, width := x.Typed(2, k), x.Typed(3, k)
			fits := at.Poison|width.Poison == 0 && width.Bits > 0 && at.Bits < 64 && width.Bits <= 64 && at.Bits+width.Bits <= uint64(n)
			if x.demand(word.Truth(fits), "reaches past its source"); !fits {
				return x.noise()
			}
			return x.Typed(1, k).Shr(int(at.Bits)).Extend(int(width.Bits), sign == "S")
		}, "G_"+sign+"BFX")
	}
}

// addGenericFunnels adds funnel shifts and rotations. An amount of zero is a special case when they are
// expanded, so they count as comparing it with that.
func addGenericFunnels(t *ISA) {
	for direction, funnel := range map[string]func(high, low, amount word.Word, n int) word.Word{"R": word.FunnelRight, "L": word.FunnelLeft} {
		for name, low := range map[string]int{"G_ROT": 1, "G_FSH": 2} {
			t.Generic(Opcode{Operands: low + 2, Compares: true, Eval: func(x *Exec) {
				n := min(x.Instr.Operands[0].Bits, 64)
				x.Compare(x.Typed(low+1, 0), word.Known(0), n)
				x.FillTyped(0, func(k int) word.Word { return funnel(x.Typed(1, k), x.Typed(low, k), x.Typed(low+1, k), n) })
			}}, name+direction)
		}
	}
}

func addGenericExtensions(t *ISA) {
	t.Elementwise(2, func(x *Exec, k, n int) word.Word {
		x.Promise("nneg", func() word.Word { return x.Typed(1, k).Shr(n - 1).Not() })
		return x.Typed(1, k)
	}, "G_ZEXT", "G_PTRTOINT", "G_INTTOPTR")
	t.Elementwise(2, func(x *Exec, k, n int) word.Word { return x.Typed(1, k).Sext(n) }, "G_SEXT")
	t.Elementwise(2, func(x *Exec, k, n int) word.Word { return x.Typed(1, k).Or(x.noise().Shl(n)) }, "G_ANYEXT")
	t.Elementwise(2, func(x *Exec, k, n int) word.Word {
		a, to := x.Typed(1, k), min(x.Instr.Operands[0].Bits, 64)
		x.noWrap(func(signed bool) word.Word { return word.Equal(a.Extend(to, signed).Zext(n), a, n).Not() })
		return a
	}, "G_TRUNC")
	t.Elementwise(3, func(x *Exec, k, _ int) word.Word { return x.Typed(1, k).Sext(x.Field(2, 65)) }, "G_SEXT_INREG")
	for name, signed := range map[string]bool{"G_ASSERT_ZEXT": false, "G_ASSERT_SEXT": true} {
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a := x.Typed(1, k)
			x.assume(a, a.Extend(x.Field(2, 65), signed).Zext(n), n)
			return a
		}, name)
	}
	t.Elementwise(3, func(x *Exec, k, n int) word.Word {
		a := x.Typed(1, k)
		x.assume(a, a.And(word.Known(-uint64(x.Imm(2)))), n)
		return a
	}, "G_ASSERT_ALIGN")
	for name, signed := range map[string][2]bool{"G_TRUNC_USAT_U": {false, false}, "G_TRUNC_SSAT_U": {true, false}, "G_TRUNC_SSAT_S": {true, true}} {
		t.Elementwise(2, func(x *Exec, k, n int) word.Word {
			a, to := x.Typed(1, k).Extend(n, signed[0]), min(x.Instr.Operands[0].Bits, 64)
			return word.Choose(word.Equal(a.Extend(to, signed[1]), a, 64), a, saturated(a.Shr(63).And(word.Truth(signed[0])), to, signed[1]))
		}, name)
	}
	// What G_FREEZE makes of poison is its own choice, so no one value can be demanded.
	t.Generic(Opcode{Operands: 2, Eval: CopyValue}, "G_FREEZE", "G_CONSTANT_FOLD_BARRIER")
}

// assume demands that a is what a G_ASSERT says that it is.
func (x *Exec) assume(a, asserted word.Word, n int) {
	x.Compare(a, asserted, n)
	x.demand(word.Equal(a, asserted, n), "breaks what a G_ASSERT says")
}

// saturated returns the least value of n bits if low is 1, and else the greatest.
func saturated(low word.Word, n int, signed bool) word.Word {
	return word.Known(word.Ones(n) >> word.Truth(signed).Bits).Xor(low.Sext(1))
}
