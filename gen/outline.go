package gen

import (
	"fmt"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A node is a block of ordinary code. Nodes are numbered so that only a loop's back edge goes to a lower number.
type node struct {
	index int
	block *mir.Block
	// succs has the destination of the conditional branch first.
	succs, preds []*node
	dominator    *node
	dominates    bool // some other node

	// loop is set if the branch decides whether a loop goes on, and counts are the loops whose counters start here.
	loop   *loop
	counts []*loop
	// pure says that it has no effects, so that it can be speculated. frameless says that it needs no prologue.
	pure, frameless bool
	// head and tail are shared with other nodes. joined is the tail of its predecessors.
	head, tail, joined *common

	// known are the values at its end. owed are values from a dominator that nothing before it reads.
	known, owed []ref
}

// A loop ends when its counter does, or on an opaque condition if the counter has no class.
type loop struct{ counter ref }

// outline draws the control-flow graph.
func (o *ordinary) outline() {
	last := o.newNode()
	if o.use(earlyExits, 60) {
		last.frameless = true
		last = o.earlyExit(last)
		o.nodes[1].frameless = true
	}
	o.budget = 1 + o.ch.Intn(4)
	for o.budget > 0 {
		last = o.construct(last)
	}
	jumps := o.addJumps()
	for _, n := range o.nodes {
		for _, s := range n.succs {
			s.preds = append(s.preds, n)
		}
		if jumps && n.loop != nil && n.loop.counter.class != nil {
			o.nodes[0].counts = append(o.nodes[0].counts, n.loop) // a jump may skip the loop's own start
		}
	}
	o.findDominators()
	o.chooseCommonCode()
}

func (o *ordinary) newNode(preds ...*node) *node {
	n := &node{index: len(o.nodes), block: &mir.Block{}}
	for _, p := range preds {
		p.succs = append(p.succs, n)
	}
	o.nodes = append(o.nodes, n)
	return n
}

// construct adds an if or a loop after a node, and returns the node that follows it.
func (o *ordinary) construct(from *node) *node {
	o.budget--
	switch n := o.ch.Intn(20); {
	case n < 6 && o.loops < 2 && o.use(loops, 100):
		return o.addLoop(from)
	case n < 9 && o.use(earlyExits, 100):
		return o.earlyExit(from)
	case n == 19 || !o.use(diamonds, 100):
		return o.newNode(from)
	case n < 11 && o.use(multiWay|criticalEdges, 100): // if (a && b)
		second := o.newNode(from)
		second.pure = o.chance(60)
		then := o.arm(second)
		if otherwise := o.newNode(from, second); o.chance(50) {
			return o.newNode(then, otherwise)
		}
		then.succs = append(then.succs, o.nodes[len(o.nodes)-1])
		return then.succs[0]
	case o.use(criticalEdges, 45):
		return o.newNode(from, o.arm(from))
	}
	return o.newNode(o.arm(from), o.arm(from))
}

// arm adds a successor of a node, perhaps with a construct of its own, and returns where that ends.
func (o *ordinary) arm(from *node) *node {
	n := o.newNode(from)
	n.pure = o.chance(35)
	for o.budget > 0 && o.chance(35) {
		n = o.construct(n)
	}
	return n
}

func (o *ordinary) earlyExit(from *node) *node {
	o.newNode(from)
	return o.newNode(from)
}

// addLoop adds a loop that tests at its end or at its top.
func (o *ordinary) addLoop(from *node) *node {
	l := &loop{}
	if counter, ok := o.newCounter(); ok {
		l.counter, from.counts = counter, append(from.counts, l)
	}
	o.loops++
	test := o.newNode(from)
	if head := test; o.use(criticalEdges, 85) {
		for o.budget > 0 && o.chance(45) {
			test = o.construct(test)
		}
		test.succs = append(test.succs, head)
	} else {
		body := o.arm(head)
		body.succs = append(body.succs, head)
	}
	test.loop = l
	return o.newNode(test)
}

// newCounter returns a variable that nothing else writes, if the next loop is to have one.
func (o *ordinary) newCounter() (ref, bool) {
	if o.chance(15+o.asmShare/2) || !o.has(o.v.count.result) {
		return ref{}, false
	}
	if o.form != target.Physical {
		return o.newReg(o.v.kindOf[o.v.count.result.id].classes[0]), true
	}
	free := slices.DeleteFunc(slices.Clone(o.v.counters), func(r ref) bool { return o.isCalleeSaved(r) != (o.on&calls != 0 && len(o.v.calls) > 0) })
	if o.loops >= len(free) {
		return ref{}, false
	}
	return free[o.loops], true
}

// addJumps gives some blocks a second way out, to any later block. That may enter or leave a loop.
func (o *ordinary) addJumps() (added bool) {
	for i, n := range o.nodes {
		if len(n.succs) == 1 && o.on&(multiWay|criticalEdges) == multiWay|criticalEdges && o.chance(20) {
			if to := pick(o.ch, o.nodes[i+1:]); to != n.succs[0] && !to.frameless {
				n.succs, added = append(n.succs, to), o.use(multiWay|criticalEdges, 100)
			}
		}
		if len(n.succs) == 2 && n.loop == nil && o.chance(50) {
			slices.Reverse(n.succs)
		}
	}
	return added
}

func (o *ordinary) findDominators() {
	for changed := true; changed; {
		changed = false
		for _, n := range o.nodes[1:] {
			d := n.preds[0] // which is an earlier node
			for _, p := range n.preds[1:] {
				for p != d && (p.dominator != nil || p.index == 0) {
					if p.index > d.index {
						p = p.dominator
					} else {
						d = d.dominator
					}
				}
			}
			changed, n.dominator = changed || n.dominator != d, d
		}
	}
	for _, n := range o.nodes[1:] {
		n.dominator.dominates = true
	}
}

func (n *node) isDominatedBy(other *node) bool {
	for n != nil && n != other {
		n = n.dominator
	}
	return n != nil
}

// chooseCommonCode decides which siblings start alike, and which end alike.
func (o *ordinary) chooseCommonCode() {
	share := func(join *node, ends []*node) {
		if len(ends) < 2 || !o.use(commonCode, 60) {
			return
		}
		tail := &common{scope: o.nodes[0], length: 1 + o.ch.Intn(5)}
		if join != nil {
			tail.scope, join.joined = join.dominator, tail
		}
		for i, n := range ends {
			if i < 2 || o.chance(70) {
				n.tail = tail
			}
		}
	}
	share(nil, slices.DeleteFunc(slices.Clone(o.nodes), func(n *node) bool { return len(n.succs) > 0 || n.frameless }))
	for _, n := range o.nodes {
		share(n, slices.DeleteFunc(slices.Clone(n.preds), func(p *node) bool { return len(p.succs) > 1 }))
		if len(n.succs) == 2 && len(n.succs[0].preds) == 1 && len(n.succs[1].preds) == 1 && !n.frameless && o.use(commonCode, 50) {
			head := &common{scope: n, length: 1 + o.ch.Intn(3)}
			n.succs[0].head, n.succs[1].head = head, head
		}
	}
}

// layOut puts the blocks in the function, and adds the jumps that their order needs.
func (o *ordinary) layOut() {
	order := slices.Clone(o.nodes)
	for i := 2; i < len(order); i++ {
		if j := 1 + o.ch.Intn(i); o.use(blockLayout, 30) {
			order[i], order[j] = order[j], order[i]
		}
	}
	for i, n := range order {
		n.block.ID = i
		o.f.Blocks = append(o.f.Blocks, n.block)
	}
	for i, n := range order {
		o.block = n.block
		for _, in := range n.block.Instrs {
			for k := range in.Ops {
				if op := &in.Ops[k]; op.Kind == mir.BlockRef && in.IsPHI() {
					op.Imm = int64(o.nodes[op.Imm].block.ID)
				} else if op.Kind == mir.BlockRef {
					op.Imm = int64(n.succs[0].block.ID)
				}
			}
		}
		for _, s := range n.succs {
			n.block.Succs = append(n.block.Succs, mir.Succ{ID: s.block.ID})
		}
		if len(n.succs) == 2 && o.use(blockLayout, 60) {
			const certain = 1 << 31
			p := pick(o.ch, []int64{1, 5, 30, 70, 95, 99}) * certain / 100
			n.block.Succs[0].Prob, n.block.Succs[1].Prob = fmt.Sprintf("0x%08x", p), fmt.Sprintf("0x%08x", certain-p)
		}
		if len(n.succs) > 0 {
			if next := n.succs[len(n.succs)-1].block; next.ID != i+1 || o.chance(30) {
				o.emit(statement{shape: o.jump})
				exit{from: &mir.Block{}, in: n.block.Instrs[len(n.block.Instrs)-1]}.to(next)
			}
		}
	}
}
