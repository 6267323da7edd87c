package x86

import (
	"fmt"
	"math/bits"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// product returns both halves of a * b, and sets the flags, which say whether the low one is not enough.
func (x exec) product(a, b word.Word, signed bool, n int) (low, high word.Word) {
	low, high = a.Mul(b), word.ProductHigh(signed)(a, b, n).Zext(n)
	extension := low.Extend(n, signed).Sar(63).And(word.Truth(signed).Sext(1)).Zext(n)
	x.compare(high, extension, n)
	overflow := word.Equal(high, extension, n).Not()
	x.setFlags(eflags(low, overflow, overflow, n), parityFlag, zeroFlag, signFlag)
	return low, high
}

func addMultiplies(r row, n int) {
	multiply := func(x exec) {
		low, _ := x.product(x.arg(0), x.arg(1), true, n)
		x.put(low)
	}
	r.defFolded(ofBits("IMUL#r*", n), ofBits("r# = t *#", n), multiply)
	r.withImmediates(ofBits("IMUL#r*i", n), ofBits("r# = *# i", n), n, multiply)
	r.showing("%d:r# = IMUL#rr %d, %a:r#", "range(0, 3)", n)

	ax, dx := gpr("a", n), gpr("d", n)
	r = r.beforeAllocation().touching(ax, ax+" "+dx)
	r.Feature = "fixed-registers"
	r.before, r.after = ofBits(ax+" = COPY %c:r#\n", n), ofBits("\n%e:r# = COPY "+dx+"\n%d:r# = COPY "+ax, n)
	r.implicit = fmt.Sprintf("implicit-def %s, implicit-def %s, %s, implicit %[1]s", ax, dx, deadFlags)
	for _, name := range []string{"MUL", "IMUL"} {
		r.defFolded(ofBits(name+"#*", n), ofBits("= *#", n), func(x exec) {
			low, high := x.product(x.Fixed(ax, false).Word(), x.arg(0), name == "IMUL", n)
			x.Fixed(ax, true).SetWord(low)
			x.Fixed(dx, true).SetWord(high)
		})
	}
}

// addWideMultiplies adds the multiplications of bytes, and MULX.
func addWideMultiplies(isa *target.ISA) {
	r := opcodes(isa)
	for _, name := range []string{"MUL", "IMUL"} {
		r.touching("$al", "$al $ax").defFolded(name+"8*", "= *8", func(x exec) {
			low, high := x.product(x.Fixed("$al", false).Word(), x.arg(0), name == "IMUL", 8)
			x.Fixed("$al", true).SetWord(low)
			x.Fixed("$ax", true).SetWord(low.Zext(8).Or(high.Shl(8)))
		})
	}
	for _, n := range widths[2:] {
		dx, high := gpr("d", n), word.ProductHigh(false)
		r = r.touching(dx, "")
		r.defFolded(ofBits("MULX#Hr*", n), ofBits("r# = *#", n), func(x exec) { x.put(high(x.Fixed(dx, false).Word(), x.arg(0), n)) })
		r.defFolded(ofBits("MULX#r*", n), ofBits("r# = _ *#", n), func(x exec) {
			a, b := x.Fixed(dx, false).Word(), x.arg(0)
			x.put(high(a, b, n))
			x.Set(1, a.Mul(b))
		})
	}
}

// divide divides the 2n bits of high and low. It is not ok where the machine traps.
func divide(high, low, divisor uint64, signed bool, n int) (quotient, remainder uint64, ok bool) {
	negative := signed && high>>(n-1)&1 != 0
	if negative {
		if low, high = -low&word.Ones(n), ^high; low == 0 {
			high++
		}
		high &= word.Ones(n)
	}
	opposite := negative
	if signed && divisor>>(n-1)&1 != 0 {
		divisor, opposite = -divisor&word.Ones(n), !opposite
	}
	if high >= divisor {
		return 0, 0, false
	}
	quotient, remainder = bits.Div64(high>>(64-n), high<<n|low, divisor)
	least := uint64(1) << (n - 1)
	ok = !signed || quotient < least || opposite && quotient == least
	if opposite {
		quotient = -quotient
	}
	if negative {
		remainder = -remainder
	}
	return quotient, remainder, ok
}

// addDivisions adds DIV and IDIV, and the sign extensions of the dividend.
func addDivisions(r row, n int) {
	ax, dx := gpr("a", n), gpr("d", n)
	both := ax + " " + dx
	if r = r.touching(both, both); n == 8 {
		dx, r = "$ah", r.touching("$ax", "$al $ah")
	}
	for _, name := range []string{"DIV", "IDIV"} {
		r.defFolded(ofBits(name+"#*", n), ofBits("= *#", n), func(x exec) {
			var high, low word.Word
			if n == 8 {
				low = x.Fixed("$ax", false).Word()
				high, low = low.Shr(8), low.Zext(8)
			} else {
				high, low = x.Fixed(dx, false).Word(), x.Fixed(ax, false).Word()
			}
			divisor := x.arg(0)
			quotient, remainder, ok := divide(high.Bits, low.Bits, divisor.Bits, name == "IDIV", n)
			x.Require(word.Truth(ok, divisor), "divides by zero, or overflows in a division")
			x.Fixed(ax, true).SetWord(word.Derived(quotient, high, low, divisor))
			x.Fixed(dx, true).SetWord(word.Derived(remainder, high, low, divisor))
		})
	}
	if n == 8 {
		return
	}
	r.extended = nil
	r.touching(ax, both).def(map[int]string{16: "CWD", 32: "CDQ", 64: "CQO"}[n], "=", func(x exec) {
		a := x.Fixed(ax, false).Word()
		x.Fixed(ax, true).SetWord(a)
		x.Fixed(dx, true).SetWord(a.Sext(n).Sar(63))
	})
	half := gpr("a", n/2)
	r.touching(half, ax).def(map[int]string{16: "CBW", 32: "CWDE", 64: "CDQE"}[n], "=", func(x exec) {
		x.Fixed(ax, true).SetWord(x.Fixed(half, false).Word().Sext(n / 2))
	})
}
