package target

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// The opcodes after which control never goes on, as LLVM's targets name them.
var (
	barrierNames    = strings.Fields(`B BR G_BR G_BRINDIRECT G_BRJT S_BRANCH J BA tB t2B PseudoBR PseudoBRIND BLR BLR8 BCTR BCTR8 Return J2_jump J2_jumpr JMP`)
	barrierPrefixes = strings.Fields(`RET ERET IRET TCRETURN TAILJMP JMP_ JMP32 JMP64 S_ENDPGM S_SETPC_B64 SI_RETURN SI_TCRETURN
		BX_RET tBX_RET tPOP_RET LDMIA_RET t2LDMIA_RET PseudoRET PseudoTAIL PseudoReturn RetRA PS_jmpret`)
)

// IsBarrier reports whether in is an unconditional branch or a return, for a caller that does not
// know the target. It goes by the opcode's name, so where it matters have llc print the successors first.
func IsBarrier(in *mir.Instr) bool {
	if in.Opcode == "BLR" && len(in.Ops) > 0 && !in.Ops[0].Has(mir.Implicit) {
		return false // AArch64's call, which names its callee; PowerPC's BLR is a return
	}
	return slices.Contains(barrierNames, in.Opcode) ||
		slices.ContainsFunc(barrierPrefixes, func(p string) bool { return strings.HasPrefix(in.Opcode, p) })
}

// IsTerminator reports whether in belongs at the end of its block, as far as its name and operands tell.
func IsTerminator(in *mir.Instr) bool {
	return strings.HasSuffix(in.Opcode, "_term") || strings.HasSuffix(in.Opcode, "_TERMINATOR") || in.IsBranch() || IsBarrier(in)
}
