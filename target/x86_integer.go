package target

import (
	"fmt"
	"strings"
)

// An x86Arithmetic computes a result of n bits and the flags.
type x86Arithmetic func(a, b, carry Word, n int) (result, flags Word)

func x86Add(a, b, carry Word, n int) (result, flags Word) {
	result, carry, overflow := addWithCarry(a, b, carry, n)
	return result, eflags(result, carry, overflow, n)
}

func x86Subtract(a, b, borrow Word, n int) (result, flags Word) {
	result, carry, overflow := addWithCarry(a, b.not(), borrow.not(), n)
	return result, eflags(result, carry.not(), overflow, n)
}

func x86Logic(f binaryOp) x86Arithmetic {
	return func(a, b, _ Word, n int) (result, flags Word) {
		result = f(a, b, n)
		return result, eflags(result, known(0), known(0), n)
	}
}

func addX86Integer(isa *instructionSet) {
	r := x86Row{isa: isa, Shape: Shape{Feature: "arithmetic"}, implicit: x86DeadFlags}
	for _, n := range x86Widths {
		addX86Binary(r, n)
		addX86Unary(r, n)
		addX86Shifts(r, n)
		if n > 8 {
			addX86Multiplies(r, n)
			addX86Bits(r, n)
		}
	}
	addX86Addresses(r)
}

