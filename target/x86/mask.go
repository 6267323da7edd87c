package x86

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// spreadMask returns the eval that sets an element to all ones where source 0 has a bit.
func spreadMask(n int) func(exec) {
	return func(x exec) {
		mask, out := x.arg(0), x.out()
		for k := range elements(out, n) {
			setElement(out, k, n, mask.Shr(k).Sext(1))
		}
	}
}

// addMasks adds what computes on AVX-512's mask registers. Before LLVM 20 their names had "r" for "k".
func addMasks(isa *target.ISA) {
	r := opcodes(isa)
	for _, n := range widths {
		size := letter(n)
		def := func(stem, layout string, eval func(exec)) { r.defEach(stem+"kk "+stem+"rr", ofBits(layout, n), eval) }
		for _, op := range append([]word.NamedOp{{Name: "XNOR", F: word.XorNot}, {Name: "ADD", F: word.Plus}}, vectorLogic...) {
			def("K"+op.Name+size, "k# = k# k#", func(x exec) {
				var a, b word.Word
				if op.Name[0] != 'X' || !x.sameSources() {
					a, b = x.arg(0), x.arg(1)
				}
				x.put(op.F(a, b, n))
			})
		}
		def("KNOT"+size, "k# = k#", func(x exec) { x.put(x.arg(0).Not()) })
		def("KORTEST"+size, "= k# k#", func(x exec) {
			either := x.arg(0).Or(x.arg(1))
			x.testMasks(either, either.Not().Zext(n), n)
		})
		def("KTEST"+size, "= k# k#", func(x exec) { x.testMasks(x.arg(0).And(x.arg(1)), x.arg(0).Not().And(x.arg(1)), n) })
		if n > 8 {
			def("KUNPCK"+letter(n/2)+size, "k# = k# k#", func(x exec) { x.put(x.arg(0).Shl(n / 2).Or(x.arg(1).Zext(n / 2))) })
		}
		r.defEach("KSHIFTL"+size+"ki KSHIFTL"+size+"ri", ofBits("k# = k# i", n), func(x exec) { x.put(x.arg(0).Shl(x.imm8())) })
		r.defEach("KSHIFTR"+size+"ki KSHIFTR"+size+"ri", ofBits("k# = k# i", n), func(x exec) { x.put(x.arg(0).Shr(x.imm8())) })
		r.def("KSET0"+size, ofBits("k# =", n), zeroResult)
		r.def("KSET1"+size, ofBits("k# =", n), func(x exec) { x.put(word.Known(0).Not()) })
		addMaskBlends(r, n)
	}
	r.def("AVX512_512_SEXT_MASK_32", "r512 = k16", spreadMask(32))
	r.def("AVX512_512_SEXT_MASK_64", "r512 = k8", spreadMask(64))
}

// testMasks sets ZF and CF if the two values are zero.
func (x exec) testMasks(forZero, forCarry word.Word, n int) {
	x.Compare(forZero, word.Known(0), n)
	x.setFlags(flagAt(isZero(forZero), zeroFlag).Or(flagAt(isZero(forCarry), carryFlag)))
}

// addMaskBlends adds the blends, which two-address lowering makes of masked moves.
func addMaskBlends(r row, n int) {
	stems := "PBLENDM" + letter(n)
	if n >= 32 {
		stems += " BLENDMP" + precision(n)
	}
	v := vectorRow{row: r, encodings: evex, broadcastBits: n}
	for _, name := range target.Each("#@r*k", stems) {
		v.def(name, "v = k64 v *v", func(x exec) {
			mask, a, b, out := x.arg(0), x.value(1), x.value(2), x.out()
			for k := range elements(out, n) {
				setElement(out, k, n, word.Choose(mask.Shr(k), element(b, k, n), element(a, k, n)))
			}
		})
	}
}
