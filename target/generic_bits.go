package target

import (
	"strconv"
	"strings"
)

// addGenericBits adds shifts, extensions, counts and bit fields.
func addGenericBits(t opcodeTable) {
	for name, shift := range map[string]binaryOp{"G_SHL": shiftLeft, "G_LSHR": shiftRight, "G_ASHR": shiftArithmetic} {
		t.elementwise(3, func(x *Exec, k, n int) Word {
			a, amount := x.typed(1, k), x.typed(2, k)
			x.demand(truth(amount.Bits|amount.Poison < uint64(n)), "may shift too far")
			if amount.Bits >= uint64(n) {
				return x.noise()
			}
			r := shift(a, amount, n).zext(n)
			x.promise("exact", func() Word { return equal(shiftLeft(r, amount, n).zext(n), a, n) })
			x.promise("nuw", func() Word { return equal(shiftRight(r, amount, n), a, n) })
			x.promise("nsw", func() Word { return equal(shiftArithmetic(r, amount, n).zext(n), a, n) })
			return r
		}, name)
	}
	t.elementwise(3, func(x *Exec, k, n int) Word { return rotateRight(x.typed(1, k), x.typed(2, k), n) }, "G_ROTR")
	t.elementwise(3, func(x *Exec, k, n int) Word { return funnelLeft(x.typed(1, k), x.typed(1, k), x.typed(2, k), n) }, "G_ROTL")
	t.elementwise(4, func(x *Exec, k, n int) Word { return funnelRight(x.typed(1, k), x.typed(2, k), x.typed(3, k), n) }, "G_FSHR")
	t.elementwise(4, func(x *Exec, k, n int) Word { return funnelLeft(x.typed(1, k), x.typed(2, k), x.typed(3, k), n) }, "G_FSHL")
	for name, f := range map[string]unaryOp{
		"G_ABS": absolute, "G_BSWAP": reverseBytes, "G_BITREVERSE": reverseBits,
		"G_CTLZ": leadingZeros, "G_CTTZ": trailingZeros, "G_CTPOP": countOnes, "G_CTLS": leadingSigns,
	} {
		t.elementwise(2, func(x *Exec, k, n int) Word { return f(x.typed(1, k), n) }, name)
		if name == "G_CTLZ" || name == "G_CTTZ" {
			t.elementwise(2, func(x *Exec, k, n int) Word {
				a := x.typed(1, k)
				x.demand(truth(a.Bits&^a.Poison != 0), "may count in zero")
				return choose(equal(a, known(0), n), x.noise(), f(a, n))
			}, name+"_ZERO_UNDEF")
		}
	}
	addGenericExtensions(t)
	for _, sign := range []string{"U", "S"} {
		t.elementwise(4, func(x *Exec, k, n int) Word {
			at, width := x.typed(2, k), x.typed(3, k)
			fits := at.Poison|width.Poison == 0 && width.Bits > 0 && at.Bits < 64 && width.Bits <= 64 && at.Bits+width.Bits <= uint64(n)
			if x.demand(truth(fits), "reaches past its source"); !fits {
				return x.noise()
			}
			return x.typed(1, k).shr(int(at.Bits)).extend(int(width.Bits), sign == "S")
		}, "G_"+sign+"BFX")
	}
}

func funnelLeft(high, low, amount Word, n int) Word {
	k := int(amount.Bits % uint64(n))
	r := high.shl(k).or(low.zext(n).shr(n - k))
	r.Poison |= all(0, amount).Poison
	return r
}

func addGenericExtensions(t opcodeTable) {
	t.elementwise(2, func(x *Exec, k, n int) Word {
		x.promise("nneg", func() Word { return x.typed(1, k).shr(n - 1).not() })
		return x.typed(1, k)
	}, "G_ZEXT", "G_PTRTOINT", "G_INTTOPTR")
	t.elementwise(2, func(x *Exec, k, n int) Word { return x.typed(1, k).sext(n) }, "G_SEXT")
	t.elementwise(2, func(x *Exec, k, n int) Word { return x.typed(1, k).or(x.noise().shl(n)) }, "G_ANYEXT")
	t.elementwise(2, func(x *Exec, k, n int) Word {
		if src := &x.Instr.Operands[1]; src.Bits > 64 && src.Elems == 1 && x.Instr.Flags == "" {
			return x.get(1)
		}
		a, to := x.typed(1, k), min(x.Instr.Operands[0].Bits, 64)
		x.noWrap(func(signed bool) Word { return equal(a.extend(to, signed).zext(n), a, n).not() })
		return a
	}, "G_TRUNC")
	t.elementwise(3, func(x *Exec, k, _ int) Word { return x.typed(1, k).sext(x.field(2, 65)) }, "G_SEXT_INREG")
	for name, signed := range map[string]bool{"G_ASSERT_ZEXT": false, "G_ASSERT_SEXT": true} {
		t.elementwise(3, func(x *Exec, k, n int) Word {
			a := x.typed(1, k)
			x.demand(equal(a.extend(x.field(2, 65), signed).zext(n), a, n), "does not hold")
			return a
		}, name)
	}
	// What G_FREEZE makes of poison is its own choice, so no one value can be demanded.
	t.generic(Opcode{Operands: 2, Eval: move}, "G_FREEZE", "G_CONSTANT_FOLD_BARRIER")
}

