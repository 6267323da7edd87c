package x86

import (
	"fmt"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

const binaryLayout = "v = v *v"

// binary adds a lanewise operation on elements of n bits.
func (v vectorRow) binary(stem string, f word.BinaryOp, n int) {
	v.of(n).def(stem+"@r*", binaryLayout, lanewise(f, n))
}

// below64 returns the row for an operation on elements of n bits, which only EVEX has for those of 64.
func (v vectorRow) below64(n int) vectorRow {
	if n == 64 {
		return v.in(evex)
	}
	return v
}

var vectorLogic = []word.NamedOp{{Name: "AND", F: word.BitAnd}, {Name: "OR", F: word.BitOr}, {Name: "XOR", F: word.BitXor}, {Name: "ANDN", F: word.Swapped(word.AndNot)}}

func addVectorLogic(v vectorRow) {
	for _, op := range vectorLogic {
		eval := lanewise(op.F, 64)
		if op.Name == "XOR" {
			eval = cancelling(op.F, 64)
		}
		v.in(notEVEX).def("P"+op.Name+"@r*", binaryLayout, eval)
		for _, n := range widths[2:] {
			v.of(n).def(op.Name+"P"+precision(n)+"@r*", binaryLayout, eval)
			v.in(evex).of(n).def("P"+op.Name+letter(n)+"@r*", binaryLayout, eval)
		}
	}
	for _, n := range widths[2:] {
		v.in(evex).of(n).def("PTERNLOG"+letter(n)+"@r*i", "v = t v *v i", func(x exec) {
			a, b, c, table, out := x.value(0), x.value(1), x.value(2), x.imm8(), x.out()
			for k := range elements(out, 64) {
				setElement(out, k, 64, lookUp(table, element(a, k, 64), element(b, k, 64), element(c, k, 64)))
			}
		})
	}
}

// lookUp applies a truth table to each bit of three words. A bit is defined if all values of the poison bits agree on it.
func lookUp(table int, a, b, c word.Word) word.Word {
	var result uint64
	var possible [2]uint64
	for row := range 8 {
		is, may := ^uint64(0), ^uint64(0)
		for i, w := range [...]word.Word{c, b, a} {
			if row>>i&1 == 0 {
				w = w.Not()
			}
			is, may = is&w.Bits, may&(w.Bits|w.Poison)
		}
		if possible[table>>row&1] |= may; table>>row&1 != 0 {
			result |= is
		}
	}
	return word.Word{Bits: result, Poison: possible[0] & possible[1]}
}

// saturate clamps a signed value to the range of n bits.
func saturate(a word.Word, n int, signed bool) word.Word {
	least, largest := int64(0), int64(word.Ones(n))
	if signed {
		least, largest = -1<<(n-1), largest>>1
	}
	return word.Derived(uint64(min(max(int64(a.Bits), least), largest)), a)
}

// saturating returns the operation that clamps the exact result of f.
func saturating(f word.BinaryOp, signed bool) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		return saturate(f(a.Extend(n, signed), b.Extend(n, signed), 64), n, signed)
	}
}

// horizontal returns the eval that applies f to neighbours. In each 128 bits, those of source 0 come first.
func horizontal(f word.BinaryOp, n int) func(exec) {
	return func(x exec) {
		sources, out, half := [...]target.Value{x.value(0), x.value(1)}, x.out(), 64/n
		for k := range elements(out, n) {
			from, first := sources[k/half&1], k&^(2*half-1)+k%half*2
			setElement(out, k, n, f(element(from, first, n), element(from, first+1, n), n))
		}
	}
}

