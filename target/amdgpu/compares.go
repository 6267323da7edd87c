package amdgpu

import (
	"math"
	"strconv"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// eachIntegerCompare yields each predicate's name, such as "LT_I", and its meaning.
func eachIntegerCompare(yield func(name string, holds word.BinaryOp) bool) {
	for sign, order := range target.Pairs("U", "u", "I", "s") {
		for name, predicate := range target.Pairs("EQ", "eq", "NE", "ne", "LG", "ne", "LT", order+"lt", "LE", order+"le", "GT", order+"gt", "GE", order+"ge") {
			if !yield(name+"_"+sign, word.Predicates[predicate]) {
				return
			}
		}
	}
}

// eachFloatCompare yields each predicate's name, such as "NLT_F", and its meaning.
func eachFloatCompare(yield func(name string, holds word.BinaryOp) bool) {
	// The bits of an index say whether the predicate holds for less, equal, greater and unordered.
	for index, name := range []string{"F", "LT", "EQ", "LE", "GT", "LG", "GE", "O", "U", "NGE", "NLG", "NGT", "NLE", "NEQ", "NLT", "TRU"} {
		if !yield(name+"_F", func(a, b word.Word, n int) word.Word {
			less, equal, unordered := word.FCompare(a, b, n)
			outcome := less.Bits | equal.Bits<<1 | unordered.Bits<<3
			if outcome == 0 {
				outcome = 1 << 2
			}
			return word.Truth(uint64(index)&outcome != 0, less)
		}) {
			return
		}
	}
}

// addVectorCompares adds the compares whose result is a mask of threads.
func addVectorCompares(v vectorISA) {
	define := func(name string, op operation) {
		name += strconv.Itoa(op.sources[0].bits)
		op.result = truth
		v.define("V_CMP_"+name, op)
		op.writesExec = true
		v.define("V_CMPX_"+name, op)
		variants := []string{""}
		if op.sources[0].bits == 16 {
			variants = append(variants, "_t16", "_fake16")
		}
		for _, variant := range variants {
			v.Define(op.opcode(vop2), "V_CMPX_"+name+variant+"_nosdst_e32")
			v.Define(op.opcode(vop3), "V_CMPX_"+name+variant+"_nosdst_e64")
		}
	}
	for _, n := range []int{16, 32, 64} {
		for name, holds := range eachIntegerCompare {
			define(name, binary(format{n, false}, holds))
		}
		for name, holds := range eachFloatCompare {
			define(name, binary(format{n, true}, holds))
		}
		define("CLASS_F", binary(format{n, true}, inClass).from(format{n, true}, b16))
	}
}

// inClass reports whether a float is in one of a set of classes. From bit 0 those are a signalling NaN,
// a quiet one, and then the others in order, from minus to plus infinity.
func inClass(a, classes word.Word, n int) word.Word {
	f, defined := a.Float(n)
	quiet := word.NaN(n).Bits
	size := 1 // of a zero, a denormal, a normal or an infinity
	switch infinity := quiet & (quiet - 1); {
	case f == 0:
		size = 0
	case math.IsInf(f, 0):
		size = 3
	case a.Bits&infinity != 0:
		size = 2
	}
	class := 6 + size
	switch {
	case math.IsNaN(f) && a.Bits&quiet == quiet:
		class = 1
	case math.IsNaN(f):
		class = 0
	case math.Signbit(f):
		class = 5 - size
	}
	w := classes.Shr(class).Zext(1)
	if !defined {
		w.Poison = 1
	}
	return w
}

// addScalarCompares adds the compares whose result is SCC.
func addScalarCompares(isa *target.ISA) {
	define := func(name string, n int, holds word.BinaryOp, second func(word.Word) word.Word) {
		isa.Define(target.Opcode{Operands: 2, Compares: true, Eval: func(x *target.Exec) {
			a, b := source(x, 0).Zext(n), second(source(x, 1)).Zext(n)
			x.Compare(a, b, n)
			x.Status(true).SetWord(holds(a, b, n))
		}}, name+strconv.Itoa(n))
	}
	whole := func(b word.Word) word.Word { return b }
	for name, holds := range eachIntegerCompare {
		signed := name[len(name)-1] == 'I'
		define("S_CMP_"+name, 32, holds, whole)
		define("S_CMPK_"+name, 32, holds, func(b word.Word) word.Word { return b.Extend(16, signed) })
	}
	define("S_CMP_EQ_U", 64, word.Predicates["eq"], whole)
	define("S_CMP_LG_U", 64, word.Predicates["ne"], whole)
	for name, holds := range eachFloatCompare {
		define("S_CMP_"+name, 16, holds, whole)
		define("S_CMP_"+name, 32, holds, whole)
	}
	for _, n := range []int{32, 64} {
		for want := range 2 {
			isa.Define(target.Opcode{Operands: 2, Compares: true, Eval: func(x *target.Exec) {
				a, at := source(x, 0).Zext(n), source(x, 1)
				x.Compare(a.And(shiftLeft(word.Known(1), at, n)), word.Known(0), n)
				x.Status(true).SetWord(word.Equal(shiftRight(a, at, n).Zext(1), word.Known(uint64(want)), 1))
			}}, "S_BITCMP"+strconv.Itoa(want)+"_B"+strconv.Itoa(n))
		}
	}
}
