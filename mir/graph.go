package mir

import (
	"slices"
	"strings"
)

// A Graph is a function's control flow. Blocks are known by their place in Func.Blocks.
type Graph struct {
	Succs, Preds [][]int
	// Index maps a block's ID to its place.
	Index map[int]int
}

// Graph returns the control flow of f as llc sees it. A block with no successors line goes to
// each block that it names, and to the next one unless its last instruction is a barrier.
// A reference to a block that does not exist is left out.
func (f *Func) Graph() Graph {
	n := len(f.Blocks)
	g := Graph{Succs: make([][]int, n), Preds: make([][]int, n), Index: make(map[int]int, n)}
	for i, b := range f.Blocks {
		g.Index[b.ID] = i
	}
	for i, b := range f.Blocks {
		edge := func(id int) {
			if j, ok := g.Index[id]; ok && (len(g.Preds[j]) == 0 || g.Preds[j][len(g.Preds[j])-1] != i) {
				g.Succs[i], g.Preds[j] = append(g.Succs[i], j), append(g.Preds[j], i)
			}
		}
		if b.ListsSuccs || len(b.Succs) > 0 {
			for _, s := range b.Succs {
				edge(s.ID)
			}
			continue
		}
		var last *Instr
		for _, in := range b.Instrs {
			if in.IsDebug() {
				continue
			}
			for k := range in.Ops {
				if in.Ops[k].Kind == BlockRef && !in.IsPHI() {
					edge(int(in.Ops[k].Imm))
				}
			}
			last = in
		}
		if i+1 < n && (last == nil || !last.IsBarrier()) {
			edge(f.Blocks[i+1].ID)
		}
	}
	return g
}

// Reachable says for each block whether a path leads to it from one of the roots.
func (g Graph) Reachable(roots ...int) []bool {
	reached := make([]bool, len(g.Succs))
	for work := slices.Clone(roots); len(work) > 0; work = work[1:] {
		if b := work[0]; !reached[b] {
			reached[b], work = true, append(work, g.Succs[b]...)
		}
	}
	return reached
}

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

// IsBranch reports whether in may go to another block of the function.
func (in *Instr) IsBranch() bool {
	return !in.IsPHI() && (in.Opcode == "G_BRJT" || slices.ContainsFunc(in.Ops, func(o Operand) bool { return o.Kind == BlockRef }))
}

// IsTerminator reports whether in belongs at the end of its block, as far as its name and operands tell.
func (in *Instr) IsTerminator() bool {
	return strings.HasSuffix(in.Opcode, "_term") || strings.HasSuffix(in.Opcode, "_TERMINATOR") || in.IsBranch() || in.IsBarrier()
}