// totalBits is the size of a typed operand.
func (x *Exec) totalBits(i int) int { return x.Instr.Operands[i].Elems * x.Instr.Operands[i].Bits }

// moveBits copies n bits between typed operands, which it sees as their elements packed end to end.
func (x *Exec) moveBits(dst, to, src, from, n int) {
	if to < 0 || from < 0 || n == 0 || to > x.totalBits(dst)-n || from > x.totalBits(src)-n {
		x.unsupported(src)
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
		bit := x.elem(src, s/8, 1).shr(s % 8).shl(d % 8)
		x.setElem(dst, d/8, 1, blend(known(1<<(d%8)), bit, x.elem(dst, d/8, 1)))
	}
}

// addGenericVectors adds what only moves bits and elements around.
func addGenericVectors(t opcodeTable) {
	t.generic(Opcode{Operands: 2, Eval: func(x *Exec) {
		for i, to := 1, 0; i < len(x.Values); i, to = i+1, to+x.totalBits(i) {
			x.moveBits(0, to, i, 0, x.totalBits(i))
		}
	}}, "G_BITCAST", "G_MERGE_VALUES", "G_CONCAT_VECTORS", "G_BUILD_VECTOR")
	t.generic(Opcode{Operands: 2, Eval: func(x *Exec) {
		src := len(x.Values) - 1
		for i := range src {
			x.moveBits(i, 0, src, i*x.totalBits(0), x.totalBits(0))
		}
	}}, "G_UNMERGE_VALUES")
	t.generic(Opcode{Operands: 3, Eval: func(x *Exec) { x.moveBits(0, 0, 1, x.imm(2), x.totalBits(0)) }}, "G_EXTRACT")
	t.generic(Opcode{Operands: 4, Eval: func(x *Exec) {
		x.Values[0].Copy(x.Values[1])
		x.moveBits(0, x.imm(3), 2, 0, x.totalBits(2))
	}}, "G_INSERT")
	t.elementwise(2, func(x *Exec, k, _ int) Word { return x.typed(min(1+k, len(x.Values)-1), 0) }, "G_BUILD_VECTOR_TRUNC")
	t.elementwise(3, func(x *Exec, _, _ int) Word {
		if k, ok := x.index(2); ok {
			return x.typed(1, k)
		}
		return x.noise()
	}, "G_EXTRACT_VECTOR_ELT")
	t.elementwise(4, func(x *Exec, k, _ int) Word {
		at, ok := x.index(3)
		if !ok {
			return x.noise()
		}
		return choose(truth(k == at), x.typed(2, 0), x.typed(1, k))
	}, "G_INSERT_VECTOR_ELT")
	t.generic(Opcode{Operands: 4, Eval: shuffle}, "G_SHUFFLE_VECTOR")
}

// index returns operand i as an index into operand 1.
func (x *Exec) index(i int) (k int, ok bool) {
	w, elems := x.typed(i, 0), uint64(x.Instr.Operands[1].Elems)
	x.demand(truth(w.Poison == 0 && w.Bits < elems), "may reach past its vector")
	return int(w.Bits), w.Bits < elems
}

func shuffle(x *Exec) {
	list, ok := strings.CutPrefix(strings.TrimSuffix(x.Instr.Ops[3].Text, ")"), "shufflemask(")
	elems := x.Instr.Operands[1].Elems
	x.fillTyped(0, func(int) Word {
		var item string
		item, list, _ = strings.Cut(list, ",")
		switch k, err := strconv.Atoi(strings.TrimSpace(item)); {
		case strings.TrimSpace(item) == "undef" || k == -1:
		case !ok || err != nil || k < 0 || k >= 2*elems:
			x.unsupported(3)
		default:
			return x.typed(1+k/elems, k)
		}
		return x.noise()
	})
}
