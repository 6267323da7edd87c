package target

import (
	"strconv"
	"strings"

	"mirfuzz/target/word"
)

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
	t.Generic(Opcode{Operands: 3, Eval: func(x *Exec) { x.moveBits(0, 0, 1, x.Imm(2)*x.Instr.Operands[1].Bits, x.totalBits(0)) }}, "G_EXTRACT_SUBVECTOR")
	t.Generic(Opcode{Operands: 4, Eval: func(x *Exec) {
		x.Values[0].Copy(x.Values[1])
		x.moveBits(0, x.Imm(3)*x.Instr.Operands[1].Bits, 2, 0, x.totalBits(2))
	}}, "G_INSERT_SUBVECTOR")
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

// addGenericReductions adds the opcodes that combine a vector's elements. G_VECREDUCE_FADD and
// G_VECREDUCE_FMUL may do so in any order, so they have no one meaning.
func addGenericReductions(t *ISA) {
	reduce := func(x *Exec, src, first int, sum word.Word, f func(x *Exec, a, b word.Word, n int) word.Word) word.Word {
		o := &x.Instr.Operands[src]
		n := min(max(o.Bits, 1), 64)
		for k := first; k < o.Elems; k++ {
			sum = f(x, sum, x.Typed(src, k), n).Zext(n)
		}
		return sum.Or(x.noise().Shl(n))
	}
	unordered := func(name string, f func(x *Exec, a, b word.Word, n int) word.Word) {
		t.Elementwise(2, func(x *Exec, _, _ int) word.Word { return reduce(x, 1, 1, x.Typed(1, 0), f) }, "G_VECREDUCE_"+name)
	}
	for name, f := range map[string]word.BinaryOp{
		"ADD": word.Plus, "MUL": word.Times, "AND": word.BitAnd, "OR": word.BitOr, "XOR": word.BitXor,
		"SMAX": word.SignedMax, "SMIN": word.SignedMin, "UMAX": word.UnsignedMax, "UMIN": word.UnsignedMin,
	} {
		unordered(name, func(_ *Exec, a, b word.Word, n int) word.Word { return f(a, b, n) })
	}
	for name, op := range Pairs("FMAX", "FMAXNUM", "FMIN", "FMINNUM", "FMAXIMUM", "FMAXIMUM", "FMINIMUM", "FMINIMUM") {
		unordered(name, floatOps[op])
	}
	for _, name := range []string{"FADD", "FMUL"} {
		f := floatOps[name]
		t.Elementwise(3, func(x *Exec, _, _ int) word.Word { return reduce(x, 2, 0, x.Typed(1, 0), f) }, "G_VECREDUCE_SEQ_"+name)
	}
}
