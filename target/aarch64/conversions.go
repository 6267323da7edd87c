package aarch64

import (
	"math"
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// toInteger multiplies a float by 2 to the power of scale, rounds it and saturates.
func (s sign) toInteger(a word.Word, from, to, scale int, round func(float64) float64) word.Word {
	f, defined := a.Float(from)
	w, _ := word.FloatToInt(word.FromFloat(round(math.Ldexp(f, scale)), 64, defined), 64, to, s.signed)
	return w
}

// toFloat converts an integer, and divides it by 2 to the power of scale.
func (s sign) toFloat(a word.Word, from, to, scale int) word.Word {
	// A half's range is too small to divide afterwards.
	through := to
	if to == 16 {
		through = 64
	}
	f, defined := word.IntToFloat(a, from, s.signed, through).Float(through)
	return word.FromFloat(math.Ldexp(f, -scale), to, defined)
}

func addConversions(isa *target.ISA) {
	for _, s := range signs {
		for _, v := range slices.Concat(floatScalars, floatVectors) {
			addVectorConversions(isa, v, s)
		}
		for _, v := range floatScalars {
			for _, r := range gprSizes {
				addScalarConversions(isa, v, r, s)
			}
		}
	}
	for _, to := range floatScalars {
		for _, from := range floatScalars {
			if from != to {
				define(isa, "FCVT"+to.upper()+from.upper()+"r", "%d:"+to.letter()+" = # %a:"+from.letter(), func(x *target.Exec) {
					x.Set(0, word.FConvert(x.Get(1), from.bits(), to.bits()))
				})
			}
		}
	}
	for _, v := range []arrangement{v4i16, v8i16, v2i32, v4i32} {
		wide, first := v.wider()
		define(isa, "FCVTL"+v.name(), v.text("%d:q = # %a:V"), func(x *target.Exec) {
			wide.fill(x, func(k int) word.Word { return word.FConvert(v.get(x, 1, first+k), v.bits(), wide.bits()) })
		})
		v.defNarrowing(isa, unselected, "FCVTN"+v.name(), "", func(a, _ word.Word, n int) word.Word { return word.FConvert(a, n, n/2) })
	}
}

// addScalarConversions adds those between a general and a floating-point register. In their names, a U
// is for unscaled and an S for scaled.
func addScalarConversions(isa *target.ISA, v arrangement, r gprSize, s sign) {
	sizes, toGPR, fromGPR := r.letter+v.upper(), r.text(v.text("%d:R = # %a:V")), r.text(v.text("%d:V = # %a:R"))
	for _, rounding := range roundings {
		define(isa, "FCVT"+rounding.letter+s.letter+"U"+sizes+"r", toGPR, func(x *target.Exec) {
			x.Set(0, s.toInteger(x.Get(1), v.bits(), r.bits, 0, rounding.f))
		})
	}
	define(isa, "FCVTZ"+s.letter+"S"+sizes+"ri", toGPR+", range(1, 32)", func(x *target.Exec) {
		x.Set(0, s.toInteger(x.Get(1), v.bits(), r.bits, x.Field(2, 65), math.Trunc))
	})
	define(isa, s.letter+"CVTFU"+sizes+"ri", fromGPR, func(x *target.Exec) { x.Set(0, s.toFloat(x.Get(1), r.bits, v.bits(), 0)) })
	if sizes != "XH" { // toFloat would round twice
		define(isa, s.letter+"CVTFS"+sizes+"ri", fromGPR+", range(1, 32)", func(x *target.Exec) {
			x.Set(0, s.toFloat(x.Get(1), r.bits, v.bits(), x.Field(2, 65)))
		})
	}
}

// addVectorConversions adds those that keep the size of an element.
func addVectorConversions(isa *target.ISA, v arrangement, s sign) {
	toFloat, toInteger := v.floatName(), v.floatName()
	if v.count == 1 {
		toFloat = v.name()
		if v.size > 2 {
			toInteger = v.name()
		}
	}
	for _, rounding := range roundings {
		define(isa, "FCVT"+rounding.letter+s.letter+toInteger, v.text(unaryShape), v.unary(func(a word.Word, n int) word.Word {
			return s.toInteger(a, n, n, 0, rounding.f)
		}))
	}
	define(isa, s.letter+"CVTF"+toFloat, v.text(unaryShape), v.unary(func(a word.Word, n int) word.Word { return s.toFloat(a, n, n, 0) }))
	scaled := v.text("%d:V = # %a:V, range(1, BITS)")
	define(isa, "FCVTZ"+s.letter+v.shiftName(), scaled, v.byImmediate(func(a, scale word.Word, n int) word.Word {
		return s.toInteger(a, n, n, int(scale.Bits&127), math.Trunc)
	}))
	define(isa, s.letter+"CVTF"+v.shiftName(), scaled, v.byImmediate(func(a, scale word.Word, n int) word.Word {
		return s.toFloat(a, n, n, int(scale.Bits&127))
	}))
}
