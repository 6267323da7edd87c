package amdgpu

import (
	"math"
	"strconv"

	"mirfuzz/target/word"
)

// Floats round to nearest and keep denormals, whatever MODE says. An operation that the hardware
// approximates gets the exact result, and the steps of a division only come close to the hardware's.
// That is enough, since a pass changes no more than the encoding of these.

// addFloats adds the VALU's operations on floats.
func addFloats(v vectorISA) {
	for _, t := range []format{f16, f32, f64} {
		suffix := "_F" + strconv.Itoa(t.bits)
		v.define("V_ADD"+suffix, binary(t, word.FAdd))
		v.define("V_SUB"+suffix, binary(t, word.FSub))
		v.define("V_SUBREV"+suffix, binary(t, word.Swapped(word.FSub)))
		v.define("V_MUL"+suffix, binary(t, word.FMul))
		addOrdering(v, suffix, t, minNumber, maxNumber)
		v.define("V_MINIMUM"+suffix, binary(t, minimum))
		v.define("V_MAXIMUM"+suffix, binary(t, maximum))
		v.define("V_MINIMUM3"+suffix, nested(t, minimum, minimum))
		v.define("V_MAXIMUM3"+suffix, nested(t, maximum, maximum))
		for _, name := range []string{"V_FMA", "V_FMAC", "V_FMAAK", "V_FMAMK"} {
			v.define(name+suffix, ternary(t, func(a, b, c word.Word) word.Word { return word.FMA(a, b, c, t.bits) }))
		}
		for _, name := range []string{"V_MAD", "V_MAC", "V_MADAK", "V_MADMK"} {
			v.define(name+suffix, nested(t, word.FMul, word.FAdd))
		}
		for _, row := range floatFunctions {
			v.define("V_"+row.name+suffix, unary(t, word.FloatUnary(row.f)))
		}
		addExponents(v, suffix, t)
		addDivision(v, suffix, t)
	}
	for _, name := range []string{"V_FMA_F16", "V_MAD_F16", "V_DIV_FIXUP_F16"} {
		v.define(name+"_gfx9", keepingHigh(*v.operations[name]))
	}
	v.define("V_ADD_F64_pseudo", binary(f64, word.FAdd))
	v.define("V_MUL_F64_pseudo", binary(f64, word.FMul))
	v.define("V_MIN_NUM_F64", binary(f64, minNumber))
	v.define("V_MAX_NUM_F64", binary(f64, maxNumber))
	v.define("V_RCP_IFLAG_F32", *v.operations["V_RCP_F32"])
	v.define("V_MUL_LEGACY_F32", binary(f32, word.FloatOp(func(a, b float64) float64 {
		if a == 0 || b == 0 {
			return 0
		}
		return a * b
	})))
	addConversions(v)
}

var floatFunctions = []struct {
	name string
	f    func(float64) float64
}{
	{"TRUNC", math.Trunc}, {"CEIL", math.Ceil}, {"FLOOR", math.Floor}, {"RNDNE", math.RoundToEven},
	{"SQRT", math.Sqrt}, {"EXP", math.Exp2}, {"LOG", math.Log2},
	{"FRACT", func(f float64) float64 { return f - math.Floor(f) }},
	{"RCP", func(f float64) float64 { return 1 / f }},
	{"RSQ", func(f float64) float64 { return 1 / math.Sqrt(f) }},
	{"SIN", func(turns float64) float64 { return math.Sin(2 * math.Pi * turns) }},
	{"COS", func(turns float64) float64 { return math.Cos(2 * math.Pi * turns) }},
	{"FREXP_MANT", func(f float64) float64 {
		fraction, _ := math.Frexp(f)
		return fraction
	}},
}

var (
	minimum, maximum     = word.FloatOp(lesser), word.FloatOp(greater)
	minNumber, maxNumber = word.FloatOp(skippingNaN(lesser)), word.FloatOp(skippingNaN(greater))
)

func lesser(a, b float64) float64  { return min(a, b) }
func greater(a, b float64) float64 { return max(a, b) }

func skippingNaN(f func(a, b float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		switch {
		case math.IsNaN(a):
			return b
		case math.IsNaN(b):
			return a
		}
		return f(a, b)
	}
}

