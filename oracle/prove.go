package oracle

// The prover shows, without running anything, that the output refines the input on all paths and
// for all values. It succeeds where the passes only move, copy, rename, spill and allocate. It never
// accuses: when it fails, the tests run.
//
// # The idea
//
// The two sides are walked together, a block of each at a time. Within such a pair, each byte of a
// register or a spill slot holds a symbol: what some byte held at the start of the block, poison, a
// constant, or a byte of an instruction's result. A move hands symbols on. Any other instruction is
// a function of what it reads, and the prover need not know which.
//
// Events must come in the same order on both sides. They are asm, calls, stores, volatile loads,
// conditional branches, returns, writes of a reserved register, and whatever may trap or has a side
// effect. Each operand of one gives an obligation: the input's value is poison, or the output's is
// the same. An obligation that speaks of the start of a block goes to the end of each predecessor,
// until no new one arises. Those that reach the entry must hold there.
//
// # The rules
//
//   - Flags, call masks and live-in lists poison what they do in a test, since both use the same steps.
//   - Two results are the same if opcodes and immediates are, and the obligations on the operands hold.
//     Operands may change places as LLVM's description allows. The output may not add a flag such as nsw.
//   - A load, or a reader of a mode that the function writes, must follow the same event on both sides.
//   - Only constants, and results that depend on constants alone, may be computed in another block.
//   - A block that splits a critical edge runs while the input waits. A block's last branch may be inverted.
//   - A vector write leaves the threads that are off as they were (prove_threads.go).
//   - At an exit, the registers that matchLastWrites and matchExit may compare give obligations too.
//   - Some defined value must be observed, and every block must be reached.
//
// # Where it gives up
//
// Generic MIR, a prologue that the passes insert, landing pads, an indirect jump whose blocks are renumbered, a spill slot that anything but a
// plain spill or reload names, and threads that come on at a PHI or at the start of a block.

