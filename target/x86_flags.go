package target

import "strings"

// The bits of EFLAGS that conditions test. All but OF are where the machine has them.
const (
	x86Carry    = 0
	x86Parity   = 2
	x86Overflow = 3
	x86Zero     = 6
	x86Sign     = 7
)

// eflags returns the flags for a result of n bits.
func eflags(result, carry, overflow Word, n int) Word {
	even := countOnes(result.zext(8), 8).not()
	return flagAt(carry, x86Carry).or(flagAt(overflow, x86Overflow)).or(flagAt(even, x86Parity)).
		or(flagAt(equal(result.zext(n), known(0), n), x86Zero)).or(flagAt(result.shr(n-1), x86Sign))
}

func flagAt(w Word, bit int) Word { return w.zext(1).shl(bit) }

// setFlags writes the flags, except those whose bits are listed, which stay poison.
func (x x86Exec) setFlags(w Word, undefined ...int) {
	var keep uint64
	for _, bit := range undefined {
		keep |= 1 << bit
	}
	flags := x.status(true)
	flags.SetWord(Word{w.Bits&^keep | flags.Word().Bits&keep, w.Poison | keep})
}

// x86Conditions are the condition codes, by number. Before LLVM 9 they were part of an opcode's name.
var x86Conditions = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")

// x86Holds returns whether a condition holds.
func x86Holds(x *Exec, code int) Word {
	flags := x.status(false).Word()
	c, z, s, o := flags.shr(x86Carry), flags.shr(x86Zero), flags.shr(x86Sign), flags.shr(x86Overflow)
	holds := [...]Word{o, c, z, c.or(z), s, flags.shr(x86Parity), s.xor(o), s.xor(o).or(z)}[code>>1]
	return holds.xor(known(uint64(code))).zext(1)
}

// holds is x86Holds for the code in source i.
func (x x86Exec) holds(i int) Word { return x86Holds(x.Exec, x.field(x.sources[i].at, 16)) }

// In the shapes, flags live only from one line to the next few. Selection marks the others dead.
const (
	x86SetsFlags  = "implicit-def $eflags"
	x86DeadFlags  = "implicit-def dead $eflags"
	x86ReadsFlags = "implicit $eflags"
	x86AnyFlags   = "$eflags = OPAQUE\n"
	x86AnyCode    = "range(0, 15)"
)

// x86ShowFlag is a line that makes a value of one of these conditions.
func x86ShowFlag(codes string) string { return "\n%e:r8 = SETCCr " + codes + ", " + x86ReadsFlags }

// addX86Conditionals adds what reads a condition, and the compares that it follows.
func addX86Conditionals(isa *instructionSet) {
	r := x86Row{isa: isa, Shape: Shape{Feature: "compares"}, imm: x86AnyCode, before: x86AnyFlags, implicit: x86ReadsFlags}
	r.defFolded("SETCC*", "*8 = i", func(x x86Exec) { x.put(x.holds(0)) })
	for _, n := range x86Widths[1:] {
		r.defFolded(ofBits("CMOV#r*", n), ofBits("r# = t *# i", n), func(x x86Exec) { x.put(choose(x.holds(2), x.arg(1), x.arg(0))) })
		r.use(ofBits("CMP#rr %a:r#, %b:r#, "+x86SetsFlags+"\n%d:r# = CMOV#rr %d, %a, range(0, 15), "+x86ReadsFlags, n))
	}
	r.use("CMP32rr %a:r32, %b:r32, " + x86SetsFlags + "\n%t:r8 = SETCCr range(0, 15), " + x86ReadsFlags + "\n%d:r32 = MOVZX32rr8 %t")
	// A zero that is made between a compare and its reader must not become an XOR.
	r.use("%t:r32 = MOV32r0 " + x86DeadFlags + "\nCMP32rr %a:r32, %b:r32, " + x86SetsFlags + "\n%d:r32 = CMOV32rr %d, %t, range(0, 15), " + x86ReadsFlags)
	r.beforeAllocation().use("%t:r32 = MOV32r0 " + x86DeadFlags + "\nTEST8rr %a:r8, %a, " + x86SetsFlags + "\n%d:r32 = COPY %t" + x86ShowFlag(x86AnyCode))
	r.implicit = x86DeadFlags + ", " + x86ReadsFlags
	for _, n := range x86Widths[2:] {
		r.def(ofBits("SETB_C#r", n), ofBits("r# =", n), func(x x86Exec) { x.put(x86Holds(x.Exec, 2).sext(1)) })
	}
}
