package target

import "strings"

// A scalable register has the least length that LLVM allows. A Z register has one more byte,
// which stands for all that it has above its Q.
const (
	zBytes         = 17
	predicateBytes = 2
)

// aarch64Scalable reads "z3", "z0_z8", "p1_p2" and "pn8", which is another name for P8.
func aarch64Scalable(name string) *PhysReg {
	r := &PhysReg{}
	for part := range strings.SplitSeq(name, "_") {
		if n, ok := numbered(part, "z", 32); ok {
			r.Bank, r.Spans, r.Size = "zpr", append(r.Spans, Span{fprBase + 16*n, 16}, Span{aboveQBase + n, 1}), r.Size+zBytes
		} else if n, ok := numbered(strings.Replace(part, "pn", "p", 1), "p", 16); ok {
			r.Bank = "ppr"
			r.addLane(predicateBase+predicateBytes*n, predicateBytes, predicateBytes)
		} else {
			return nil
		}
	}
	return r
}

// addAArch64Scalable adds what copies and spills scalable registers, which the generator lacks.
func addAArch64Scalable(t opcodeTable) {
	t.add(Opcode{Operands: 3, Eval: func(x *Exec) {
		for k := range zBytes {
			x.setElem(0, k, 1, x.elem(1, k, 1).or(x.elem(2, k, 1)))
		}
	}}, "ORR_ZZZ")
	t.add(Opcode{Operands: 4, Eval: func(x *Exec) { x.set(0, x.get(1).and(x.get(2).or(x.get(3)))) }}, "ORR_PPzPP")
	for _, regs := range []string{"Z", "ZZ", "ZZZ", "ZZZZ", "P", "PP"} {
		size := map[byte]int{'Z': zBytes, 'P': predicateBytes}[regs[0]]
		address := func(x *Exec) uint64 { return x.address(1) + uint64(x.imm(2)*size) }
		t.add(Opcode{Operands: 3, Eval: func(x *Exec) { x.Memory.Load(address(x), x.Values[0]) }}, "LDR_"+regs+"XI")
		t.add(Opcode{Kind: Move, Operands: 3, Eval: func(x *Exec) { x.Memory.Store(address(x), x.Values[0]) }}, "STR_"+regs+"XI")
	}
}
