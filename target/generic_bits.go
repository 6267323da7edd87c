package target

import (
	"strconv"
	"strings"

	"mirfuzz/target/word"
)

// addGenericBits adds shifts, extensions, counts and bit fields.
func addGenericBits(t *ISA) {
	for name, shift := range map[string]word.BinaryOp{"G_SHL": word.ShiftLeft, "G_LSHR": word.ShiftRight, "G_ASHR": word.ShiftArithmetic} {
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a, amount := x.Typed(1, k), x.Typed(2, k)
			x.demand(word.Truth(amount.Bits|amount.Poison < uint64(n)), "may shift too far")
			if amount.Bits >= uint64(n) {
				return x.noise()
			}
			r := shift(a, amount, n).Zext(n)
			x.Promise("exact", func() word.Word { return word.Equal(word.ShiftLeft(r, amount, n).Zext(n), a, n) })
			x.Promise("nuw", func() word.Word { return word.Equal(word.ShiftRight(r, amount, n), a, n) })
			x.Promise("nsw", func() word.Word { return word.Equal(word.ShiftArithmetic(r, amount, n).Zext(n), a, n) })
			return r
		}, name)
	}
	t.Elementwise(3, func(x *Exec, k, n int) word.Word { return word.RotateRight(x.Typed(1, k), x.Typed(2, k), n) }, "G_ROTR")
	t.Elementwise(3, func(x *Exec, k, n int) word.Word {
		return word.FunnelLeft(x.Typed(1, k), x.Typed(1, k), x.Typed(2, k), n)
	}, "G_ROTL")
	t.Elementwise(4, func(x *Exec, k, n int) word.Word {
		return word.FunnelRight(x.Typed(1, k), x.Typed(2, k), x.Typed(3, k), n)
	}, "G_FSHR")
	t.Elementwise(4, func(x *Exec, k, n int) word.Word {
		return word.FunnelLeft(x.Typed(1, k), x.Typed(2, k), x.Typed(3, k), n)
	}, "G_FSHL")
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

func addGenericExtensions(t *ISA) {
	t.Elementwise(2, func(x *Exec, k, n int) word.Word {
		x.Promise("nneg", func() word.Word { return x.Typed(1, k).Shr(n - 1).Not() })
		return x.Typed(1, k)
	}, "G_ZEXT", "G_PTRTOINT", "G_INTTOPTR")
	t.Elementwise(2, func(x *Exec, k, n int) word.Word { return x.Typed(1, k).Sext(n) }, "G_SEXT")
	t.Elementwise(2, func(x *Exec, k, n int) word.Word { return x.Typed(1, k).Or(x.noise().Shl(n)) }, "G_ANYEXT")
	t.Elementwise(2, func(x *Exec, k, n int) word.Word {
		if src := &x.Instr.Operands[1]; src.Bits > 64 && src.Elems == 1 && x.Instr.Flags == "" {
			return x.Get(1)
		}
		a, to := x.Typed(1, k), min(x.Instr.Operands[0].Bits, 64)
		x.noWrap(func(signed bool) word.Word { return word.Equal(a.Extend(to, signed).Zext(n), a, n).Not() })
		return a
	}, "G_TRUNC")
	t.Elementwise(3, func(x *Exec, k, _ int) word.Word { return x.Typed(1, k).Sext(x.Field(2, 65)) }, "G_SEXT_INREG")
	for name, signed := range map[string]bool{"G_ASSERT_ZEXT": false, "G_ASSERT_SEXT": true} {
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a := x.Typed(1, k)
			x.demand(word.Equal(a.Extend(x.Field(2, 65), signed).Zext(n), a, n), "does not hold")
			return a
		}, name)
	}
	// What G_FREEZE makes of poison is its own choice, so no one value can be demanded.
	t.Generic(Opcode{Operands: 2, Eval: CopyValue}, "G_FREEZE", "G_CONSTANT_FOLD_BARRIER")
}

// totalBits is the size of a typed operand.
func (x *Exec) totalBits(i int) int { return x.Instr.Operands[i].Elems * x.Instr.Operands[i].Bits }

