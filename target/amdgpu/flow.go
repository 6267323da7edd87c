package amdgpu

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addFlow adds the branches, and the pseudos for divergent control flow as si-lower-control-flow expands them.
func addFlow(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "S_BRANCH")
	for _, row := range []struct {
		ifZero, ifNonzero string
		value             func(*target.Exec) word.Word
	}{
		{"S_CBRANCH_SCC0", "S_CBRANCH_SCC1", func(x *target.Exec) word.Word { return x.Status(false).Word().Zext(1) }},
		{"S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ", func(x *target.Exec) word.Word { return x.Status(false).Word().Zext(variantOf(x).wave) }},
		{"S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ SI_WATERFALL_LOOP", exec},
	} {
		isa.Define(target.Opcode{Kind: target.Branch, Reads: execNames, Threads: target.Once, Eval: func(x *target.Exec) {
			x.Taken = nonzero(row.value(x)).Not()
		}}, row.ifZero)
		isa.Define(target.Opcode{Kind: target.Branch, Reads: execNames, Threads: target.Once, Eval: func(x *target.Exec) {
			x.Taken = nonzero(row.value(x))
		}}, strings.Fields(row.ifNonzero)...)
	}

	onExec := func(op target.Opcode) target.Opcode {
		op.Reads, op.Writes, op.Threads = execNames, execNames, target.Once
		return op
	}
	// These two leave the threads of operand 1 on, and return the others.
	split := func(x *target.Exec, all word.Word) {
		on := all.And(x.Get(1))
		x.Set(0, all.And(x.Get(1).Not()))
		setExec(x, on)
		x.Taken = nonzero(on).Not()
	}
	isa.Define(onExec(target.Opcode{Kind: target.Branch, Operands: 3, Eval: func(x *target.Exec) { split(x, exec(x)) }}), "SI_IF")
	isa.Define(onExec(target.Opcode{Kind: target.Branch, Operands: 3, Rejoins: 1 + 1, Eval: func(x *target.Exec) { split(x, exec(x).Or(x.Get(1))) }}), "SI_ELSE")
	isa.Define(onExec(target.Opcode{Operands: 1, Rejoins: 1 + 0, Eval: func(x *target.Exec) { setExec(x, exec(x).Or(x.Get(0))) }}), "SI_END_CF")
	isa.Define(onExec(target.Opcode{Kind: target.Branch, Operands: 2, Eval: func(x *target.Exec) {
		on := exec(x).And(x.Get(0).Not())
		setExec(x, on)
		x.Taken = nonzero(on)
	}}), "SI_LOOP")
	// It adds the threads that are on and meet the condition to a mask. It has no operand for EXEC, so each thread adds its own bit.
	isa.Define(target.Opcode{Operands: 3, Threads: target.EachThread, Eval: func(x *target.Exec) {
		x.Set(0, threadMask(x, threadBit(x, x.Get(1))).Or(x.Get(2)))
	}}, "SI_IF_BREAK")
}

