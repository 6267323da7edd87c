package mir

import "slices"

// A Graph is a function's control flow. A block is named by its index in Func.Blocks.
type Graph struct {
	Succs, Preds [][]int
	// Index maps a block's ID to its index.
	Index map[int]int
}

// NewGraph returns the control flow of f as llc sees it. A block with no successors line goes to
// each block that it names, and to the next one unless its last instruction is a barrier, such as
// an unconditional branch or a return. Only the target knows those, so isBarrier tells them.
// A reference to a block that does not exist is left out.
func NewGraph(f *Func, isBarrier func(*Instr) bool) Graph {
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
		if i+1 < n && (last == nil || !isBarrier(last)) {
			edge(f.Blocks[i+1].ID)
		}
	}
	return g
}

// IsBranch reports whether in may go to another block of the function.
func (in *Instr) IsBranch() bool {
	return !in.IsPHI() && (in.Opcode == "G_BRJT" || slices.ContainsFunc(in.Ops, func(o Operand) bool { return o.Kind == BlockRef }))
}
