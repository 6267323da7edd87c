package mir

import (
	"slices"
	"strings"
)

// Graph is NewGraph with barriers told by their names.
func (f *Func) Graph() Graph { return NewGraph(f, (*Instr).IsBarrier) }

// SplitWebs is the function SplitWebs with barriers told by their names.
func (f *Func) SplitWebs() { SplitWebs(f, f.Graph()) }

// The opcodes after which control never goes on, as LLVM's targets name them.
var (
	barriers        = strings.Fields(`B BR G_BR G_BRINDIRECT G_BRJT S_BRANCH J BA tB t2B PseudoBR PseudoBRIND BLR BLR8 BCTR BCTR8 Return J2_jump J2_jumpr JMP`)
	barrierPrefixes = strings.Fields(`RET ERET IRET TCRETURN TAILJMP JMP_ JMP32 JMP64 S_ENDPGM S_SETPC_B64 SI_RETURN SI_TCRETURN
		BX_RET tBX_RET tPOP_RET LDMIA_RET t2LDMIA_RET PseudoRET PseudoTAIL PseudoReturn RetRA PS_jmpret`)
)

// IsBarrier reports whether in is an unconditional branch or a return. It goes by the opcode's
// name, so for a target that it does not know, have llc print the successors first.
func (in *Instr) IsBarrier() bool {
	return slices.Contains(barriers, in.Opcode) ||
		slices.ContainsFunc(barrierPrefixes, func(p string) bool { return strings.HasPrefix(in.Opcode, p) })
}

// IsTerminator reports whether in belongs at the end of its block, as far as its name and operands tell.
func (in *Instr) IsTerminator() bool {
	return strings.HasSuffix(in.Opcode, "_term") || strings.HasSuffix(in.Opcode, "_TERMINATOR") || in.IsBranch() || in.IsBarrier()
}
