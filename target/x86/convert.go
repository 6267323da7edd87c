package x86

import "mirfuzz/target/word"

// toInteger returns the conversion of a float. What does not fit gives the least signed integer, or the largest unsigned one.
func toInteger(from, to int, signed, truncates bool) func(word.Word) word.Word {
	return func(a word.Word) word.Word {
		if !truncates {
			a = roundings[0](a, from)
		}
		w, fits := word.FloatToInt(a, from, to, signed)
		if !fits {
			if w.Bits = word.Ones(to); signed {
				w.Bits = 1 << (to - 1)
			}
		}
		return w
	}
}

func toFloat(from, to int, signed bool) func(word.Word) word.Word {
	return func(a word.Word) word.Word { return word.IntToFloat(a, from, signed, to) }
}

func resized(from, to int) func(word.Word) word.Word {
	return func(a word.Word) word.Word { return word.FConvert(a, from, to) }
}

func ofOne(f func(word.Word) word.Word) floatOp {
	return func(_ exec, _ int, a, _, _ word.Word) word.Word { return f(a) }
}

// withSign returns the row and the prefix of the integer's name for a conversion. Only EVEX has unsigned ones.
func (v vectorRow) withSign(signed bool) (vectorRow, string) {
	if signed {
		return v, ""
	}
	return v.in(evex), "U"
}

// addScalarConversions adds the conversions from and to a float of n bits.
func addScalarConversions(v vectorRow, n int) {
	float, other := "S"+precision(n), 96-n
	v.of(other).scalarUnary("CVT"+float+"2S"+precision(other)+"!r*", "", ofOne(resized(n, other)), n, other)
	for _, signed := range []bool{true, false} {
		v, integer := v.withSign(signed)
		for size, suffix := range map[int]string{32: "SI", 64: "SI64"} {
			v.scalarUnary("CVT"+integer+suffix+"2"+float+"!r*", "", ofOne(toFloat(size, n, signed)), size, n)
			for _, stem := range []string{"CVT", "CVTT"} {
				name := stem + float + "2" + integer + suffix + "!r*"
				v.def(name+" "+name+"_Int", ofBits("r# =", size)+ofBits(" *#", n), mapping(n, size, toInteger(n, size, signed, stem == "CVTT")))
			}
		}
	}
}

// conversion adds a conversion of vectors. The side with the smaller elements takes half a vector.
func (v vectorRow) conversion(stem string, from, to int, f func(word.Word) word.Word) {
	layout := "v = *v"
	if from < to {
		layout = "v = *v/2"
	} else if from > to {
		layout = "v/2 = *v"
	}
	v.converting(from, to).def(stem+"@r*", layout, mapping(from, to, f))
}

func addVectorConversions(v vectorRow) {
	for _, n := range widths[2:] {
		float, other := "P"+precision(n), 96-n
		v.conversion("CVT"+float+"2P"+precision(other), n, other, resized(n, other))
		for _, signed := range []bool{true, false} {
			for _, size := range widths[2:] {
				v, integer := v.below64(size).withSign(signed)
				integer += letter(size) + "Q"
				v.conversion("CVT"+integer+"2"+float, size, n, toFloat(size, n, signed))
				v.conversion("CVT"+float+"2"+integer, n, size, toInteger(n, size, signed, false))
				v.conversion("CVTT"+float+"2"+integer, n, size, toInteger(n, size, signed, true))
			}
		}
	}
	v = v.in(vex | evex)
	v.conversion("CVTPH2PS", 16, 32, resized(16, 32))
	toHalf := mapping(32, 16, resized(32, 16))
	v.converting(0, 16).def("CVTPS2PH@*r", "*v/2 = v i", func(x exec) {
		if mode := x.imm8(); mode&4 == 0 && mode&3 != 0 { // not to nearest
			x.Unsupported(x.sources[1].at)
		}
		toHalf(x)
	})
}
