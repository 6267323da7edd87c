package x86

import (
	"math"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// precision returns the letter for a float of n bits.
func precision(n int) string {
	if n == 32 {
		return "S"
	}
	return "D"
}

// A floatOp computes an element from those of up to three sources. k is its position.
type floatOp func(x exec, k int, a, b, c word.Word) word.Word

// eachFloat returns the eval that applies f to all elements of n bits.
func eachFloat(f floatOp, n int) func(exec) {
	return func(x exec) {
		sources, out := x.vectors(0), x.out()
		for k := range elements(out, n) {
			setElement(out, k, n, f(x, k, element(sources[0], k, n), element(sources[1], k, n), element(sources[2], k, n)))
		}
	}
}

// lowestFloat returns the eval that applies f to the lowest elements of the sources from first on.
// What the result has above its n bits comes from source 0.
func lowestFloat(f floatOp, first, n int) func(exec) {
	return func(x exec) {
		sources, out := x.vectors(first), x.out()
		w := f(x, 0, sources[0].Word(), sources[1].Word(), sources[2].Word())
		if x.result.bits > n {
			out.Copy(x.value(0))
		}
		setElement(out, 0, n, w)
	}
}

// vectors returns the sources from first on that are no immediates.
func (x exec) vectors(first int) (values [3]target.Value) {
	for i := first; i < len(x.sources) && x.sources[i].bits > 0; i++ {
		values[i-first] = x.value(i)
	}
	return values
}

// scalarBinary adds an operation on two scalars, and its "_Int" form on the lowest elements of vectors.
func (v vectorRow) scalarBinary(name, immediate string, f floatOp, n int) {
	v = v.in(narrow)
	v.def(name, ofBits("f# = r# *#", n)+immediate, lowestFloat(f, 0, n))
	v = v.converting(0, n)
	v.scalar = true
	v.def(name+"_Int", ofBits("v = v *#", n)+immediate, lowestFloat(f, 0, n))
}

// scalarUnary adds an operation on a scalar of from bits, and its "_Int" form. Except in SSE, the
// plain form too has a source for the upper elements, which LLVM leaves undefined.
func (v vectorRow) scalarUnary(name, immediate string, f floatOp, from, to int) {
	v = v.in(narrow)
	result, source := ofBits("f# =", to), ofBits(" *#", from)+immediate
	v.in(sse).def(name, result+source, lowestFloat(f, 0, to))
	v.in(vex|evex).of(0).def(name, result+" _"+source, lowestFloat(f, 0, to))
	v.scalar, v.broadcastBits = true, 0
	v.def(name+"_Int", "v = v"+source, lowestFloat(f, 1, to))
}

func ofTwo(f word.BinaryOp, n int) floatOp {
	return func(_ exec, _ int, a, b, _ word.Word) word.Word { return f(a, b, n) }
}

// extreme returns MIN or MAX, which give source 1 unless source 0 wins. LLVM may swap the sources of
// the commutable ones, so in an input they are undefined for a NaN, and in the sign of equal zeros.
func extreme(largest, commutable bool, n int) floatOp {
	return func(x exec, _ int, a, b, _ word.Word) word.Word {
		x.Compare(a, b, n)
		wins, equal, unordered := word.FCompare(a, b, n)
		if largest {
			wins, _, _ = word.FCompare(b, a, n)
		}
		result := word.Choose(wins, a, b)
		if commutable && x.Input {
			result.Poison |= unordered.Sext(1).Bits | equal.Sext(1).Bits&(a.Bits^b.Bits)
		}
		return result
	}
}

var roundings = [...]word.UnaryOp{word.FloatUnary(math.RoundToEven), word.FloatUnary(math.Floor), word.FloatUnary(math.Ceil), word.FloatUnary(math.Trunc)}

// round rounds to an integer as the immediate says. Bit 2 asks for MXCSR's mode, which is to nearest.
func round(n int) floatOp {
	return func(x exec, _ int, a, _, _ word.Word) word.Word {
		mode := x.Field(x.sources[len(x.sources)-1].at, 16)
		if mode&4 != 0 {
			mode = 0
		}
		return roundings[mode&3](a, n)
	}
}

func addFloatArithmetic(v vectorRow, n int) {
	packed, scalar := "P"+precision(n)+"@", "S"+precision(n)+"!"
	for name, f := range map[string]floatOp{
		"ADD": ofTwo(word.FAdd, n), "SUB": ofTwo(word.FSub, n), "MUL": ofTwo(word.FMul, n), "DIV": ofTwo(word.FDiv, n),
		"MIN": extreme(false, false, n), "MAX": extreme(true, false, n), "MINC": extreme(false, true, n), "MAXC": extreme(true, true, n),
	} {
		if v.of(n).def(name+packed+"r*", binaryLayout, eachFloat(f, n)); strings.HasSuffix(name, "C") {
			v.in(narrow).def(name+scalar+"r*", ofBits("f# = r# *#", n), lowestFloat(f, 0, n))
		} else {
			v.scalarBinary(name+scalar+"r*", "", f, n)
		}
	}
	root := word.FloatUnary(math.Sqrt)
	sqrt := func(_ exec, _ int, a, _, _ word.Word) word.Word { return root(a, n) }
	v.of(n).def("SQRT"+packed+"*", "v = *v", eachFloat(sqrt, n))
	v.of(n).scalarUnary("SQRT"+scalar+"*", "", sqrt, n, n)
	for _, form := range []string{"*i", "*"} { // the second is of releases before LLVM 19
		v.in(notEVEX).def("ROUND"+packed+form, "v = *v i", eachFloat(round(n), n))
		v.in(notEVEX).scalarUnary("ROUND"+scalar+form, " i", round(n), n, n)
	}
	v.in(evex).of(n).def("RNDSCALE"+packed+"r*i", "v = *v i", eachFloat(round(n), n))
	v.in(evex).of(n).scalarUnary("RNDSCALE"+scalar+"r*i", " i", round(n), n, n)
	v.in(evex).of(n).scalarUnary("RNDSCALE"+scalar+"*", " i", round(n), n, n)

	v = v.in(notEVEX)
	v.def("HADD"+packed+"r*", binaryLayout, horizontal(word.FAdd, n))
	v.def("HSUB"+packed+"r*", binaryLayout, horizontal(word.FSub, n))
	v.def("ADDSUB"+packed+"r*", binaryLayout, eachFloat(func(_ exec, k int, a, b, _ word.Word) word.Word {
		if k%2 == 0 {
			return word.FSub(a, b, n)
		}
		return word.FAdd(a, b, n)
	}, n))
}

// addFusedMultiplies adds FMA3. The digits of a name are the two factors and the addend.
func addFusedMultiplies(v vectorRow, n int) {
	for _, op := range []struct {
		name    string
		negates bool
		// subtracts is for the even and the odd elements.
		subtracts [2]bool
	}{
		{"FMADD", false, [2]bool{}}, {"FMSUB", false, [2]bool{true, true}}, {"FNMADD", true, [2]bool{}}, {"FNMSUB", true, [2]bool{true, true}},
		{"FMADDSUB", false, [2]bool{true, false}}, {"FMSUBADD", false, [2]bool{false, true}},
	} {
		for _, order := range []string{"132", "213", "231"} {
			f := func(_ exec, k int, a, b, c word.Word) word.Word {
				sources := [...]word.Word{a, b, c}
				a, b, c = sources[order[0]-'1'], sources[order[1]-'1'], sources[order[2]-'1']
				if op.negates {
					a = word.FNeg(a, n)
				}
				if op.subtracts[k%2] {
					c = word.FNeg(c, n)
				}
				return word.FMA(a, b, c, n)
			}
			v.of(n).def(op.name+order+"P"+precision(n)+"@*", "v = t v *v", eachFloat(f, n))
			if op.subtracts[0] != op.subtracts[1] {
				continue
			}
			name, one := op.name+order+"S"+precision(n)+"!*", v.in(narrow)
			one.def(name, ofBits("f# = t r# *#", n), lowestFloat(f, 0, n))
			one.scalar = true
			one.converting(0, n).def(name+"_Int", ofBits("v = t r# *#", n), lowestFloat(f, 0, n))
		}
	}
}

// floatOutcomes has, for each immediate of CMPPS, the outcomes for which it holds: less, equal, greater and unordered.
var floatOutcomes = [16]string{"e", "l", "le", "u", "lgu", "egu", "gu", "leg", "eu", "lu", "leu", "", "lg", "eg", "g", "legu"}

func floatPredicate(a, b word.Word, n, imm int) word.Word {
	outcomes := floatOutcomes[imm&15]
	if len(outcomes)%4 == 0 {
		return word.Truth(outcomes != "")
	}
	less, equal, unordered := word.FCompare(a, b, n)
	outcome := "glexu"[less.Bits+2*equal.Bits+4*unordered.Bits]
	return word.Truth(strings.IndexByte(outcomes, outcome) >= 0, less)
}

func addFloatCompares(v vectorRow, n int) {
	v.Compares = true
	packed, scalar := "CMPP"+precision(n)+"@r*i", "CMPS"+precision(n)+"!r*"
	v.in(notEVEX).def(packed, binaryLayout+" i", compareToVector(floatPredicate, n))
	v.in(evex).of(n).def(packed, "k64 = v *v i", compareToMask(floatPredicate, n))
	for _, name := range []string{scalar + "i", scalar} { // the second is of releases before LLVM 19
		v.in(notEVEX).scalarBinary(name, " i", func(x exec, _ int, a, b, _ word.Word) word.Word {
			x.Compare(a, b, n)
			return floatPredicate(a, b, n, x.imm8()).Sext(1)
		}, n)
		v.in(evex128).def(name, ofBits("k64 = r# *# i", n), compareToMask(floatPredicate, n))
		v.in(evex128).converting(0, n).def(name+"_Int", ofBits("k64 = r# *# i", n), compareToMask(floatPredicate, n))
	}
	name := "COMIS" + precision(n) + "!r*"
	v.in(narrow).def(name+" U"+name+" "+name+"_Int U"+name+"_Int", ofBits("= r# *#", n), func(x exec) {
		a, b := x.arg(0), x.arg(1)
		x.Compare(a, b, n)
		x.setFlags(floatFlags(word.FCompare(a, b, n)))
	})
}

// floatFlags returns EFLAGS after a comparison of floats.
func floatFlags(less, equal, unordered word.Word) word.Word {
	return flagAt(less.Or(unordered), carryFlag).Or(flagAt(equal.Or(unordered), zeroFlag)).Or(flagAt(unordered, parityFlag))
}
