package target

import (
	"fmt"
	"slices"
	"strings"
)

var (
	aarch64Scalars = []genericType{{1, 8}, {1, 16}, {1, 32}, {1, 64}}
	aarch64Vectors = []genericType{{4, 32}, {2, 64}, {8, 16}, {16, 8}, {2, 32}, {4, 16}, {8, 8}}
)

// aarch64Types returns the classes of the generic form. As in the calling convention, the narrow
// scalars are never in a physical register.
func aarch64Types() []*Class {
	var classes []*Class
	add := func(typ string, bytes int, feature string, regs ...string) {
		c := &Class{Name: "_", Type: typ, Key: typ, Bytes: bytes, Lanes: 1, Feature: feature, Forms: Generic, Regs: regs}
		c.From, classes = []*Class{c}, append(classes, c)
	}
	add("s32", 4, "", "$w0", "$w1", "$w2", "$w3", "$s0")
	add("s64", 8, "", "$x0", "$x1", "$x2", "$x3", "$d0")
	add("p0", 8, "memory", "$x0", "$x1", "$x2", "$x3")
	add("s16", 2, "extensions")
	add("s8", 1, "extensions")
	add("s1", 1, "") // every branch needs it
	for _, t := range aarch64Vectors {
		bytes := t.count * t.bits / 8
		letter := arrangement{t.count, t.bits / 8}.class()
		add(t.String(), bytes, "vectors", each("$"+letter+"#", "0 1 2 3")...)
		if bytes == 16 {
			add(t.condition().String(), t.count, "vectors")
		}
	}
	return classes
}

func aarch64Selector() []string {
	return runPass("legalizer,aarch64-postlegalizer-lowering,regbankselect,instruction-select")
}

func aarch64GenericPipelines() []Pipeline {
	const (
		combine  = "aarch64-prelegalizer-combiner"
		lower    = "legalizer,aarch64-postlegalizer-combiner,aarch64-postlegalizer-lowering"
		selector = ",regbankselect,instruction-select"
	)
	pipelines := []Pipeline{
		{Name: "gisel-combiner", Doc: "GlobalISel's combiner before the legalizer", Form: Generic, Args: runPass(combine)},
		{Name: "gisel-legalizer", Doc: "the legalizer", Form: Generic, Args: runPass("legalizer")},
		{Name: "gisel-lowering", Doc: "the legalizer, and the combiner and the lowering after it", Form: Generic, Args: runPass(lower)},
		{
			Name: "gisel-select", Doc: "legalizer, lowering, register banks and instruction selection, with no combiner", Form: Generic,
			Args: aarch64Selector(),
		},
		{Name: "gisel", Doc: "all of these, from the first combiner through selection", Form: Generic, Args: runPass(combine + "," + lower + selector)},
	}
	// What GlobalISel cannot legalize or select is no failure: llc has SelectionDAG to fall back on.
	for i := range pipelines {
		pipelines[i].Args = append(pipelines[i].Args, "-global-isel-abort=0")
	}
	return pipelines
}

func aarch64GenericFlow() Flow {
	branches := []string{"%t:_(s32) = OPAQUE\n%tc:_(s1) = G_TRUNC %t", "%tc:_(s1) = COPY %c:_(s1)"}
	for _, t := range aarch64Scalars[2:] {
		for _, compare := range (genericShapes{genericType: t}).comparisons("%tc") {
			branches = append(branches, t.text(compare))
		}
	}
	for i := range branches {
		branches[i] += "\nG_BRCOND %tc, %bb.0"
	}
	return Flow{Jump: "G_BR %bb.0", Return: "RET_ReallyLR", Branches: branches}
}

