package amdgpu

import (
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addCompares adds what writes and reads SCC and VCC. Every value is uniform, so a mask of
// threads is EXEC or zero, and its low bit speaks for it.
func addCompares(t *target.ISA) {
	for _, sign := range []string{"U", "I"} {
		order := map[string]string{"U": "u", "I": "s"}[sign]
		for name, predicate := range target.Pairs("EQ", "eq", "NE", "ne", "LT", order+"lt", "LE", order+"le", "GT", order+"gt", "GE", order+"ge") {
			holds := word.Predicates[predicate]
			compare := func(x *target.Exec) word.Word { return holds(x.Get(0).Zext(32), x.Get(1).Zext(32), 32) }
			t.Define(target.Opcode{Operands: 2, Compares: true, Reads: []string{"$exec"}, Eval: func(x *target.Exec) {
				x.Status(true).SetWord(compare(x).Sext(1).And(x.Implicit("$exec", false).Word()))
			}}, "V_CMP_"+name+"_"+sign+"32_e32")
			if name == "NE" {
				name = "LG"
			}
			t.Define(target.Opcode{Operands: 2, Compares: true, Eval: func(x *target.Exec) { x.Status(true).SetWord(compare(x)) }}, "S_CMP_"+name+"_"+sign+"32")
		}
	}
	t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Set(0, word.Choose(x.Status(false).Word(), x.Get(1), x.Get(2))) }}, "S_CSELECT_B32", "S_CSELECT_B64")
	t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Set(0, word.Choose(x.Status(false).Word(), x.Get(2), x.Get(1))) }}, "V_CNDMASK_B32_e32")
	setsSCC := func(name string, scc func(x *target.Exec) word.Word) {
		op := *t.Lookup(name)
		result := op.Eval
		op.Eval = func(x *target.Exec) {
			result(x)
			x.Status(true).SetWord(scc(x))
		}
		t.Define(op, name)
	}
	for _, name := range target.Each("S_#", "NOT_B32 NOT_B64 LSHL_B32 LSHR_B32 ASHR_I32") {
		setsSCC(name, func(x *target.Exec) word.Word { return word.Predicates["ne"](x.Values[0].Word(), word.Known(0), 64) })
	}
	for _, sign := range []string{"U", "I"} {
		setsSCC("S_ADD_"+sign+"32", func(x *target.Exec) word.Word { return target.SumOverflows(x.Get(1), x.Get(2), 32, sign == "I") })
		setsSCC("S_SUB_"+sign+"32", func(x *target.Exec) word.Word { return target.DifferenceOverflows(x.Get(1), x.Get(2), 32, sign == "I") })
	}
}

func compareShapes() []target.Shape {
	const (
		exec    = ", implicit $exec"
		compare = "V_CMP_#32_e32 %a:vgpr_32, %b:vgpr_32, implicit-def $vcc" + exec
	)
	return slices.Concat(
		target.Shapes(target.Shape{Feature: "compares"}, slices.Concat(
			target.Each("S_CMP_#32 %a:sreg_32, %b:sreg_32, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %a, any(32), implicit $scc", "EQ_U LT_I GE_U"),
			target.Each("S_CMP_#32 %a:sreg_32, 0, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %a, any(32), implicit $scc", "LG_U"),
			target.Each("%e:sreg_32 = S_#_B32 %a:sreg_32, %b:sreg_32, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %e, any(32), implicit $scc", "AND OR XOR"),
		)...),
		target.Shapes(target.Shape{Feature: "compares", Needs: "wave64"}, slices.Concat(
			target.Each(compare+"\n%d:vgpr_32 = V_CNDMASK_B32_e32 %a, %b, implicit $vcc"+exec, "EQ_U LT_I GT_U"),
			target.Each(compare+"\n%e:sreg_64 = COPY $vcc\n%d:sreg_64 = COPY $vcc", "NE_U"),
		)...))
}
