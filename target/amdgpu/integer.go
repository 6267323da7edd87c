package amdgpu

import (
	"math/bits"
	"strconv"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addIntegers adds the VALU's integer operations.
func addIntegers(v vectorISA) {
	addSums(v)
	addProducts(v)
	addBitwise(v)
	for _, t := range []format{b16, b32} {
		width := strconv.Itoa(t.bits)
		for _, order := range []struct {
			sign     string
			min, max word.BinaryOp
		}{{"I", word.SignedMin, word.SignedMax}, {"U", word.UnsignedMin, word.UnsignedMax}} {
			addOrdering(v, "_"+order.sign+width, t, order.min, order.max)
		}
	}
}

// addOrdering adds the operations that are made of the minimum and the maximum of one type.
func addOrdering(v vectorISA, suffix string, t format, lesser, greater word.BinaryOp) {
	v.define("V_MIN"+suffix, binary(t, lesser))
	v.define("V_MAX"+suffix, binary(t, greater))
	v.define("V_MIN3"+suffix, keepingHigh(nested(t, lesser, lesser)))
	v.define("V_MAX3"+suffix, keepingHigh(nested(t, greater, greater)))
	v.define("V_MINMAX"+suffix, nested(t, lesser, greater))
	v.define("V_MAXMIN"+suffix, nested(t, greater, lesser))
	v.define("V_MED3"+suffix, keepingHigh(ternary(t, func(a, b, c word.Word) word.Word {
		return greater(lesser(a, b, t.bits), lesser(greater(a, b, t.bits), c, t.bits), t.bits)
	})))
}

func keepingHigh(op operation) operation {
	op.keepsHigh = true
	return op
}

// saturating returns the operation f, a sum or a difference, which stops at the type's limits under clamp.
func saturating(t format, f word.BinaryOp, signed bool) operation {
	least, greatest := word.Known(0), word.Known(word.Ones(t.bits))
	if signed {
		greatest = greatest.Shr(1)
		least = greatest.Not()
	}
	op := binary(t, f)
	op.saturated = func(a, b, _ word.Word) word.Word {
		exact := f(a.Extend(t.bits, signed), b.Extend(t.bits, signed), 64)
		return word.SignedMax(word.SignedMin(exact, greatest, 64), least, 64)
	}
	return op
}

func addSums(v vectorISA) {
	for _, row := range []struct {
		name, withCarry string
		f               word.BinaryOp
		carry           function
	}{
		{"V_ADD", "V_ADDC", word.Plus, carryOut},
		{"V_SUB", "V_SUBB", word.Minus, borrowOut},
		{"V_SUBREV", "V_SUBBREV", word.Swapped(word.Minus), func(a, b, c word.Word) word.Word { return borrowOut(b, a, c) }},
	} {
		v.define(row.name+"_U16 "+row.name+"_NC_U16", saturating(b16, row.f, false))
		v.define(row.name+"_I16", keepingHigh(saturating(b16, row.f, true)))
		v.define(row.name+"_U32", saturating(b32, row.f, false))
		v.define(row.name+"_U64", binary(b64, row.f))

		op := saturating(b32, row.f, false)
		op.carry = row.carry
		v.define(row.name+"_CO_U32", op)
		// This was the name of the one with a carry until LLVM 11. Now it is a VOP3 that has none.
		op.saturated = saturating(b32, row.f, true).saturated
		v.define(row.name+"_I32", op)

		step := word.Minus
		if row.name == "V_ADD" {
			step = word.Plus
		}
		v.define(row.withCarry+"_U32", operation{result: b32, sources: []format{b32, b32}, carry: row.carry,
			selects: func(a, b, _, bit word.Word) word.Word { return step(row.f(a, b, 32), bit, 32) }})
	}
	v.define("V_ADD3_U32", nested(b32, word.Plus, word.Plus))
	v.define("V_XAD_U32", nested(b32, word.BitXor, word.Plus))
	v.define("V_LSHL_ADD_U32", nested(b32, shiftLeft, word.Plus))
	v.define("V_LSHL_ADD_U64", nested(b64, shiftLeft, word.Plus).from(b64, format{bits: 3}, b64))
	v.define("V_ADD_LSHL_U32", nested(b32, word.Plus, shiftLeft))
	v.define("V_SAD_U32", nested(b32, word.UnsignedDistance, word.Plus))
}

func carryOut(a, b, carry word.Word) word.Word {
	_, out, _ := word.AddWithCarry(a, b, carry, 32)
	return out
}

func borrowOut(a, b, borrow word.Word) word.Word {
	return carryOut(a, b.Not(), borrow.Not()).Not().Zext(1)
}

// product returns the operation that multiplies the low n bits of its sources into 64.
func product(n int, signed bool) word.BinaryOp {
	return func(a, b word.Word, _ int) word.Word { return a.Extend(n, signed).Mul(b.Extend(n, signed)) }
}

func addProducts(v vectorISA) {
	v.define("V_MUL_LO_U16", binary(b16, word.Times))
	v.define("V_MUL_LO_U32 V_MUL_LO_I32", binary(b32, word.Times))
	v.define("V_MUL_U64", binary(b64, word.Times))
	v.define("V_MAD_U16 V_MAD_I16", nested(b16, word.Times, word.Plus))
	v.define("V_MAD_U16_gfx9 V_MAD_I16_gfx9", keepingHigh(nested(b16, word.Times, word.Plus)))
	for _, s := range []string{"U", "I"} {
		signed := s == "I"
		short := product(24, signed)
		v.define("V_MUL_HI_"+s+"32", binary(b32, word.ProductHigh(signed)))
		v.define("V_MUL_"+s+"32_"+s+"24", binary(b32, short))
		v.define("V_MUL_HI_"+s+"32_"+s+"24", binary(b32, func(a, b word.Word, n int) word.Word { return short(a, b, n).Shr(32) }))
		v.define("V_MAD_"+s+"32_"+s+"24", nested(b32, short, word.Plus))
		v.define("V_MAD_"+s+"32_"+s+"16", nested(b32, product(16, signed), word.Plus).from(b16, b16, b32))

		long := product(32, signed)
		op := nested(b64, long, word.Plus).from(b32, b32, b64)
		op.carry = func(a, b, c word.Word) word.Word { // bit 64 of the sum
			p := long(a, b, 64)
			_, carry, _ := word.AddWithCarry(p, c, word.Known(0), 64)
			if signed {
				return carry.Xor(p.Xor(c).Shr(63))
			}
			return carry
		}
		name := "V_MAD_" + s + "64_" + s + "32"
		v.define(name+" "+name+"_gfx11", op)
	}
}

// The shifts take their amount modulo the width.
func shiftAmount(b word.Word, n int) word.Word   { return b.And(word.Known(uint64(n - 1))) }
func shiftLeft(a, b word.Word, n int) word.Word  { return word.ShiftLeft(a, shiftAmount(b, n), n) }
func shiftRight(a, b word.Word, n int) word.Word { return word.ShiftRight(a, shiftAmount(b, n), n) }
func shiftArithmetic(a, b word.Word, n int) word.Word {
	return word.ShiftArithmetic(a, shiftAmount(b, n), n)
}

func addBitwise(v vectorISA) {
	for _, t := range []format{b16, b32, b64} {
		width := strconv.Itoa(t.bits)
		amount := format{bits: min(t.bits, 32)}
		for _, shift := range []struct {
			name, typ string
			f         word.BinaryOp
		}{{"V_LSHL", "_B", shiftLeft}, {"V_LSHR", "_B", shiftRight}, {"V_ASHR", "_I", shiftArithmetic}} {
			v.define(shift.name+shift.typ+width, binary(t, shift.f).from(t, amount))
			v.define(shift.name+"REV"+shift.typ+width, binary(t, word.Swapped(shift.f)).from(amount, t))
		}
		if t == b64 {
			continue
		}
		v.define("V_AND_B"+width, binary(t, word.BitAnd))
		v.define("V_OR_B"+width, binary(t, word.BitOr))
		v.define("V_XOR_B"+width, binary(t, word.BitXor))
		v.define("V_NOT_B"+width, unary(t, word.Complement))
		v.define("V_MOV_B"+width, unary(t, func(a word.Word, _ int) word.Word { return a }))
		// Its sources take the modifiers of a float.
		choice := format{t.bits, true}
		v.define("V_CNDMASK_B"+width, operation{result: t, sources: []format{choice, choice}, selects: choose})
	}
	v.Define((&operation{result: b64, sources: []format{b64, b64}, selects: choose}).opcode(vop3), "V_CNDMASK_B64_PSEUDO")
	v.define("V_LSHLREV_B64_pseudo", *v.operations["V_LSHLREV_B64"])
	v.define("V_XNOR_B32", binary(b32, word.XorNot))
	v.define("V_AND_OR_B32", nested(b32, word.BitAnd, word.BitOr))
	v.define("V_OR3_B32", nested(b32, word.BitOr, word.BitOr))
	v.define("V_XOR3_B32", nested(b32, word.BitXor, word.BitXor))
	v.define("V_LSHL_OR_B32", nested(b32, shiftLeft, word.BitOr))
	v.define("V_BFI_B32", ternary(b32, word.Blend))
	v.define("V_BFM_B32", binary(b32, fieldMask))
	v.define("V_BFE_U32", ternary(b32, func(a, b, c word.Word) word.Word { return extract(a, b.Zext(5), c.Zext(5), 32, false) }))
	v.define("V_BFE_I32", ternary(b32, func(a, b, c word.Word) word.Word { return extract(a, b.Zext(5), c.Zext(5), 32, true) }))
	v.define("V_ALIGNBIT_B32 V_ALIGNBIT_B32_opsel V_ALIGNBIT_B32_t16 V_ALIGNBIT_B32_fake16",
		ternary(b32, func(a, b, c word.Word) word.Word { return word.FunnelRight(a, b, c.Zext(5), 32) }).from(b32, b32, b16))
	v.define("V_ALIGNBYTE_B32 V_ALIGNBYTE_B32_opsel V_ALIGNBYTE_B32_t16 V_ALIGNBYTE_B32_fake16",
		ternary(b32, func(a, b, c word.Word) word.Word { return word.FunnelRight(a, b, c.Zext(2).Shl(3), 32) }).from(b32, b32, b16))
	v.define("V_PERM_B32", ternary(b32, permute))
	v.define("V_BFREV_B32", unary(b32, word.ReverseBits))
	v.define("V_FFBH_U32", unary(b32, firstOneFromTop))
	v.define("V_FFBH_I32", unary(b32, firstChangeFromTop))
	v.define("V_FFBL_B32", unary(b32, firstOne))
	v.define("V_BCNT_U32_B32", binary(b32, func(a, b word.Word, n int) word.Word { return word.CountOnes(a, n).Add(b) }))
	v.define("V_CVT_U32_U16", conversion(b32, b16, func(a word.Word) word.Word { return a }))
	v.define("V_CVT_I32_I16", conversion(b32, b16, func(a word.Word) word.Word { return a.Sext(16) }))

	// These count the bits of a mask that belong to threads before this one, in its low or its high half.
	for half, name := range []string{"V_MBCNT_LO_U32_B32", "V_MBCNT_HI_U32_B32"} {
		v.Define(target.Opcode{Operands: 3, Threads: target.EachThread, Eval: func(x *target.Exec) {
			before := word.Known((1<<x.Thread - 1) >> (32 * half)).Zext(32)
			x.Set(0, word.CountOnes(x.Get(1).And(before), 32).Add(x.Get(2)))
		}}, name+"_e32", name+"_e64")
	}
}

func choose(a, b, _, bit word.Word) word.Word { return word.Choose(bit, b, a) }

// fieldMask returns a field of ones.
func fieldMask(width, offset word.Word, n int) word.Word {
	one := word.Known(1)
	return shiftLeft(shiftLeft(one, width, n).Sub(one), offset, n)
}

// extract returns a field of a value of n bits.
func extract(a, offset, width word.Word, n int, signed bool) word.Word {
	var w word.Word
	if size := min(int(width.Bits), n-int(offset.Bits)); size > 0 {
		w = a.Shr(int(offset.Bits)).Extend(size, signed)
	}
	w.Poison |= word.Derived(0, offset, width).Poison
	return w
}

// permute builds each byte of its result as the same byte of selectors says.
func permute(high, low, selectors word.Word) (w word.Word) {
	both := join(low, high, 32)
	for k := range 4 {
		var b word.Word
		selector := selectors.Shr(8 * k).Zext(8)
		switch s := int(selector.Bits); {
		case s < 8:
			b = both.Shr(8 * s)
		case s < 12: // the sign of one of the four words
			b = both.Shr(16*(s-8) + 15).Sext(1)
		case s > 12:
			b = word.Known(0xFF)
		}
		b.Poison |= word.Derived(0, selector).Poison
		w = w.Or(b.Zext(8).Shl(8 * k))
	}
	return w
}

// The searches for a bit give -1 if there is none.
func firstOne(a word.Word, _ int) word.Word {
	if a.Bits == 0 {
		return word.Derived(^uint64(0), a)
	}
	at := bits.TrailingZeros64(a.Bits)
	return word.Derived(uint64(at), a.Zext(at+1))
}

func firstOneFromTop(a word.Word, n int) word.Word { return firstOne(word.ReverseBits(a, n), n) }

func firstChangeFromTop(a word.Word, n int) word.Word {
	return firstOneFromTop(a.Xor(a.Sext(n).Sar(63)), n)
}
