package aarch64

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

func flow(form target.Form) target.Flow {
	if form == target.Generic {
		return target.GenericFlow("RET_ReallyLR")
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

func addBranches(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "B")
	isa.Define(target.Opcode{Kind: target.Branch, Operands: 2, Eval: func(x *target.Exec) { x.Taken = condition(x, 0) }}, "Bcc", "BCcc")
	for _, r := range gprSizes {
		for negate, name := range []string{"BZ", "BNZ"} {
			branch := func(x *target.Exec, tested word.Word) {
				x.Compare(tested, word.Known(0), r.bits)
				x.Taken = isZero(tested).Xor(word.Known(uint64(negate)))
			}
			isa.Define(target.Opcode{Kind: target.Branch, Operands: 2, Compares: true, Eval: func(x *target.Exec) { branch(x, x.Get(0)) }}, "C"+name+r.letter)
			isa.Define(target.Opcode{Kind: target.Branch, Operands: 3, Eval: func(x *target.Exec) {
				branch(x, x.Get(0).And(word.Known(1<<x.Field(1, r.bits))))
			}}, "T"+name+r.letter)
		}
	}
	isa.Define(target.Opcode{Kind: target.Jump, Operands: 1, Eval: toRegister}, "BR")
	// The second result is a scratch register.
	isa.Define(target.Opcode{Operands: 5, Eval: func(x *target.Exec) {
		x.Set(0, x.Memory.JumpTarget(x.Address(2), x.Get(3)))
	}}, "JumpTableDest8", "JumpTableDest16", "JumpTableDest32")
	isa.Define(target.Opcode{Kind: target.Trap}, "BRK", "UDF")
}

// isZero is defined if any defined bit of w is set.
func isZero(w word.Word) word.Word {
	if w.Bits&^w.Poison != 0 {
		return word.Known(0)
	}
	return word.Truth(w.Bits == 0, w)
}

func toRegister(x *target.Exec) { x.Dest = x.Get(0) }

// toSymbol sees through the thunks of -mharden-sls=blr, which jump to the register that ends their name.
func toSymbol(x *target.Exec) {
	if register, ok := strings.CutPrefix(x.Instr.Ops[0].Text, "<mcsymbol __llvm_slsblr_thunk_"); ok {
		x.Dest = x.Fixed("$"+strings.TrimSuffix(register, ">"), false).Word()
		return
	}
	x.Dest = x.Constant(0)
}

// toCallee is for the pseudos that take either a register or a symbol.
func toCallee(x *target.Exec) {
	if x.Instr.Operands[0].IsReg() {
		toRegister(x)
	} else {
		toSymbol(x)
	}
}

// tailCall does not model one that changes the size of the arguments on the stack.
func tailCall(x *target.Exec) {
	toCallee(x)
	x.Plain(1)
	x.Taken = word.Known(1)
}

func addCalls(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Return}, "RET_ReallyLR")
	isa.Define(target.Opcode{Kind: target.Return, Eval: func(x *target.Exec) {
		if ops := x.Instr.Ops; len(ops) > 0 && ops[0].Text != "$lr" && !ops[0].Has(mir.Implicit) {
			toRegister(x)
		}
	}}, "RET")
	isa.Define(target.Opcode{Kind: target.CallSetup}, "ADJCALLSTACKDOWN")
	isa.Define(target.Opcode{Kind: target.CallDestroy}, "ADJCALLSTACKUP")
	isa.Define(target.Opcode{Kind: target.Nop}, "HINT")
	isa.Define(target.Opcode{Kind: target.Call, Operands: 1, Eval: toCallee}, "BL", "BLR", "BLRNoIP", "BLR_BTI")
	isa.Define(target.Opcode{Kind: target.TailCall, Operands: 1, Eval: tailCall},
		"TCRETURNdi", "TCRETURNri", "TCRETURNriALL", "TCRETURNriBTI", "TCRETURNrinotx16", "TCRETURNrix16x17", "TCRETURNrix17")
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
