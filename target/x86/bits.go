package x86

import (
	"hash/crc32"
	"math/bits"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addCounts adds the operations on bits that the generator uses.
func addCounts(r row, n int) {
	r.Needs = "bmi"
	for _, op := range []word.NamedUnary{{Name: "POPCNT", F: word.CountOnes}, {Name: "LZCNT", F: word.LeadingZeros}, {Name: "TZCNT", F: word.TrailingZeros}} {
		r.defFolded(ofBits(op.Name+"#r*", n), ofBits("r# = *#", n), func(x exec) {
			a := x.arg(0)
			x.compare(a, word.Known(0), n)
			result := op.F(a, n)
			if x.put(result); op.Name == "POPCNT" {
				x.setFlags(flagAt(isZero(a), zeroFlag))
			} else {
				x.setFlags(eflags(result, isZero(a), word.Known(0), n), parityFlag, overflowFlag, signFlag)
			}
		})
		r.showing("%d:r# = "+op.Name+"#rr %a:r#", "range(2, 7)", n)
	}
	if n == 16 {
		return
	}
	andNot := logic(word.AndNot)
	r.defFolded(ofBits("ANDN#r*", n), ofBits("r# = r# *#", n), func(x exec) {
		result, flags := andNot(x, x.arg(1), x.arg(0), word.Word{}, n)
		x.put(result)
		x.setFlags(flags, parityFlag)
	})
	r.showing("%d:r# = ANDN#rr %a:r#, %b:r#", "oneof(0 | 2 | 4 | 7 | 8 | 12 | 15)", n)
	r.Needs, r.implicit, r.extended = "", "", nil
	r.def(ofBits("BSWAP#r", n), ofBits("r# = t", n), func(x exec) { x.put(word.ReverseBytes(x.arg(0), n)) })
}

// addBits adds the other operations on bits.
func addBits(isa *target.ISA) {
	r := opcodes(isa)
	for _, n := range widths[1:] {
		addBitTests(r, n)
		addScans(r, n)
		if n > 16 {
			addFields(r, n)
		}
	}
	for _, size := range [][2]int{{32, 8}, {32, 16}, {32, 32}, {64, 8}, {64, 64}} {
		n := size[1]
		r.defFolded(ofBits("CRC32r#*", size[0])+ofBits("#", n), ofBits("r32 = t *#", n), func(x exec) {
			sum, data := x.arg(0), x.arg(1)
			crc := sum.Bits ^ data.Bits
			for range n {
				crc = crc>>1 ^ crc&1*crc32.Castagnoli
			}
			x.put(word.Derived(crc, sum, data))
		})
	}
}

// bitChanges are what BTS, BTR and BTC do to a value, given the mask of the bit.
var bitChanges = []word.NamedOp{{Name: "BTS", F: word.BitOr}, {Name: "BTR", F: word.AndNot}, {Name: "BTC", F: word.BitXor}}

// testBit returns the eval that copies a bit to the carry, and then changes it unless change is nil.
func testBit(change word.BinaryOp, n int) func(exec) {
	return func(x exec) {
		a, index := x.arg(0), x.arg(1).And(word.Known(uint64(n-1)))
		bit := word.ShiftLeft(word.Known(1), index, n)
		x.compare(a.And(bit), word.Known(0), n)
		x.setFlags(flagAt(word.ShiftRight(a, index, n), carryFlag), parityFlag, overflowFlag, zeroFlag, signFlag)
		if change != nil {
			x.put(change(a, bit, n))
		}
	}
}

// addBitTests leaves out memory with an index in a register, which LLVM selects only with a lock.
func addBitTests(r row, n int) {
	r.def(ofBits("BT#rr", n), ofBits("= r# r#", n), testBit(nil, n))
	r.defFolded(ofBits("BT#*i8", n), ofBits("= *# i", n), testBit(nil, n))
	for _, op := range bitChanges {
		r.def(ofBits(op.Name+"#rr", n), ofBits("r# = t r#", n), testBit(op.F, n))
		r.defFolded(ofBits(op.Name+"#*i8", n), ofBits("*# = t i", n), testBit(op.F, n))
	}
}

// addScans adds BSF and BSR. Of 0 they give their tied operand, which they have since LLVM 20.
func addScans(r row, n int) {
	highest := func(a word.Word, n int) word.Word { return word.Known(uint64(n - 1)).Sub(word.LeadingZeros(a, n)) }
	for _, op := range []word.NamedUnary{{Name: "BSF", F: word.TrailingZeros}, {Name: "BSR", F: highest}} {
		for _, mode := range []string{"r", "m"} {
			r.defEither(ofBits(op.Name+"#r"+mode, n), ofBits("r# = "+mode+"#", n), ofBits("r# = t "+mode+"#", n), func(x exec) {
				a, old := x.arg(len(x.sources)-1), x.Values[0].Word()
				if len(x.sources) == 2 {
					old = x.arg(0)
				}
				x.compare(a, word.Known(0), n)
				x.put(word.Choose(isZero(a), old, op.F(a, n)))
				x.setFlags(flagAt(isZero(a), zeroFlag), carryFlag, parityFlag, overflowFlag, signFlag)
			})
		}
	}
}

// lowBits returns a mask of count bits, or of all 64.
func lowBits(count word.Word) word.Word {
	return word.Derived(uint64(1)<<count.Bits-1, count)
}

// addFields adds what BMI and BMI2 have for the lowest set bit and for fields of bits.
func addFields(r row, n int) {
	finish := func(x exec, result, carry word.Word, undefined ...int) {
		x.put(result)
		x.compare(result, word.Known(0), n)
		x.setFlags(eflags(result, carry, word.Known(0), n), undefined...)
	}
	one := word.Known(1)
	unary := func(name string, f func(a word.Word) (result, carry word.Word)) {
		r.defFolded(ofBits(name+"#r*", n), ofBits("r# = *#", n), func(x exec) {
			result, carry := f(x.arg(0))
			finish(x, result, carry, parityFlag)
		})
	}
	unary("BLSR", func(a word.Word) (_, _ word.Word) { return a.And(a.Sub(one)), isZero(a) })
	unary("BLSMSK", func(a word.Word) (_, _ word.Word) { return a.Xor(a.Sub(one)), isZero(a) })
	unary("BLSI", func(a word.Word) (_, _ word.Word) { return a.And(word.Negate(a, n)), isZero(a).Not() })
	r.defFolded(ofBits("BZHI#r*", n), ofBits("r# = *# r#", n), func(x exec) {
		count := x.arg(1).Zext(8)
		finish(x, x.arg(0).And(lowBits(count)), word.Truth(count.Bits >= uint64(n), count), parityFlag)
	})
	extract := func(x exec) {
		control := x.arg(1)
		start := control.Zext(8)
		shifted := x.arg(0).Shr(int(start.Bits))
		shifted.Poison |= word.Derived(0, start).Poison
		finish(x, shifted.And(lowBits(control.Shr(8).Zext(8))), word.Known(0), parityFlag, signFlag)
	}
	r.defFolded(ofBits("BEXTR#r*", n), ofBits("r# = *# r#", n), extract)
	r.defFolded(ofBits("BEXTRI#*i", n), ofBits("r# = *# i", n), extract)
	for _, name := range []string{"PDEP", "PEXT"} {
		r.defFolded(ofBits(name+"#r*", n), ofBits("r# = r# *#", n), func(x exec) {
			a, mask := x.arg(0), x.arg(1)
			result := word.Derived(0, mask)
			for packed, rest := 0, mask.Bits; rest != 0; packed, rest = packed+1, rest&(rest-1) {
				from, to := packed, bits.TrailingZeros64(rest)
				if name == "PEXT" {
					from, to = to, from
				}
				result = result.Xor(a.Shr(from).Zext(1).Shl(to))
			}
			x.put(result)
		})
	}
}
