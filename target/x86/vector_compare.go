package x86

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A predicate compares two elements of n bits, and gives 1 or 0. An immediate may say how.
type predicate func(a, b word.Word, n, imm int) word.Word

func fixed(f word.BinaryOp) predicate {
	return func(a, b word.Word, n, _ int) word.Word { return f(a, b, n) }
}

// compareEach calls set with the outcome for each pair of elements.
func (x exec) compareEach(p predicate, n int, set func(k int, outcome word.Word)) {
	a, b, imm := x.value(0), x.value(1), x.imm8()
	x.Compare(element(a, 0, n), element(b, 0, n), n)
	for k := range elements(b, n) {
		set(k, p(element(a, k, n), element(b, k, n), n, imm))
	}
}

// compareToVector returns the eval that sets an element to all ones where p holds.
func compareToVector(p predicate, n int) func(exec) {
	return func(x exec) {
		out := x.out()
		x.compareEach(p, n, func(k int, outcome word.Word) { setElement(out, k, n, outcome.Sext(1)) })
	}
}

// compareToMask returns the eval that sets a bit where p holds.
func compareToMask(p predicate, n int) func(exec) {
	return func(x exec) {
		var mask word.Word
		x.compareEach(p, n, func(k int, outcome word.Word) { mask = mask.Xor(flagAt(outcome, k)) })
		x.Set(0, mask)
	}
}

// integerPredicate returns the predicate of VPCMP. The sign is "s" or "u".
func integerPredicate(sign string) predicate {
	never := func(_, _ word.Word, _ int) word.Word { return word.Known(0) }
	table := [...]word.BinaryOp{word.Equal, word.Predicates[sign+"lt"], word.Predicates[sign+"le"], never}
	return func(a, b word.Word, n, imm int) word.Word {
		return table[imm&3](a, b, n).Xor(word.Known(uint64(imm >> 2 & 1)))
	}
}

// signs returns the eval that gathers the sign of each element.
func signs(n int) func(exec) {
	return func(x exec) {
		var mask word.Word
		a := x.value(0)
		for k := range elements(a, n) {
			mask = mask.Xor(flagAt(element(a, k, n).Shr(n-1), k))
		}
		x.Set(0, mask)
	}
}

// testVectors returns the eval that sets ZF if the sources have none of these bits in common, and CF if
// the second has none that the first lacks.
func testVectors(tested uint64) func(exec) {
	return func(x exec) {
		var both, only word.Word
		a, b := x.value(0), x.value(1)
		for k := range elements(a, 64) {
			p, q := element(a, k, 64), element(b, k, 64).And(word.Known(tested))
			both, only = both.Or(p.And(q)), only.Or(p.Not().And(q))
		}
		x.Compare(both, word.Known(0), 64)
		x.setFlags(flagAt(isZero(both), zeroFlag).Or(flagAt(isZero(only), carryFlag)))
	}
}

func addVectorCompares(v vectorRow) {
	v.Compares = true
	const toMask = "k64 = v *v"
	for _, n := range widths {
		size, masks := letter(n), v.in(evex).of(n)
		for _, op := range []word.NamedOp{{Name: "PCMPEQ", F: word.Equal}, {Name: "PCMPGT", F: word.Predicates["sgt"]}} {
			eval := compareToVector(fixed(op.F), n)
			v.in(notEVEX).def(op.Name+size+"@r*", binaryLayout, func(x exec) {
				if x.sameSources() {
					fill(x.out(), word.Truth(op.Name == "PCMPEQ").Sext(1), n)
				} else {
					eval(x)
				}
			})
			masks.def(op.Name+size+"@r*", toMask, compareToMask(fixed(op.F), n))
		}
		for stem, sign := range target.Pairs("PCMP", "s", "PCMPU", "u") {
			eval := compareToMask(integerPredicate(sign), n)
			if masks.def(stem+size+"@r*i", toMask+" i", eval); n >= 32 {
				masks.defBroadcast(stem+size+"@rmib", "k64 = v mv i", eval) // as spelled before LLVM 20
			}
		}
		masks.def("PTESTM"+size+"@r*", toMask, compareToMask(func(a, b word.Word, _, _ int) word.Word { return isZero(a.And(b)).Not() }, n))
		masks.def("PTESTNM"+size+"@r*", toMask, compareToMask(func(a, b word.Word, _, _ int) word.Word { return isZero(a.And(b)) }, n))
		v.in(evex).def("PMOV"+size+"2M@kr PMOV"+size+"2M@rr", "k64 = v", signs(n))
		v.in(evex).def("PMOVM2"+size+"@rk PMOVM2"+size+"@rr", "v = k64", spreadMask(n))
	}
	v = v.in(notEVEX)
	v.def("PMOVMSKB@rr", "r32 = v", signs(8))
	v.def("MOVMSKPS@rr", "r32 = v", signs(32))
	v.def("MOVMSKPD@rr", "r32 = v", signs(64))
	v.def("PTEST@r*", "= v *v", testVectors(word.Ones(64)))
	v.in(vex).def("TESTPS@r*", "= v *v", testVectors(1<<63|1<<31))
	v.in(vex).def("TESTPD@r*", "= v *v", testVectors(1<<63))
}

// defBroadcast adds only the EVEX form that broadcasts its memory operand.
func (v vectorRow) defBroadcast(name, layout string, eval func(exec)) {
	for _, e := range encodings {
		if v.encodings&e.set != 0 {
			v.defMasked(e, e.spell(name), sizedLayout(layout, e.bits), v.broadcastBits, eval)
		}
	}
}
