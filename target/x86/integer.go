package x86

import (
	"fmt"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A arithmetic computes a result of n bits and the flags.
type arithmetic func(a, b, carry word.Word, n int) (result, flags word.Word)

func x86Add(a, b, carry word.Word, n int) (result, flags word.Word) {
	result, carry, overflow := word.AddWithCarry(a, b, carry, n)
	return result, eflags(result, carry, overflow, n)
}

func subtract(a, b, borrow word.Word, n int) (result, flags word.Word) {
	result, carry, overflow := word.AddWithCarry(a, b.Not(), borrow.Not(), n)
	return result, eflags(result, carry.Not(), overflow, n)
}

func logic(f word.BinaryOp) arithmetic {
	return func(a, b, _ word.Word, n int) (result, flags word.Word) {
		result = f(a, b, n)
		return result, eflags(result, word.Known(0), word.Known(0), n)
	}
}

func addInteger(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "arithmetic"}, implicit: deadFlags}
	for _, n := range widths {
		addBinary(r, n)
		addUnary(r, n)
		addShifts(r, n)
		if n > 8 {
			addMultiplies(r, n)
			addBits(r, n)
		}
	}
	addAddresses(r)
}

// withImmediates adds an opcode for each size of immediate that an operation of n bits can have.
func (r row) withImmediates(name, layout string, n int, eval func(exec)) {
	r.imm = fmt.Sprintf("any(%d)", min(n, 32))
	if n == 64 {
		r.defFolded(name+"32", layout, eval)
	} else {
		r.defFolded(name, layout, eval)
	}
	if r.imm = "any(8)"; n > 8 && !strings.HasPrefix(name, "TEST") {
		r.needing(unselected).defFolded(name+"8", layout, eval)
	}
}

// showing adds shapes that read the flags of an instruction: at once, and after a test of its result,
// which the peephole pass may drop. Codes are the conditions that it defines.
func (r row) showing(instr, codes string, n int) {
	r.Feature = "compares"
	r.use(ofBits(r.before+instr+", "+strings.Replace(r.implicit, deadFlags, setsFlags, 1)+showFlag(codes), n),
		ofBits(r.before+instr+", "+r.implicit+"\nTEST#rr %d, %d, "+setsFlags+showFlag(anyCode), n))
}

func addBinary(plain row, n int) {
	carrying, comparing := plain, plain
	carrying.before, carrying.implicit = anyFlags, deadFlags+", "+readsFlags
	comparing.Feature, comparing.Compares, comparing.implicit, comparing.after = "compares", true, setsFlags, showFlag(anyCode)
	for _, op := range []struct {
		Name string
		row
		F arithmetic
	}{
		{"ADD", plain, x86Add}, {"SUB", plain, subtract}, {"ADC", carrying, x86Add}, {"SBB", carrying, subtract},
		{"AND", plain, logic(word.BitAnd)}, {"OR", plain, logic(word.BitOr)}, {"XOR", plain, logic(word.BitXor)},
		{"CMP", comparing, subtract}, {"TEST", comparing, logic(word.BitAnd)},
	} {
		eval := func(x exec) {
			var carry word.Word
			if op.before != "" {
				carry = x86Holds(x.Exec, 2)
			}
			result, flags := op.F(x.arg(0), x.arg(1), carry, n)
			if x.setFlags(flags); !op.Compares {
				x.put(result)
			}
		}
		name, first := ofBits(op.Name+"#", n), "*# = t"
		if op.Compares {
			first = "= *#"
		} else {
			op.showing("%d:r# = "+name+"rr %d, %a:r#", anyCode, n)
		}
		op.defFolded(name+"*r", ofBits(first+" r#", n), eval)
		op.withImmediates(name+"*i", ofBits(first+" i", n), n, eval)
		if op.Name != "TEST" {
			op.def(name+"rm", ofBits(strings.Replace(first, "*", "r", 1)+" m#", n), eval)
		}
	}
}

func addUnary(r row, n int) {
	layout := ofBits("*# = t", n)
	for i, f := range []arithmetic{x86Add, subtract} {
		name := ofBits([]string{"INC#", "DEC#"}[i], n)
		// The machine keeps the carry, but LLVM does not say that these read it.
		r.defFolded(name+"*", layout, func(x exec) {
			result, flags := f(x.arg(0), word.Known(1), word.Known(0), n)
			x.put(result)
			x.setFlags(flags, x86Carry)
		})
		r.showing("%d:r# = "+name+"r %d", "oneof(0 | 4 | 5 | 8 | 10 | 12 | 15)", n)
	}
	r.defFolded(ofBits("NEG#*", n), layout, func(x exec) {
		result, flags := subtract(word.Known(0), x.arg(0), word.Known(0), n)
		x.put(result)
		x.setFlags(flags)
	})
	r.showing("%d:r# = NEG#r %d", anyCode, n)
	r.implicit = ""
	r.defFolded(ofBits("NOT#*", n), layout, func(x exec) { x.put(x.arg(0).Not()) })
}

// shift shifts source 0. A count of zero keeps the flags, and a rotation most of them, without
// LLVM's knowing. Both leave them all poison.
func shift(x exec, name string, f word.BinaryOp, count word.Word, n int) {
	a := x.arg(0)
	count = count.And(word.Known(uint64(max(n, 32) - 1)))
	result := f(a, count, n)
	x.put(result)
	if count.Bits == 0 || name[0] == 'R' {
		return
	}
	last := f(a, count.Sub(word.Known(1)), n)
	carry, overflow := last, word.Known(0)
	switch name {
	case "SHL":
		carry = last.Shr(n - 1)
		overflow = carry.Xor(result.Shr(n - 1))
	case "SHR":
		overflow = a.Shr(n - 1)
	}
	switch flags := eflags(result, carry, overflow, n); {
	case count.Bits == 1:
		x.setFlags(flags)
	case count.Bits < uint64(n):
		x.setFlags(flags, x86Overflow)
	default:
		x.setFlags(flags, x86Overflow, x86Carry)
	}
}

