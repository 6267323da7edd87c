package qemutest

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// All pointers lead into one window of memory, which each function fills first and observes last.
const (
	pointerBase = dataAddr + 0x100
	windowStart = pointerBase - 32
	windowQs    = 8
)

// runnable returns the target's shapes in a form that a real machine can run, and some for the
// opcodes that only passes make. Calls have no arguments, since one stub stands for all callees.
func runnable(shapes []target.Shape) []target.Shape {
	var rows []target.Shape
	for _, s := range slices.Concat(shapes, loweredShapes()) {
		if s.Feature == "calls" && strings.Contains(s.Text, "COPY") {
			continue
		}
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
	add(field+"%d:_(s64) = G_# %a:_(s64), %t1, %t2", "UBFX SBFX")
	add(offset+"%d:_(s32), %e:_(p0) = G_INDEXED_# %p:_(p0)"+moved+"(load (s16), align 1)", "ZEXTLOAD SEXTLOAD")
	add(offset+"%d:_(s32), %e:_(p0) = G_INDEXED_# %p:_(p0)"+moved+"(load (s32), align 1)", "LOAD")
	add(offset+"%e:_(p0) = G_INDEXED_# %a:_(s32), %p:_(p0)"+moved+"(store (s32), align 1)", "STORE")
	return rows
}

// enclose makes all that f depends on or affects pass through asms: its live-ins, and the window.
func enclose(f *mir.Func) {
	var head, tail strings.Builder
	id := 1000
	asm := func(to *strings.Builder, operand string) {
		id++
		fmt.Fprintf(to, "INLINEASM &\"; op %d\", 1, %s\n", id, operand)
	}
	if touchesMemory(f) {
		fmt.Fprintln(&head, "$x16 = MOVi64imm", windowStart)
		fmt.Fprintln(&tail, "$x16 = MOVi64imm", windowStart)
		for i := range windowQs {
			asm(&head, "10, implicit-def $q20")
			fmt.Fprintln(&head, "STRQui $q20, $x16,", i)
			fmt.Fprintln(&tail, "$q20 = LDRQui $x16,", i)
			asm(&tail, "9, $q20")
		}
	}
	first, last := f.Blocks[0], f.Blocks[len(f.Blocks)-1]
	for _, l := range first.LiveIns {
		asm(&head, "10, implicit-def "+l.Reg)
	}
	first.LiveIns, first.Instrs = nil, append(target.ParseShape(head.String()), first.Instrs...)
	last.Instrs = slices.Insert(last.Instrs, len(last.Instrs)-1, target.ParseShape(tail.String())...)
}

func touchesMemory(f *mir.Func) bool {
	for in := range f.Instrs {
		if in.Mem != "" || strings.HasPrefix(in.Opcode, "LD") || strings.HasPrefix(in.Opcode, "ST") {
			return true
		}
	}
	return false
}
