package x86

import (
	"fmt"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An arithmetic computes a result of n bits and the flags.
type arithmetic func(x exec, a, b, carry word.Word, n int) (result, flags word.Word)

func add(x exec, a, b, carry word.Word, n int) (result, flags word.Word) {
	x.compare(a, word.Negate(b, n), n)
	result, carry, overflow := word.AddWithCarry(a, b, carry, n)
	return result, eflags(result, carry, overflow, n)
}

func subtract(x exec, a, b, borrow word.Word, n int) (result, flags word.Word) {
	x.compare(a, b, n)
	if none := (word.Word{}); b == none && borrow == none { // no more poison than the TEST that it may have been
		return a, eflags(a, none, none, n)
	}
	result, carry, overflow := word.AddWithCarry(a, b.Not(), borrow.Not(), n)
	return result, eflags(result, carry.Not(), overflow, n)
}

func logic(f word.BinaryOp) arithmetic {
	return func(x exec, a, b, _ word.Word, n int) (result, flags word.Word) {
		result = f(a, b, n)
		x.compare(result, word.Known(0), n)
		return result, eflags(result, word.Known(0), word.Known(0), n)
	}
}

// addInteger adds what computes on general registers. It returns the opcodes of which APX has variants.
func addInteger(isa *target.ISA) (extended []definition) {
	r := row{isa: isa, Shape: target.Shape{Feature: "arithmetic"}, implicit: deadFlags, extended: &extended}
	for _, n := range widths {
		addBinary(r, n)
		addUnary(r, n)
		addShifts(r, n)
		if n > 8 {
			addMultiplies(r, n)
			addCounts(r, n)
		}
		addDivisions(r.bare(), n)
		addDisjoint(opcodes(isa), n)
	}
	addAddresses(r)
	return extended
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

// A binaryOp is an operation of two integers that sets the flags.
type binaryOp struct {
	name string
	f    arithmetic
	// carries says that it reads the carry, and flagsOnly that it has no other result.
	carries, flagsOnly bool
	// cancels says that the result does not depend on a value that is both of its sources.
	cancels bool
}

var binaryOps = []binaryOp{
	{name: "ADD", f: add},
	{name: "SUB", f: subtract, cancels: true},
	{name: "ADC", f: add, carries: true},
	{name: "SBB", f: subtract, carries: true, cancels: true},
	{name: "AND", f: logic(word.BitAnd)},
	{name: "OR", f: logic(word.BitOr)},
	{name: "XOR", f: logic(word.BitXor), cancels: true},
	{name: "CMP", f: subtract, flagsOnly: true},
	{name: "TEST", f: logic(word.BitAnd), flagsOnly: true},
}

func (op binaryOp) eval(n int) func(exec) {
	return func(x exec) {
		var a, b, carry word.Word
		if !op.cancels || !x.sameSources() {
			a, b = x.arg(0), x.arg(1)
		}
		if op.carries {
			carry = holds(x.Exec, below)
		}
		result, flags := op.f(x, a, b, carry, n)
		if x.setFlags(flags); !op.flagsOnly {
			x.put(result)
		}
	}
}

func addBinary(plain row, n int) {
	for _, op := range binaryOps {
		r, name, first, eval := plain, ofBits(op.name+"#", n), "*# = t", op.eval(n)
		if op.carries {
			r.before, r.implicit = anyFlags, deadFlags+", "+readsFlags
		}
		if op.flagsOnly {
			first, r.extended = "= *#", nil
			r.Feature, r.Compares, r.implicit, r.after = "compares", true, setsFlags, showFlag(anyCode)
		} else {
			r.showing("%d:r# = "+name+"rr %d, %a:r#", anyCode, n)
		}
		r.defFolded(name+"*r", ofBits(first+" r#", n), eval)
		r.withImmediates(name+"*i", ofBits(first+" i", n), n, eval)
		if op.name != "TEST" {
			r.def(name+"rm", ofBits(strings.Replace(first, "*", "r", 1)+" m#", n), eval)
		}
		if name == "XOR8" {
			opcodes(r.isa).def("XOR8rr_NOREX", "r8 = t r8", eval)
		}
	}
}

// addDisjoint adds the pseudos for an OR of values that have no bit in common. Each becomes an OR or a LEA.
func addDisjoint(r row, n int) {
	eval := func(x exec) {
		a, b := x.arg(0), x.arg(1).Zext(n)
		if both := a.And(b); both.Bits&^both.Poison != 0 {
			x.Broken = "disjoint"
		}
		result := a.Or(b)
		if x.Input {
			result.Poison = a.Add(b).Poison
		}
		x.put(result)
		x.setFlags(eflags(result, word.Known(0), word.Known(0), n))
	}
	r.def(ofBits("ADD#rr_DB", n), ofBits("r# = t r#", n), eval)
	r.defEach(map[int]string{8: "ADD8ri_DB", 16: "ADD16ri_DB ADD16ri8_DB", 32: "ADD32ri_DB ADD32ri8_DB", 64: "ADD64ri32_DB ADD64ri8_DB"}[n], ofBits("r# = t i", n), eval)
}

// step returns the eval of INC or DEC. The machine keeps the carry, but LLVM does not say that they read it.
func step(f arithmetic, n int) func(exec) {
	return func(x exec) {
		result, flags := f(x, x.arg(0), word.Known(1), word.Known(0), n)
		x.put(result)
		x.setFlags(flags, carryFlag)
	}
}

func addUnary(r row, n int) {
	layout := ofBits("*# = t", n)
	for i, f := range []arithmetic{add, subtract} {
		name := ofBits([]string{"INC#", "DEC#"}[i], n)
		r.defFolded(name+"*", layout, step(f, n))
		r.showing("%d:r# = "+name+"r %d", "oneof(0 | 4 | 5 | 8 | 10 | 12 | 15)", n)
	}
	r.defFolded(ofBits("NEG#*", n), layout, func(x exec) {
		result, flags := subtract(x, word.Known(0), x.arg(0), word.Known(0), n)
		x.put(result)
		x.setFlags(flags)
	})
	r.showing("%d:r# = NEG#r %d", anyCode, n)
	r.implicit = ""
	r.defFolded(ofBits("NOT#*", n), layout, func(x exec) { x.put(x.arg(0).Not()) })
}