func addShifts(r row, n int) {
	r.imm = fmt.Sprintf("oneof(1 | 2 | 3 | %d | %d)", n/2+1, n-1)
	byRegister := r.beforeAllocation()
	byRegister.Feature, byRegister.Reads = "fixed-registers", []string{"$cl"}
	byRegister.before, byRegister.implicit = "$cl = COPY %c:r8\n", deadFlags+", implicit $cl"
	rotateLeft := func(a, b word.Word, n int) word.Word { return word.FunnelLeft(a, a, b, n) }
	for _, op := range []word.NamedOp{{Name: "SHL", F: word.ShiftLeft}, {Name: "SHR", F: word.ShiftRight}, {Name: "SAR", F: word.ShiftArithmetic}, {Name: "ROL", F: rotateLeft}, {Name: "ROR", F: word.RotateRight}} {
		name, layout := ofBits(op.Name+"#", n), ofBits("*# = t", n)
		r.defFolded(name+"*i", layout+" i", func(x exec) { shift(x, op.Name, op.F, x.arg(1), n) })
		r.needing(unselected).defFolded(name+"*1", layout, func(x exec) { shift(x, op.Name, op.F, word.Known(1), n) })
		byRegister.defFolded(name+"*CL", layout, func(x exec) { shift(x, op.Name, op.F, x.Fixed("$cl", false).Word(), n) })
		if op.Name[0] == 'S' {
			r.showing("%d:r# = "+name+"ri %d, "+r.imm, "range(2, 11)", n)
		}
	}
	if n == 8 {
		return
	}
	// Each of these commutes into the other.
	double := func(name string, f func(a, b, count word.Word) word.Word) {
		r.defFolded(ofBits(name+"#*ri8", n), ofBits("*# = t r# i", n), func(x exec) {
			x.put(f(x.arg(0), x.arg(1), word.Known(uint64(x.Field(x.sources[2].at, n)))))
		})
	}
	double("SHLD", func(a, b, count word.Word) word.Word { return word.FunnelLeft(a, b, count, n) })
	double("SHRD", func(a, b, count word.Word) word.Word { return word.FunnelRight(b, a, count, n) })
}

// product returns both halves of a * b, and sets the flags, which say whether the low one is not enough.
func (x exec) product(a, b word.Word, signed bool, n int) (low, high word.Word) {
	low, high = a.Mul(b), word.ProductHigh(signed)(a, b, n).Zext(n)
	overflow := word.Equal(high, low.Extend(n, signed).Sar(63).And(word.Truth(signed).Sext(1)).Zext(n), n).Not()
	x.setFlags(eflags(low, overflow, overflow, n), parity, zero, x86Sign)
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

	ax, dx := "$"+x86GPR(0, n/8), "$"+x86GPR(2, n/8)
	r = r.beforeAllocation()
	r.Feature, r.Reads, r.Writes = "fixed-registers", []string{ax}, []string{ax, dx}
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

func addBits(r row, n int) {
	r.Needs = "bmi"
	for _, op := range []word.NamedUnary{{Name: "POPCNT", F: word.CountOnes}, {Name: "LZCNT", F: word.LeadingZeros}, {Name: "TZCNT", F: word.TrailingZeros}} {
		r.defFolded(ofBits(op.Name+"#r*", n), ofBits("r# = *#", n), func(x exec) {
			a := x.arg(0)
			result := op.F(a, n)
			if x.put(result); op.Name == "POPCNT" {
				x.setFlags(flagAt(word.Equal(a, word.Known(0), n), zero))
			} else {
				x.setFlags(eflags(result, word.Equal(a, word.Known(0), n), word.Known(0), n), parity, x86Overflow, x86Sign)
			}
		})
		r.showing("%d:r# = "+op.Name+"#rr %a:r#", "range(2, 7)", n)
	}
	if n == 16 {
		return
	}
	r.defFolded(ofBits("ANDN#r*", n), ofBits("r# = r# *#", n), func(x exec) {
		result, flags := logic(word.AndNot)(x.arg(1), x.arg(0), word.Word{}, n)
		x.put(result)
		x.setFlags(flags, parity)
	})
	r.showing("%d:r# = ANDN#rr %a:r#, %b:r#", "oneof(0 | 2 | 4 | 7 | 8 | 12 | 15)", n)
	r.Needs, r.implicit = "", ""
	r.def(ofBits("BSWAP#r", n), ofBits("r# = t", n), func(x exec) { x.put(word.ReverseBytes(x.arg(0), n)) })
}

// addAddresses adds LEA, which two-address lowering makes of additions and shifts.
func addAddresses(r row) {
	r.isa.Define(target.Opcode{Operands: 6, Eval: func(x *target.Exec) { x.Set(0, x86Address(x, 1)) }}, "LEA32r", "LEA64r", "LEA64_32r")
	const scale, offset = "oneof(1 | 1 | 2 | 4 | 8)", "oneof(0 | 0 | 1 | -1 | 128 | -4096), $noreg"
	for _, lea := range []string{"%d:r64 = LEA64r ", "%d:r32 = LEA64_32r "} {
		r.use(lea+"%a:r64, "+scale+", %b:i64, "+offset, lea+"%a:r64, 1, $noreg, "+offset, lea+"$noreg, "+scale+", %b:i64, "+offset)
	}
}
