package x86

import (
	"slices"
	"strings"

	"mirfuzz/target"
)

func flow(form target.Form) target.Flow {
	if form == target.Generic {
		return target.GenericFlow("RET 0")
	}
	const branch = "JCC_1 %bb.0, " + anyCode + ", " + readsFlags
	return target.Flow{Jump: "JMP_1 %bb.0", Return: "RET 0", Branches: append(
		slices.Repeat([]string{anyFlags + branch}, 4),
		"CMP32rr %a:r32, %b:r32, "+setsFlags+"\n"+branch,
		"TEST8rr %a:r8, %a, "+setsFlags+"\n"+branch,
		"TEST64rr %a:r64, %a, "+setsFlags+"\n"+branch,
	)}
}

// goTo is the eval of what goes to the address in source 0.
func goTo(x exec) { x.Dest = x.arg(0) }

func addBranches(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "JMP_1", "JMP_2", "JMP_4")
	isa.Define(target.Opcode{Kind: target.Branch, Operands: 2, Eval: func(x *target.Exec) { x.Taken = holds(x, x.Field(1, 16)) }}, "JCC_1", "JCC_2", "JCC_4")
	for code, name := range conditions {
		isa.Define(target.Opcode{Kind: target.Branch, Operands: 1, Eval: func(x *target.Exec) { x.Taken = holds(x, code) }}, "J"+name+"_1")
	}
	r := opcodes(isa).as(target.Jump)
	for name := range strings.FieldsSeq("JMP64* JMP64*_NT JMP64*_REX") {
		r.defFolded(name, "= *64", goTo)
	}
	r.defFolded("JMP32*", "= *32", goTo)
	r.defFolded("JMP32*_NT", "= *32", goTo)

	isa.Define(target.Opcode{Kind: target.Return}, "RET64", "RET32", "RETQ", "RETL")
	opcodes(isa).as(target.Return).defEach("RET RETI64 RETI32 RETIQ RETIL", "= i", func(x exec) { x.Pops = int64(x.Imm(0)) })
	isa.Define(target.Opcode{Kind: target.Trap}, "TRAP", "UBSAN_UD1", "INT3")
}

func addCalls(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.CallSetup, Operands: 1}, "ADJCALLSTACKDOWN64", "ADJCALLSTACKDOWN32")
	isa.Define(target.Opcode{Kind: target.CallDestroy, Operands: 1}, "ADJCALLSTACKUP64", "ADJCALLSTACKUP32")
	r := opcodes(isa).as(target.Call)
	r.defEach("CALL64pcrel32 CALLpcrel32", "= i", goTo)
	for _, n := range widths[2:] {
		r.defFolded(ofBits("CALL#*", n), ofBits("= *#", n), goTo)
		r.defFolded(ofBits("CALL#*_NT", n), ofBits("= *#", n), goTo)
	}

	const call = "CALL64pcrel32 &callee, csr_64, implicit $rsp, implicit $ssp"
	r = row{isa: isa, Shape: target.Shape{Feature: "calls"}}
	r.use(call, "NOOP")
	r.beforeAllocation().use(
		"$rdi = COPY %a:r64\n"+call+", implicit $rdi, implicit-def $eax\n%d:r32 = COPY $eax",
		"$edi = COPY %a:r32\n"+call+", implicit $edi, implicit-def $al\n%d:r8 = COPY $al",
		"$xmm0 = COPY %a:r128\n"+call+", implicit $xmm0, implicit-def $xmm0\n%d:r128 = COPY $xmm0")
}

// addTailCalls adds the TCRETURN pseudos, whose second source moves the stack pointer, and the jumps that they become.
func addTailCalls(isa *target.ISA) {
	r := opcodes(isa).as(target.TailCall)
	jump := func(x exec) {
		goTo(x)
		target.Always(x.Exec)
	}
	for _, to := range []struct{ operand, pseudos, jumps string }{
		{"i", "TCRETURNdi TCRETURNdi64", "TAILJMPd TAILJMPd64"},
		{"r32", "TCRETURNri TCRETURN_HIPE32ri", "TAILJMPr"},
		{"m32", "TCRETURNmi", "TAILJMPm"},
		{"r64", "TCRETURNri64 TCRETURN_WIN64ri", "TAILJMPr64 TAILJMPr64_REX"},
		{"m64", "TCRETURNmi64 TCRETURN_WINmi64", "TAILJMPm64 TAILJMPm64_REX"},
	} {
		r.defEach(to.jumps, "= "+to.operand, jump)
		r.defEach(to.pseudos, "= "+to.operand+" i", func(x exec) {
			jump(x)
			x.StackAdjust = int64(x.Imm(x.sources[1].at))
		})
	}
	conditional := func(x exec) { x.Dest, x.Taken = x.arg(0), x.holds(1) }
	r.defEach("TCRETURNdicc TCRETURNdi64cc", "= i _ i", conditional)
	r.defEach("TAILJMPd_CC TAILJMPd64_CC", "= i i", conditional)
}

// addHints adds what changes no value.
func addHints(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Nop}, "NOOP")
	isa.Define(target.Opcode{Kind: target.Ignored}, strings.Fields(`ENDBR32 ENDBR64 PAUSE LFENCE NOOPL NOOPW NOOPQ VZEROUPPER
		PREFETCH PREFETCHW PREFETCHWT1 PREFETCHNTA PREFETCHT0 PREFETCHT1 PREFETCHT2 PREFETCHIT0 PREFETCHIT1
		SEH_PushReg SEH_SaveReg SEH_SaveXMM SEH_StackAlloc SEH_StackAlign SEH_SetFrame SEH_PushFrame SEH_EndPrologue
		SEH_Epilogue SEH_BeginEpilogue SEH_EndEpilogue SEH_UnwindV2Start SEH_UnwindVersion`)...)
}
