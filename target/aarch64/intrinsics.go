package aarch64

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An intrinsic is the meaning of one in generic MIR. Its arguments are the operands from first on.
type intrinsic struct {
	results, arguments int
	eval               func(x *target.Exec, first int)
}

// elementwise returns the intrinsic that computes each element from those of two vectors.
func elementwise(f word.BinaryOp) intrinsic {
	return intrinsic{1, 2, func(x *target.Exec, i int) {
		x.FillTyped(0, func(k int) word.Word { return f(x.Typed(i, k), x.Typed(i+1, k), elementBits(x, i)) })
	}}
}

func elementBits(x *target.Exec, i int) int { return min(max(x.Instr.Operands[i].Bits, 1), 64) }

// intrinsics returns them by their names after "llvm." and "aarch64.".
func intrinsics() map[string]intrinsic {
	table := map[string]intrinsic{
		"neon.uabd": elementwise(word.UnsignedDistance), "neon.sabd": elementwise(word.SignedDistance),
		"neon.sqdmulh": elementwise(doublingHigh(0)), "neon.sqrdmulh": elementwise(doublingHigh(1)),
		"neon.umax": elementwise(word.UnsignedMax), "neon.umin": elementwise(word.UnsignedMin),
		"neon.smax": elementwise(word.SignedMax), "neon.smin": elementwise(word.SignedMin),
		"threadlocal": {1, 1, func(x *target.Exec, i int) { x.Set(0, x.Get(i)) }},
		"clrex":       {eval: func(*target.Exec, int) {}},
	}
	for _, s := range signs {
		addSignedIntrinsics(table, s)
	}
	for n := 1; n <= 4; n++ {
		table["neon.tbl"+strconv.Itoa(n)] = intrinsic{1, n + 1, func(x *target.Exec, i int) {
			x.FillTyped(0, func(k int) word.Word {
				index := x.Typed(i+n, k)
				return word.Choose(word.Truth(index.Bits < uint64(16*n), index), x.Typed(i+int(index.Bits)/16%n, int(index.Bits)), word.Known(0))
			})
		}}
		if n > 1 {
			table["neon.ld"+strconv.Itoa(n)] = intrinsic{n, 1, func(x *target.Exec, i int) { interleaved(x, 0, n, x.Address(i), x.Memory.Load) }}
			table["neon.st"+strconv.Itoa(n)] = intrinsic{0, n + 1, func(x *target.Exec, i int) { interleaved(x, i, n, x.Address(i+n), x.Memory.Store) }}
		}
	}
	load := intrinsic{1, 1, func(x *target.Exec, i int) {
		x.Values[0].Zero()
		x.Memory.Load(x.Address(i), x.Values[0].Slice(0, exclusiveBytes(x)))
	}}
	store := intrinsic{1, 2, func(x *target.Exec, i int) {
		x.Memory.Store(x.Address(i+1), x.Values[i].Slice(0, exclusiveBytes(x)))
		x.Values[0].Zero()
	}}
	table["ldxr"], table["ldaxr"], table["stxr"], table["stlxr"] = load, load, store, store
	return table
}

func addSignedIntrinsics(table map[string]intrinsic, s sign) {
	name := "neon." + strings.ToLower(s.letter)
	element := func(x *target.Exec, i, k int) word.Word { return x.Typed(i, k).Extend(elementBits(x, i), s.signed) }
	for suffix, f := range map[string]word.BinaryOp{
		"qadd": s.saturatingAdd, "qsub": s.saturatingSubtract, "shl": eitherWay(word.ShiftLeft, s.shiftRight), "rshl": eitherWay(word.ShiftLeft, s.shiftRounding),
		"hadd": s.halving(word.Plus), "rhadd": s.halving(plusOne),
		"mull": func(a, b word.Word, n int) word.Word { return a.Extend(n, s.signed).Mul(b.Extend(n, s.signed)) },
	} {
		table[name+suffix] = elementwise(f)
	}
	// The sum is in the first element of the result.
	table[name+"addlv"] = intrinsic{1, 1, func(x *target.Exec, i int) {
		var sum word.Word
		for k := range x.Instr.Operands[i].Elems {
			sum = sum.Add(element(x, i, k))
		}
		if x.Instr.Operands[0].Elems > 1 { // the whole register, as the instruction leaves it
			sum = sum.Zext(min(2*elementBits(x, i), 64))
		}
		x.FillTyped(0, func(k int) word.Word { return word.Choose(word.Truth(k == 0), sum, word.Known(0)) })
	}}
	table[name+"addlp"] = intrinsic{1, 1, func(x *target.Exec, i int) {
		x.FillTyped(0, func(k int) word.Word { return element(x, i, 2*k).Add(element(x, i, 2*k+1)) })
	}}
	table[name+"dot"] = intrinsic{1, 3, func(x *target.Exec, i int) {
		x.FillTyped(0, func(k int) word.Word {
			sum := x.Typed(i, k)
			for j := 4 * k; j < 4*k+4; j++ {
				sum = sum.Add(element(x, i+1, j).Mul(element(x, i+2, j)))
			}
			return sum
		})
	}}
}

// interleaved moves the elements of n vectors, from operand first on, which take turns in memory.
func interleaved(x *target.Exec, first, n int, addr uint64, move func(uint64, target.Value)) {
	o := &x.Instr.Operands[first]
	for k := range o.Elems * n {
		move(addr+uint64(k*o.Bits/8), x.Values[first+k%n].Slice(k/n*o.Bits/8, o.Bits/8))
	}
}

// exclusiveBytes returns the size of an exclusive access, which only its memory operand gives.
func exclusiveBytes(x *target.Exec) int {
	for i, typ := range [...]string{"(s8)", "(s16)", "(s32)", "(s64)"} {
		if strings.Contains(x.Instr.Mem, typ) {
			return 1 << i
		}
	}
	x.Fault = "no semantics for the memory operand of " + x.Instr.Opcode
	return 0
}

// addIntrinsics adds the common intrinsics, and the generic opcodes that the legalizer makes of some.
func addIntrinsics(isa *target.ISA) {
	table := intrinsics()
	for _, name := range strings.Fields("UMULL SMULL UADDLV SADDLV UADDLP SADDLP UDOT SDOT") {
		in := table["neon."+strings.ToLower(name)]
		isa.Generic(target.Opcode{Operands: 1 + in.arguments, Eval: func(x *target.Exec) { in.eval(x, 1) }}, "G_"+name)
	}
	isa.Define(target.Opcode{Kind: target.Pseudo, Operands: 1, Eval: func(x *target.Exec) {
		ops := x.Instr.Ops
		at := max(slices.IndexFunc(ops, func(o mir.Operand) bool { return !o.IsDef() }), 0)
		in, ok := table[intrinsicName(ops[at].Text)]
		untyped := slices.ContainsFunc(x.Instr.Operands, func(o target.Operand) bool { return o.IsReg() && o.Bits == 0 })
		if !ok || untyped || at != in.results || len(ops) != at+1+in.arguments {
			x.Unsupported(at)
			return
		}
		in.eval(x, at+1)
	}}, "G_INTRINSIC", "G_INTRINSIC_W_SIDE_EFFECTS")
}

// intrinsicName returns "neon.ld2" for "intrinsic(@llvm.aarch64.neon.ld2.v4i32)".
func intrinsicName(operand string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(operand, "intrinsic(@llvm."), "aarch64.")
	start := len(name) - len(strings.TrimPrefix(name, "neon."))
	return name[:start+max(strings.IndexAny(name[start:], ".)"), 0)]
}
