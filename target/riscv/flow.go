package riscv

import (
	"slices"

	"mirfuzz/target"
)

func flow(target.Form) target.Flow {
	return target.Flow{Jump: "PseudoBR %bb.0", Return: "PseudoRET", Branches: slices.Concat(
		target.Each("%t1:x = OPAQUE\n%t2:x = OPAQUE\n# %t1, %t2, %bb.0", "BLT BGE BLTU BGEU"),
		target.Each("%t:x = OPAQUE\n# %t, $x0, %bb.0", "BLT BEQ BNE"),
		target.Each("# %a:x, $x0, %bb.0", "BEQ BNE"),
		target.Each("# %a:x, %b:x, %bb.0", "BEQ BNE BLT BGEU"),
	)}
}

func toCallee(x *target.Exec) {
	if x.Instr.Operands[0].IsReg() {
		x.Dest = x.Get(0)
	} else {
		x.Dest = x.Constant(0)
	}
}

func (i isa) addFlow() {
	// PseudoJump's def is a scratch register.
	i.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "PseudoBR", "PseudoJump")
	for _, c := range conditions {
		i.Define(target.Opcode{Kind: target.Branch, Operands: 3, Compares: true, Eval: func(x *target.Exec) { x.Taken = i.holds(x, 0, c.F) }}, c.Name)
	}
	i.Define(target.Opcode{Kind: target.Jump, Operands: 2, Eval: func(x *target.Exec) { x.Dest = plus(x.Get(0), x.Get(1), i.xlen) }},
		"PseudoBRIND", "PseudoBRINDNonX7", "PseudoBRINDX7")
	i.Define(target.Opcode{Kind: target.Trap}, "UNIMP", "EBREAK")
	i.Define(target.Opcode{Kind: target.Return}, "PseudoRET")
	// Only an outlined function has a JALR before the code is emitted, and returns with it.
	i.Define(target.Opcode{Kind: target.Return, Operands: 3, Eval: func(x *target.Exec) {
		if x.Dest = plus(x.Get(1), x.Get(2), i.xlen); x.Instr.Operands[0].Role != target.Zero {
			x.Unsupported(0)
		}
	}}, "JALR")
	i.Define(target.Opcode{Kind: target.CallSetup}, "ADJCALLSTACKDOWN")
	i.Define(target.Opcode{Kind: target.CallDestroy}, "ADJCALLSTACKUP")
	i.Define(target.Opcode{Kind: target.Call, Operands: 1, Eval: toCallee}, "PseudoCALL", "PseudoCALLIndirect", "PseudoCALLIndirectNonX7", "PseudoCALLIndirectX7")
	i.Define(target.Opcode{Kind: target.TailCall, Operands: 1, Eval: toCallee}, "PseudoTAIL", "PseudoTAILIndirect", "PseudoTAILIndirectNonX7", "PseudoTAILIndirectX7")

	const (
		clobbers = ", csr_ilp32d_lp64d, implicit-def dead $x1"
		call     = "PseudoCALL target-flags(riscv-call) &callee" + clobbers
	)
	i.Use("calls", call, "PseudoCALLIndirect %f:xj"+clobbers)
	// With physical registers, a copy to or from an argument could be an identity copy.
	i.Shapes = append(i.Shapes, target.Shapes(target.Shape{Feature: "calls", Forms: target.SSA | target.Virtual},
		"$x10 = COPY %a:x\n"+call+", implicit $x10, implicit-def $x10\n%d:x = COPY $x10",
		"$f10_d = COPY %a:d\n"+call+", implicit $f10_d, implicit-def $f10_f\n%d:f = COPY $f10_f")...)
}
