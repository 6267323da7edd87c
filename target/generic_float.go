package target

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target/word"
)

// A floatOp is a word.BinaryOp that also checks what LLVM asks of its operands.
type floatOp = func(x *Exec, a, b word.Word, n int) word.Word

// floatOps go by the names of their opcodes.
var floatOps = map[string]floatOp{
	"FADD": checked(word.FAdd), "FSUB": checked(word.FSub), "FMUL": checked(word.FMul), "FDIV": checked(word.FDiv),
	"FMAXIMUM": checked(floatMax), "FMINIMUM": checked(floatMin),
	"FMAXIMUMNUM": checked(preferNumber(floatMax)), "FMINIMUMNUM": checked(preferNumber(floatMin)),
	"FMAXNUM": eitherZero(preferNumber(floatMax)), "FMINNUM": eitherZero(preferNumber(floatMin)),
	"FMAXNUM_IEEE": eitherZero(preferNumber(floatMax)), "FMINNUM_IEEE": eitherZero(preferNumber(floatMin)),
}

var (
	floatMax = word.FloatOp(func(a, b float64) float64 { return max(a, b) })
	floatMin = word.FloatOp(func(a, b float64) float64 { return min(a, b) })
)

func checked(f word.BinaryOp) floatOp {
	return func(x *Exec, a, b word.Word, n int) word.Word { return x.float(f(x.float(a, n), x.float(b, n), n), n) }
}

// preferNumber returns f, but with the other value in place of a NaN.
func preferNumber(f word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		switch {
		case classify(a, n) == classQuietNaN:
			a = b
		case classify(b, n) == classQuietNaN:
			b = a
		}
		return f(a, b, n)
	}
}

// eitherZero is for a minimum or a maximum that may give either of two zeros.
func eitherZero(f word.BinaryOp) floatOp {
	op := checked(f)
	return func(x *Exec, a, b word.Word, n int) word.Word {
		x.demand(word.Truth(a.Or(b).Zext(n-1).Bits != 0 || a == b), "picks either of two zeros")
		return op(x, a, b, n)
	}
}

// The classes of a value, as the bits of llvm.is.fpclass.
const (
	classSignalingNaN = 1 << iota
	classQuietNaN
	classNegativeInfinity
	classNegativeNormal
	classNegativeSubnormal
	classNegativeZero
	classPositiveZero
	classPositiveSubnormal
	classPositiveNormal
	classPositiveInfinity

	classNaN      = classSignalingNaN | classQuietNaN
	classInfinity = classNegativeInfinity | classPositiveInfinity
)

func classify(w word.Word, n int) int {
	quiet, magnitude := word.NaN(n).Bits, w.Zext(n-1).Bits
	leastNormal := quiet & -quiet << 1
	infinity := quiet &^ (leastNormal >> 1)
	steps := 0 // from zero
	switch {
	case magnitude >= quiet:
		return classQuietNaN
	case magnitude > infinity:
		return classSignalingNaN
	case magnitude == infinity:
		steps = 3
	case magnitude >= leastNormal:
		steps = 2
	case magnitude > 0:
		steps = 1
	}
	if w.Bits>>(n-1)&1 != 0 {
		return classNegativeZero >> steps
	}
	return classPositiveZero << steps
}

// float checks an operand or a result of n bits, and returns it. LLVM may or may not make a
// signaling NaN quiet, so an input that computes with one is not judged.
func (x *Exec) float(w word.Word, n int) word.Word {
	if n != 16 && n != 32 && n != 64 {
		x.Fault = "no semantics for " + x.Instr.Opcode + " on this type"
		return w
	}
	x.demand(word.Truth(w.Poison != 0 || classify(w, n) != classSignalingNaN), "computes with a signaling NaN")
	return x.floatBits(w, n)
}

// floatBits checks the flags that rule values out.
func (x *Exec) floatBits(w word.Word, n int) word.Word {
	x.Promise("nnan", func() word.Word { return word.Truth(classify(w, n)&classNaN == 0) })
	x.Promise("ninf", func() word.Word { return word.Truth(classify(w, n)&classInfinity == 0) })
	return w
}

// resultBits is the size of an element of operand 0.
func (x *Exec) resultBits() int { return min(x.Instr.Operands[0].Bits, 64) }

