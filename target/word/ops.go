package word

import "math/bits"

// A BinaryOp computes on two values of n bits. Their higher bits are zero, and the result's do not count.
type BinaryOp func(a, b Word, n int) Word

// A UnaryOp is a binaryOp of one value.
type UnaryOp func(a Word, n int) Word

func anyWidth(f func(a, b Word) Word) BinaryOp {
	return func(a, b Word, _ int) Word { return f(a, b) }
}

var (
	Plus, Minus, Times     = anyWidth(Word.Add), anyWidth(Word.Sub), anyWidth(Word.Mul)
	BitAnd, BitOr, BitXor  = anyWidth(Word.And), anyWidth(Word.Or), anyWidth(Word.Xor)
	AndNot, OrNot, XorNot  = inverted(BitAnd), inverted(BitOr), inverted(BitXor)
	SignedMin, UnsignedMin = picks(signedLess), picks(unsignedLess)
	SignedMax, UnsignedMax = picks(Swapped(signedLess)), picks(Swapped(unsignedLess))
)

func inverted(f BinaryOp) BinaryOp { return func(a, b Word, n int) Word { return f(a, b.Not(), n) } }
func Swapped(f BinaryOp) BinaryOp  { return func(a, b Word, n int) Word { return f(b, a, n) } }

// picks returns the operation that gives a where the comparison holds, and else b.
func picks(compare BinaryOp) BinaryOp {
	return func(a, b Word, n int) Word { return Choose(compare(a, b, n), a, b) }
}

var SignedDistance, UnsignedDistance = difference(SignedMax, SignedMin), difference(UnsignedMax, UnsignedMin)

// difference returns the operation that gives the distance between two values.
func difference(larger, smaller BinaryOp) BinaryOp {
	return func(a, b Word, n int) Word { return larger(a, b, n).Sub(smaller(a, b, n)) }
}

func (a Word) Signed(n int) int64 { return int64(a.Sext(n).Bits) }

// Extend extends the low n bits of a.
func (a Word) Extend(n int, signed bool) Word {
	if signed {
		return a.Sext(n)
	}
	return a.Zext(n)
}

// The comparisons give 1 or 0.
func Equal(a, b Word, _ int) Word        { return Truth(a.Bits == b.Bits, a, b) }
func unsignedLess(a, b Word, _ int) Word { return Truth(a.Bits < b.Bits, a, b) }
func signedLess(a, b Word, n int) Word   { return Truth(a.Signed(n) < b.Signed(n), a, b) }

func negated(f BinaryOp) BinaryOp {
	return func(a, b Word, n int) Word { return f(a, b, n).Xor(Known(1)) }
}

// Predicates are the comparisons, by their names in LLVM IR.
var Predicates = map[string]BinaryOp{
	"eq": Equal, "ult": unsignedLess, "ugt": Swapped(unsignedLess), "slt": signedLess, "sgt": Swapped(signedLess),
	"ne": negated(Equal), "uge": negated(unsignedLess), "ule": negated(Swapped(unsignedLess)),
	"sge": negated(signedLess), "sle": negated(Swapped(signedLess)),
}

func ShiftLeft(a, b Word, _ int) Word       { return a.By(b, Word.Shl) }
func ShiftRight(a, b Word, _ int) Word      { return a.By(b, Word.Shr) }
func ShiftArithmetic(a, b Word, n int) Word { return a.Sext(n).By(b, Word.Sar) }

func RotateRight(a, b Word, n int) Word { return FunnelRight(a, a, b, n) }

// FunnelRight shifts the 2n bits of high and low right by an amount modulo n.
func FunnelRight(high, low, amount Word, n int) Word {
	k := int(amount.Bits % uint64(n))
	r := low.Zext(n).Shr(k).Or(high.Shl(n - k))
	r.Poison |= Derived(0, amount).Poison
	return r
}

// The divisions give what AArch64 does: 0 for a divisor of 0, and the dividend on overflow.
func UnsignedDivide(a, b Word, _ int) Word {
	if b.Bits == 0 {
		return Derived(0, a, b)
	}
	return Derived(a.Bits/b.Bits, a, b)
}

