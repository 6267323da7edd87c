package x86

import (
	"math"
	"math/big"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A float80 is the value of an x87 register. Computing with it allocates, but few functions do.
type float80 struct {
	// number is nil for a NaN, and for the encodings that the machine takes as one.
	number *big.Float
	poison bool
}

const (
	bias80        = 16383
	maxExponent80 = 0x7FFF
	// exactBits is a precision at which a result that is rounded to odd can be rounded again without error.
	exactBits = 200
)

func exactFloat() *big.Float { return new(big.Float).SetPrec(exactBits).SetMode(big.ToZero) }

func readFloat80(v target.Value) float80 {
	fraction, top := v.Word(), v.Slice(8, 2).Word()
	exponent := int(top.Bits & maxExponent80)
	if top.Bits&^top.Poison&maxExponent80 == maxExponent80 && fraction.Bits&^fraction.Poison>>62 == 3 {
		return float80{}
	}
	f := float80{poison: fraction.Poison|top.Poison != 0}
	switch {
	case exponent == maxExponent80 && fraction.Bits == 1<<63:
		f.number = exactFloat().SetInf(false)
	case exponent == maxExponent80 || exponent != 0 && fraction.Bits>>63 == 0:
		return f
	default:
		f.number = exactFloat().SetUint64(fraction.Bits)
		f.number.SetMantExp(f.number, max(exponent, 1)-bias80-63)
	}
	if top.Bits>>15 != 0 {
		f.number.Neg(f.number)
	}
	return f
}

// widen converts a float of 32 or 64 bits.
func widen(a word.Word, n int) float80 {
	value, defined := a.Float(n)
	if math.IsNaN(value) {
		return float80{poison: !defined}
	}
	return float80{exactFloat().SetFloat64(value), !defined}
}

func fromInteger(a word.Word, n int) float80 {
	return float80{exactFloat().SetInt64(a.Signed(n)), a.Zext(n).Poison != 0}
}

// roundedTo returns the multiple of 2**unit that f rounds to, without its sign. The mode is FPCW's:
// to nearest, down, up or to zero.
func (f float80) roundedTo(unit, mode int) *big.Int {
	scaled := exactFloat().Abs(f.number)
	scaled.SetMantExp(scaled, -unit)
	whole, accuracy := scaled.Int(nil)
	if accuracy == big.Exact {
		return whole
	}
	half := scaled.Sub(scaled, exactFloat().SetInt(whole)).Cmp(big.NewFloat(0.5))
	if mode == 0 && (half > 0 || half == 0 && whole.Bit(0) == 1) || f.roundsAway(mode) {
		whole.Add(whole, big.NewInt(1))
	}
	return whole
}

func (f float80) roundsAway(mode int) bool {
	return mode == 1 && f.number.Signbit() || mode == 2 && !f.number.Signbit()
}

// encode rounds a number to a format, and returns its biased exponent and its significand with the leading bit.
func (f float80) encode(precision, bias, mode int) (exponent, significand uint64) {
	infinite, leading := uint64(2*bias+1), uint64(1)<<(precision-1)
	if f.number.IsInf() {
		return infinite, leading
	}
	power := max(f.number.MantExp(nil)-1, 1-bias)
	rounded := f.roundedTo(power-precision+1, mode)
	if rounded.BitLen() > precision {
		rounded, power = rounded.Rsh(rounded, 1), power+1
	}
	switch {
	case power > bias && (mode == 0 || f.roundsAway(mode)):
		return infinite, leading
	case power > bias:
		return infinite - 1, word.Ones(precision)
	case rounded.BitLen() < precision:
		return 0, rounded.Uint64()
	}
	return uint64(power + bias), rounded.Uint64()
}

// known returns bits that are poison if f is.
func (f float80) known(bits uint64) word.Word {
	if f.poison {
		return word.Word{Bits: bits, Poison: ^uint64(0)}
	}
	return word.Known(bits)
}

func (f float80) sign() uint64 { return word.Truth(f.number.Signbit()).Bits }

// write sets the ten bytes of v. As for other floats, the sign and the payload of a NaN are poison.
func (f float80) write(v target.Value, mode int) {
	fraction, top := f.known(3<<62), f.known(maxExponent80)
	if f.number == nil {
		fraction.Poison, top.Poison = fraction.Poison|word.Ones(62), top.Poison|1<<15
	} else {
		top.Bits, fraction.Bits = f.encode(64, bias80, mode)
		top.Bits |= f.sign() << 15
	}
	v.SetWord(fraction)
	v.Slice(8, 2).SetWord(top)
}

// narrow rounds f to a float of 32 or 64 bits.
func (f float80) narrow(n, mode int) word.Word {
	if f.number == nil {
		return word.FromFloat(math.NaN(), n, !f.poison)
	}
	precision, bias := 53, 1023
	if n == 32 {
		precision, bias = 24, 127
	}
	exponent, significand := f.encode(precision, bias, mode)
	return f.known(f.sign()<<(n-1) | exponent<<(precision-1) | significand&word.Ones(precision-1))
}

// integer rounds f to a signed integer of n bits. What does not fit gives the least one.
func (f float80) integer(n, mode int) word.Word {
	least := uint64(1) << (n - 1)
	if f.number == nil || f.number.IsInf() || f.number.MantExp(nil) > n {
		return f.known(least)
	}
	magnitude := f.roundedTo(0, mode)
	if magnitude.BitLen() >= n {
		return f.known(least)
	}
	return f.known((magnitude.Uint64() ^ -f.sign()) + f.sign())
}

// An operation80 is a method of big.Float, such as Add.
type operation80 func(result, a, b *big.Float) *big.Float

// apply returns a op b, rounded to odd.
func (op operation80) apply(a, b float80, mode int) (f float80) {
	if f.poison = a.poison || b.poison; a.number == nil || b.number == nil {
		return f
	}
	defer func() { // big.Float panics where the result is a NaN
		if r := recover(); r != nil {
			if _, isNaN := r.(big.ErrNaN); !isNaN {
				panic(r)
			}
		}
	}()
	result := op(exactFloat(), a.number, b.number)
	if result.Sign() == 0 && mode == 1 { // rounding down, opposite values sum to -0
		result = op(exactFloat().SetMode(big.ToNegativeInf), a.number, b.number)
	}
	if result.Acc() != big.Exact {
		sticky := exactFloat().SetMantExp(big.NewFloat(float64(result.Sign())), result.MantExp(nil)-exactBits+8)
		result.Add(result.SetPrec(exactBits-16).SetPrec(exactBits), sticky)
	}
	f.number = result
	return f
}

// compare80 returns three truth values, as word.FCompare does.
func compare80(a, b float80) (less, equal, unordered word.Word) {
	doubt := float80{poison: a.poison || b.poison}.known(0)
	if a.number == nil || b.number == nil {
		return word.Truth(false, doubt), word.Truth(false, doubt), word.Truth(true, doubt)
	}
	order := a.number.Cmp(b.number)
	return word.Truth(order < 0, doubt), word.Truth(order == 0, doubt), word.Truth(false, doubt)
}
