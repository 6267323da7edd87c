package aarch64

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The system registers that are modelled, as MRS and MSR number them.
const (
	systemNZCV       = 0xDA10
	systemTPIDREL0   = 0xDE82
	systemTPIDRROEL0 = 0xDE83
	systemTPIDREL1   = 0xC684
)

// nzcvShift is where the flags lie in the system register.
const nzcvShift = 28

func addSystem(isa *target.ISA) {
	isa.Define(target.Opcode{Operands: 2, KeepsStatus: true, Eval: func(x *target.Exec) {
		switch x.Imm(1) {
		case systemNZCV:
			x.Set(0, x.Status(false).Word().Zext(4).Shl(nzcvShift))
		case systemTPIDREL0, systemTPIDRROEL0, systemTPIDREL1:
			x.Set(0, word.Known(0))
		default:
			x.Unsupported(1)
		}
	}}, "MRS")
	define(isa, "MSR", "# 55824, %a:x"+setFlags, func(x *target.Exec) {
		if x.Imm(0) != systemNZCV {
			x.Unsupported(0)
			return
		}
		x.Status(true).SetWord(x.Get(1).Shr(nzcvShift).Zext(4))
	})
	isa.Define(target.Opcode{Operands: 1, Writes: []string{"$sp"}, Eval: func(x *target.Exec) { x.Fixed("$sp", true).SetWord(x.Get(0)) }}, "PROBED_STACKALLOC_DYN")
	isa.Define(target.Opcode{Kind: target.Move, Operands: 2, Eval: target.CopyValue}, "SpeculationSafeValueW", "SpeculationSafeValueX")
	isa.Define(target.Opcode{Kind: target.Ignored}, strings.Fields(`
		CompilerBarrier EMITBKEY EMITMTETAGGED KCFI_CHECK PACM
		PATCHABLE_FUNCTION_ENTER PATCHABLE_FUNCTION_EXIT PATCHABLE_TAIL_CALL SB SPACE SpeculationBarrierISBDSBEndBB SpeculationBarrierSBEndBB
		SEH_AddFP SEH_EpilogEnd SEH_EpilogStart SEH_Nop SEH_PACSignLR SEH_PrologEnd SEH_SaveAnyRegQP
		SEH_AllocZ SEH_SaveAnyRegI SEH_SaveAnyRegIP SEH_SavePReg SEH_SaveZReg SEH_SaveAnyRegQPX
		SEH_SaveFPLR SEH_SaveFPLR_X SEH_SaveFReg SEH_SaveFRegP SEH_SaveFRegP_X SEH_SaveFReg_X
		SEH_SaveReg SEH_SaveRegP SEH_SaveRegP_X SEH_SaveReg_X SEH_SetFP SEH_StackAlloc`)...)
}
