package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

const maxDepth = 3

// newBlock starts a block. Before allocation, no physical register is live from one to the next.
func (b *builder) newBlock() *mir.Block {
	b.block = &mir.Block{ID: len(b.f.Blocks), Instrs: make([]*mir.Instr, 0, 16)}
	b.f.Blocks = append(b.f.Blocks, b.block)
	if b.form == target.Physical {
		b.entries = append(b.entries, borrow(&b.saved, b.state))
	} else {
		clear(b.state[:b.target.FileSize()])
	}
	return b.block
}

// restore goes back to an earlier state, in which the registers made since are undefined.
func (b *builder) restore(s state) { clear(b.state[copy(b.state, s):]) }

// An exit is a branch whose destination is not yet known.
type exit struct {
	from *mir.Block
	in   *mir.Instr // nil if it falls through
}

func (b *builder) leave(s *shape) exit {
	b.instantiate(s)
	return exit{b.block, b.block.Instrs[len(b.block.Instrs)-1]}
}

// branch emits a conditional branch, and returns its two ways out. A loop's condition
// must be opaque, or the loop might never end.
func (b *builder) branch(loop bool) (taken, falls exit) {
	s := pick(b.ch, b.branches)
	if s.features&^b.on != 0 || loop && !s.opaque {
		s = b.branches[0]
	}
	return b.leave(s), b.fall()
}

// fall leaves for the next block, with or without a jump.
func (b *builder) fall() exit {
	if b.chance(30) {
		return b.leave(b.jump)
	}
	return exit{from: b.block}
}

func (e exit) to(dest *mir.Block) {
	e.from.Succs = append(e.from.Succs, mir.Succ{ID: dest.ID})
	for i := 0; e.in != nil && i < len(e.in.Ops); i++ {
		if e.in.Ops[i].Kind == mir.BlockRef {
			e.in.Ops[i].Imm = int64(dest.ID)
		}
	}
}

// A merge is a value that each predecessor of a block supplies: a PHI or, outside SSA, a register
// that each of them writes.
type merge struct {
	dst ref
	ops []mir.Operand // of the PHI, after its def
	low level
	phi *mir.Instr
	// lastInput is what it was last supplied from, or outside SSA dst itself.
	lastInput ref
	// whole, if set, is an earlier merge, whose subregister part often supplies this one.
	whole *merge
	part  sub
}

func (b *builder) merges() []*merge {
	merges := make([]*merge, b.ch.Intn(3))
	for i := range merges {
		c := b.anyClass()
		if len(b.unread) > 0 && b.chance(50) {
			c = b.unread[len(b.unread)-1].class
		}
		merges[i] = &merge{dst: b.fresh(c), low: defined}
	}
	if c := pick(b.ch, b.favored); len(c.subs) > 0 && b.on&subregs != 0 && b.use(linkedJoins, 50) {
		if s := pick(b.ch, c.subs); b.has(s.class) && (s.class.Lanes == 1 || b.on&wideSubregs != 0) {
			whole := &merge{dst: b.fresh(c), low: defined, part: s}
			merges = append(merges, whole, &merge{dst: b.fresh(s.class), low: defined, whole: whole, part: s})
		}
	}
	return merges
}

// linked returns the lanes of another merge that supply m here, if they do:
//
//	undef %0.sub0 = IMPLICIT_DEF
//	%1 = COPY %0.sub0
func (b *builder) linked(m *merge) (ref, bool) {
	if m.whole == nil || m.whole.lastInput.undef || !b.chance(60) {
		return ref{}, false
	}
	src := m.whole.lastInput.reg.part(m.part)
	if !b.accepts(src, copyable, false) {
		return ref{}, false
	}
	b.notePart(subregs, src.class)
	return src, true
}

// undefinedChance is the percentage of the ways into m that have an IMPLICIT_DEF.
func (m *merge) undefinedChance() int {
	if m.part.class != nil {
		return 40
	}
	return 15
}

func (b *builder) isSSA() bool { return b.form&(target.SSA|target.Generic) != 0 }

// supply gives the merges their inputs at the end of the current block.
func (b *builder) supply(merges []*merge) {
	for _, m := range merges {
		c := m.dst.class
		if !b.isSSA() {
			b.supplyByCopy(m)
			continue
		}
		src, linked := b.linked(m)
		if linked {
			src = b.copy(b.newReg(c), src)
		} else if b.use(implicitDef, m.undefinedChance()) {
			src = b.newReg(c)
			b.implicitDefOf(src)
		} else if src = b.wholeSource(c, copyable); src.reg == m.dst.reg && b.chance(80) {
			src = b.make(c)
		}
		m.lastInput, m.low = src, min(m.low, slices.Min(b.state.copied(nil, src)))
		m.ops = append(m.ops, b.useOp(src), mir.Operand{Kind: mir.BlockRef, Imm: int64(b.block.ID)})
		if m.phi != nil {
			m.phi.Ops = append(m.phi.Ops[:1], m.ops...)
		}
	}
}

