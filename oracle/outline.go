package oracle

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// withOutlinedCode returns code with the body of an outlined function in place of each call of it.
// What the call defines, such as a link register, is overwritten first.
//
//	BL @OUTLINED_FUNCTION_0, implicit-def $lr
//
// becomes
//
//	$lr = COPY 0
//	(the function's body, less its return)
func withOutlinedCode(code *target.Code, outlined map[string]*mir.Func) *target.Code {
	f, changed := code.Func.Clone(), false
	for bi, b := range code.Blocks {
		var instrs []*mir.Instr
		for _, in := range b.Instrs {
			body := outlinedBody(code.Target, &in, outlined)
			if body == nil {
				instrs = append(instrs, in.Instr)
				continue
			}
			changed = true
			if in.Op.Kind == target.TailCall {
				instrs = append(instrs, body.Func.Blocks[0].Instrs...)
				continue
			}
			if link := code.Target.ABI(target.Context{Func: f}).Link; link != nil {
				if k := slices.IndexFunc(in.Operands, func(o target.Operand) bool { return o.IsDef() && o.Loc == &link.Loc }); k >= 0 {
					def := mir.Operand{Kind: mir.Phys, Flags: mir.Def, Text: in.Ops[k].Text}
					instrs = append(instrs, &mir.Instr{Opcode: "COPY", NumDefs: 1, Ops: []mir.Operand{def, {Kind: mir.Imm}}})
				}
			}
			for _, inner := range body.Blocks[0].Instrs {
				switch {
				case inner.Op != nil && inner.Op.Kind == target.Return:
				case inner.Op != nil && inner.Op.Kind == target.TailCall:
					// The callee of a thunk returns to the place of this call.
					call := in.Clone()
					call.Ops = append([]mir.Operand{inner.Ops[0]}, slices.DeleteFunc(slices.Concat(inner.Ops[1:], in.Ops[1:]), func(o mir.Operand) bool {
						return o.Kind != mir.RegMask && !o.Has(mir.Implicit)
					})...)
					instrs = append(instrs, call)
				default:
					instrs = append(instrs, inner.Instr)
				}
			}
		}
		f.Blocks[bi].Instrs = instrs
	}
	if !changed {
		return code
	}
	return code.Target.Resolve(f)
}

// outlinedBody returns the outlined function of one block that in calls, or nil. It also returns nil for a
// thunk that ends in an indirect call.
func outlinedBody(t *target.Target, in *target.Instr, outlined map[string]*mir.Func) *target.Code {
	if in.Op == nil || in.Op.Kind != target.Call && in.Op.Kind != target.TailCall || len(in.Ops) == 0 || in.Ops[0].Kind != mir.Global {
		return nil
	}
	f := outlined[mir.SymbolName(in.Ops[0].Text)]
	if f == nil || len(f.Blocks) != 1 {
		return nil
	}
	body := t.Resolve(f)
	if slices.ContainsFunc(body.Blocks[0].Instrs, func(inner target.Instr) bool {
		return in.Op.Kind == target.Call && inner.Op != nil && inner.Op.Kind == target.TailCall && inner.Ops[0].IsReg()
	}) {
		return nil
	}
	return body
}
