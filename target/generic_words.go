package target

import "math/bits"

// A binaryOp computes on two values of n bits. Their higher bits are zero, and the result's do not count.
type binaryOp func(a, b Word, n int) Word

// A unaryOp is a binaryOp of one value.
type unaryOp func(a Word, n int) Word

func anyWidth(f func(a, b Word) Word) binaryOp {
	return func(a, b Word, _ int) Word { return f(a, b) }
}

var (
	plus, minus, times     = anyWidth(Word.add), anyWidth(Word.sub), anyWidth(Word.mul)
	bitAnd, bitOr, bitXor  = anyWidth(Word.and), anyWidth(Word.or), anyWidth(Word.xor)
	andNot, orNot, xorNot  = inverted(bitAnd), inverted(bitOr), inverted(bitXor)
	signedMin, unsignedMin = picks(signedLess), picks(unsignedLess)
	signedMax, unsignedMax = picks(swapped(signedLess)), picks(swapped(unsignedLess))
)

func inverted(f binaryOp) binaryOp { return func(a, b Word, n int) Word { return f(a, b.not(), n) } }
func swapped(f binaryOp) binaryOp  { return func(a, b Word, n int) Word { return f(b, a, n) } }

// picks returns the operation that gives a where the comparison holds, and else b.
func picks(compare binaryOp) binaryOp {
	return func(a, b Word, n int) Word { return choose(compare(a, b, n), a, b) }
}

var signedDistance, unsignedDistance = difference(signedMax, signedMin), difference(unsignedMax, unsignedMin)

// difference returns the operation that gives the distance between two values.
func difference(larger, smaller binaryOp) binaryOp {
	return func(a, b Word, n int) Word { return larger(a, b, n).sub(smaller(a, b, n)) }
}

func (a Word) signed(n int) int64 { return int64(a.sext(n).Bits) }

// extend extends the low n bits of a.
func (a Word) extend(n int, signed bool) Word {
	if signed {
		return a.sext(n)
	}
	return a.zext(n)
}

// The comparisons give 1 or 0.
func equal(a, b Word, _ int) Word        { return truth(a.Bits == b.Bits, a, b) }
func unsignedLess(a, b Word, _ int) Word { return truth(a.Bits < b.Bits, a, b) }
func signedLess(a, b Word, n int) Word   { return truth(a.signed(n) < b.signed(n), a, b) }

func negated(f binaryOp) binaryOp {
	return func(a, b Word, n int) Word { return f(a, b, n).xor(known(1)) }
}

// predicates are the comparisons, by their names in LLVM IR.
var predicates = map[string]binaryOp{
	"eq": equal, "ult": unsignedLess, "ugt": swapped(unsignedLess), "slt": signedLess, "sgt": swapped(signedLess),
	"ne": negated(equal), "uge": negated(unsignedLess), "ule": negated(swapped(unsignedLess)),
	"sge": negated(signedLess), "sle": negated(swapped(signedLess)),
}

func shiftLeft(a, b Word, _ int) Word       { return a.by(b, Word.shl) }
func shiftRight(a, b Word, _ int) Word      { return a.by(b, Word.shr) }
func shiftArithmetic(a, b Word, n int) Word { return a.sext(n).by(b, Word.sar) }

func rotateRight(a, b Word, n int) Word { return funnelRight(a, a, b, n) }

// funnelRight shifts the 2n bits of high and low right by an amount modulo n.
func funnelRight(high, low, amount Word, n int) Word {
	k := int(amount.Bits % uint64(n))
	r := low.zext(n).shr(k).or(high.shl(n - k))
	r.Poison |= all(0, amount).Poison
	return r
}

// The divisions give what AArch64 does: 0 for a divisor of 0, and the dividend on overflow.
func unsignedDivide(a, b Word, _ int) Word {
	if b.Bits == 0 {
		return all(0, a, b)
	}
	return all(a.Bits/b.Bits, a, b)
}

func signedDivide(a, b Word, n int) Word {
	if b.signed(n) == 0 {
		return all(0, a, b)
	}
	return all(uint64(a.signed(n)/b.signed(n)), a, b)
}

// productHigh returns the operation that gives the high n bits of a product.
func productHigh(signed bool) binaryOp {
	return func(a, b Word, n int) Word {
		p, q := a.extend(n, signed).Bits, b.extend(n, signed).Bits
		high, low := bits.Mul64(p, q)
		if signed {
			high -= uint64(int64(p)>>63)&q + uint64(int64(q)>>63)&p
		}
		return all(high<<(64-n)|low>>n, a, b)
	}
}

// addWithCarry returns a + b + carry in n bits, the carry out, and whether the signed sum overflows.
func addWithCarry(a, b, carry Word, n int) (sum, carryOut, overflow Word) {
	a, b, carry = a.zext(n), b.zext(n), carry.zext(1)
	sum = a.add(b).add(carry).zext(n)
	top := func(w uint64) Word { return truth(w>>(n-1)&1 != 0, a, b, carry) }
	return sum, top(a.Bits&b.Bits | (a.Bits|b.Bits)&^sum.Bits), top((a.Bits ^ sum.Bits) & (b.Bits ^ sum.Bits))
}

func negate(a Word, _ int) Word      { return known(0).sub(a) }
func complement(a Word, _ int) Word  { return a.not() }
func absolute(a Word, n int) Word    { return choose(a.shr(n-1), negate(a, n), a) }
func reverseBits(a Word, n int) Word { return a.reverse().shr(64 - n) }

func reverseBytes(a Word, n int) Word {
	return Word{bits.ReverseBytes64(a.Bits), bits.ReverseBytes64(a.Poison)}.shr(64 - n)
}

func leadingZeros(a Word, n int) Word  { return all(uint64(n-bits.Len64(a.Bits)), a) }
func trailingZeros(a Word, n int) Word { return all(uint64(min(n, bits.TrailingZeros64(a.Bits))), a) }
func countOnes(a Word, _ int) Word     { return all(uint64(bits.OnesCount64(a.Bits)), a) }

// leadingSigns counts the bits after the sign that equal it.
func leadingSigns(a Word, n int) Word {
	return leadingZeros(a.xor(a.sext(n).sar(1)).zext(n), n).sub(known(1))
}

// blend takes the bits of a where mask is set, and those of b elsewhere.
func blend(mask, a, b Word) Word { return a.and(mask).or(b.and(mask.not())) }
