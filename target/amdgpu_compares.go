package target

import "slices"

// addAMDGPUCompares adds what writes and reads SCC and VCC. Every value is uniform, so a mask of
// threads is EXEC or zero, and its low bit speaks for it.
func addAMDGPUCompares(t opcodeTable) {
	for _, sign := range []string{"U", "I"} {
		order := map[string]string{"U": "u", "I": "s"}[sign]
		for name, predicate := range ordered("EQ", "eq", "NE", "ne", "LT", order+"lt", "LE", order+"le", "GT", order+"gt", "GE", order+"ge") {
			holds := predicates[predicate]
			compare := func(x *Exec) Word { return holds(x.get(0).zext(32), x.get(1).zext(32), 32) }
			t.add(Opcode{Operands: 2, Compares: true, Reads: []string{"$exec"}, Eval: func(x *Exec) {
				x.status(true).SetWord(compare(x).sext(1).and(x.implicit("$exec", false).Word()))
			}}, "V_CMP_"+name+"_"+sign+"32_e32")
			if name == "NE" {
				name = "LG"
			}
			t.add(Opcode{Operands: 2, Compares: true, Eval: func(x *Exec) { x.status(true).SetWord(compare(x)) }}, "S_CMP_"+name+"_"+sign+"32")
		}
	}
	t.add(Opcode{Operands: 3, Eval: func(x *Exec) { x.set(0, choose(x.status(false).Word(), x.get(1), x.get(2))) }}, "S_CSELECT_B32", "S_CSELECT_B64")
	t.add(Opcode{Operands: 3, Eval: func(x *Exec) { x.set(0, choose(x.status(false).Word(), x.get(2), x.get(1))) }}, "V_CNDMASK_B32_e32")
	setsSCC := func(name string, scc func(x *Exec) Word) {
		op := *t[name]
		result := op.Eval
		op.Eval = func(x *Exec) {
			result(x)
			x.status(true).SetWord(scc(x))
		}
		t.add(op, name)
	}
	for _, name := range each("S_#", "NOT_B32 NOT_B64 LSHL_B32 LSHR_B32 ASHR_I32") {
		setsSCC(name, func(x *Exec) Word { return predicates["ne"](x.Values[0].Word(), known(0), 64) })
	}
	for _, sign := range []string{"U", "I"} {
		setsSCC("S_ADD_"+sign+"32", func(x *Exec) Word { return sumOverflows(x.get(1), x.get(2), 32, sign == "I") })
		setsSCC("S_SUB_"+sign+"32", func(x *Exec) Word { return differenceOverflows(x.get(1), x.get(2), 32, sign == "I") })
	}
}

func amdgpuCompareShapes() []Shape {
	const (
		exec    = ", implicit $exec"
		compare = "V_CMP_#32_e32 %a:vgpr_32, %b:vgpr_32, implicit-def $vcc" + exec
	)
	return slices.Concat(
		shapes(Shape{Feature: "compares"}, slices.Concat(
			each("S_CMP_#32 %a:sreg_32, %b:sreg_32, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %a, any(32), implicit $scc", "EQ_U LT_I GE_U"),
			each("S_CMP_#32 %a:sreg_32, 0, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %a, any(32), implicit $scc", "LG_U"),
			each("%e:sreg_32 = S_#_B32 %a:sreg_32, %b:sreg_32, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %e, any(32), implicit $scc", "AND OR XOR"),
		)...),
		shapes(Shape{Feature: "compares", Needs: "wave64"}, slices.Concat(
			each(compare+"\n%d:vgpr_32 = V_CNDMASK_B32_e32 %a, %b, implicit $vcc"+exec, "EQ_U LT_I GT_U"),
			each(compare+"\n%e:sreg_64 = COPY $vcc\n%d:sreg_64 = COPY $vcc", "NE_U"),
		)...))
}
