package x86

import (
	"slices"

	"mirfuzz/target"
)

// semantics returns the meanings of the opcodes, and the shapes in which the generator uses them.
func semantics() *target.ISA {
	isa := new(target.ISA)
	addFlow(isa)
	addInteger(isa)
	addConditionals(isa)
	addMoves(isa)
	addMaskMoves(isa)
	addMMXMoves(isa)
	addVector(isa)
	return isa
}

func flow(target.Form) target.Flow {
	const branch = "JCC_1 %bb.0, " + anyCode + ", " + readsFlags
	return target.Flow{Jump: "JMP_1 %bb.0", Return: "RET 0", Branches: append(
		slices.Repeat([]string{anyFlags + branch}, 4),
		"CMP32rr %a:r32, %b:r32, "+setsFlags+"\n"+branch,
		"TEST8rr %a:r8, %a, "+setsFlags+"\n"+branch,
		"TEST64rr %a:r64, %a, "+setsFlags+"\n"+branch,
	)}
}

func addFlow(isa *target.ISA) {
	t := isa
	t.Define(target.Opcode{Kind: target.Return}, "RET", "RET64", "RET32", "RETQ", "RETL")
	t.Define(target.Opcode{Kind: target.Ignored}, "ADJCALLSTACKDOWN64", "ADJCALLSTACKUP64", "ADJCALLSTACKDOWN32", "ADJCALLSTACKUP32")
	t.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "JMP_1")
	t.Define(target.Opcode{Kind: target.Branch, Operands: 2, Eval: func(x *target.Exec) { x.Taken = x86Holds(x, x.Field(1, 16)) }}, "JCC_1")
	for code, name := range conditions {
		t.Define(target.Opcode{Kind: target.Branch, Operands: 1, Eval: func(x *target.Exec) { x.Taken = x86Holds(x, code) }}, "J"+name+"_1")
	}
	t.Define(target.Opcode{Kind: target.Nop}, "NOOP")
	t.Define(target.Opcode{Kind: target.Call}, "CALL64pcrel32", "CALL64r", "CALLpcrel32", "CALL32r")
	const call = "CALL64pcrel32 &callee, csr_64, implicit $rsp, implicit $ssp"
	r := row{isa: isa, Shape: target.Shape{Feature: "calls"}}
	r.use(call, "NOOP")
	r.beforeAllocation().use(
		"$rdi = COPY %a:r64\n"+call+", implicit $rdi, implicit-def $eax\n%d:r32 = COPY $eax",
		"$edi = COPY %a:r32\n"+call+", implicit $edi, implicit-def $al\n%d:r8 = COPY $al",
		"$xmm0 = COPY %a:r128\n"+call+", implicit $xmm0, implicit-def $xmm0\n%d:r128 = COPY $xmm0")
}
