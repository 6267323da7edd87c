package word

import "math"

// The functions here work on IEEE values of n bits: 16, 32 or 64. They round to nearest and keep
// denormals. As in LLVM, a NaN that is computed has an arbitrary sign and payload, so those are poison.

// fractionBits returns the size of the fraction of a value of n bits.
func fractionBits(n int) int {
	switch n {
	case 16:
		return 10
	case 32:
		return 23
	}
	return 52
}

// NaN returns a quiet NaN.
func NaN(n int) Word {
	quiet := Ones(n-1) &^ Ones(fractionBits(n)-1)
	return Word{Bits: quiet, Poison: Ones(n) &^ quiet}
}

// Float returns the value of a, and whether its defined bits settle it. They do for a computed NaN.
func (a Word) Float(n int) (f float64, defined bool) {
	a = a.Zext(n)
	if quiet := NaN(n).Bits; a.Bits&^a.Poison&quiet == quiet {
		return math.NaN(), true
	}
	switch n {
	case 16:
		f = halfToFloat(a.Bits)
	case 32:
		f = float64(math.Float32frombits(uint32(a.Bits)))
	default:
		f = math.Float64frombits(a.Bits)
	}
	return f, a.Poison == 0
}

// FromFloat rounds f to n bits. The result is poison unless defined is set.
func FromFloat(f float64, n int, defined bool) Word {
	var w Word
	switch {
	case math.IsNaN(f):
		w = NaN(n)
	case n == 16:
		w.Bits = floatToHalf(f)
	case n == 32:
		w.Bits = uint64(math.Float32bits(float32(f)))
	default:
		w.Bits = math.Float64bits(f)
	}
	if !defined {
		w.Poison = Ones(n)
	}
	return w
}

func halfToFloat(h uint64) float64 {
	exponent, fraction := int(h>>10&31), float64(h&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	if h&0x8000 != 0 {
		return -f
	}
	return f
}

func floatToHalf(f float64) uint64 {
	sign := math.Float64bits(f) >> 48 & 0x8000
	if f = math.Abs(f); f >= 65520 {
		return sign | 0x7C00
	}
	_, exponent := math.Frexp(f)
	if exponent = max(exponent, -13); f == 0 {
		return sign
	}
	return sign | (uint64(exponent+13)<<10 + uint64(math.RoundToEven(math.Ldexp(f, 11-exponent))))
}

// FloatOp returns the operation that applies f to two values.
func FloatOp(f func(a, b float64) float64) BinaryOp {
	return func(a, b Word, n int) Word {
		p, okP := a.Float(n)
		q, okQ := b.Float(n)
		return FromFloat(f(p, q), n, okP && okQ)
	}
}

// FloatUnary returns the operation that applies f, such as math.Sqrt, to one value.
func FloatUnary(f func(float64) float64) UnaryOp {
	return func(a Word, n int) Word {
		p, ok := a.Float(n)
		return FromFloat(f(p), n, ok)
	}
}

// The arithmetic operations.
var (
	FAdd = FloatOp(func(a, b float64) float64 { return a + b })
	FSub = FloatOp(func(a, b float64) float64 { return a - b })
	FMul = FloatOp(func(a, b float64) float64 { return a * b })
	FDiv = FloatOp(func(a, b float64) float64 { return a / b })
)

// FMA returns a*b + c, rounded once.
func FMA(a, b, c Word, n int) Word {
	p, okP := a.Float(n)
	q, okQ := b.Float(n)
	r, okR := c.Float(n)
	sum := math.FMA(p, q, r)
	if n < 64 && !math.IsInf(sum, 0) && math.Float64bits(sum)&1 == 0 {
		// The product is exact. Make an inexact sum odd, so that rounding it again goes the right way.
		product := float64(p * q)
		part := sum - product
		if lost := (product - (sum - part)) + (r - part); lost != 0 {
			sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
		}
	}
	return FromFloat(sum, n, okP && okQ && okR)
}

// FNeg flips the sign of a.
func FNeg(a Word, n int) Word { return a.Xor(Known(1 << (n - 1))) }

// FAbs clears the sign of a.
func FAbs(a Word, n int) Word { return a.Zext(n - 1) }

// FCompare returns three truth values. If none is 1, a is greater than b.
func FCompare(a, b Word, n int) (less, equal, unordered Word) {
	p, okP := a.Float(n)
	q, okQ := b.Float(n)
	var doubt Word
	if !okP || !okQ {
		doubt.Poison = 1
	}
	return Truth(p < q, doubt), Truth(p == q, doubt), Truth(math.IsNaN(p) || math.IsNaN(q), doubt)
}

// FConvert changes the size of a.
func FConvert(a Word, from, to int) Word {
	f, ok := a.Float(from)
	return FromFloat(f, to, ok)
}

// IntToFloat converts an integer of from bits to a value of to bits.
func IntToFloat(a Word, from int, signed bool, to int) Word {
	a = a.Extend(from, signed)
	f, short := float64(a.Bits), float32(a.Bits)
	if signed {
		f, short = float64(int64(a.Bits)), float32(int64(a.Bits))
	}
	if to == 32 {
		f = float64(short)
	}
	return FromFloat(f, to, a.Poison == 0)
}

// FloatToInt truncates a value of from bits to an integer of to bits. If that does not fit, the result
// is the nearest integer that does, or 0 for a NaN.
func FloatToInt(a Word, from, to int, signed bool) (w Word, fits bool) {
	f, ok := a.Float(from)
	f = math.Trunc(f)
	least, limit, largest := 0.0, math.Ldexp(1, to), Ones(to)
	if signed {
		least, limit, largest = -limit/2, limit/2, largest>>1
	}
	switch {
	case math.IsNaN(f):
	case f < least:
		w.Bits = uint64(int64(least))
	case f >= limit:
		w.Bits = largest
	case signed:
		w.Bits, fits = uint64(int64(f)), true
	default:
		w.Bits, fits = uint64(f), true
	}
	if !ok {
		w.Poison = ^uint64(0)
	}
	return w.Zext(to), fits
}
