package aarch64

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// Floating point is modelled as FPCR has it at the start of a program: it rounds to nearest, and keeps denormals.

var (
	floatScalars = []arrangement{v1i16, v1i32, v1i64}
	floatVectors = []arrangement{v4i16, v8i16, v2i32, v4i32, v2i64}

	floatExtremes = []word.NamedOp{
		{Name: "FMAX", F: fmax}, {Name: "FMIN", F: fmin}, {Name: "FMAXNM", F: preferNumber(fmax)}, {Name: "FMINNM", F: preferNumber(fmin)},
	}
	fmax = word.FloatOp(func(a, b float64) float64 { return max(a, b) })
	fmin = word.FloatOp(func(a, b float64) float64 { return min(a, b) })
)

// roundings go by the letter that opcodes have for them.
var roundings = []struct {
	letter string
	f      func(float64) float64
}{{"A", math.Round}, {"M", math.Floor}, {"N", math.RoundToEven}, {"P", math.Ceil}, {"Z", math.Trunc}}

// preferNumber returns f, but with the other value in place of a quiet NaN.
func preferNumber(f word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		switch quiet := word.NaN(n).Bits; quiet {
		case a.Bits &^ a.Poison & quiet:
			a = b
		case b.Bits &^ b.Poison & quiet:
			b = a
		}
		return f(a, b, n)
	}
}

// upper is the letter that a scalar opcode has for its size.
func (v arrangement) upper() string { return strings.ToUpper(v.letter()) }

// floatSuffix ends an opcode's name: for a scalar, that is its letter and then the given end.
func (v arrangement) floatSuffix(end string) string {
	if v.count == 1 {
		return v.upper() + end
	}
	return v.floatName()
}

func addFloat(isa *target.ISA) {
	for _, v := range slices.Concat(floatScalars, floatVectors) {
		addFloatArithmetic(isa, v)
		addFloatMasks(isa, v)
		addFusedMultiplies(isa, v)
	}
	for _, v := range floatScalars {
		addFloatCompares(isa, v)
	}
}

func addFloatArithmetic(isa *target.ISA, v arrangement) {
	binary := append([]word.NamedOp{{Name: "FADD", F: word.FAdd}, {Name: "FSUB", F: word.FSub}, {Name: "FMUL", F: word.FMul}, {Name: "FDIV", F: word.FDiv}}, floatExtremes...)
	if v.count == 1 {
		binary = append(binary, word.NamedOp{Name: "FNMUL", F: func(a, b word.Word, n int) word.Word { return word.FNeg(word.FMul(a, b, n), n) }})
	}
	for _, op := range binary {
		define(isa, op.Name+v.floatSuffix("rr"), v.text(binaryShape), v.binary(op.F))
	}
	define(isa, "FMUL"+v.name()+"_indexed", v.text("%d:V = # %a:V, ")+v.elementText(), v.byElement(word.FMul))
	nearest := word.FloatUnary(math.RoundToEven)
	unary := []word.NamedUnary{
		{Name: "FABS", F: word.FAbs}, {Name: "FNEG", F: word.FNeg}, {Name: "FSQRT", F: word.FloatUnary(math.Sqrt)},
		{Name: "FRINTI", F: nearest}, {Name: "FRINTX", F: nearest},
	}
	for _, r := range roundings {
		unary = append(unary, word.NamedUnary{Name: "FRINT" + r.letter, F: word.FloatUnary(r.f)})
	}
	for _, op := range unary {
		define(isa, op.Name+v.floatSuffix("r"), v.text(unaryShape), v.unary(op.F))
	}
}

func floatEqual(a, b word.Word, n int) word.Word {
	_, equal, _ := word.FCompare(a, b, n)
	return equal
}

func floatGreater(a, b word.Word, n int) word.Word {
	less, _, _ := word.FCompare(b, a, n)
	return less
}

func floatAtLeast(a, b word.Word, n int) word.Word {
	less, equal, _ := word.FCompare(b, a, n)
	return less.Or(equal)
}

// floatComparisons go by their names in opcodes. The last two compare only with zero.
var floatComparisons = []word.NamedOp{
	{Name: "EQ", F: floatEqual}, {Name: "GE", F: floatAtLeast}, {Name: "GT", F: floatGreater},
	{Name: "LE", F: word.Swapped(floatAtLeast)}, {Name: "LT", F: word.Swapped(floatGreater)},
}

