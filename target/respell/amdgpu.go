package respell

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

var amdgpuChanges = []Change{
	// Releases from before S_ENDPGM had an operand let one pass.
	{Arch: "amdgcn", Probe: "S_ENDPGM", ProbeIsOld: true, ToNew: addEndpgmOperand},
	{Arch: "amdgcn", Probe: "KILL implicit undef $mode", ToOld: dropMode, ToNew: addMode},
}

// addEndpgmOperand turns S_ENDPGM into S_ENDPGM 0.
func addEndpgmOperand(in *mir.Instr, _ func(string) string) *mir.Instr {
	if in.Opcode != "S_ENDPGM" || len(in.Ops) > 0 && in.Ops[0].Kind == mir.Imm {
		return in
	}
	to := in.Clone()
	to.Ops = slices.Insert(to.Ops, 0, mir.Operand{Kind: mir.Imm})
	return to
}

// dropMode removes "implicit $mode".
func dropMode(in *mir.Instr, _ func(string) string) *mir.Instr {
	if !mayReadMode(in.Opcode) || !slices.ContainsFunc(in.Ops, isMode) {
		return in
	}
	to := in.Clone()
	to.Ops = slices.DeleteFunc(to.Ops, isMode)
	return to
}

// addMode adds "implicit $mode" where llc wants it, which llc checks before the explicit operands.
func addMode(in *mir.Instr, complaint func(string) string) *mir.Instr {
	const others = " implicit-def $vcc, implicit-def $exec, implicit $vcc, implicit $m0, implicit $exec"
	if !mayReadMode(in.Opcode) || slices.ContainsFunc(in.Ops, isMode) || !strings.Contains(complaint(in.Opcode+others), "'implicit $mode'") {
		return in
	}
	at := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Has(mir.Implicit) && !o.Has(mir.Def) || o.Kind == mir.Attr })
	if at < 0 {
		at = len(in.Ops)
	}
	to := in.Clone()
	to.Ops = slices.Insert(to.Ops, at, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: "$mode"})
	return to
}

func isMode(o mir.Operand) bool {
	return o.Kind == mir.Phys && o.Text[1:] == "mode" && o.Has(mir.Implicit)
}

// mayReadMode reports whether an opcode is vector floating-point arithmetic.
func mayReadMode(opcode string) bool {
	return strings.HasPrefix(opcode, "V_") && (strings.Contains(opcode, "_F32") || strings.Contains(opcode, "_F16") || strings.Contains(opcode, "_F64"))
}
