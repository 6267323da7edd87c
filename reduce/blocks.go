package reduce

import (
	"cmp"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func graphOf(f *mir.Func) mir.Graph { return mir.NewGraph(f, target.IsBarrier) }

// reachable says for each block whether the entry, or one of the other roots, leads to it.
func reachable(f *mir.Func, roots map[int]bool) []bool {
	var places []int
	for i, b := range f.Blocks {
		if i == 0 || roots[b.ID] {
			places = append(places, i)
		}
	}
	return graphOf(f).Reachable(places...)
}

// dropBlocks deletes blocks. What went to one goes on to the nearest block after it, and the
// values that it defined become IMPLICIT_DEFs in the entry.
func dropBlocks(d *draft) {
	gone := map[int]bool{}
	for i, b := range slices.Backward(d.f.Blocks) {
		if i > 0 && d.take(b.ID, 0) {
			gone[b.ID] = true
		}
	}
	if len(gone) == 0 {
		return
	}
	d.openGraph()
	blocks := d.blocksByID()
	exits := exitsOf(d.f, gone)
	var standIns []*mir.Instr
	blank := map[string]bool{}
	for _, b := range d.f.Blocks {
		if !gone[b.ID] {
			for _, s := range slices.Clone(b.Succs) {
				if exit, ok := exits[s.ID]; gone[s.ID] && ok {
					d.redirect(b, s.ID, blocks[exit.to], exit.from)
				}
			}
			if left := slices.DeleteFunc(slices.Clone(b.Succs), func(s mir.Succ) bool { return gone[s.ID] }); len(left) < len(b.Succs) {
				d.keepOnly(b, left[:min(1, len(left))])
			}
			continue
		}
		for _, in := range b.Instrs {
			for _, s := range d.standInsFor(in, true) {
				if def := &s.Ops[0]; def.Kind == mir.Virt && !blank[def.Text] {
					def.Sub, blank[def.Text], standIns = "", true, append(standIns, s)
				}
			}
		}
	}
	d.f.Blocks = slices.DeleteFunc(d.f.Blocks, func(b *mir.Block) bool { return gone[b.ID] })
	d.f.Blocks[0].Instrs = append(standIns, d.f.Blocks[0].Instrs...)
}

type edge struct{ from, to int }

// exitsOf returns, for each block that goes, an edge by which control leaves those that go. It
// prefers the earliest block that lies ahead, which keeps the most blocks reachable.
func exitsOf(f *mir.Func, gone map[int]bool) map[int]edge {
	graph, exits := graphOf(f), map[int]edge{}
	for _, ahead := range []bool{true, false} {
		for to, b := range f.Blocks {
			if gone[b.ID] {
				continue
			}
			for _, from := range graph.Preds[to] {
				for work := []int{from}; len(work) > 0 && from < to == ahead; work = work[1:] {
					id := f.Blocks[work[0]].ID
					if _, known := exits[id]; gone[id] && !known {
						exits[id], work = edge{f.Blocks[from].ID, b.ID}, append(work, graph.Preds[work[0]]...)
					}
				}
			}
		}
	}
	return exits
}

// keepFirstEdge makes a block go to its first successor alone.
func keepFirstEdge(d *draft) { d.cutEdges(2, func(s []mir.Succ) []mir.Succ { return s[:1] }) }

// keepLastEdge makes a block go to its last successor alone.
func keepLastEdge(d *draft) { d.cutEdges(2, func(s []mir.Succ) []mir.Succ { return s[len(s)-1:] }) }

// dropEdges makes a block go nowhere.
func dropEdges(d *draft) { d.cutEdges(1, func([]mir.Succ) []mir.Succ { return nil }) }

func (d *draft) cutEdges(least int, keep func([]mir.Succ) []mir.Succ) {
	for _, b := range slices.Backward(d.f.Blocks) {
		if len(b.Succs) >= least && d.take(b.ID, 0) {
			d.openGraph()
			d.keepOnly(b, keep(b.Succs))
		}
	}
}

// dropJumps deletes the branches of a block that has one successor, the next.
func dropJumps(d *draft) {
	for i, b := range d.f.Blocks {
		if len(b.Succs) == 1 && i+1 < len(d.f.Blocks) && b.Succs[0].ID == d.f.Blocks[i+1].ID &&
			slices.ContainsFunc(b.Instrs, (*mir.Instr).IsBranch) && d.take(b.ID, 0) {
			d.openGraph()
			d.keepOnly(b, b.Succs)
		}
	}
}

// mergeBlocks appends a block to its only predecessor, if that has no other successor.
func mergeBlocks(d *draft) {
	graph, blocks := graphOf(d.f), d.f.Blocks
	into := map[int]*mir.Block{}
	for i, b := range blocks {
		if i == 0 || len(graph.Preds[i]) != 1 || graph.Preds[i][0] == i || len(graph.Succs[graph.Preds[i][0]]) != 1 || !d.take(b.ID, 0) {
			continue
		}
		d.openGraph()
		pred := blocks[graph.Preds[i][0]]
		for into[pred.ID] != nil {
			pred = into[pred.ID]
		}
		if pred == b {
			continue
		}
		d.keepOnly(pred, nil)
		for _, in := range b.Instrs {
			if in.IsPHI() {
				d.phiToCopy(in, func(from int) bool { return from == blocks[graph.Preds[i][0]].ID })
			}
		}
		pred.Instrs, pred.Succs, into[b.ID] = append(pred.Instrs, b.Instrs...), b.Succs, pred
		if fall, ok := d.falls[b]; ok {
			d.falls[pred] = fall
		}
	}
	if len(into) == 0 {
		return
	}
	d.f.Blocks = slices.DeleteFunc(blocks, func(b *mir.Block) bool { return into[b.ID] != nil })
	for in := range d.f.Instrs {
		for k := 2; in.IsPHI() && k < len(in.Ops); k += 2 {
			for into[int(in.Ops[k].Imm)] != nil {
				in.Ops[k].Imm = int64(into[int(in.Ops[k].Imm)].ID)
			}
		}
	}
}

// phiToCopy turns a PHI into a COPY of the first value whose block will do, or else removes it.
func (d *draft) phiToCopy(in *mir.Instr, from func(block int) bool) {
	in.Opcode = "COPY"
	for k := 1; k+1 < len(in.Ops); k += 2 {
		if from(int(in.Ops[k+1].Imm)) {
			in.Ops = []mir.Operand{in.Ops[0], in.Ops[k]}
			return
		}
	}
	in.Ops = in.Ops[:min(1, len(in.Ops))]
	d.remove(in, true)
}

// flatten puts all instructions in one block, in an order in which defs come before their uses.
func flatten(d *draft) {
	if len(d.f.Blocks) > 1 && d.take(0, 0) {
		d.flatten()
	}
}

func (d *draft) flatten() {
	order, done := reversePostorder(d.f), map[int]bool{}
	var instrs []*mir.Instr
	for n, i := range order {
		b := d.f.Blocks[i]
		for _, in := range b.Instrs {
			if in.IsPHI() {
				d.phiToCopy(in, func(from int) bool { return done[from] })
			} else if in.IsBranch() || target.IsTerminator(in) && (n+1 < len(order) || len(b.Succs) > 0) {
				d.remove(in, true)
			}
		}
		instrs, done[b.ID] = append(instrs, b.Instrs...), true
	}
	d.f.Blocks = d.f.Blocks[:1]
	d.f.Blocks[0].Instrs, d.f.Blocks[0].Succs = instrs, nil
}

func reversePostorder(f *mir.Func) (order []int) {
	graph, next := graphOf(f), make([]int, len(f.Blocks)) // 1 + how many successors have been entered
	next[0] = 1
	for stack := []int{0}; len(stack) > 0; {
		b := stack[len(stack)-1]
		succs := graph.Succs[b]
		if next[b] > len(succs) {
			order, stack = append(order, b), stack[:len(stack)-1]
			continue
		}
		s := succs[len(succs)-next[b]]
		if next[b]++; next[s] == 0 {
			next[s], stack = 1, append(stack, s)
		}
	}
	slices.Reverse(order)
	return order
}

func (d *draft) blocksByID() map[int]*mir.Block {
	blocks := make(map[int]*mir.Block, len(d.f.Blocks))
	for _, b := range d.f.Blocks {
		blocks[b.ID] = b
	}
	return blocks
}

// openGraph comes before any edit of the graph. It notes where blocks fall through to, and how this
// target jumps, so that finishBlocks can keep those edges whatever becomes of the layout.
func (d *draft) openGraph() {
	if d.falls != nil {
		return
	}
	d.falls = map[*mir.Block]int{}
	guess := ""
	for i, b := range d.f.Blocks {
		falls := i+1 < len(d.f.Blocks) && slices.ContainsFunc(b.Succs, func(s mir.Succ) bool { return s.ID == d.f.Blocks[i+1].ID })
		branches := 0
		for _, in := range b.Instrs {
			if !in.IsBranch() {
				falls = falls && !target.IsBarrier(in)
				continue
			}
			branches++
			reads := slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsReg() })
			if jump := len(in.Ops) > 0 && in.Ops[0].Kind == mir.BlockRef && !reads && (target.IsBarrier(in) || branches > 1 || len(b.Succs) == 1); jump {
				d.jump, falls = in.Clone(), false
			}
			guess = cmp.Or(d.jumpFor(in), guess)
		}
		if falls {
			d.falls[b] = d.f.Blocks[i+1].ID
		}
	}
	if d.jump == nil && guess != "" {
		d.jump = &mir.Instr{Opcode: guess, Ops: []mir.Operand{{Kind: mir.BlockRef}}}
	}
}