// addFloatMasks adds the compares that give a mask, and FABD, whose scalar forms are named as theirs are.
func addFloatMasks(isa *target.ISA, v arrangement) {
	suffix := v.floatName()
	if v.count == 1 {
		suffix = strconv.Itoa(v.bits())
	}
	def := func(name, text string, eval func(*target.Exec)) {
		addOpcode(isa, unselected, name, v.text(text), target.Opcode{Compares: true, Eval: eval})
	}
	for _, op := range floatComparisons {
		def("FCM"+op.Name+v.name()+"rz", unaryShape, v.compare(op.F, true))
		if op.Name[0] != 'L' {
			def("FCM"+op.Name+suffix, binaryShape, v.compare(op.F, false))
		}
		if op.Name[0] == 'G' {
			def("FAC"+op.Name+suffix, binaryShape, v.compare(func(a, b word.Word, n int) word.Word { return op.F(word.FAbs(a, n), word.FAbs(b, n), n) }, false))
		}
	}
	define(isa, "FABD"+suffix, v.text(binaryShape), v.binary(func(a, b word.Word, n int) word.Word { return word.FAbs(word.FSub(a, b, n), n) }))
}

func addFusedMultiplies(isa *target.ISA, v arrangement) {
	n := v.bits()
	keep, negate := word.Known(0), word.Known(1<<(n-1))
	for name, flip := range map[string]word.Word{"FMLA": keep, "FMLS": negate} {
		define(isa, name+v.name()+"_indexed", v.text("%d:V = # %d, %a:V, ")+v.elementText(), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return word.FMA(v.get(x, 2, k).Xor(flip), v.element(x, 3), v.get(x, 1, k), n) })
		})
		if v.count > 1 {
			define(isa, name+v.floatName(), v.text(accumulatorShape), func(x *target.Exec) {
				v.fill(x, func(k int) word.Word { return word.FMA(v.get(x, 2, k).Xor(flip), v.get(x, 3, k), v.get(x, 1, k), n) })
			})
		}
	}
	if v.count > 1 {
		return
	}
	for _, op := range []struct {
		name            string
		product, addend word.Word
	}{{"FMADD", keep, keep}, {"FMSUB", negate, keep}, {"FNMADD", negate, negate}, {"FNMSUB", keep, negate}} {
		define(isa, op.name+v.upper()+"rrr", v.text("%d:V = # %a:V, %b:V, %c:V"), func(x *target.Exec) {
			x.Set(0, word.FMA(x.Get(1).Xor(op.product), x.Get(2), x.Get(3).Xor(op.addend), n))
		})
	}
}

// floatFlags returns NZCV for a comparison of a with b.
func floatFlags(a, b word.Word, n int) word.Word {
	less, equal, unordered := word.FCompare(a, b, n)
	return less.Shl(flagN).Or(equal.Shl(flagZ)).Or(less.Xor(word.Known(1)).Shl(flagC)).Or(unordered.Shl(flagV))
}

// addFloatCompares adds the compares that set NZCV. Those with an E differ only in the exceptions that they raise.
func addFloatCompares(isa *target.ISA, v arrangement) {
	def := func(name, text string, eval func(*target.Exec)) {
		addOpcode(isa, unselected, name, v.text(text), target.Opcode{Compares: true, Eval: eval})
	}
	with := func(x *target.Exec, b word.Word) {
		x.Compare(x.Get(0), b, v.bits())
		x.Status(true).SetWord(floatFlags(x.Get(0), b, v.bits()))
	}
	for _, size := range []string{v.upper(), "E" + v.upper()} {
		def("FCMP"+size+"rr", "# %a:V, %b:V"+setFlags, func(x *target.Exec) { with(x, x.Get(1)) })
		def("FCMP"+size+"ri", "# %a:V"+setFlags, func(x *target.Exec) { with(x, word.Known(0)) })
		def("FCCMP"+size+"rr", "# %a:V, %b:V, range(0, 15), range(0, 15)"+setFlags+useFlags, func(x *target.Exec) {
			if setFlagsIf(x, floatFlags(x.Get(0), x.Get(1), v.bits())) {
				x.Compare(x.Get(0), x.Get(1), v.bits())
			}
		})
	}
}