import (
	"cmp"
	"slices"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A prover holds one proof. Once it has failed, what it computes no longer matters.
type prover struct {
	c      *comparison
	sides  [2]proofSide
	failed bool
	// work is how many more obligations and writes it may handle.
	work int

	pairs []blockPair
	links []link
	// paired has, for each block of the output, 1 + the index of its pair, or 0.
	paired  []int32
	reached []bool // for each block of the input
	now     int32  // the pair whose start the symbols in hand speak of
	known   map[pairObligation]struct{}

	terms     []term
	operands  []symbols
	runs      []run
	constants target.Value
	// events are the input's terms in this pair, and matched is how many the running side has passed.
	events  []int32
	matched int

	// inverted is 1 + the number of the event at which the output's branch has the opposite condition, or 0.
	inverted int

	// idle is how far a place lies from its twin for the threads that are off, or 0 if the mask is never written.
	idle int

	writesMode, observed bool

	learner *learner
	traits  map[opcodeName]traits
	groups  [2][]mir.AsmGroup
}

// A blockPair is a block of each side that run together.
type blockPair struct {
	// starts are the steps that they start at: the first, or one that follows a write of the mask.
	blocks, starts [2]int
	// waits says that only the output's block runs.
	waits bool
	// first is the link by which it was found, or -1 for the entry.
	first       int32
	obligations []obligation
}

// A link is an edge from one pair to another.
type link struct {
	from, to int32
	exits    [2]blockExit
	passed   int // how many of the obligations of to it has passed back
}

// A blockExit is a way out of one side's block: where it leads, and the writes that are made on the way.
type blockExit struct {
	to, start    int
	newMask      bool
	writes, phis []assignment
}

// How a block ends.
type ending uint8

const (
	goesOn ending = iota
	returns
	jumps           // to an address that it computes
	switchesThreads // it writes the mask, and the rest of it is another pair
	stops           // it has no successor, and no return
)

var provers = sync.Pool{New: func() any {
	return &prover{learner: newLearner(), known: map[pairObligation]struct{}{}, traits: map[opcodeName]traits{}}
}}

// prove reports whether the output refines the input on every path.
func (c *comparison) prove() (Result, bool) {
	in, out := c.in.program, c.out.program
	if in.generic || out.generic || c.changesFrame() || in.asmOnStack || c.unseen() != "" {
		return Result{}, false
	}
	p := provers.Get().(*prover)
	r, ok := p.prove(c)
	provers.Put(p) // not deferred, since a proof that breaks off leaves symbols in the places
	return r, ok
}

func (p *prover) prove(c *comparison) (Result, bool) {
	p.reset(c)
	for i := 0; i < len(p.pairs) && !p.failed; i++ {
		p.walk(int32(i))
	}
	if !p.require(p.observed) {
		return Result{}, false
	}
	p.solve()
	blocks, reached := c.countBlocks(p.reached)
	if !p.require(reached == blocks) {
		return Result{}, false
	}
	return Result{
		Verdict: verdict.OK, Proved: true, Compared: true, Blocks: blocks, Reached: reached,
		Uninterpreted: cmp.Or(c.in.uninterpreted, c.out.uninterpreted),
	}, true
}

// changesFrame reports whether only one side's frame is laid out. That of a kernel which needs no stack does not count.
func (c *comparison) changesFrame() bool {
	in, out := &c.in.frame, &c.out.frame
	needsNone := c.abi.OwnsStack && !c.in.calls && !in.exposed && out.info.StackSize == 0
	return in.laidOut != out.laidOut && !needsNone
}

// require fails the proof unless ok, and returns whether it still stands.
func (p *prover) require(ok bool) bool {
	p.failed = p.failed || !ok
	return !p.failed
}

// spend counts work, which keeps a proof's time in proportion to the function.
func (p *prover) spend(n int) bool {
	p.work -= n
	return p.require(p.work > 0)
}

func (p *prover) reset(c *comparison) {
	p.c, p.failed, p.observed, p.writesMode = c, false, false, false
	p.work = 10_000 + 500*(len(c.in.program.steps)+len(c.out.program.steps))
	p.pairs, p.links, p.operands, p.runs = p.pairs[:0], p.links[:0], p.operands[:0], p.runs[:0]
	p.terms = zeroed(p.terms, firstTerm)
	p.constants = resized(p.constants, maxZeros)
	p.constants.Zero()
	p.paired, p.reached = zeroed(p.paired, len(c.out.blocks)), zeroed(p.reached, len(c.in.blocks))
	clear(p.known)
	masks := false
	for side := range p.sides {
		p.sides[side].reset(&c.programs[side])
		masks = p.survey(&c.programs[side]) || masks
	}
	p.idle = 0
	if masks {
		p.addIdlePlaces()
	}
	p.require(slices.EqualFunc(c.in.tables, c.out.tables, func(a, b jumpTable) bool {
		return a.bytes == b.bytes && a.relative == b.relative && slices.Equal(a.blocks, b.blocks)
	}))
	p.pairOf(blockPair{first: -1})
}

// survey fails the proof if a side has what the prover does not follow, and reports whether it writes the mask of threads.
func (p *prover) survey(prog *program) (masks bool) {
	p.require(len(prog.blocks[0].phis) == 0 && !slices.ContainsFunc(prog.blocks, func(b block) bool { return b.isPad }))
	for i := 0; i < len(prog.steps) && !p.failed; i++ {
		s := &prog.steps[i]
		kind := s.in.Op.Kind
		p.require(!s.followsBranch && (kind != target.TailCall || s.edge < 0))
		for k := range s.in.Operands {
			if o := &s.in.Operands[k]; o.Kind == mir.Phys && o.IsDef() {
				isMask := prog.abi.Mask != nil && target.Overlap(o.Loc.Spans, prog.abi.Mask.Spans)
				masks = masks || isMask
				p.writesMode = p.writesMode || !isMask && o.Role == target.Mode && (kind <= target.Copy || kind == target.Asm)
			}
		}
	}
	return masks
}

// pairOf returns the index of a pair, which it adds if it is new. A block of the output starts only one.
func (p *prover) pairOf(pair blockPair) int32 {
	n := len(p.pairs)
	if paired := &p.paired[pair.blocks[outputSide]]; pair.starts[outputSide] == 0 {
		if i := *paired - 1; i >= 0 {
			p.require(p.pairs[i].blocks == pair.blocks && p.pairs[i].starts == pair.starts && p.pairs[i].waits == pair.waits)
			return i
		}
		*paired = int32(n + 1)
	}
	p.pairs = slices.Grow(p.pairs, 1)[:n+1]
	pair.obligations = p.pairs[n].obligations[:0]
	p.pairs[n] = pair
	return int32(n)
}

// walk runs the blocks of a pair, matches their events, and links it to the pairs that follow.
func (p *prover) walk(pair int32) {
	in, out := &p.sides[inputSide], &p.sides[outputSide]
	blocks, starts, waits := p.pairs[pair].blocks, p.pairs[pair].starts, p.pairs[pair].waits
	p.now, p.events, p.inverted = pair, p.events[:0], 0
	in.begin()
	out.begin()
	end := goesOn
	if waits {
		in.exits = append(in.exits, blockExit{to: blocks[inputSide]})
	} else {
		p.reached[blocks[inputSide]] = true
		end = p.runBlock(in, blocks[inputSide], starts[inputSide])
	}
	p.require(p.runBlock(out, blocks[outputSide], starts[outputSide]) == end && p.matched == len(p.events) && len(in.exits) == len(out.exits))
	if b := &in.blocks[blocks[inputSide]]; !p.failed && (end == returns || end == stops && !in.returns && !b.endsInCall) {
		p.leave(blocks[inputSide])
	}
	// The two ways out of an inverted branch change places, so no event may follow it.
	if n := len(out.exits); p.inverted > 0 && p.require(p.inverted == len(p.events) && end == goesOn) {
		out.exits[n-2], out.exits[n-1] = out.exits[n-1], out.exits[n-2]
	}
	in.undo(in.writes[in.start:])
	out.undo(out.writes[out.start:])
	for i := 0; i < len(in.exits) && !p.failed; i++ {
		a, b := in.exits[i], out.exits[i]
		// The input never waits twice in a row, so an output that loops on its own is not proved.
		splits := !waits && end != jumps && a.start == 0 && in.preds[a.to] > 1 && out.preds[b.to] == 1 && onlyMoves(&out.blocks[b.to])
		p.require(a.newMask == b.newMask)
		to := p.pairOf(blockPair{blocks: [2]int{a.to, b.to}, starts: [2]int{a.start, b.start}, waits: splits, first: int32(len(p.links))})
		p.links = append(p.links, link{from: pair, to: to, exits: [2]blockExit{a, b}})
	}
}

// onlyMoves reports whether a block may be one that splits an edge.
func onlyMoves(b *block) bool {
	return !slices.ContainsFunc(b.steps, func(s step) bool { return s.in.Op.Kind > target.Kill && !isJump(&s) })
}

// isJump reports whether s is a branch that has no operand but its block.
func isJump(s *step) bool { return s.in.Op.Kind == target.Branch && s.edge < 0 && s.observer == nil }

// runBlock runs one side's block on symbols, and notes its exits.
func (p *prover) runBlock(side *proofSide, bi, start int) ending {
	b := &side.blocks[bi]
	p.matched = 0
	if start == 0 {
		side.poison(b.poison)
	}
	for i := start; i < len(b.steps) && !p.failed; i++ {
		s := &b.steps[i]
		if isJump(s) {
			p.require(p.alwaysJumps(side, s))
			p.addExit(side, b, s.to)
			return goesOn
		}
		exits := len(side.exits)
		p.execute(side, s)
		switch s.in.Op.Kind {
		case target.Return, target.TailCall, target.Trap:
			return returns
		case target.Branch:
			p.addExit(side, b, s.to)
		}
		for _, to := range s.exits {
			p.addExit(side, b, to)
		}
		if s.in.Op.Kind == target.Jump {
			p.require(!p.writesMask(s))
			return jumps
		}
		if p.idle > 0 && p.writesMask(s) {
			side.exits = append(side.exits, blockExit{to: bi, start: i + 1, writes: side.writes[side.start:]})
			for n := exits; n < len(side.exits); n++ {
				side.exits[n].newMask = true
			}
			return switchesThreads
		}
	}
	if !b.falls {
		return stops
	}
	p.addExit(side, b, bi+1)
	return goesOn
}

// addExit notes that control may go from here to a block, and what its PHIs then get.
func (p *prover) addExit(side *proofSide, from *block, to int) {
	first := len(side.phis)
	for i := range side.blocks[to].phis {
		s, k := &side.blocks[to].phis[i], 1
		for k+1 < len(s.in.Ops) && s.in.Ops[k+1].Imm != int64(from.id) {
			k += 2
		}
		if !p.require(k+1 < len(s.in.Ops) && s.access[k] == read) {
			return
		}
		def, use := &s.in.Operands[0], &s.in.Operands[k]
		if !p.require(def.Loc.Size == use.Loc.Size && (s.perThread || !side.perThreadOperand(use))) {
			return
		}
		side.phis = spread(side.phis, def.Loc.Spans, p.runsOf(p.read(side, s, k)))
	}
	side.exits = append(side.exits, blockExit{to: to, writes: side.writes[side.start:], phis: side.phis[first:]})
}

// leave adds the obligations on the registers that the input's block leaves behind at an exit.
func (p *prover) leave(bi int) {
	if abi := p.c.abi; p.c.out.frame.laidOut && !abi.OwnsStack {
		p.keep(p.c.preserved)
		if abi.Link != nil {
			p.keep(abi.Link.Spans)
		}
	}
	switch code := p.c.in.code; {
	case p.c.passes == KeepingDeadValues:
		for _, b := range code.Blocks {
			p.keepWrites(b.Instrs)
		}
	case p.c.passes == KeepingPhysicalWrites && code.HasVirtual:
		p.keepWrites(tail(code.Blocks[bi].Instrs))
	}
}

// keep requires that some registers end the same on both sides, and returns what the input has in them.
func (p *prover) keep(spans []target.Span) symbols {
	want := p.readSpans(&p.sides[inputSide], spans)
	p.oblige(want, p.readSpans(&p.sides[outputSide], spans))
	p.keepIdle(spans)
	return want
}

func (p *prover) keepWrites(instrs []target.Instr) {
	for i := 0; i < len(instrs) && p.spend(1); i++ {
		for k := range instrs[i].Operands {
			if o := &instrs[i].Operands[k]; o.Kind == mir.Phys && o.IsDef() && o.Loc != nil && o.Role == target.Data {
				p.observe(p.keep(o.Loc.Spans))
			}
		}
	}
}