// jumpFor returns the opcode of an unconditional branch that may stand beside a branch, or "".
func (d *draft) jumpFor(branch *mir.Instr) string {
	if strings.HasPrefix(branch.Opcode, "G_") {
		return "G_BR"
	}
	if t := d.base.target; t != nil {
		return t.Description().Jump
	}
	return target.GuessJump(branch)
}

// keepOnly deletes the branches of b, which then goes to one block or none.
func (d *draft) keepOnly(b *mir.Block, succs []mir.Succ) {
	for _, in := range b.Instrs {
		if in.IsBranch() || target.IsBarrier(in) {
			d.remove(in, true)
		}
	}
	delete(d.falls, b)
	if b.Succs = nil; len(succs) > 0 {
		b.Succs, d.falls[b] = []mir.Succ{{ID: succs[0].ID}}, succs[0].ID
	}
}

// redirect makes b's edge to old go to another block, whose PHIs take what they took from via.
func (d *draft) redirect(b *mir.Block, old int, to *mir.Block, via int) {
	at := slices.IndexFunc(b.Succs, func(s mir.Succ) bool { return s.ID == old })
	if at < 0 {
		return
	}
	if slices.ContainsFunc(b.Succs, func(s mir.Succ) bool { return s.ID == to.ID }) {
		if b.Succs = slices.Delete(b.Succs, at, at+1); len(b.Succs) == 1 {
			d.keepOnly(b, b.Succs)
		}
	} else {
		b.Succs[at].ID = to.ID
		for _, in := range to.Instrs {
			for k := 2; in.IsPHI() && k < len(in.Ops); k += 2 {
				if int(in.Ops[k].Imm) == via {
					in.Ops = append(in.Ops, in.Ops[k-1], mir.Operand{Kind: mir.BlockRef, Imm: int64(b.ID)})
					break
				}
			}
		}
	}
	for _, in := range b.Instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.BlockRef && int(o.Imm) == old && !in.IsPHI() {
				o.Imm = int64(to.ID)
			}
		}
	}
	if fall, ok := d.falls[b]; ok && fall == old {
		d.falls[b] = to.ID
	}
}

