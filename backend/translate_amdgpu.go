package backend

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/verdict"
)

func (t *translator) amdgpuInstr(in *mir.Instr) *mir.Instr {
	ops := t.amdgpuOperands(in)
	if len(ops) == len(in.Ops) {
		return in
	}
	to := in.Clone()
	to.Ops = ops
	return to
}

// amdgpuOperands returns the operands of an instruction, with one more or fewer if this llc needs that.
func (t *translator) amdgpuOperands(in *mir.Instr) []mir.Operand {
	// Releases from before S_ENDPGM's operand let it pass.
	if in.Opcode == "S_ENDPGM" && !t.BareEndpgm && (len(in.Ops) == 0 || in.Ops[0].Kind != mir.Imm) {
		return slices.Concat([]mir.Operand{{Kind: mir.Imm}}, in.Ops)
	}
	if !mayReadMode(in.Opcode) {
		return in.Ops
	}
	isMode := func(o mir.Operand) bool { return o.Kind == mir.Phys && o.Text[1:] == "mode" && o.Has(mir.Implicit) }
	switch has := slices.ContainsFunc(in.Ops, isMode); {
	case has && t.NoMode:
		return slices.DeleteFunc(slices.Clone(in.Ops), isMode)
	case !has && !t.NoMode && t.readsMode(in.Opcode):
		at := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Has(mir.Implicit) && !o.Has(mir.Def) || o.Kind == mir.Attr })
		if at < 0 {
			at = len(in.Ops)
		}
		return slices.Insert(slices.Clone(in.Ops), at, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: "$mode"})
	}
	return in.Ops
}

// mayReadMode reports whether an opcode is vector floating-point arithmetic.
func mayReadMode(opcode string) bool {
	return strings.HasPrefix(opcode, "V_") && (strings.Contains(opcode, "_F32") || strings.Contains(opcode, "_F16") || strings.Contains(opcode, "_F64"))
}

// readsMode asks llc whether it wants "implicit $mode" on an opcode, which it checks before the other operands.
func (t *translator) readsMode(opcode string) bool {
	if t.err != nil {
		return false
	}
	var reads bool
	reads, t.err = ask(t.build.cache, "mode "+opcode, func() (bool, bool, error) {
		text := probeText("", "", opcode+" implicit-def $vcc, implicit-def $exec, implicit $vcc, implicit $m0, implicit $exec")
		e, err := t.build.llc.run(t.ctx, job{args: WithPasses(t.target), input: []byte(text), lang: MIR})
		if err != nil {
			return false, false, err
		}
		f := diagnose(e)
		return f != nil && strings.Contains(f.Title, "'implicit $mode'"), f == nil || f.Kind == verdict.Invalid, nil
	})
	return reads
}