// addGenericFloats adds floating point on halves, floats and doubles. What llc leaves to the C library has no meaning here.
func addGenericFloats(t *ISA) {
	for name, f := range floatOps {
		t.Elementwise(3, func(x *Exec, k, n int) word.Word { return f(x, x.Typed(1, k), x.Typed(2, k), n) }, "G_"+name)
	}
	for name, f := range map[string]func(float64) float64{
		"G_FSQRT": math.Sqrt, "G_FCEIL": math.Ceil, "G_FFLOOR": math.Floor, "G_INTRINSIC_TRUNC": math.Trunc, "G_INTRINSIC_ROUND": math.Round,
		"G_FRINT": math.RoundToEven, "G_FNEARBYINT": math.RoundToEven, "G_INTRINSIC_ROUNDEVEN": math.RoundToEven,
	} {
		op := word.FloatUnary(f)
		t.Elementwise(2, func(x *Exec, k, n int) word.Word { return x.float(op(x.float(x.Typed(1, k), n), n), n) }, name)
	}
	for name, f := range map[string]word.UnaryOp{"G_FNEG": word.FNeg, "G_FABS": word.FAbs} {
		t.Elementwise(2, func(x *Exec, k, n int) word.Word { return f(x.floatBits(x.Typed(1, k), n), n) }, name)
	}
	t.Elementwise(3, func(x *Exec, k, n int) word.Word {
		sign := x.Typed(2, k).Shr(max(x.Instr.Operands[2].Bits-1, 0))
		return word.FAbs(x.floatBits(x.Typed(1, k), n), n).Or(sign.Shl(n - 1))
	}, "G_FCOPYSIGN")
	t.Elementwise(4, func(x *Exec, k, n int) word.Word {
		return x.float(word.FMA(x.float(x.Typed(1, k), n), x.float(x.Typed(2, k), n), x.float(x.Typed(3, k), n), n), n)
	}, "G_FMA")
	t.Elementwise(2, func(x *Exec, _, _ int) word.Word {
		w, ok := floatConstant(x.Instr.Ops[1].Text)
		if !ok {
			x.Unsupported(1)
		}
		return w
	}, "G_FCONSTANT")
	t.Generic(Opcode{Operands: 4, Compares: true, Eval: compareFloats}, "G_FCMP")
	t.Elementwise(3, func(x *Exec, k, n int) word.Word {
		a := x.Typed(1, k)
		return x.asBoolean(0, word.Truth(classify(a, n)&x.Imm(2) != 0, a))
	}, "G_IS_FPCLASS")
	addGenericConversions(t)
}

func addGenericConversions(t *ISA) {
	t.Elementwise(2, func(x *Exec, k, n int) word.Word {
		return x.float(word.FConvert(x.float(x.Typed(1, k), n), n, x.resultBits()), x.resultBits())
	}, "G_FPEXT", "G_FPTRUNC")
	// toInteger demands that the result fits.
	toInteger := func(signed bool, round func(float64) float64, names ...string) {
		rounded := word.FloatUnary(round)
		t.Elementwise(2, func(x *Exec, k, n int) word.Word {
			w, fits := word.FloatToInt(rounded(x.float(x.Typed(1, k), n), n), n, x.resultBits(), signed)
			x.demand(word.Truth(fits), "converts a value that does not fit")
			return word.Choose(word.Truth(fits), w, x.noise())
		}, names...)
	}
	toInteger(true, math.Round, "G_LROUND", "G_LLROUND")
	toInteger(true, math.RoundToEven, "G_INTRINSIC_LRINT", "G_INTRINSIC_LLRINT")
	for letter, signed := range map[string]bool{"U": false, "S": true} {
		toInteger(signed, math.Trunc, "G_FPTO"+letter+"I")
		t.Elementwise(2, func(x *Exec, k, n int) word.Word {
			w, _ := word.FloatToInt(x.float(x.Typed(1, k), n), n, x.resultBits(), signed)
			return w
		}, "G_FPTO"+letter+"I_SAT")
		t.Elementwise(2, func(x *Exec, k, n int) word.Word {
			a := x.Typed(1, k)
			x.Promise("nneg", a.Shr(n-1).Not)
			return x.float(word.IntToFloat(a, n, signed, x.resultBits()), x.resultBits())
		}, "G_"+letter+"ITOFP")
	}
}

// floatPredicates are in LLVM's order, in which an index has a bit for each outcome that makes it
// true: equal, greater, less and unordered.
var floatPredicates = [...]string{"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"}

func compareFloats(x *Exec) {
	outcomes := slices.Index(floatPredicates[:], strings.TrimSuffix(strings.TrimPrefix(x.Instr.Ops[1].Text, "floatpred("), ")"))
	if outcomes < 0 {
		x.Unsupported(1)
	}
	n := min(max(x.Instr.Operands[2].Bits, 1), 64)
	x.FillTyped(0, func(k int) word.Word {
		a, b := x.float(x.Typed(2, k), n), x.float(x.Typed(3, k), n)
		if k == 0 {
			x.Compare(a, b, n)
		}
		less, equal, unordered := word.FCompare(a, b, n)
		outcome := cmp.Or(equal.Bits|less.Bits<<2|unordered.Bits<<3, 2)
		return x.asBoolean(0, word.Truth(uint64(outcomes)&outcome != 0, equal))
	})
}

// floatConstant reads "double 1.5e+00", "half 0xH3C00" or "float 0x3FF8000000000000", whose digits are a double's.
func floatConstant(text string) (w word.Word, ok bool) {
	typ, number, _ := strings.Cut(text, " ")
	if digits, ok := strings.CutPrefix(number, "0xH"); ok {
		bits, err := strconv.ParseUint(digits, 16, 16)
		return word.Known(bits), err == nil
	}
	var bits uint64
	var err error
	if digits, ok := strings.CutPrefix(number, "0x"); ok {
		bits, err = strconv.ParseUint(digits, 16, 64)
	} else {
		var f float64
		f, err = strconv.ParseFloat(number, 64)
		bits = math.Float64bits(f)
	}
	switch f := math.Float64frombits(bits); {
	case typ == "double":
		return word.Known(bits), err == nil
	case typ == "float" && math.IsNaN(f):
		return word.Known(bits>>63<<31 | 0xFF<<23 | bits>>29&word.Ones(23)), err == nil
	case typ == "float":
		return word.FromFloat(f, 32, true), err == nil
	default:
		return word.FromFloat(f, 16, true), err == nil && typ == "half"
	}
}
