package machinetest

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirfuzz/target"
)

func TestAArch64AgreesWithQEMU(t *testing.T) {
	h := newHarness(t, &machine{
		name: "aarch64", cpus: []string{"generic"}, emulator: "qemu-aarch64",
		// X28 and X27 point into the input and the output tape, and X26 is for scratch.
		args:    []string{"-mtriple=aarch64", "-mattr=+reserve-x26,+reserve-x27,+reserve-x28", "-global-isel-abort=0"},
		generic: []string{"legalizer,aarch64-postlegalizer-lowering", "regbankselect,instruction-select"},
		expand:  "aarch64-expand-pseudo", emit: "branch-relaxation",
		runnable: aarch64Runnable,
		vector:   "$q20", store: "$x16 = MOVi64imm %d\nSTRQui $q20, $x16, 0", load: "$x16 = MOVi64imm %d\n$q20 = LDRQui $x16, 0",
		flags: "$nzcv", placeFlags: func(flags uint64) uint64 { return flags & 15 << 28 },
		transfer: aarch64Transfer, driver: aarch64Driver, entry: textAddr + 12, relocation: aarch64Relocation,
	})
	h.standIn = aarch64StandIn(h.target)
	h.run()
}

// aarch64StandIn leaves out the opcodes that the generator does not use. Most of those are checked one at a time.
func aarch64StandIn(t *target.Target) func(opcode string) string {
	used := map[string]bool{}
	for _, s := range slices.Concat(t.Shapes, loweredShapes()) {
		for _, in := range target.ParseShape(s.Text) {
			used[in.Opcode] = used[in.Opcode] || s.Needs == ""
		}
	}
	return func(opcode string) string {
		if used[opcode] || t.Semantics.Lookup(opcode).Kind == target.Branch && opcode != "BCcc" {
			return opcode
		}
		return ""
	}
}

func aarch64Transfer(number int, uses, defs []string) string {
	letter := func(reg string) string {
		if reg == "fp" || reg == "lr" {
			return "X"
		}
		return strings.ToUpper(reg[:1])
	}
	text := fmt.Sprintf("$x26 = MOVZXi %d, 0\n", number)
	for _, reg := range append([]string{"x26"}, uses...) {
		text += fmt.Sprintf("early-clobber $x27 = STR%spost $%s, $x27, %d\n", letter(reg), reg, slot)
	}
	for _, reg := range defs {
		after := ""
		if reg == "nzcv" {
			const systemRegisterNZCV = 55824
			reg, after = "x26", fmt.Sprintf("MSR %d, $x26, implicit-def $nzcv\n", systemRegisterNZCV)
		}
		text += fmt.Sprintf("early-clobber $x28, $%s = LDR%spost $x28, %d\n", reg, letter(reg), slot) + after
	}
	return text
}

func aarch64Driver(calls []call, addr, size int) []string {
	lines := []string{fmt.Sprint("callee: mov x26, ", callNumber), fmt.Sprint("str x26, [x27], ", slot), "ret"}
	set := func(reg string, n int) {
		lines = append(lines, fmt.Sprintf("movz %s, %d; movk %s, %d, lsl 16", reg, n&0xFFFF, reg, n>>16))
	}
	for _, c := range calls {
		set("x28", inputAddr+c.input)
		set("x27", addr+c.output)
		lines = append(lines, "bl "+c.name)
	}
	set("x1", addr)
	set("x2", size)
	return append(lines, "mov x0, 1; mov x8, 64; svc 0", "mov x0, 0; mov x8, 93; svc 0") // write and exit
}

func aarch64Relocation(kind uint32, at, to int) (bits int, ok bool) {
	switch elf.R_AARCH64(kind) {
	case elf.R_AARCH64_CALL26, elf.R_AARCH64_JUMP26:
		return (to - at) >> 2 & (1<<26 - 1), true
	case elf.R_AARCH64_ADR_PREL_PG_HI21:
		pages := to>>12 - at>>12
		return pages&3<<29 | pages>>2&(1<<19-1)<<5, true
	case elf.R_AARCH64_LDST64_ABS_LO12_NC:
		return to & 0xFFF >> 3 << 10, true
	case elf.R_AARCH64_LDST128_ABS_LO12_NC:
		return to & 0xFFF >> 4 << 10, true
	}
	return 0, false
}

