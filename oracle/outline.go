package oracle

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// These flags mark the last instruction of an outlined function, once it stands in its caller.
const (
	thunkFlag  = "ends-thunk"
	returnFlag = "ends-outlined"
)

// outlinedReturnAddress is what the link register gets in place of the address after a call of an outlined function.
const outlinedReturnAddress = returnAddress + 0x100

// withOutlinedCode returns code with the body of an outlined function in place of each call of it.
//
//	BL @OUTLINED_FUNCTION_0, implicit-def $lr
//
// becomes
//
//	$lr = COPY outlinedReturnAddress
//	(the function's body)
//
// The body's return then only checks that it goes to that address, and its tail call is a call.
func withOutlinedCode(code *target.Code, outlined map[string]*mir.Func) *target.Code {
	t, f, changed := code.Target, code.Func.Clone(), false
	for bi, b := range code.Blocks {
		var instrs []*mir.Instr
		for _, in := range b.Instrs {
			switch body := outlinedBody(&in, outlined); {
			case body == nil:
				instrs = append(instrs, in.Instr)
			case in.Op.Kind == target.TailCall:
				instrs, changed = append(instrs, body.Blocks[0].Instrs...), true
			default:
				instrs, changed = append(instrs, inlined(t, &in, body)...), true
			}
		}
		f.Blocks[bi].Instrs = instrs
	}
	if !changed {
		return code
	}
	code = t.Resolve(f)
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			switch in := &b.Instrs[i]; in.Flags {
			case thunkFlag:
				call := *in.Op
				call.Kind, in.Op = target.Call, &call
			case returnFlag:
				in.Op = checkingReturn(in.Op)
			}
		}
	}
	return code
}

// outlinedBody returns the outlined function of one block that in calls, or nil.
func outlinedBody(in *target.Instr, outlined map[string]*mir.Func) *mir.Func {
	if in.Op == nil || in.Op.Kind != target.Call && in.Op.Kind != target.TailCall || len(in.Ops) == 0 || in.Ops[0].Kind != mir.Global {
		return nil
	}
	if f := outlined[mir.SymbolName(in.Ops[0].Text)]; f != nil && len(f.Blocks) == 1 {
		return f
	}
	return nil
}

// inlined returns the instructions that stand for a call of body.
func inlined(t *target.Target, call *target.Instr, body *mir.Func) (instrs []*mir.Instr) {
	link := ""
	if reg := t.ABI(target.Context{Func: body}).Link; reg != nil {
		if k := slices.IndexFunc(call.Operands, func(o target.Operand) bool { return o.IsDef() && o.Loc == &reg.Loc }); k >= 0 {
			link = call.Ops[k].Text
		}
	}
	setLink := &mir.Instr{Opcode: "COPY", NumDefs: 1, Ops: []mir.Operand{{Kind: mir.Phys, Flags: mir.Def, Text: link}, {Kind: mir.Imm, Imm: outlinedReturnAddress}}}
	if link != "" {
		instrs = append(instrs, setLink)
	}
	for _, inner := range t.Resolve(body).Blocks[0].Instrs {
		in := inner.Instr
		switch {
		case inner.Op == nil:
		case inner.Op.Kind == target.TailCall:
			in = in.Clone()
			in.Flags = thunkFlag
		case inner.Op.Kind == target.Return && link == "":
			continue
		case inner.Op.Kind == target.Return:
			in = in.Clone()
			in.Flags, in.Ops = returnFlag, append(in.Ops, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: link})
		}
		instrs = append(instrs, in)
	}
	return instrs
}

// checkingReturn returns what stands for an outlined function's return, whose last operand is the link register.
func checkingReturn(ret *target.Opcode) *target.Opcode {
	return &target.Opcode{AllImplicit: true, Eval: func(x *target.Exec) {
		x.Dest = x.Get(len(x.Values) - 1)
		if ret.Eval != nil {
			ret.Eval(x)
		}
		x.Require(word.Truth(x.Dest.Bits == outlinedReturnAddress), "does not return from an outlined function to its caller")
	}}
}