// withImmediates adds an opcode for each size of immediate that an operation of n bits can have.
func (r x86Row) withImmediates(name, layout string, n int, eval func(x86Exec)) {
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
func (r x86Row) showing(instr, codes string, n int) {
	r.Feature = "compares"
	r.use(ofBits(r.before+instr+", "+strings.Replace(r.implicit, x86DeadFlags, x86SetsFlags, 1)+x86ShowFlag(codes), n),
		ofBits(r.before+instr+", "+r.implicit+"\nTEST#rr %d, %d, "+x86SetsFlags+x86ShowFlag(x86AnyCode), n))
}

func addX86Binary(plain x86Row, n int) {
	carrying, comparing := plain, plain
	carrying.before, carrying.implicit = x86AnyFlags, x86DeadFlags+", "+x86ReadsFlags
	comparing.Feature, comparing.Compares, comparing.implicit, comparing.after = "compares", true, x86SetsFlags, x86ShowFlag(x86AnyCode)
	for _, op := range []struct {
		name string
		x86Row
		f x86Arithmetic
	}{
		{"ADD", plain, x86Add}, {"SUB", plain, x86Subtract}, {"ADC", carrying, x86Add}, {"SBB", carrying, x86Subtract},
		{"AND", plain, x86Logic(bitAnd)}, {"OR", plain, x86Logic(bitOr)}, {"XOR", plain, x86Logic(bitXor)},
		{"CMP", comparing, x86Subtract}, {"TEST", comparing, x86Logic(bitAnd)},
	} {
		eval := func(x x86Exec) {
			var carry Word
			if op.before != "" {
				carry = x86Holds(x.Exec, 2)
			}
			result, flags := op.f(x.arg(0), x.arg(1), carry, n)
			if x.setFlags(flags); !op.Compares {
				x.put(result)
			}
		}
		name, first := ofBits(op.name+"#", n), "*# = t"
		if op.Compares {
			first = "= *#"
		} else {
			op.showing("%d:r# = "+name+"rr %d, %a:r#", x86AnyCode, n)
		}
		op.defFolded(name+"*r", ofBits(first+" r#", n), eval)
		op.withImmediates(name+"*i", ofBits(first+" i", n), n, eval)
		if op.name != "TEST" {
			op.def(name+"rm", ofBits(strings.Replace(first, "*", "r", 1)+" m#", n), eval)
		}
	}
}

func addX86Unary(r x86Row, n int) {
	layout := ofBits("*# = t", n)
	for i, f := range []x86Arithmetic{x86Add, x86Subtract} {
		name := ofBits([]string{"INC#", "DEC#"}[i], n)
		// The machine keeps the carry, but LLVM does not say that these read it.
		r.defFolded(name+"*", layout, func(x x86Exec) {
			result, flags := f(x.arg(0), known(1), known(0), n)
			x.put(result)
			x.setFlags(flags, x86Carry)
		})
		r.showing("%d:r# = "+name+"r %d", "oneof(0 | 4 | 5 | 8 | 10 | 12 | 15)", n)
	}
	r.defFolded(ofBits("NEG#*", n), layout, func(x x86Exec) {
		result, flags := x86Subtract(known(0), x.arg(0), known(0), n)
		x.put(result)
		x.setFlags(flags)
	})
	r.showing("%d:r# = NEG#r %d", x86AnyCode, n)
	r.implicit = ""
	r.defFolded(ofBits("NOT#*", n), layout, func(x x86Exec) { x.put(x.arg(0).not()) })
}

// x86Shift shifts source 0. A count of zero keeps the flags, and a rotation most of them, without
// LLVM's knowing. Both leave them all poison.
func x86Shift(x x86Exec, name string, f binaryOp, count Word, n int) {
	a := x.arg(0)
	count = count.and(known(uint64(max(n, 32) - 1)))
	result := f(a, count, n)
	x.put(result)
	if count.Bits == 0 || name[0] == 'R' {
		return
	}
	last := f(a, count.sub(known(1)), n)
	carry, overflow := last, known(0)
	switch name {
	case "SHL":
		carry = last.shr(n - 1)
		overflow = carry.xor(result.shr(n - 1))
	case "SHR":
		overflow = a.shr(n - 1)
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

func addX86Shifts(r x86Row, n int) {
	r.imm = fmt.Sprintf("oneof(1 | 2 | 3 | %d | %d)", n/2+1, n-1)
	byRegister := r.beforeAllocation()
	byRegister.Feature, byRegister.Reads = "fixed-registers", []string{"$cl"}
	byRegister.before, byRegister.implicit = "$cl = COPY %c:r8\n", x86DeadFlags+", implicit $cl"
	rotateLeft := func(a, b Word, n int) Word { return funnelLeft(a, a, b, n) }
	for _, op := range []namedOp{{"SHL", shiftLeft}, {"SHR", shiftRight}, {"SAR", shiftArithmetic}, {"ROL", rotateLeft}, {"ROR", rotateRight}} {
		name, layout := ofBits(op.name+"#", n), ofBits("*# = t", n)
		r.defFolded(name+"*i", layout+" i", func(x x86Exec) { x86Shift(x, op.name, op.f, x.arg(1), n) })
		r.needing(unselected).defFolded(name+"*1", layout, func(x x86Exec) { x86Shift(x, op.name, op.f, known(1), n) })
		byRegister.defFolded(name+"*CL", layout, func(x x86Exec) { x86Shift(x, op.name, op.f, x.fixed("$cl", false).Word(), n) })
		if op.name[0] == 'S' {
			r.showing("%d:r# = "+name+"ri %d, "+r.imm, "range(2, 11)", n)
		}
	}
	if n == 8 {
		return
	}
	// Each of these commutes into the other.
	double := func(name string, f func(a, b, count Word) Word) {
		r.defFolded(ofBits(name+"#*ri8", n), ofBits("*# = t r# i", n), func(x x86Exec) {
			x.put(f(x.arg(0), x.arg(1), known(uint64(x.field(x.sources[2].at, n)))))
		})
	}
	double("SHLD", func(a, b, count Word) Word { return funnelLeft(a, b, count, n) })
	double("SHRD", func(a, b, count Word) Word { return funnelRight(b, a, count, n) })
}

// product returns both halves of a * b, and sets the flags, which say whether the low one is not enough.
func (x x86Exec) product(a, b Word, signed bool, n int) (low, high Word) {
	low, high = a.mul(b), productHigh(signed)(a, b, n).zext(n)
	overflow := equal(high, low.extend(n, signed).sar(63).and(truth(signed).sext(1)).zext(n), n).not()
	x.setFlags(eflags(low, overflow, overflow, n), x86Parity, x86Zero, x86Sign)
	return low, high
}

func addX86Multiplies(r x86Row, n int) {
	multiply := func(x x86Exec) {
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
	r.implicit = fmt.Sprintf("implicit-def %s, implicit-def %s, %s, implicit %[1]s", ax, dx, x86DeadFlags)
	for _, name := range []string{"MUL", "IMUL"} {
		r.defFolded(ofBits(name+"#*", n), ofBits("= *#", n), func(x x86Exec) {
			low, high := x.product(x.fixed(ax, false).Word(), x.arg(0), name == "IMUL", n)
			x.fixed(ax, true).SetWord(low)
			x.fixed(dx, true).SetWord(high)
		})
	}
}

func addX86Bits(r x86Row, n int) {
	r.Needs = "bmi"
	for _, op := range []namedUnary{{"POPCNT", countOnes}, {"LZCNT", leadingZeros}, {"TZCNT", trailingZeros}} {
		r.defFolded(ofBits(op.name+"#r*", n), ofBits("r# = *#", n), func(x x86Exec) {
			a := x.arg(0)
			result := op.f(a, n)
			if x.put(result); op.name == "POPCNT" {
				x.setFlags(flagAt(equal(a, known(0), n), x86Zero))
			} else {
				x.setFlags(eflags(result, equal(a, known(0), n), known(0), n), x86Parity, x86Overflow, x86Sign)
			}
		})
		r.showing("%d:r# = "+op.name+"#rr %a:r#", "range(2, 7)", n)
	}
	if n == 16 {
		return
	}
	r.defFolded(ofBits("ANDN#r*", n), ofBits("r# = r# *#", n), func(x x86Exec) {
		result, flags := x86Logic(andNot)(x.arg(1), x.arg(0), Word{}, n)
		x.put(result)
		x.setFlags(flags, x86Parity)
	})
	r.showing("%d:r# = ANDN#rr %a:r#, %b:r#", "oneof(0 | 2 | 4 | 7 | 8 | 12 | 15)", n)
	r.Needs, r.implicit = "", ""
	r.def(ofBits("BSWAP#r", n), ofBits("r# = t", n), func(x x86Exec) { x.put(reverseBytes(x.arg(0), n)) })
}

// addX86Addresses adds LEA, which two-address lowering makes of additions and shifts.
func addX86Addresses(r x86Row) {
	r.isa.opcodes.add(Opcode{Operands: 6, Eval: func(x *Exec) { x.set(0, x86Address(x, 1)) }}, "LEA32r", "LEA64r", "LEA64_32r")
	const scale, offset = "oneof(1 | 1 | 2 | 4 | 8)", "oneof(0 | 0 | 1 | -1 | 128 | -4096), $noreg"
	for _, lea := range []string{"%d:r64 = LEA64r ", "%d:r32 = LEA64_32r "} {
		r.use(lea+"%a:r64, "+scale+", %b:i64, "+offset, lea+"%a:r64, 1, $noreg, "+offset, lea+"$noreg, "+scale+", %b:i64, "+offset)
	}
}