// clampFloat limits a value to the range from 0 to 1. A NaN becomes 0.
func clampFloat(w word.Word, n int) word.Word {
	return minNumber(maxNumber(w, word.Known(0), n), word.FromFloat(1, n, true), n)
}

// exponent returns the power of two that leaves a fraction from 0.5 to 1.
func exponent(a word.Word, n int) word.Word {
	f, defined := a.Float(n)
	_, e := math.Frexp(f)
	if !defined {
		return word.Derived(uint64(e), a)
	}
	return word.Known(uint64(e))
}

func addExponents(v vectorISA, suffix string, t format) {
	integer := format{bits: min(t.bits, 32)}
	v.define("V_FREXP_EXP_I"+strconv.Itoa(integer.bits)+suffix, conversion(integer, t, func(a word.Word) word.Word { return exponent(a, t.bits) }))
	v.define("V_LDEXP"+suffix, binary(t, func(a, e word.Word, n int) word.Word {
		f, defined := a.Float(n)
		return word.FromFloat(math.Ldexp(f, int(e.Signed(integer.bits))), n, defined && e.Poison == 0)
	}).from(t, integer))
}

// addDivision adds the steps of a division. Each takes a value, the divisor and the dividend.
func addDivision(v vectorISA, suffix string, t format) {
	n := t.bits
	scale := ternary(t, func(a, _, _ word.Word) word.Word { return a })
	scale.carry = func(_, divisor, dividend word.Word) word.Word {
		return word.Predicates["sge"](exponent(dividend, n).Sub(exponent(divisor, n)), word.Known(96), 64)
	}
	v.define("V_DIV_SCALE"+suffix, scale)

	factor := word.FromFloat(math.Ldexp(1, n), n, true)
	v.define("V_DIV_FMAS"+suffix, operation{result: t, sources: []format{t, t, t}, onlyVCC: true, selects: func(a, b, c, scaled word.Word) word.Word {
		sum := word.FMA(a, b, c, n)
		return word.Choose(scaled, word.FMul(sum, factor, n), sum)
	}})

	v.define("V_DIV_FIXUP"+suffix, ternary(t, func(a, divisor, dividend word.Word) word.Word {
		estimate, ok := a.Float(n)
		exact, okExact := word.FDiv(dividend, divisor, n).Float(n)
		if exact != 0 && !math.IsInf(exact, 0) && !math.IsNaN(exact) {
			exact = math.Copysign(estimate, exact)
		}
		return word.FromFloat(exact, n, ok && okExact)
	}))
}

func addConversions(v vectorISA) {
	name := func(t format, integer string) string {
		if t.float {
			integer = "F"
		}
		return "_" + integer + strconv.Itoa(t.bits)
	}
	for _, pair := range [][2]format{{f16, f32}, {f32, f16}, {f32, f64}, {f64, f32}} {
		to, from := pair[0], pair[1]
		v.define("V_CVT"+name(to, "")+name(from, ""), conversion(to, from, func(a word.Word) word.Word { return word.FConvert(a, from.bits, to.bits) }))
	}
	for _, pair := range [][2]format{{f16, b16}, {f32, b32}, {f64, b32}} {
		float, integer := pair[0], pair[1]
		for _, sign := range []string{"I", "U"} {
			signed := sign == "I"
			v.define("V_CVT"+name(float, "")+name(integer, sign), conversion(float, integer, func(a word.Word) word.Word {
				return word.IntToFloat(a, integer.bits, signed, float.bits)
			}))
			v.define("V_CVT"+name(integer, sign)+name(float, ""), conversion(integer, float, func(a word.Word) word.Word {
				w, _ := word.FloatToInt(a, float.bits, integer.bits, signed)
				return w
			}))
		}
	}
	for k := range 4 {
		v.define("V_CVT_F32_UBYTE"+strconv.Itoa(k), conversion(f32, b32, func(a word.Word) word.Word { return word.IntToFloat(a.Shr(8*k), 8, false, 32) }))
	}
	v.define("V_PACK_B32_F16", binary(b32, func(a, b word.Word, _ int) word.Word { return join(a, b, 16) }).from(f16, f16))
}
