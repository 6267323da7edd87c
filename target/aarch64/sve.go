package aarch64

import (
	"mirfuzz/target"
)

// A scalable register has the least length that LLVM allows. A Z register has one more byte,
// which stands for all that it has above its Q.
const (
	zBytes         = 17
	predicateBytes = 2
)

// addScalable adds what copies and spills scalable registers, which the generator lacks.
func addScalable(t *target.ISA) {
	t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
		for k := range zBytes {
			x.SetElem(0, k, 1, x.Elem(1, k, 1).Or(x.Elem(2, k, 1)))
		}
	}}, "ORR_ZZZ")
	t.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).And(x.Get(2).Or(x.Get(3)))) }}, "ORR_PPzPP")
	for _, regs := range []string{"Z", "ZZ", "ZZZ", "ZZZZ", "P", "PP"} {
		size := map[byte]int{'Z': zBytes, 'P': predicateBytes}[regs[0]]
		address := func(x *target.Exec) uint64 { return x.Address(1) + uint64(x.Imm(2)*size) }
		t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Memory.Load(address(x), x.Values[0]) }}, "LDR_"+regs+"XI")
		t.Define(target.Opcode{Kind: target.Move, Operands: 3, Eval: func(x *target.Exec) { x.Memory.Store(address(x), x.Values[0]) }}, "STR_"+regs+"XI")
	}
}