func (b *builder) supplyByCopy(m *merge) {
	dst, c := m.dst, m.dst.class
	m.lastInput = dst
	if src, ok := b.linked(m); ok {
		b.copy(dst, src)
		return
	}
	if dst.reg != nil && len(c.subs) > 0 && b.on&partialDefs != 0 && b.use(undefLanes, 15+m.undefinedChance()) {
		s := pick(b.ch, c.subs)
		if m.whole == nil && m.part.class != nil {
			s = m.part
		}
		if b.has(s.class) && (s.class.Lanes == 1 || b.on&wideSubregs != 0) {
			b.notePart(partialDefs, s.class)
			dst = dst.reg.part(s)
			dst.undef = true
		}
	}
	if b.use(implicitDef, m.undefinedChance()) {
		b.implicitDefOf(dst)
	} else if src := b.source(dst.class, copyable); src.name != dst.name || src.sub != dst.sub {
		b.copy(dst, src)
	} else {
		b.opaque(dst)
	}
}

// join starts the block in which the merges have their values.
func (b *builder) join(merges []*merge, ways ...exit) *mir.Block {
	block := b.newBlock()
	for _, e := range ways {
		e.to(block)
	}
	for _, m := range merges {
		if !b.isSSA() {
			b.unread = append(b.unread, m.dst)
			continue
		}
		opcode := "PHI"
		if b.form == target.Generic {
			opcode = "G_PHI"
		}
		m.phi = b.emit(opcode, 1, append([]mir.Operand{b.defOp(m.dst)}, m.ops...)...)
		b.write(m.low, m.dst)
	}
	return block
}

// arm fills the current block and those nested in it, and supplies the merges.
func (b *builder) arm(merges []*merge) {
	b.depth++
	first := len(b.unread)
	b.region(b.ch.Intn(7))
	b.supply(merges)
	if b.chance(50) {
		b.observeUnread(first)
	}
	b.depth--
}

// diamondStep emits an if-then-else or, with a critical edge, an if-then.
func (b *builder) diamondStep() {
	if b.depth >= maxDepth {
		return
	}
	merges := b.merges()
	triangle := b.use(criticalEdges, 50)
	if triangle {
		b.supply(merges)
	}
	taken, falls := b.branch(false)
	other := borrow(&b.saved, b.state)
	b.join(nil, falls)
	b.arm(merges)
	if !triangle {
		jump := b.leave(b.jump)
		then := borrow(&b.saved, b.state)
		b.restore(other)
		b.join(nil, taken)
		b.arm(merges)
		taken, other = jump, then
	}
	ways := []exit{taken}
	if b.use(multiWay|criticalEdges, 40) {
		early, onward := b.branch(false)
		third := borrow(&b.saved, b.state)
		b.join(nil, onward)
		b.arm(merges)
		ways = append(ways, early)
		b.state.join(third)
	}
	falls = b.fall()
	b.state.join(other)
	b.join(merges, append(ways, falls)...)
}

// loopStep emits a loop that tests at its top or, with a critical edge, at its end.
func (b *builder) loopStep() {
	if b.depth >= maxDepth || b.loops >= 2 {
		return
	}
	merges := b.merges()
	b.supply(merges)
	head := b.join(merges, b.fall())
	b.loops++
	if b.use(criticalEdges, 70) {
		b.arm(merges)
		if b.use(multiWay, 40) {
			again, onward := b.branch(true)
			again.to(head)
			b.join(nil, onward)
			b.arm(merges)
		}
		back, out := b.branch(true)
		back.to(head)
		b.loops--
		b.join(nil, out)
		return
	}
	b.arm(nil)
	out, falls := b.branch(true)
	atExit := borrow(&b.saved, b.state)
	b.join(nil, falls)
	exits, atBreak := []exit{out}, atExit
	if b.use(multiWay|criticalEdges, 40) {
		b.arm(nil)
		out, falls = b.branch(true)
		exits, atBreak = append(exits, out), borrow(&b.saved, b.state)
		b.join(nil, falls)
	}
	b.arm(merges)
	b.leave(b.jump).to(head)
	b.loops--
	b.restore(atBreak)
	b.state.join(atExit)
	b.join(nil, exits...)
}