// aarch64Runnable returns the target's shapes in a form that a real machine can run, and some for the
// opcodes that only passes make.
func aarch64Runnable(shapes []target.Shape) []target.Shape {
	var rows []target.Shape
	for _, s := range slices.Concat(shapes, loweredShapes()) {
		// An index that is zero-extended must not be negative, so it gets a shape of its own.
		for _, text := range slices.Compact([]string{s.Text, strings.Replace(s.Text, "%i:w, range(0, 1)", "%i:w, 0", 1)}) {
			s.Text = confine(text)
			rows = append(rows, s)
		}
	}
	return rows
}

// confine computes a shape's pointer, index and callee from its inputs, so that they are in range.
func confine(text string) string {
	for _, hole := range []struct{ old, new, lines string }{
		{"%i:w, range(0, 1)", "%ti, 1", "%ti:w = SBFMWri %zi:w, 0, 1"},
		{"%i:w, 0", "%ti, 0", "%ti:w = UBFMWri %zi:w, 0, 1"},
		{"%i:x", "%ti", "%ti:x = SBFMXri %zi:x, 0, 1"},
		{"%i:_(s64)", "%ti", "%ti:_(s64) = G_SEXT_INREG %zi:_(s64), 3"},
		{"%f:x", "%tf", fmt.Sprintf("%%tf:x = MOVi64imm %d", textAddr)},
		{"%p:xsp", "%q", fmt.Sprintf("%%tp:x = UBFMXri %%zp:x, 0, 3\n%%tb:x = MOVi64imm %d\n%%q:xsp = ADDXrr %%tp, %%tb", pointerBase)},
		{"%p:_(p0)", "%tq", fmt.Sprintf("%%tp:_(s64) = G_SEXT_INREG %%zp:_(s64), 4\n%%tb:_(s64) = G_CONSTANT i64 %d\n"+
			"%%ts:_(s64) = G_ADD %%tp, %%tb\n%%tq:_(p0) = G_INTTOPTR %%ts", pointerBase)},
	} {
		if strings.Contains(text, hole.old) {
			text = hole.lines + "\n" + strings.ReplaceAll(text, hole.old, hole.new)
		}
	}
	return strings.ReplaceAll(text, "%p,", "%q,")
}

// loweredShapes use the generic opcodes that the combiners and the legalizer make.
func loweredShapes() []target.Shape {
	const (
		lane   = "%t:_(s64) = G_CONSTANT oneof(i64 0 | i64 1)\n"
		amount = "%t:_(s32) = G_CONSTANT oneof(i32 1 | i32 4 | i32 7)\n"
		field  = "%t1:_(s64) = G_CONSTANT oneof(i64 0 | i64 9)\n%t2:_(s64) = G_CONSTANT oneof(i64 1 | i64 20)\n"
		offset = "%t:_(s64) = G_CONSTANT oneof(i64 -3 | i64 8)\n"
		moved  = ", %t, range(0, 1) :: "
	)
	var rows []target.Shape
	add := func(text, words string) {
		for word := range strings.FieldsSeq(words) {
			full := strings.NewReplacer("#", word, ":B", ":_(<16 x s8>)", ":H", ":_(<8 x s16>)", ":S", ":_(<4 x s32>)", ":D", ":_(<2 x s64>)").Replace(text)
			rows = append(rows, target.Shape{Feature: "shuffles", Forms: target.Generic, Text: full})
		}
	}
	add("%d:H = G_# %a:H, %b:H", "ZIP1 ZIP2 UZP1 UZP2 TRN1 TRN2")
	add("%d:B = G_# %a:B", "REV16 REV32 REV64")
	add(lane+"%d:B = G_# %a:B, %t", "DUPLANE8")
	add(lane+"%d:H = G_# %a:H, %t", "DUPLANE16")
	add(lane+"%d:S = G_# %a:S, %t", "DUPLANE32")
	add(lane+"%d:D = G_# %a:D, %t", "DUPLANE64")
	add(amount+"%d:B = G_# %a:B, %b:B, %t", "EXT")
	add(amount+"%d:S = G_# %a:S, %t", "VLSHR VASHR")
	add("%d:S = G_# %a:_(s32)", "DUP")
	add("%d:S = G_# %a:S, %b:S, %c:S", "BSP")
	add("%d:S = G_# %a:_(<4 x s16>), %b:_(<4 x s16>)", "UMULL SMULL")
	add("%d:S = G_# %a:H", "UADDLP UADDLV")
	addRealPrograms(add)
	add(field+"%d:_(s64) = G_# %a:_(s64), %t1, %t2", "UBFX SBFX")
	add(offset+"%d:_(s32), %e:_(p0) = G_INDEXED_# %p:_(p0)"+moved+"(load (s16), align 1)", "ZEXTLOAD SEXTLOAD")
	add(offset+"%d:_(s32), %e:_(p0) = G_INDEXED_# %p:_(p0)"+moved+"(load (s32), align 1)", "LOAD")
	add(offset+"%e:_(p0) = G_INDEXED_# %a:_(s32), %p:_(p0)"+moved+"(store (s32), align 1)", "STORE")
	return rows
}

