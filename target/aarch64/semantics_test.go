package aarch64

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// flatMemory is memory whose bytes start as zero.
type flatMemory map[uint64]byte

func (m flatMemory) Load(addr uint64, into target.Value) {
	for i := range into.Bits {
		into.Bits[i], into.Poison[i] = m[addr+uint64(i)], 0
	}
}

func (m flatMemory) Store(addr uint64, from target.Value) {
	for i, b := range from.Bits {
		m[addr+uint64(i)] = b
	}
}

func (flatMemory) JumpTarget(table uint64, index word.Word) word.Word {
	return word.Known(table).Add(index)
}

// prepare returns an execution of each line, with registers that hold zero.
func prepare(t *target.Target, text string, memory target.Memory) (execs []*target.Exec) {
	f := mir.NewFunc("f")
	f.Blocks = []*mir.Block{{Instrs: target.ParseShape(text)}}
	instrs := t.Resolve(f).Blocks[0].Instrs
	for i := range instrs {
		x := &target.Exec{Instr: &instrs[i], Values: make([]target.Value, len(instrs[i].Ops)), Memory: memory, Input: true}
		for k, o := range x.Instr.Operands {
			if o.IsReg() && o.Loc != nil {
				x.Values[k] = target.NewValue(o.Loc.Size)
			}
		}
		execs = append(execs, x)
	}
	return execs
}

// run executes lines whose registers do not overlap. It returns the last result, or what went wrong.
// Every symbol lies at 0x12345678, and memory holds that address in the GOT.
func run(t *target.Target, text string) string {
	const symbol = 0x12345678
	memory, registers, entry := flatMemory{}, map[string]target.Value{}, target.NewValue(8)
	entry.SetWord(word.Known(symbol))
	memory.Store(target.GOTEntry(symbol), entry)
	var result target.Value
	for _, x := range prepare(t, text, memory) {
		for k, o := range x.Instr.Ops {
			if x.Instr.Operands[k].Address = symbol; !o.IsDef() {
				x.Values[k].Copy(registers[o.Text])
			}
		}
		x.Instr.Op.Eval(x)
		if problem := x.Fault + x.Broken + x.Undefined; problem != "" {
			return problem
		}
		for k, o := range x.Instr.Ops {
			if o.IsDef() {
				registers[o.Text] = x.Values[k]
			}
		}
		if len(x.Values) > 0 {
			result = x.Values[0]
		}
	}
	return fmt.Sprintf("%#x", result.Word().Bits)
}