// addCalls adds calls, returns and the addresses that are relative to the PC.
func addCalls(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.CallSetup}, "ADJCALLSTACKUP")
	isa.Define(target.Opcode{Kind: target.CallDestroy}, "ADJCALLSTACKDOWN")
	isa.Define(target.Opcode{Kind: target.Call, Operands: 2, Eval: func(x *target.Exec) {
		if link := &x.Instr.Ops[0]; link.Kind == mir.Phys && link.Text != linkName {
			x.Undefined = "leaves the return address where the callee does not look"
		}
		x.Dest = x.Get(1)
	}}, "SI_CALL")
	isa.Define(target.Opcode{Kind: target.TailCall, Operands: 3, Threads: target.Once, Eval: func(x *target.Exec) {
		x.Plain(2)
		x.Dest, x.Taken = x.Get(0), word.Known(1)
	}}, "SI_TCRETURN", "SI_TCRETURN_GFX")
	isa.Define(target.Opcode{Kind: target.Return}, "S_ENDPGM", "SI_RETURN", "SI_RETURN_TO_EPILOG")
	// An undef operand stands for the link register, which the epilogue has restored.
	leave := func(x *target.Exec) {
		if !x.Instr.Ops[0].Has(mir.Undef) {
			x.Dest = x.Get(0)
		}
	}
	isa.Define(target.Opcode{Kind: target.Return, Operands: 1, Threads: target.Once, Eval: leave}, "S_SETPC_B64_return")
	isa.Define(target.Opcode{Kind: target.Return, Operands: 1, Threads: target.Once, Eval: func(x *target.Exec) {
		if o := &x.Instr.Ops[0]; o.Text != linkName && !o.Has(mir.Undef) { // a long branch
			x.Unsupported(0)
		}
		leave(x)
	}}, "S_SETPC_B64")
	isa.Define(target.Opcode{Kind: target.Trap}, "S_TRAP", "ENDPGM_TRAP")

	isa.Define(target.Opcode{Operands: 1, Eval: func(x *target.Exec) { x.Set(0, word.Known(pc)) }}, "S_GETPC_B64", "S_GETPC_B64_pseudo")
	isa.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
		x.Set(0, word.Known(pc).Add(join(source(x, 1), source(x, 2), 32)))
	}}, "SI_PC_ADD_REL_OFFSET")
}

// literalDistance returns how far the literal of an instruction that adds a symbol to the PC lies after
// that PC. LLVM adds as much to the symbol, since the relocation counts from the literal.
// Operand i is that literal.
func literalDistance(x *target.Exec, i int) uint64 {
	if x.Instr.Opcode != "SI_PC_ADD_REL_OFFSET" {
		if variantOf(x).generation >= 12 { // other instructions may come between
			x.Unsupported(i)
		}
		return 4
	}
	// From LLVM 18 on the expansion adds the distances. Before, the pseudo had 4 and 12, and before 12 it had 4 twice.
	if x.Constant(2).Bits-x.Constant(1).Bits == 8 {
		return 4
	}
	if !variantOf(x).recent && strings.Contains(x.Instr.Ops[i].Text, " + ") {
		x.Unsupported(i)
	}
	return 0
}

// addHints adds what only waits, steers the hardware or orders the accesses of other waves.
func addHints(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Nop}, "S_NOP")
	isa.Define(target.Opcode{Kind: target.Fence}, "S_BARRIER", "S_BARRIER_WAIT")
	isa.Define(target.Opcode{Kind: target.Ignored}, strings.Fields(`
		V_NOP_e32 V_NOP_e64 S_CLAUSE S_DELAY_ALU S_INST_PREFETCH S_SETPRIO S_SLEEP S_WAITCNT_DEPCTR S_WAIT_IDLE S_WAITCNT_lds_direct
		S_WAIT_LOADCNT_DSCNT S_WAIT_STORECNT_DSCNT S_WAITCNT_EXPCNT S_WAITCNT_LGKMCNT S_WAITCNT_VMCNT S_BARRIER_SIGNAL_IMM
		SCHED_BARRIER SCHED_GROUP_BARRIER IGLP_OPT WAVE_BARRIER SI_MASKED_UNREACHABLE SI_MASK_BRANCH ATOMIC_FENCE
		BUFFER_WBINVL1 BUFFER_WBINVL1_VOL BUFFER_GL0_INV BUFFER_GL1_INV BUFFER_INV BUFFER_INVL2 BUFFER_WBL2
		GLOBAL_INV GLOBAL_WB GLOBAL_WBINV S_DCACHE_WB S_DCACHE_INV`)...)
	for counter := range strings.FieldsSeq("CNT CNT_VSCNT _LOADCNT _STORECNT _DSCNT _KMCNT _EXPCNT _SAMPLECNT _BVHCNT _XCNT") {
		isa.Define(target.Opcode{Kind: target.Ignored}, "S_WAIT"+counter, "S_WAIT"+counter+"_soft")
	}
}
