package aarch64

import (
	"fmt"
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

var (
	scalars = []target.GenericType{{Count: 1, Bits: 8}, {Count: 1, Bits: 16}, {Count: 1, Bits: 32}, {Count: 1, Bits: 64}}
	vectors = []target.GenericType{{Count: 4, Bits: 32}, {Count: 2, Bits: 64}, {Count: 8, Bits: 16}, {Count: 16, Bits: 8}, {Count: 2, Bits: 32}, {Count: 4, Bits: 16}, {Count: 8, Bits: 8}}
)

// types returns the classes of the generic form. As in the calling convention, the narrow
// scalars are never in a physical register.
func types() []*target.Class {
	var classes []*target.Class
	add := func(typ string, bytes int, feature string, regs ...string) {
		c := &target.Class{Name: "_", Type: typ, Key: typ, Bytes: bytes, Lanes: 1, Feature: feature, Forms: target.Generic, Regs: regs}
		c.From, classes = []*target.Class{c}, append(classes, c)
	}
	add("s32", 4, "", "$w0", "$w1", "$w2", "$w3", "$s0")
	add("s64", 8, "", "$x0", "$x1", "$x2", "$x3", "$d0")
	add("p0", 8, "memory", "$x0", "$x1", "$x2", "$x3")
	add("s16", 2, "extensions")
	add("s8", 1, "extensions")
	add("s1", 1, "") // every branch needs it
	for _, t := range vectors {
		bytes := t.Count * t.Bits / 8
		letter := arrangement{t.Count, t.Bits / 8}.class()
		add(t.String(), bytes, "vectors", target.Each("$"+letter+"#", "0 1 2 3")...)
		if bytes == 16 {
			add(t.Condition().String(), t.Count, "vectors")
		}
	}
	return classes
}

func aarch64Selector() []string {
	return target.RunPass("legalizer,aarch64-postlegalizer-lowering,regbankselect,instruction-select")
}

func genericPipelines() []target.Pipeline {
	const (
		combine  = "aarch64-prelegalizer-combiner"
		lower    = "legalizer,aarch64-postlegalizer-combiner,aarch64-postlegalizer-lowering"
		selector = ",regbankselect,instruction-select"
	)
	pipelines := []target.Pipeline{
		{Name: "gisel-combiner", Doc: "GlobalISel's combiner before the legalizer", Form: target.Generic, Args: target.RunPass(combine)},
		{Name: "gisel-legalizer", Doc: "the legalizer", Form: target.Generic, Args: target.RunPass("legalizer")},
		{Name: "gisel-lowering", Doc: "the legalizer, and the combiner and the lowering after it", Form: target.Generic, Args: target.RunPass(lower)},
		{
			Name: "gisel-select", Doc: "legalizer, lowering, register banks and instruction selection, with no combiner", Form: target.Generic,
			Args: aarch64Selector(),
		},
		{Name: "gisel", Doc: "all of these, from the first combiner through selection", Form: target.Generic, Args: target.RunPass(combine + "," + lower + selector)},
	}
	// What GlobalISel cannot legalize or select is no failure: llc has SelectionDAG to fall back on.
	for i := range pipelines {
		pipelines[i].Args = append(pipelines[i].Args, "-global-isel-abort=0")
	}
	return pipelines
}

func genericFlow() target.Flow {
	branches := []string{"%t:_(s32) = OPAQUE\n%tc:_(s1) = G_TRUNC %t", "%tc:_(s1) = COPY %c:_(s1)"}
	for _, t := range scalars[2:] {
		for _, compare := range (target.GenericShapes{GenericType: t}).Comparisons("%tc") {
			branches = append(branches, t.Text(compare))
		}
	}
	for i := range branches {
		branches[i] += "\nG_BRCOND %tc, %bb.0"
	}
	return target.Flow{Jump: "G_BR %bb.0", Return: "RET_ReallyLR", Branches: branches}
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
