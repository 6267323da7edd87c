package x86

import (
	"fmt"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

func rotateLeft(a, b word.Word, n int) word.Word { return word.FunnelLeft(a, a, b, n) }

var shifts = []word.NamedOp{
	{Name: "SHL", F: word.ShiftLeft}, {Name: "SHR", F: word.ShiftRight}, {Name: "SAR", F: word.ShiftArithmetic},
	{Name: "ROL", F: rotateLeft}, {Name: "ROR", F: word.RotateRight},
}

// shiftCount returns the bits of a count that the machine uses.
func shiftCount(count word.Word, n int) word.Word {
	return count.And(word.Known(uint64(max(n, 32) - 1)))
}

// shift shifts source 0. A count of zero keeps the flags, and a rotation most of them, without
// LLVM's knowing. Both leave them all poison.
func shift(x exec, op word.NamedOp, count word.Word, n int) {
	a := x.arg(0)
	count = shiftCount(count, n)
	result := op.F(a, count, n)
	x.put(result)
	if count.Bits == 0 || op.Name[0] == 'R' {
		return
	}
	x.compare(result, word.Known(0), n)
	last := op.F(a, count.Sub(word.Known(1)), n)
	carry, overflow := last, word.Known(0)
	switch op.Name {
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
		x.setFlags(flags, overflowFlag)
	default:
		x.setFlags(flags, overflowFlag, carryFlag)
	}
}

func addShifts(r row, n int) {
	r.imm = fmt.Sprintf("oneof(1 | 2 | 3 | %d | %d)", n/2+1, n-1)
	byRegister := r.beforeAllocation().touching("$cl", "")
	byRegister.Feature = "fixed-registers"
	byRegister.before, byRegister.implicit = "$cl = COPY %c:r8\n", deadFlags+", implicit $cl"
	for _, op := range shifts {
		name, layout := ofBits(op.Name+"#", n), ofBits("*# = t", n)
		r.defFolded(name+"*i", layout+" i", func(x exec) { shift(x, op, x.arg(1), n) })
		r.needing(unselected).defFolded(name+"*1", layout, func(x exec) { shift(x, op, word.Known(1), n) })
		byRegister.defFolded(name+"*CL", layout, func(x exec) { shift(x, op, x.Fixed("$cl", false).Word(), n) })
		if op.Name[0] == 'S' {
			r.showing("%d:r# = "+name+"ri %d, "+r.imm, "range(2, 11)", n)
		}
	}
	if n == 8 {
		return
	}
	// Each of these commutes into the other. Of 16 bits, a count of 16 or more is undefined.
	double := func(name string, f func(a, b, count word.Word) word.Word) {
		r.defFolded(ofBits(name+"#*ri8", n), ofBits("*# = t r# i", n), func(x exec) {
			x.put(f(x.arg(0), x.arg(1), word.Known(uint64(x.Field(x.sources[2].at, n)))))
		})
		byRegister.bare().defFolded(ofBits(name+"#*rCL", n), ofBits("*# = t r#", n), func(x exec) {
			count := shiftCount(x.Fixed("$cl", false).Word(), n)
			result := f(x.arg(0), x.arg(1), count)
			if count.Bits >= uint64(n) {
				result.Poison = word.Ones(n)
			}
			x.put(result)
		})
	}
	double("SHLD", func(a, b, count word.Word) word.Word { return word.FunnelLeft(a, b, count, n) })
	double("SHRD", func(a, b, count word.Word) word.Word { return word.FunnelRight(b, a, count, n) })
}

// addFlaglessShifts adds the shifts of BMI2, and the rotations that become SHLD and SHRD.
func addFlaglessShifts(isa *target.ISA) {
	r := opcodes(isa)
	for _, n := range widths[2:] {
		by := func(f word.BinaryOp) func(exec) {
			return func(x exec) { x.put(f(x.arg(0), shiftCount(x.arg(1), n), n)) }
		}
		for _, op := range shifts[:3] {
			r.defFolded(ofBits(op.Name+"X#r*", n), ofBits("r# = *# r#", n), by(op.F))
		}
		r.defFolded(ofBits("RORX#*i", n), ofBits("r# = *# i", n), by(word.RotateRight))
		r.def(ofBits("SHLDROT#ri", n), ofBits("r# = t i", n), by(rotateLeft))
		r.def(ofBits("SHRDROT#ri", n), ofBits("r# = t i", n), by(word.RotateRight))
	}
}