// addRealPrograms adds the generic opcodes that the IRTranslator makes and the generator does not.
func addRealPrograms(add func(text, words string)) {
	const (
		wide     = "%t1:_(s128) = G_MERGE_VALUES %a:_(s64), %b:_(s64)\n%t2:_(s128) = G_MERGE_VALUES %c:_(s64), %a\n"
		halves   = "\n%d:_(s64), %e:_(s64) = G_UNMERGE_VALUES %t3"
		quarters = "%t1:_(s64) = G_SEXT_INREG %a:_(s64), 8\n%t2:_(s64) = G_SITOFP %t1\n%t3:_(s64) = G_FCONSTANT double 4.000000e+00\n%t4:_(s64) = G_FDIV %t2, %t3\n"
	)
	add("%d:_(s64) = G_# %a:_(s64), %b:_(s64)", "FADD FSUB FMUL FDIV FMAXIMUM FMINIMUM FMAXNUM FMINNUM FCOPYSIGN")
	add("%d:S = G_# %a:S, %b:S", "FADD FMUL FMAXIMUM")
	add("%d:_(s32) = G_# %a:_(s32)", "FNEG FABS FSQRT FCEIL FFLOOR FRINT FNEARBYINT INTRINSIC_TRUNC INTRINSIC_ROUND INTRINSIC_ROUNDEVEN SITOFP UITOFP")
	add("%d:_(s32) = G_# %a:_(s32), %b:_(s32), %c:_(s32)", "FMA")
	add("%d:_(s64) = G_# %a:_(s32)", "FPEXT")
	add("%d:_(s32) = G_# %a:_(s64)", "FPTRUNC")
	add(quarters+"%d:_(s64) = G_# %t4", "FPTOSI LROUND INTRINSIC_LRINT")
	add(quarters+"%t5:_(s64) = G_FABS %t4\n%d:_(s32) = G_# %t5", "FPTOUI")
	add("%t:_(s1) = G_FCMP floatpred(#), %a:_(s32), %b:_(s32)\n%d:_(s32) = G_ZEXT %t", "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une")
	add("%t:_(s1) = G_IS_FPCLASS %a:_(s32), #\n%d:_(s32) = G_ZEXT %t", "3 264 516 96 144")
	add("%d:_(s32) = G_VECREDUCE_# %a:S", "ADD AND OR XOR SMAX SMIN UMAX UMIN FMAXIMUM FMINIMUM")
	add("%d:S = G_# %a:S, %b:S", "FCMEQ FCMGE FCMGT")
	add("%d:S = G_# %a:S", "FCMEQZ FCMGEZ FCMGTZ FCMLEZ FCMLTZ")
	add("%d:S = G_# %a:H", "SADDLP SADDLV")
	add("%d:H = G_INTRINSIC intrinsic(@llvm.aarch64.neon.#), %a:H, %b:H", "uabd sabd sqdmulh sqrdmulh uqadd sqsub sshl urshl uhadd srhadd")
	add("%d:B = G_INTRINSIC intrinsic(@llvm.aarch64.neon.#), %a:B, %b:B", "tbl1")
	add(wide+"%t3:_(s128) = G_# %t1, %t2"+halves, "ADD SUB MUL AND OR XOR")
	add(wide+"%t4:_(s128) = G_CONSTANT i128 127\n%t5:_(s128) = G_AND %t2, %t4\n%t3:_(s128) = G_# %t1, %t5"+halves, "SHL LSHR ASHR")
	add(wide+"%t3:_(s1) = G_ICMP intpred(#), %t1, %t2\n%d:_(s32) = G_ZEXT %t3", "eq slt uge")
	add("%t3:_(s128) = G_# %a:_(s64)"+halves, "ZEXT SEXT")
}