func addVectorArithmetic(v vectorRow) {
	for _, n := range widths {
		size := letter(n)
		v.binary("PADD"+size, word.Plus, n)
		v.of(n).def("PSUB"+size+"@r*", binaryLayout, cancelling(word.Minus, n))
		v.below64(n).binary("PMINS"+size, word.SignedMin, n)
		v.below64(n).binary("PMINU"+size, word.UnsignedMin, n)
		v.below64(n).binary("PMAXS"+size, word.SignedMax, n)
		v.below64(n).binary("PMAXU"+size, word.UnsignedMax, n)
		v.below64(n).of(n).def("PABS"+size+"@r*", "v = *v", unary(word.Absolute, n))
		v.in(evex).of(n).def("POPCNT"+size+"@r*", "v = *v", unary(word.CountOnes, n))
		if n <= 16 {
			v.binary("PADDS"+size, saturating(word.Plus, true), n)
			v.binary("PADDUS"+size, saturating(word.Plus, false), n)
			v.binary("PSUBS"+size, saturating(word.Minus, true), n)
			v.binary("PSUBUS"+size, saturating(word.Minus, false), n)
			v.binary("PAVG"+size, func(a, b word.Word, _ int) word.Word { return a.Add(b).Add(word.Known(1)).Shr(1) }, n)
		} else {
			v.in(evex).of(n).def("PLZCNT"+size+"@r*", "v = *v", unary(word.LeadingZeros, n))
		}
		if n < 64 {
			v.in(notEVEX).binary("PSIGN"+size, func(a, b word.Word, n int) word.Word {
				return word.Choose(isZero(b), b, word.Choose(b.Shr(n-1), word.Negate(a, n), a))
			}, n)
		}
	}
	for _, op := range []word.NamedOp{{Name: "PHADD", F: word.Plus}, {Name: "PHSUB", F: word.Minus}} {
		v.in(notEVEX).def(op.Name+"W@r*", binaryLayout, horizontal(op.F, 16))
		v.in(notEVEX).def(op.Name+"SW@r*", binaryLayout, horizontal(saturating(op.F, true), 16))
		v.in(notEVEX).def(op.Name+"D@r*", binaryLayout, horizontal(op.F, 32))
	}
	v.in(sse|vex128).def("PHMINPOSUWr*", "r32 = *128", func(x exec) {
		a := x.value(0)
		least := element(a, 0, 16).Shl(16)
		for k := 1; k < 8; k++ {
			least = word.UnsignedMin(least, element(a, k, 16).Shl(16).Or(word.Known(uint64(k))), 32)
		}
		x.Set(0, least.Shr(16).Or(least.Zext(3).Shl(16)))
	})
	v.converting(64, 8).def("GF2P8AFFINEQB@r*i", binaryLayout+" i", func(x exec) {
		a, matrices, offset, out := x.value(0), x.value(1), word.Known(uint64(x.imm8())), x.out()
		for k := range elements(out, 8) {
			w := offset
			for bit := range 8 {
				w = w.Xor(flagAt(word.CountOnes(element(matrices, k/8*8+7-bit, 8).And(element(a, k, 8)), 8), bit))
			}
			setElement(out, k, 8, w)
		}
	})
	v.def("PSADBW@r*", binaryLayout, lanewise(func(a, b word.Word, _ int) (sum word.Word) {
		for at := 0; at < 64; at += 8 {
			sum = sum.Add(word.UnsignedDistance(a.Shr(at).Zext(8), b.Shr(at).Zext(8), 8))
		}
		return sum.Zext(16)
	}, 64))
}

func addVectorProducts(v vectorRow) {
	for _, n := range widths[1:] {
		v.below64(n).binary("PMULL"+letter(n), word.Times, n)
	}
	v.binary("PMULHW", word.ProductHigh(true), 16)
	v.binary("PMULHUW", word.ProductHigh(false), 16)
	v.binary("PMULUDQ", func(a, b word.Word, _ int) word.Word { return a.Zext(32).Mul(b.Zext(32)) }, 64)
	v.binary("PMULDQ", func(a, b word.Word, _ int) word.Word { return a.Sext(32).Mul(b.Sext(32)) }, 64)
	v.binary("PMULHRSW", func(a, b word.Word, _ int) word.Word {
		return a.Sext(16).Mul(b.Sext(16)).Add(word.Known(1 << 14)).Shr(15)
	}, 16)
	v.binary("PMADDUBSW", func(a, b word.Word, _ int) word.Word { return saturate(dotProduct(a, b, 2, 8, false), 16, true) }, 16)
	v.converting(0, 32).def("PMADDWD@r*", binaryLayout, lanewise(func(a, b word.Word, _ int) word.Word { return dotProduct(a, b, 2, 16, true) }, 32))
	for stem, n := range map[string]int{"PDPWSSD": 16, "PDPBUSD": 8} {
		eval := func(x exec) {
			sum, a, b, out := x.value(0), x.value(1), x.value(2), x.out()
			for k := range elements(out, 32) {
				setElement(out, k, 32, element(sum, k, 32).Add(dotProduct(element(a, k, 32), element(b, k, 32), 32/n, n, n == 16)))
			}
		}
		v.in(vex|evex).of(32).def(stem+"@r*", "v = t v *v", eval)
		v.in(evex).of(32).def(stem+"@*", "v = t v *v", eval)
	}
	v.def("PCLMULQDQ@r*i PCLMULQDQ@r*", binaryLayout+" i", func(x exec) {
		first, second, imm, out := x.value(0), x.value(1), x.imm8(), x.out()
		for k := 0; k < elements(out, 64); k += 2 {
			a, b := element(first, k+imm&1, 64), element(second, k+imm>>4&1, 64)
			var low, high uint64
			for i := range 64 {
				low, high = low^a.Bits<<i*(b.Bits>>i&1), high^a.Bits>>(64-i)*(b.Bits>>i&1)
			}
			setElement(out, k, 64, word.Derived(low, a, b))
			setElement(out, k+1, 64, word.Derived(high, a, b))
		}
	})
}

