package aarch64

import (
	"fmt"
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

var (
	scalars = target.Scalars
	vectors = []target.GenericType{{Count: 4, Bits: 32}, {Count: 2, Bits: 64}, {Count: 8, Bits: 16}, {Count: 16, Bits: 8}, {Count: 2, Bits: 32}, {Count: 4, Bits: 16}, {Count: 8, Bits: 8}}
)

// types returns the classes of the generic form.
func types() []*target.Class {
	pointers := target.Each("$x#", "0 1 2 3")
	return target.TypeClasses(vectors, func(t target.GenericType) []string {
		switch {
		case t.Count > 1:
			return target.Each("$"+arrangement{t.Count, t.Bits / 8}.class()+"#", "0 1 2 3")
		case t.Bits == 32:
			return append(target.Each("$w#", "0 1 2 3"), "$s0")
		}
		return slices.Concat(pointers, []string{"$d0"})
	}, pointers)
}

const selector = "legalizer,aarch64-postlegalizer-lowering,regbankselect,instruction-select"

func genericPipelines() []target.Pipeline {
	const (
		combine = "aarch64-prelegalizer-combiner"
		lower   = "legalizer,aarch64-postlegalizer-combiner,aarch64-postlegalizer-lowering"
	)
	return []target.Pipeline{
		target.GenericPipeline("gisel-combiner", "GlobalISel's combiner before the legalizer", combine),
		target.GenericPipeline("gisel-legalizer", "the legalizer", "legalizer"),
		target.GenericPipeline("gisel-lowering", "the legalizer, and the combiner and the lowering after it", lower),
		target.GenericPipeline("gisel-select", "legalizer, lowering, register banks and instruction selection, with no combiner", selector),
		target.GenericPipeline("gisel", "all of these, from the first combiner through selection", combine+","+lower+",regbankselect,instruction-select"),
	}
}

// addGeneric adds the generic shapes, and the generic opcodes that only AArch64 has.
func addGeneric(isa *target.ISA) {
	isa.Shapes = slices.Concat(isa.Shapes, target.ShapesOfTypes(scalars, vectors), target.Shapes(target.Shape{Feature: "calls", Forms: target.Generic},
		"BL &callee"+call,
		"$x0 = COPY %a:_(s64)\nBL &callee"+call+", implicit $x0, implicit-def $w0\n%d:_(s32) = COPY $w0"))
	t := isa
	vector := func(name string, operands int, eval func(x *target.Exec, v arrangement)) {
		t.Generic(target.Opcode{Operands: operands, Eval: func(x *target.Exec) {
			if o := &x.Instr.Operands[0]; o.Bits%8 != 0 || o.Bits > 64 {
				x.Unsupported(0)
			} else {
				eval(x, arrangement{o.Elems, o.Bits / 8})
			}
		}}, name)
	}
	for _, p := range word.Permutes {
		vector("G_"+p.Name, 3, func(x *target.Exec, v arrangement) { v.permute(x, p) })
	}
	for _, bits := range []int{8, 16, 32, 64} {
		t.Elementwise(3, func(x *target.Exec, _, _ int) word.Word { return x.Typed(1, int(x.Typed(2, 0).Bits&255)) }, fmt.Sprint("G_DUPLANE", bits))
		if bits > 8 {
			vector(fmt.Sprint("G_REV", bits), 2, func(x *target.Exec, v arrangement) { v.reverse(x, bits) })
		}
	}
	vector("G_EXT", 4, func(x *target.Exec, v arrangement) {
		bytes, first := arrangement{v.count * v.size, 1}, int(x.Typed(3, 0).Bits&255)
		bytes.fill(x, func(k int) word.Word { return bytes.either(x, first+k) })
	})
	t.Elementwise(2, func(x *target.Exec, _, _ int) word.Word { return x.Typed(1, 0) }, "G_DUP")
	for name, shift := range map[string]word.BinaryOp{"G_VLSHR": word.ShiftRight, "G_VASHR": word.ShiftArithmetic} {
		t.Elementwise(3, func(x *target.Exec, k, n int) word.Word { return shift(x.Typed(1, k), x.Get(2), n) }, name)
	}
	t.Elementwise(4, func(x *target.Exec, k, _ int) word.Word {
		return word.Blend(x.Typed(1, k), x.Typed(2, k), x.Typed(3, k))
	}, "G_BSP")
	for _, op := range floatComparisons {
		t.Elementwise(2, func(x *target.Exec, k, n int) word.Word { return op.F(x.Typed(1, k), word.Known(0), n).Sext(1) }, "G_FCM"+op.Name+"Z")
		if op.Name[0] != 'L' {
			t.Elementwise(3, func(x *target.Exec, k, n int) word.Word { return op.F(x.Typed(1, k), x.Typed(2, k), n).Sext(1) }, "G_FCM"+op.Name)
		}
	}
	for _, s := range signs {
		t.Elementwise(2, func(x *target.Exec, k, n int) word.Word {
			return s.toFloat(x.Typed(1, k), n, x.Instr.Operands[0].Bits, 0)
		}, "G_"+s.letter+"ITOF")
	}
	t.Define(target.Opcode{Kind: target.Ignored}, "G_AARCH64_PREFETCH")
	// A global that has a target flag is its page, to which a G_ADD_LOW adds the rest.
	t.Generic(target.Opcode{Operands: 2, Eval: func(x *target.Exec) {
		if x.Set(0, x.Constant(1)); x.HasTargetFlag(1, "aarch64-page") {
			x.Set(0, addressPart(x, 1))
		}
	}}, "G_GLOBAL_VALUE")
	addIntrinsics(isa)
	isa.Shapes = append(isa.Shapes, target.Shapes(target.Shape{Feature: "vectors", Forms: target.Generic},
		"%d:_(s32) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.uaddlv), %a:_(<8 x s8>)",
		"%d:_(<4 x s32>) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.uaddlp), %a:_(<8 x s16>)")...)
}