// moveBits copies n bits between typed operands, which it sees as their elements packed end to end.
func (x *Exec) moveBits(dst, to, src, from, n int) {
	if to < 0 || from < 0 || n == 0 || to > x.totalBits(dst)-n || from > x.totalBits(src)-n {
		x.Unsupported(src)
		return
	}
	dstBits, srcBits := x.Instr.Operands[dst].Bits, x.Instr.Operands[src].Bits
	if (dstBits|srcBits|to|from|n)%8 == 0 {
		x.Values[dst].Slice(to/8, n/8).Copy(x.Values[src].Slice(from/8, n/8))
		return
	}
	place := func(bit, bits int) int { return bit/bits*((bits+7)&^7) + bit%bits }
	for i := range n {
		d, s := place(to+i, dstBits), place(from+i, srcBits)
		bit := x.Elem(src, s/8, 1).Shr(s % 8).Shl(d % 8)
		x.SetElem(dst, d/8, 1, word.Blend(word.Known(1<<(d%8)), bit, x.Elem(dst, d/8, 1)))
	}
}

// addGenericVectors adds what only moves bits and elements around.
func addGenericVectors(t *ISA) {
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) {
		for i, to := 1, 0; i < len(x.Values); i, to = i+1, to+x.totalBits(i) {
			x.moveBits(0, to, i, 0, x.totalBits(i))
		}
	}}, "G_BITCAST", "G_MERGE_VALUES", "G_CONCAT_VECTORS", "G_BUILD_VECTOR")
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) {
		src := len(x.Values) - 1
		for i := range src {
			x.moveBits(i, 0, src, i*x.totalBits(0), x.totalBits(0))
		}
	}}, "G_UNMERGE_VALUES")
	t.Generic(Opcode{Operands: 3, Eval: func(x *Exec) { x.moveBits(0, 0, 1, x.Imm(2), x.totalBits(0)) }}, "G_EXTRACT")
	t.Generic(Opcode{Operands: 4, Eval: func(x *Exec) {
		x.Values[0].Copy(x.Values[1])
		x.moveBits(0, x.Imm(3), 2, 0, x.totalBits(2))
	}}, "G_INSERT")
	t.Elementwise(2, func(x *Exec, k, _ int) word.Word { return x.Typed(min(1+k, len(x.Values)-1), 0) }, "G_BUILD_VECTOR_TRUNC")
	t.Elementwise(3, func(x *Exec, _, _ int) word.Word {
		if k, ok := x.index(2); ok {
			return x.Typed(1, k)
		}
		return x.noise()
	}, "G_EXTRACT_VECTOR_ELT")
	t.Elementwise(4, func(x *Exec, k, _ int) word.Word {
		at, ok := x.index(3)
		if !ok {
			return x.noise()
		}
		return word.Choose(word.Truth(k == at), x.Typed(2, 0), x.Typed(1, k))
	}, "G_INSERT_VECTOR_ELT")
	t.Generic(Opcode{Operands: 4, Eval: shuffle}, "G_SHUFFLE_VECTOR")
}

// index returns operand i as an index into operand 1.
func (x *Exec) index(i int) (k int, ok bool) {
	w, elems := x.Typed(i, 0), uint64(x.Instr.Operands[1].Elems)
	x.demand(word.Truth(w.Poison == 0 && w.Bits < elems), "may reach past its vector")
	return int(w.Bits), w.Bits < elems
}

func shuffle(x *Exec) {
	list, ok := strings.CutPrefix(strings.TrimSuffix(x.Instr.Ops[3].Text, ")"), "shufflemask(")
	elems := x.Instr.Operands[1].Elems
	x.FillTyped(0, func(int) word.Word {
		var item string
		item, list, _ = strings.Cut(list, ",")
		switch k, err := strconv.Atoi(strings.TrimSpace(item)); {
		case strings.TrimSpace(item) == "undef" || k == -1:
		case !ok || err != nil || k < 0 || k >= 2*elems:
			x.Unsupported(3)
		default:
			return x.Typed(1+k/elems, k)
		}
		return x.noise()
	})
}