// dotProduct sums the products of count fields of n bits. Those of b are signed. A defined zero
// gives zero, since LLVM multiplies undefined fields by it.
func dotProduct(a, b word.Word, count, n int, signed bool) (sum word.Word) {
	for i := range count {
		if p, q := a.Shr(i*n).Extend(n, signed), b.Shr(i*n).Sext(n); p != word.Known(0) && q != word.Known(0) {
			sum = sum.Add(p.Mul(q))
		}
	}
	return sum
}

// unlimited returns a shift whose count does not wrap.
func unlimited(f word.BinaryOp) word.BinaryOp {
	return func(a, count word.Word, n int) word.Word {
		return f(a, word.Derived(min(count.Bits, 64), count), n)
	}
}

// byCount returns the eval that applies f to each element and source 1, an immediate or the low 64 bits of a vector.
func byCount(f word.BinaryOp, n int) func(exec) {
	return func(x exec) {
		count, a, out := x.arg(1), x.value(0), x.out()
		if x.sources[1].bits == 0 {
			count = count.Zext(8)
		}
		for k := range elements(out, n) {
			setElement(out, k, n, f(element(a, k, n), count, n))
		}
	}
}

func addVectorShifts(v vectorRow) {
	for _, n := range widths[1:] {
		size := letter(n)
		for _, op := range []word.NamedOp{{Name: "PSLL", F: word.ShiftLeft}, {Name: "PSRL", F: word.ShiftRight}, {Name: "PSRA", F: word.ShiftArithmetic}} {
			v, f := v, unlimited(op.F)
			if op.Name == "PSRA" {
				v = v.below64(n)
			}
			v.in(notEVEX).def(op.Name+size+"@ri", "v = v i", byCount(f, n))
			v.in(evex).of(n).def(op.Name+size+"@*i", "v = *v i", byCount(f, n))
			v.converting(0, n).def(op.Name+size+"@r*", "v = v *128", byCount(f, n))
			if v = v.in(vex | evex); n == 16 {
				v = v.in(evex)
			}
			v.binary(op.Name+"V"+size, f, n)
		}
		if n == 16 {
			continue
		}
		for _, op := range shifts[3:] {
			rotate := func(a, count word.Word, n int) word.Word { return op.F(a, count.And(word.Known(uint64(n-1))), n) }
			v.in(evex).of(n).def("P"+op.Name+size+"@*i", "v = *v i", byCount(rotate, n))
			v.in(evex).binary("P"+op.Name+"V"+size, rotate, n)
		}
	}
}

// fraction returns the word of a layout for a part of a vector.
func fraction(parts int) string { return fmt.Sprint("v/", parts) }

// addResizing adds the extensions, truncations and packs.
func addResizing(v vectorRow) {
	for i, large := range widths {
		for _, small := range widths[:i] {
			part, up, down := fraction(large/small), letter(small)+letter(large), letter(large)+letter(small)
			v.converting(0, large).def("PMOVZX"+up+"@r*", "v = *"+part, mapping(small, large, func(a word.Word) word.Word { return a }))
			v.converting(0, large).def("PMOVSX"+up+"@r*", "v = *"+part, mapping(small, large, func(a word.Word) word.Word { return a.Sext(small) }))
			truncate := func(stem string, f func(a word.Word) word.Word) {
				v.in(evex).converting(0, small).def(stem+down+"@*r", "*"+part+" = v", mapping(large, small, f))
			}
			truncate("PMOV", func(a word.Word) word.Word { return a })
			truncate("PMOVS", func(a word.Word) word.Word { return saturate(a.Sext(large), small, true) })
			truncate("PMOVUS", func(a word.Word) word.Word { return word.UnsignedMin(a, word.Known(word.Ones(small)), large) })
		}
	}
	for _, n := range widths[:2] {
		for stem, signed := range map[string]bool{"PACKSS": true, "PACKUS": false} {
			v.converting(2*n, n).def(stem+letter(2*n)+letter(n)+"@r*", binaryLayout, func(x exec) {
				sources, out, half := [...]target.Value{x.value(0), x.value(1)}, x.out(), 64/n
				for k := range elements(out, n) {
					setElement(out, k, n, saturate(element(sources[k/half&1], k/(2*half)*half+k%half, 2*n).Sext(2*n), n, signed))
				}
			})
		}
	}
}
