package x86

import (
	"math/bits"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The bits of EFLAGS that conditions test. All but OF are where the machine has them.
const (
	carryFlag    = 0
	parityFlag   = 2
	overflowFlag = 3
	zeroFlag     = 6
	signFlag     = 7
)

// eflags returns the flags for a result of n bits.
func eflags(result, carry, overflow word.Word, n int) word.Word {
	result = result.Zext(n)
	flags := flagAt(carry, carryFlag).Xor(flagAt(overflow, overflowFlag)).Xor(flagAt(result.Shr(n-1), signFlag))
	flags.Bits |= uint64(^bits.OnesCount8(uint8(result.Bits))&1) << parityFlag
	if result.Bits == 0 {
		flags.Bits |= 1 << zeroFlag
	}
	if result.Poison != 0 {
		flags.Poison |= 1 << zeroFlag
	}
	if uint8(result.Poison) != 0 {
		flags.Poison |= 1 << parityFlag
	}
	return flags
}

func flagAt(w word.Word, bit int) word.Word { return w.Zext(1).Shl(bit) }

// isZero returns whether w is 0.
func isZero(w word.Word) word.Word { return word.Truth(w.Bits == 0, w) }

// setFlags writes the flags, except those whose bits are listed, which stay poison.
func (x exec) setFlags(w word.Word, undefined ...int) {
	if x.noFlags {
		return
	}
	var keep uint64
	for _, bit := range undefined {
		keep |= 1 << bit
	}
	flags := x.Status(true)
	flags.SetWord(word.Word{Bits: w.Bits&^keep | flags.Word().Bits&keep, Poison: w.Poison | keep})
}

// compare tells the oracle what the flags turn on, unless nothing reads them.
func (x exec) compare(a, b word.Word, n int) {
	for i := x.count; i < len(x.Instr.Operands); i++ {
		if o := &x.Instr.Operands[i]; o.Role == target.Status && o.IsDef() && !o.Has(mir.Dead) {
			x.Compare(a, b, n)
			return
		}
	}
}

// conditions are the condition codes, by number. Before LLVM 9 they were part of an opcode's name.
var conditions = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")

// below is the condition that holds if the carry is set.
const below = 2

// holds returns whether a condition holds.
func holds(x *target.Exec, code int) word.Word {
	flags := x.Status(false).Word()
	var w word.Word
	switch code >> 1 {
	case 0:
		w = flags.Shr(overflowFlag)
	case 1:
		w = flags.Shr(carryFlag)
	case 2:
		w = flags.Shr(zeroFlag)
	case 3:
		w = flags.Shr(carryFlag).Or(flags.Shr(zeroFlag))
	case 4:
		w = flags.Shr(signFlag)
	case 5:
		w = flags.Shr(parityFlag)
	case 6:
		w = flags.Shr(signFlag).Xor(flags.Shr(overflowFlag))
	default:
		w = flags.Shr(signFlag).Xor(flags.Shr(overflowFlag)).Or(flags.Shr(zeroFlag))
	}
	return w.Xor(word.Known(uint64(code))).Zext(1)
}

// holds returns whether the condition in source i holds.
func (x exec) holds(i int) word.Word { return holds(x.Exec, x.Field(x.sources[i].at, 16)) }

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

func conditionalMove(x exec) { x.put(word.Choose(x.holds(2), x.arg(1), x.arg(0))) }

// addConditionals adds what reads a condition, and the compares that it follows.
func addConditionals(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "compares"}, imm: anyCode, before: anyFlags, implicit: readsFlags}
	r.defFolded("SETCC*", "*8 = i", func(x exec) { x.put(x.holds(0)) })
	for _, n := range widths[1:] {
		r.defFolded(ofBits("CMOV#r*", n), ofBits("r# = t *# i", n), conditionalMove)
		r.use(ofBits("CMP#rr %a:r#, %b:r#, "+setsFlags+"\n%d:r# = CMOV#rr %d, %a, range(0, 15), "+readsFlags, n))
	}
	r.use("CMP32rr %a:r32, %b:r32, " + setsFlags + "\n%t:r8 = SETCCr range(0, 15), " + readsFlags + "\n%d:r32 = MOVZX32rr8 %t")
	// A zero that is made between a compare and its reader must not become an XOR.
	r.use("%t:r32 = MOV32r0 " + deadFlags + "\nCMP32rr %a:r32, %b:r32, " + setsFlags + "\n%d:r32 = CMOV32rr %d, %t, range(0, 15), " + readsFlags)
	r.beforeAllocation().use("%t:r32 = MOV32r0 " + deadFlags + "\nTEST8rr %a:r8, %a, " + setsFlags + "\n%d:r32 = COPY %t" + showFlag(anyCode))
	r.implicit = deadFlags + ", " + readsFlags
	for _, n := range widths[2:] {
		r.def(ofBits("SETB_C#r", n), ofBits("r# =", n), func(x exec) { x.put(holds(x.Exec, below).Sext(1)) })
	}
}

// choose copies source 1 to the result if the truth value second is 1, and else source 0.
func (x exec) choose(second word.Word) {
	if second.Poison == 0 {
		x.Values[0].Copy(x.value(int(second.Bits)))
	} else {
		copy(x.Values[0].Bits, x.value(int(second.Bits)).Bits)
	}
}

// addSelects adds the pseudos that become branches, and the spellings of LLVM 8.
func addSelects(isa *target.ISA) {
	r := opcodes(isa)
	for class := range strings.FieldsSeq("GR8 GR16 GR32 FR16 FR32 FR64 FR16X FR32X FR64X VR64 VR128 VR128X VR256 VR256X VR512 VK1 VK2 VK4 VK8 VK16 VK32 VK64") {
		r.as(target.Pseudo).def("CMOV_"+class, "r512 = r512 r512 i", func(x exec) { x.choose(x.holds(2)) })
	}
	for code, name := range conditions {
		r.defFolded("SET"+name+"*", "*8 =", func(x exec) { x.put(holds(x.Exec, code)) })
		for _, n := range widths[1:] {
			r.defFolded(ofBits("CMOV"+name+"#r*", n), ofBits("r# = t *#", n), func(x exec) { x.put(word.Choose(holds(x.Exec, code), x.arg(1), x.arg(0))) })
		}
	}
	r.defEach("SETB_C8r SETB_C16r", "r16 =", func(x exec) { x.put(holds(x.Exec, below).Sext(1)) })
}
