package x86

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The bits of EFLAGS that conditions test. All but OF are where the machine has them.
const (
	x86Carry    = 0
	parity      = 2
	x86Overflow = 3
	zero        = 6
	x86Sign     = 7
)

// eflags returns the flags for a result of n bits.
func eflags(result, carry, overflow word.Word, n int) word.Word {
	even := word.CountOnes(result.Zext(8), 8).Not()
	return flagAt(carry, x86Carry).Or(flagAt(overflow, x86Overflow)).Or(flagAt(even, parity)).
		Or(flagAt(word.Equal(result.Zext(n), word.Known(0), n), zero)).Or(flagAt(result.Shr(n-1), x86Sign))
}

func flagAt(w word.Word, bit int) word.Word { return w.Zext(1).Shl(bit) }

// setFlags writes the flags, except those whose bits are listed, which stay poison.
func (x exec) setFlags(w word.Word, undefined ...int) {
	var keep uint64
	for _, bit := range undefined {
		keep |= 1 << bit
	}
	flags := x.Status(true)
	flags.SetWord(word.Word{Bits: w.Bits&^keep | flags.Word().Bits&keep, Poison: w.Poison | keep})
}

// conditions are the condition codes, by number. Before LLVM 9 they were part of an opcode's name.
var conditions = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")

// x86Holds returns whether a condition holds.
func x86Holds(x *target.Exec, code int) word.Word {
	flags := x.Status(false).Word()
	c, z, s, o := flags.Shr(x86Carry), flags.Shr(zero), flags.Shr(x86Sign), flags.Shr(x86Overflow)
	holds := [...]word.Word{o, c, z, c.Or(z), s, flags.Shr(parity), s.Xor(o), s.Xor(o).Or(z)}[code>>1]
	return holds.Xor(word.Known(uint64(code))).Zext(1)
}

// holds is x86Holds for the code in source i.
func (x exec) holds(i int) word.Word { return x86Holds(x.Exec, x.Field(x.sources[i].at, 16)) }

// In the shapes, flags live only from one line to the next few. Selection marks the others dead.
const (
	setsFlags  = "implicit-def $eflags"
	deadFlags  = "implicit-def dead $eflags"
	readsFlags = "implicit $eflags"
	anyFlags   = "$eflags = OPAQUE\n"
	anyCode    = "range(0, 15)"
)

// showFlag is a line that makes a value of one of these conditions.
func showFlag(codes string) string { return "\n%e:r8 = SETCCr " + codes + ", " + readsFlags }

// addConditionals adds what reads a condition, and the compares that it follows.
func addConditionals(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "compares"}, imm: anyCode, before: anyFlags, implicit: readsFlags}
	r.defFolded("SETCC*", "*8 = i", func(x exec) { x.put(x.holds(0)) })
	for _, n := range widths[1:] {
		r.defFolded(ofBits("CMOV#r*", n), ofBits("r# = t *# i", n), func(x exec) { x.put(word.Choose(x.holds(2), x.arg(1), x.arg(0))) })
		r.use(ofBits("CMP#rr %a:r#, %b:r#, "+setsFlags+"\n%d:r# = CMOV#rr %d, %a, range(0, 15), "+readsFlags, n))
	}
	r.use("CMP32rr %a:r32, %b:r32, " + setsFlags + "\n%t:r8 = SETCCr range(0, 15), " + readsFlags + "\n%d:r32 = MOVZX32rr8 %t")
	// A zero that is made between a compare and its reader must not become an XOR.
	r.use("%t:r32 = MOV32r0 " + deadFlags + "\nCMP32rr %a:r32, %b:r32, " + setsFlags + "\n%d:r32 = CMOV32rr %d, %t, range(0, 15), " + readsFlags)
	r.beforeAllocation().use("%t:r32 = MOV32r0 " + deadFlags + "\nTEST8rr %a:r8, %a, " + setsFlags + "\n%d:r32 = COPY %t" + showFlag(anyCode))
	r.implicit = deadFlags + ", " + readsFlags
	for _, n := range widths[2:] {
		r.def(ofBits("SETB_C#r", n), ofBits("r# =", n), func(x exec) { x.put(x86Holds(x.Exec, 2).Sext(1)) })
	}
}