// finishBlocks deletes the blocks that have become unreachable and the PHI operands of edges that
// went, and adds a jump where a block no longer stands before the one that it falls into.
func (d *draft) finishBlocks() {
	if listSuccessors(d.f); d.falls == nil {
		return
	}
	reached := reachable(d.f, d.facts.unreachable)
	var blocks []*mir.Block
	for i, b := range d.f.Blocks {
		if reached[i] {
			blocks = append(blocks, b)
		}
	}
	d.f.Blocks = blocks
	listSuccessors(d.f)
	graph := graphOf(d.f)
	for i, b := range blocks {
		if fall, ok := d.falls[b]; ok && (i+1 == len(blocks) || blocks[i+1].ID != fall) {
			if d.jump == nil {
				d.invalid = true
				return
			}
			jump := d.jump.Clone()
			jump.Ops[0].Imm, jump.Line, jump.Bundled = int64(fall), -(b.ID<<8 + 255), false
			b.Instrs = append(b.Instrs, jump)
		}
		for _, in := range b.Instrs {
			for k := len(in.Ops) - 1; in.IsPHI() && k > 1; k -= 2 {
				if pred, ok := graph.Index[int(in.Ops[k].Imm)]; !ok || !slices.Contains(graph.Succs[pred], i) {
					in.Ops = slices.Delete(in.Ops, k-1, k+1)
				}
			}
		}
	}
}
