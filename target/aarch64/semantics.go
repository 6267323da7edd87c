package aarch64

import (
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := new(target.ISA)
	addInteger(isa)
	addFlags(isa)
	addFlow(isa)
	addMemory(isa)
	addMoves(isa)
	addVector(isa)
	addGeneric(isa)
	addScalable(isa)
	return isa
}

func flow(form target.Form) target.Flow {
	if form == target.Generic {
		return genericFlow()
	}
	return target.Flow{Jump: "B %bb.0", Return: "RET_ReallyLR", Branches: slices.Concat(
		slices.Repeat([]string{anyFlags + "Bcc range(0, 13), %bb.0" + useFlags}, 5),
		target.Each("%t:w = OPAQUE\n# %t, range(0, 31), %bb.0", "TBZW TBNZW"),
		target.Each("# %a:x, range(32, 63), %bb.0", "TBZX TBNZX"),
		target.Each("# %a:w, %bb.0", "CBZW CBNZW"),
		target.Each("# %a:x, %bb.0", "CBZX CBNZX"),
		[]string{"%t:w = SUBSWrr %a:w, %b:w, implicit-def $nzcv\nBcc range(0, 13), %bb.0, implicit $nzcv"},
	)}
}

func addFlow(isa *target.ISA) {
	t := isa
	t.Define(target.Opcode{Kind: target.Return}, "RET_ReallyLR", "RET")
	t.Define(target.Opcode{Kind: target.Ignored}, "ADJCALLSTACKDOWN", "ADJCALLSTACKUP")
	t.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "B")
	t.Define(target.Opcode{Kind: target.Branch, Operands: 2, Eval: func(x *target.Exec) { x.Taken = condition(x, 0) }}, "Bcc")
	for _, r := range gprSizes {
		isZero := func(x *target.Exec) word.Word { return word.Equal(x.Get(0), word.Known(0), r.bits) }
		bit := func(x *target.Exec) word.Word { return x.Get(0).Shr(x.Field(1, r.bits)) }
		t.Define(target.Opcode{Kind: target.Branch, Operands: 2, Compares: true, Eval: func(x *target.Exec) { x.Taken = isZero(x) }}, "CBZ"+r.letter)
		t.Define(target.Opcode{Kind: target.Branch, Operands: 2, Compares: true, Eval: func(x *target.Exec) { x.Taken = isZero(x).Not() }}, "CBNZ"+r.letter)
		t.Define(target.Opcode{Kind: target.Branch, Operands: 3, Eval: func(x *target.Exec) { x.Taken = bit(x).Not() }}, "TBZ"+r.letter)
		t.Define(target.Opcode{Kind: target.Branch, Operands: 3, Eval: func(x *target.Exec) { x.Taken = bit(x) }}, "TBNZ"+r.letter)
	}
	t.Define(target.Opcode{Kind: target.Nop}, "HINT")
	t.Define(target.Opcode{Kind: target.Call}, "BL", "BLR")
	isa.Shapes = append(isa.Shapes, target.Shapes(target.Shape{Feature: "calls"},
		"BL &callee"+call,
		"BLR %f:x"+call,
		"HINT 0")...)
	// With physical registers, a copy to or from an argument could be an identity copy.
	isa.Shapes = append(isa.Shapes, target.Shapes(target.Shape{Feature: "calls", Forms: target.SSA | target.Virtual},
		"$x0 = COPY %a:x\nBL &callee"+call+", implicit $x0, implicit-def $w0\n%d:w = COPY $w0",
		"$d0 = COPY %a:d\nBL &callee"+call+", implicit $d0, implicit-def $q0\n%d:q = COPY $q0")...)
}

const call = ", csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp"