func SignedDivide(a, b Word, n int) Word {
	if b.Signed(n) == 0 {
		return Derived(0, a, b)
	}
	return Derived(uint64(a.Signed(n)/b.Signed(n)), a, b)
}

// ProductHigh returns the operation that gives the high n bits of a product.
func ProductHigh(signed bool) BinaryOp {
	return func(a, b Word, n int) Word {
		p, q := a.Extend(n, signed).Bits, b.Extend(n, signed).Bits
		high, low := bits.Mul64(p, q)
		if signed {
			high -= uint64(int64(p)>>63)&q + uint64(int64(q)>>63)&p
		}
		return Derived(high<<(64-n)|low>>n, a, b)
	}
}

// AddWithCarry returns a + b + carry in n bits, the carry out, and whether the signed sum overflows.
func AddWithCarry(a, b, carry Word, n int) (sum, carryOut, overflow Word) {
	a, b, carry = a.Zext(n), b.Zext(n), carry.Zext(1)
	sum = a.Add(b).Add(carry).Zext(n)
	top := func(w uint64) Word { return Truth(w>>(n-1)&1 != 0, a, b, carry) }
	return sum, top(a.Bits&b.Bits | (a.Bits|b.Bits)&^sum.Bits), top((a.Bits ^ sum.Bits) & (b.Bits ^ sum.Bits))
}

func Negate(a Word, _ int) Word      { return Known(0).Sub(a) }
func Complement(a Word, _ int) Word  { return a.Not() }
func Absolute(a Word, n int) Word    { return Choose(a.Shr(n-1), Negate(a, n), a) }
func ReverseBits(a Word, n int) Word { return a.Reverse().Shr(64 - n) }

func ReverseBytes(a Word, n int) Word {
	return Word{bits.ReverseBytes64(a.Bits), bits.ReverseBytes64(a.Poison)}.Shr(64 - n)
}

func LeadingZeros(a Word, n int) Word { return Derived(uint64(n-bits.Len64(a.Bits)), a) }
func TrailingZeros(a Word, n int) Word {
	return Derived(uint64(min(n, bits.TrailingZeros64(a.Bits))), a)
}
func CountOnes(a Word, _ int) Word { return Derived(uint64(bits.OnesCount64(a.Bits)), a) }

// LeadingSigns counts the bits after the sign that equal it.
func LeadingSigns(a Word, n int) Word {
	return LeadingZeros(a.Xor(a.Sext(n).Sar(1)).Zext(n), n).Sub(Known(1))
}

// Blend takes the bits of a where mask is set, and those of b elsewhere.
func Blend(mask, a, b Word) Word { return a.And(mask).Or(b.And(mask.Not())) }

// FunnelLeft shifts the 2n bits of high and low left by an amount modulo n, and returns the high half.
func FunnelLeft(high, low, amount Word, n int) Word {
	k := int(amount.Bits % uint64(n))
	r := high.Shl(k).Or(low.Zext(n).Shr(n - k))
	r.Poison |= Derived(0, amount).Poison
	return r
}

// A NamedOp is a row of a table of operations.
type NamedOp struct {
	Name string
	F    BinaryOp
}

// A NamedUnary is a row of a table of operations on one value.
type NamedUnary struct {
	Name string
	F    UnaryOp
}

// A Permute is a common shuffle of two vectors of n elements. Index gives the source of element k.
type Permute struct {
	Name  string
	Index func(k, n int) int
}

// Permutes are the shuffles that interleave, separate and transpose.
var Permutes = []Permute{
	{"ZIP1", func(k, n int) int { return k/2 + k%2*n }},
	{"ZIP2", func(k, n int) int { return k/2 + k%2*n + n/2 }},
	{"UZP1", func(k, _ int) int { return 2 * k }},
	{"UZP2", func(k, _ int) int { return 2*k + 1 }},
	{"TRN1", func(k, n int) int { return k&^1 + k%2*n }},
	{"TRN2", func(k, n int) int { return k | 1 + k%2*n }},
}
