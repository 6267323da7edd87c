package x86

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

func copyVector(x exec) { x.out().Copy(x.value(0)) }

// addVectorConstants adds the pseudos for all zeros and all ones, which are rematerialized,
// folded as loads from the constant pool, and expanded after allocation.
func addVectorConstants(isa *target.ISA) {
	r := opcodes(isa)
	r.defEach(`V_SET0 AVX_SET0 AVX512_128_SET0 AVX512_256_SET0 AVX512_512_SET0 FsFLD0SH FsFLD0SS FsFLD0SD FsFLD0F128
		AVX512_FsFLD0SH AVX512_FsFLD0SS AVX512_FsFLD0SD AVX512_FsFLD0F128 MMX_SET0`, "r512 =", zeroResult)
	r.defEach("V_SETALLONES AVX1_SETALLONES AVX2_SETALLONES AVX512_128_SETALLONES AVX512_256_SETALLONES AVX512_512_SETALLONES",
		"r512 =", func(x exec) { fill(x.out(), word.Known(0).Not(), 64) })
}

// addVectorMoves adds the moves of whole vectors.
func addVectorMoves(v vectorRow) {
	v.Kind = target.Move
	moves := func(v vectorRow, stems string) {
		for _, stem := range target.Each("#@", stems) {
			v.def(stem+"rr", "v = v", copyVector)
			v.def(stem+"rm", "v = mv", copyVector)
			v.def(stem+"mr", "mv = v", copyVector)
		}
	}
	moves(v.of(32), "MOVAPS MOVUPS")
	moves(v.of(64), "MOVAPD MOVUPD")
	moves(v.in(notEVEX), "MOVDQA MOVDQU")
	for _, n := range widths {
		if moves(v.in(evex).of(n), ofBits("MOVDQU#", n)); n >= 32 {
			moves(v.in(evex).of(n), ofBits("MOVDQA#", n))
		}
	}
	v.def("MOVNTPS@mr MOVNTPD@mr MOVNTDQ@mr", "mv = v", copyVector)
	v.def("MOVNTDQA@rm", "v = mv", copyVector)
	v.in(notEVEX).def("LDDQU@rm", "v = mv", copyVector)
	v.in(evex128|evex256).def("MOVAPS@rm_NOVLX MOVUPS@rm_NOVLX", "v = mv", copyVector)
	v.in(evex128|evex256).def("MOVAPS@mr_NOVLX MOVUPS@mr_NOVLX", "mv = v", copyVector)

	v.Kind = target.Real
	for stems, n := range map[string]int{"MASKMOVPS PMASKMOVD": 32, "MASKMOVPD PMASKMOVQ": 64} {
		for _, stem := range target.Each("#", stems) {
			addSignMaskedMoves(v.in(vex), stem, n)
		}
	}
}

// addSignMaskedMoves adds AVX's load and store of the elements whose sign is set in a second vector.
func addSignMaskedMoves(v vectorRow, stem string, n int) {
	v.def(stem+"@rm", "v = v mv", lanewise(func(mask, a word.Word, n int) word.Word { return word.Choose(mask.Shr(n-1), a, word.Known(0)) }, n))
	for _, e := range encodings {
		if v.encodings&e.set == 0 {
			continue
		}
		v.row.def(e.stems(stem, "")[0]+"mr", ofBits("m# = r# r#", e.bits), func(x exec) {
			mask, a := x.value(0), x.value(1)
			for k := range elements(a, n) {
				x.storeIf(element(mask, k, n).Shr(n-1), k, a.Slice(k*n/8, n/8))
			}
		})
	}
}

// addScalarMoves adds the moves of the lowest element, which zero the rest of a register that they write.
func addScalarMoves(v vectorRow) {
	v.Kind = target.Move
	v.def("MOVDI2PDI!r* MOVDI2SS!r*", "r32 = *32", copyVector)
	v.def("MOV64toPQI!r* MOV64toSD!r*", "r64 = *64", copyVector)
	v.def("MOVPDI2DI!*r MOVSS2DI!*r", "*32 = r32", copyVector)
	v.def("MOVPQIto64!*r MOVSDto64!*r MOVPQI2QI!*r", "*64 = r64", copyVector)
	v.def("MOVQI2PQI!rm", "r64 = m64", copyVector)
	v.def("MOVZPQILo2PQI!rr", "r64 = r64", copyVector)
	for _, n := range widths[2:] {
		name := "MOVS" + precision(n) + "!"
		v.def(name+"rm_alt", ofBits("r# = m#", n), copyVector)
		masked := v.of(n)
		masked.scalar = true
		masked.def(name+"rm", ofBits("r# = m#", n), copyVector)
		masked.def(name+"mr", ofBits("m# = r#", n), copyVector)
		masked.Kind = target.Real
		masked.def(name+"rr", ofBits("r128 = r128 r#", n), shuffle(n, insertAt))
	}
}