// addAArch64Generic adds the generic shapes, and the generic opcodes that only AArch64 has.
func addAArch64Generic(isa *instructionSet) {
	isa.shapes = slices.Concat(isa.shapes, shapesOfTypes(aarch64Scalars, aarch64Vectors), shapes(Shape{Feature: "calls", Forms: Generic},
		"BL &callee"+aarch64Call,
		"$x0 = COPY %a:_(s64)\nBL &callee"+aarch64Call+", implicit $x0, implicit-def $w0\n%d:_(s32) = COPY $w0"))
	t := isa.opcodes
	vector := func(name string, operands int, eval func(x *Exec, v arrangement)) {
		t.generic(Opcode{Operands: operands, Eval: func(x *Exec) {
			if o := &x.Instr.Operands[0]; o.Bits%8 != 0 || o.Bits > 64 {
				x.unsupported(0)
			} else {
				eval(x, arrangement{o.Elems, o.Bits / 8})
			}
		}}, name)
	}
	for _, p := range permutes {
		vector("G_"+p.name, 3, func(x *Exec, v arrangement) { v.permute(x, p) })
	}
	for _, bits := range []int{8, 16, 32, 64} {
		t.elementwise(3, func(x *Exec, _, _ int) Word { return x.typed(1, int(x.typed(2, 0).Bits&255)) }, fmt.Sprint("G_DUPLANE", bits))
		if bits > 8 {
			vector(fmt.Sprint("G_REV", bits), 2, func(x *Exec, v arrangement) { v.reverse(x, bits) })
		}
	}
	vector("G_EXT", 4, func(x *Exec, v arrangement) {
		bytes, first := arrangement{v.count * v.size, 1}, int(x.typed(3, 0).Bits&255)
		bytes.fill(x, func(k int) Word { return bytes.either(x, first+k) })
	})
	t.elementwise(2, func(x *Exec, _, _ int) Word { return x.typed(1, 0) }, "G_DUP")
	for name, shift := range map[string]binaryOp{"G_VLSHR": shiftRight, "G_VASHR": shiftArithmetic} {
		t.elementwise(3, func(x *Exec, k, n int) Word { return shift(x.typed(1, k), x.get(2), n) }, name)
	}
	for _, name := range []string{"G_UMULL", "G_SMULL"} {
		signed := strings.Contains(name, "S")
		t.elementwise(3, func(x *Exec, k, n int) Word {
			return x.typed(1, k).extend(n, signed).mul(x.typed(2, k).extend(n, signed))
		}, name)
	}
	t.elementwise(4, func(x *Exec, k, _ int) Word { return blend(x.typed(1, k), x.typed(2, k), x.typed(3, k)) }, "G_BSP")
	sums := map[string]func(x *Exec, src int){"uaddlv": sumAcross, "uaddlp": sumPairs}
	for name, sum := range sums {
		t.generic(Opcode{Operands: 2, Eval: func(x *Exec) { sum(x, 1) }}, "G_"+strings.ToUpper(name))
	}
	// Older releases count bits with the intrinsics.
	t.generic(Opcode{Operands: 3, Eval: func(x *Exec) {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSuffix(x.Instr.Ops[1].Text, ")"), "intrinsic(@llvm.aarch64.neon."), ".")
		if sum := sums[name]; sum != nil {
			sum(x, 2)
		} else {
			x.unsupported(1)
		}
	}}, "G_INTRINSIC")
	isa.shapes = append(isa.shapes, shapes(Shape{Feature: "vectors", Forms: Generic},
		"%d:_(s32) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.uaddlv), %a:_(<8 x s8>)",
		"%d:_(<4 x s32>) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.uaddlp), %a:_(<8 x s16>)")...)
}

// sumAcross puts the sum of a vector's elements in the first element of the result.
func sumAcross(x *Exec, src int) {
	var sum Word
	for k := range x.Instr.Operands[src].Elems {
		sum = sum.add(x.typed(src, k))
	}
	x.fillTyped(0, func(k int) Word { return choose(truth(k == 0), sum, known(0)) })
}

func sumPairs(x *Exec, src int) {
	x.fillTyped(0, func(k int) Word { return x.typed(src, 2*k).add(x.typed(src, 2*k+1)) })
}
