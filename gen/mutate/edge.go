package mutate

import (
	"slices"

	"mirfuzz/mir"
)

// splitEdge puts a new block on an edge, which has the live-ins of the block that it leads to.
//
//	bb.0:                  bb.0:
//	  CBZ %0, %bb.2   =>     CBZ %0, %bb.3
//	                       bb.3:
//	                         B %bb.2
func splitEdge(e *editor) bool {
	g := e.graph()
	var edges [][2]int
	for i, succs := range g.Succs {
		for _, j := range succs {
			edges = append(edges, [2]int{i, j})
		}
	}
	if len(edges) == 0 || !e.connected() {
		return false
	}
	edge := pick(e.ch, edges)
	from, to := e.f.Blocks[edge[0]], e.f.Blocks[edge[1]]
	if to.Attrs != "" || edge[1] == 0 || e.f.Field("jumpTable") != nil && len(e.f.Entries("jumpTable")) > 0 {
		return false // a landing pad, or a block that something else than a branch may name
	}
	_, last := e.bounds(from)
	terminators := from.Instrs[last:]
	// A terminator that writes a register, as structured control flow does, may care which block it names.
	if slices.ContainsFunc(terminators, func(in *mir.Instr) bool {
		return in.Opcode == "INLINEASM_BR" || slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsDef() })
	}) {
		return false
	}
	block := &mir.Block{LiveIns: slices.Clone(to.LiveIns), Succs: []mir.Succ{{ID: to.ID}}, ListsSuccs: true}
	for _, b := range e.f.Blocks {
		block.ID = max(block.ID, b.ID+1)
	}
	at := edge[1]
	if edge[1] != edge[0]+1 {
		jump := e.jump(to)
		at = 1 + slices.IndexFunc(e.f.Blocks, func(b *mir.Block) bool { return len(b.Instrs) > 0 && e.target.IsBarrier(b.Instrs[len(b.Instrs)-1]) })
		if jump == nil || at == 0 || !retarget(terminators, to, block) {
			return false
		}
		block.Instrs = append(block.Instrs, jump)
	} else {
		retarget(terminators, to, block)
	}
	for i := range from.Succs {
		if from.Succs[i].ID == to.ID {
			from.Succs[i].ID = block.ID
		}
	}
	retarget(slices.DeleteFunc(slices.Clone(to.Instrs), func(in *mir.Instr) bool { return !in.IsPHI() }), from, block)
	e.f.Blocks = slices.Insert(e.f.Blocks, at, block)
	return true
}

// retarget makes instructions name one block in place of another, and reports whether any did.
func retarget(instrs []*mir.Instr, old, with *mir.Block) (changed bool) {
	for _, in := range instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.BlockRef && o.Imm == int64(old.ID) {
				*o, changed = mir.Operand{Kind: mir.BlockRef, Imm: int64(with.ID)}, true
			}
		}
	}
	return changed
}

// jump returns an unconditional branch to a block, like one that the function has or else the target's, or nil.
func (e *editor) jump(to *mir.Block) *mir.Instr {
	operand := mir.Operand{Kind: mir.BlockRef, Imm: int64(to.ID)}
	for in := range e.f.Instrs {
		if e.target.IsBarrier(in) && len(in.Ops) == 1 && in.Ops[0].Kind == mir.BlockRef {
			return &mir.Instr{Opcode: in.Opcode, Ops: []mir.Operand{operand}}
		}
	}
	if e.target == nil || e.target.Flow == nil {
		return nil
	}
	in, err := mir.ParseInstr(e.target.Flow(e.Form()).Jump)
	if err != nil {
		return nil
	}
	in.Ops[0] = operand
	return in
}