// TestWhatQEMUCannotShow covers symbols, promises and the generic opcodes that reach memory.
func TestWhatQEMUCannotShow(t *testing.T) {
	const (
		page    = "target-flags(aarch64-page) @g"
		offset  = "target-flags(aarch64-pageoff, aarch64-nc) @g"
		signing = " implicit-def $lr, implicit $lr, implicit $sp\n"
		link    = "$lr = MOVi64imm 64\n$sp = MOVi64imm 4096\n"
		cell    = "%p:_(p0) = G_GLOBAL_VALUE @g\n%a:_(s32) = G_CONSTANT i32 5\n%b:_(s32) = G_CONSTANT i32 3\nG_STORE %a, %p :: (volatile store (s32))\n"
		reload  = "\n%d:_(s32) = G_LOAD %p :: (load acquire (s32) from %ir.p)"
		byteAt  = "%q:_(p0) = G_CONSTANT i64 8\n%n:_(s64) = G_CONSTANT i64 4\n"
	)
	tg := New()
	for _, c := range []struct{ text, want string }{
		{"$x0 = MOVaddr " + page + ", " + offset, "0x12345678"},
		{"$x0 = ADRP " + page + "\n$x0 = ADDXri $x0, " + offset + ", 0", "0x12345678"},
		{"$x0 = ADRP target-flags(aarch64-page, aarch64-got) @g\n$x0 = LDRXui $x0, target-flags(aarch64-pageoff, aarch64-got, aarch64-nc) @g", "0x12345678"},
		{"$x0 = ADRP target-flags(aarch64-page, aarch64-tls) @g\n$x0 = LDRXui $x0, target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) @g", "0x12345678"},
		{"$x0 = MOVZXi target-flags(aarch64-g0, aarch64-nc) @g, 0\n$x0 = MOVKXi $x0, target-flags(aarch64-g1, aarch64-nc) @g, 16", "0x12345678"},
		{"$x0 = MOVbaseTLS\n$x0 = ADDXri $x0, target-flags(aarch64-hi12, aarch64-tls) @g, 0\n$x0 = ADDXri $x0, " + offset + ", 0", "0x12345678"},
		{"$w0 = MOVi32imm 2147483647\n$w0 = nsw ADDWri $w0, 1, 0", "nsw"},
		{"$w0 = MOVi32imm -1\n$w0 = nsw ADDWri $w0, 2, 0", "0x1"},
		{link + "PACIASP" + signing + "AUTIASP" + signing + "$x0 = COPY $lr", "0x40"},
		{link + "PACIASP" + signing + "XPACLRI" + signing + "$x0 = COPY $lr", "0x40"},
		{"$x1 = MOVi64imm 64\n$x0, $x1 = STGloop_wback 48, $x1, implicit-def $nzcv\n$x0 = COPY $x1", "0x70"},
		{cell + "%c:_(s32) = G_ATOMICRMW_SUB %p, %b :: (load store seq_cst (s32))", "0x5"},
		{cell + "%c:_(s32) = G_ATOMICRMW_SUB %p, %b :: (load store seq_cst (s32))" + reload, "0x2"},
		{cell + "%c:_(s32) = G_ATOMIC_CMPXCHG %p, %a, %b :: (load store acquire acquire 4)" + reload, "0x3"},
		{cell + "%c:_(s32) = G_ATOMIC_CMPXCHG %p, %b, %b :: (load store acquire acquire 4)" + reload, "0x5"},
		{cell + byteAt + "G_MEMCPY %q, %p, %n, 0\n%d:_(s32) = G_LOAD %q :: (load (s32))", "0x5"},
		{cell + byteAt + "%v:_(s8) = G_TRUNC %b\nG_MEMSET %p, %v, %n, 0" + reload, "0x3030303"},
		{cell + "%d:_(s1) = G_LOAD %p :: (load (s1))", "breaks what a G_ASSERT says"},
		{cell + "%n:_(s64) = G_CONSTANT i64 -8\n%q:_(p0) = nusw inbounds G_PTR_ADD %p, %n", "0x12345670"},
		{cell + "%n:_(s64) = G_CONSTANT i64 -8\n%q:_(p0) = nuw G_PTR_ADD %p, %n", "nuw"},
		{"%a:_(s32) = G_FCONSTANT float 0x7FF8000020000000", "0x7fc00001"},
		{"%a:_(s64) = G_FCONSTANT double 1.000000e+10\n%b:_(s32) = G_FPTOSI %a", "converts a value that does not fit"},
		{"%a:_(s128) = G_CONSTANT i128 -1\n%b:_(s128) = nuw G_ADD %a, %a", "nuw"},
		{"%a:_(s8) = G_CONSTANT i8 -3\n%b:_(s8) = G_CONSTANT i8 -128\n%c:_(s8) = G_SAVGCEIL %a, %b", "0xbf"},
		{"%a:_(s16) = G_CONSTANT i16 -300\n%b:_(s8) = G_TRUNC_SSAT_S %a", "0x80"},
	} {
		if got := run(tg, c.text); strings.TrimPrefix(got, "breaks its flag ") != c.want {
			t.Errorf("%s\ngives %s, want %s", c.text, got, c.want)
		}
	}
	if got := run(tg, link+"PACIASP"+signing+"$sp = MOVi64imm 4080\nAUTIASP"+signing+"$x0 = COPY $lr"); got == "0x40" {
		t.Error("a return address is authentic with the wrong stack pointer")
	}
}

// TestOddOperandsDoNotPanic gives each opcode operands of the wrong kinds and sizes.
func TestOddOperandsDoNotPanic(t *testing.T) {
	tg, random := New(), rand.New(rand.NewPCG(1, 2))
	physical := []string{"$x1", "$w2", "$b3", "$q4_q5", "$noreg", "0", "1", "-70", "999999", "@g", "%stack.0"}
	generic := []string{"%a:_(s1)", "%b:_(s8)", "%c:_(s64)", "%e:_(s128)", "%f:_(<3 x s16>)", "%g:_(<2 x s128>)", "%h:_(p0)", "0", "-1", "intpred(eq)"}
	for _, name := range tg.Opcodes() {
		tries, options := 4, physical
		if strings.HasPrefix(name, "G_") {
			tries, options = 200, generic
		}
		for range tries {
			op, operands := prepare(tg, name, nil)[0].Instr.Op, []string{}
			for range op.Operands {
				operands = append(operands, options[random.IntN(len(options))])
			}
			text := name + " " + strings.Join(operands, ", ") + []string{"", " :: (load (s1))", " :: (store (s64))"}[random.IntN(3)]
			if op.Eval == nil {
				break
			}
			func() {
				defer func() {
					if r := recover(); r != nil {
						t.Errorf("%s: %v", text, r)
					}
				}()
				op.Eval(prepare(tg, text, flatMemory{})[0])
			}()
		}
	}
}
