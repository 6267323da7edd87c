package oracle

import (
	"mirfuzz/target"
)

// A symbolic byte is a term's index in its high half, and which byte of the term it is in its low half.
type symbolic int64

// The first terms stand for no instruction.
const (
	atStart      = iota // byte n is what place n held at the start of the block
	poisonTerm          // in the output, also whatever the prover knows nothing of
	constantTerm        // byte n is that of prover.constants
	firstTerm
)

// maxZeros is how many zeros prover.constants starts with.
const maxZeros = 256

func byteOf(term int32, n int) symbolic { return symbolic(term)<<32 | symbolic(n) }
func (b symbolic) term() int32          { return int32(b >> 32) }
func (b symbolic) index() int           { return int(int32(b)) }

// A run is n bytes of one term, in order.
type run struct {
	first symbolic
	n     int
}

// symbols are the value of an operand: a range of prover.runs.
type symbols struct{ from, to int32 }

func (v symbols) isEmpty() bool { return v.from == v.to }

// A term is one execution of an instruction that is no move.
type term struct {
	step *step
	// operands is where those of the step start in prover.operands. One that is not read is empty.
	operands int32
	pair     int32
	// after is 1 + the number of the pair's events before it, or 0 if its results do not depend on them.
	after int32
	// equals is the term of the output that it was last matched with.
	equals int32
	// event says that both sides use this term, and closed that its results are the same in every block.
	event, closed bool
}

// An assignment gives a run to the places that start at an offset.
type assignment struct {
	off int
	run
}

// A proofSide is the symbolic state of one side. Its places are the bytes of its registers, and then those of its spill slots.
type proofSide struct {
	*program
	// held has, for each place, its symbol less its offset. So it is 0 if the block has not written there,
	// and the same throughout a run. Between blocks it is all 0.
	held   []symbolic
	places int
	// own says of each place whether each thread has its own, if the function writes the mask.
	own []bool
	// writes are those of all blocks, of which the running one's begin at start.
	writes, phis []assignment
	start        int
	exits        []blockExit
	slots        []slotPlace // for each stack object
	preds        []int32     // for each block, how many edges lead there from blocks that may run
}

// A slotPlace says where a spill slot's places start, and at which address the spills reach it.
type slotPlace struct {
	off       int
	addr      uint64
	perThread bool
}

func (side *proofSide) reset(p *program) {
	side.program, side.writes, side.phis = p, side.writes[:0], side.phis[:0]
	side.slots = zeroed(side.slots, len(p.frame.objects))
	size := p.size
	for i := range p.frame.objects {
		if o := &p.frame.objects[i]; o.isSpillSlot() && !o.Fixed {
			side.slots[i].off = size
			size += int(min(o.Size, maxSlot))
		}
	}
	side.places, side.own = size, side.own[:0]
	if len(side.held) < size {
		side.held = make([]symbolic, size+size/2)
	}
	side.preds = zeroed(side.preds, len(p.blocks))
	side.countEdge(0)
}

// countEdge counts an edge to a block, and at the first those that leave it.
func (side *proofSide) countEdge(bi int) {
	side.preds[bi]++
	if side.preds[bi] > 1 {
		return
	}
	b := &side.blocks[bi]
	for i := range b.steps {
		s := &b.steps[i]
		for _, to := range s.exits {
			side.countEdge(to)
		}
		if s.to >= 0 {
			side.countEdge(s.to)
		}
		if isJump(s) {
			return
		}
	}
	if b.falls {
		side.countEdge(bi + 1)
	}
}

func (side *proofSide) begin() { side.start, side.exits = len(side.writes), side.exits[:0] }

func (side *proofSide) redo(writes []assignment) {
	for _, w := range writes {
		held, relative := side.held[w.off:w.off+w.n], w.first-symbolic(w.off)
		for i := range held {
			held[i] = relative
		}
	}
}

func (side *proofSide) undo(writes []assignment) {
	for _, w := range writes {
		clear(side.held[w.off : w.off+w.n])
	}
}

// assign gives some runs to the places of some spans.
func (side *proofSide) assign(spans []target.Span, runs ...run) {
	first := len(side.writes)
	side.writes = spread(side.writes, spans, runs)
	side.redo(side.writes[first:])
}

// spread appends the assignments of some runs to some spans. What the runs do not reach is poison.
func spread(list []assignment, spans []target.Span, runs []run) []assignment {
	var r run
	for _, s := range spans {
		for s.Len > 0 {
			switch {
			case r.n > 0:
			case len(runs) > 0:
				r, runs = runs[0], runs[1:]
			default:
				r = run{byteOf(poisonTerm, 0), s.Len}
			}
			n := min(r.n, s.Len)
			list = append(list, assignment{s.Off, run{r.first, n}})
			s, r = target.Span{Off: s.Off + n, Len: s.Len - n}, run{r.first + symbolic(n), r.n - n}
		}
	}
	return list
}

func (side *proofSide) poison(spans []target.Span) {
	if len(spans) > 0 {
		side.assign(spans)
	}
}

// runAt returns the longest run, of at most n bytes, that the places from an offset hold.
func (side *proofSide) runAt(off, n int) run {
	held := side.held[off : off+n]
	for n = 1; n < len(held) && held[n] == held[0]; {
		n++
	}
	return run{held[0] + symbolic(off), n}
}

func (p *prover) runsOf(v symbols) []run { return p.runs[v.from:v.to] }

// since returns the runs that have been appended since there were so many.
func (p *prover) since(first int) symbols { return symbols{int32(first), int32(len(p.runs))} }

func (p *prover) appendSpan(side *proofSide, s target.Span) {
	for off := s.Off; off < s.End(); {
		r := side.runAt(off, s.End()-off)
		p.runs, off = append(p.runs, r), off+r.n
	}
}

func (p *prover) readSpans(side *proofSide, spans []target.Span) symbols {
	first := len(p.runs)
	for _, s := range spans {
		p.appendSpan(side, s)
	}
	return p.since(first)
}

// read returns what operand k of s reads.
func (p *prover) read(side *proofSide, s *step, k int) symbols {
	first := len(p.runs)
	p.appendOperand(side, s, k, 0)
	return p.since(first)
}

// appendOperand appends what an operand has in the places that lie at a distance from its registers.
func (p *prover) appendOperand(side *proofSide, s *step, k, distance int) {
	o := &s.in.Operands[k]
	var blank []target.Span
	if s.blank != nil {
		blank = s.blank[k]
	}
	for _, span := range o.Loc.Spans {
		for span.Len > 0 {
			n, isBlank := leadingPart(span, blank)
			switch {
			case isBlank:
				p.runs = append(p.runs, run{byteOf(poisonTerm, 0), n})
			case o.Role == target.Zero:
				p.runs = append(p.runs, p.zeros(n))
			default:
				p.appendSpan(side, target.Span{Off: span.Off + distance, Len: n})
			}
			span = target.Span{Off: span.Off + n, Len: span.Len - n}
		}
	}
}

// leadingPart returns how many bytes at the start of s are all within one of some spans, or all outside them, and which.
func leadingPart(s target.Span, spans []target.Span) (n int, within bool) {
	n = s.Len
	for _, other := range spans {
		if other.Off <= s.Off && s.Off < other.End() {
			return min(s.Len, other.End()-s.Off), true
		}
		if other.Off > s.Off {
			n = min(n, other.Off-s.Off)
		}
	}
	return n, false
}

func (p *prover) zeros(n int) run {
	p.require(n <= maxZeros)
	return run{byteOf(constantTerm, 0), n}
}

func (p *prover) operand(t *term, k int) symbols { return p.operands[int(t.operands)+k] }

// origin follows a byte of a pair back along the path on which the pair was found, to a term that is
// not atStart, or else to the function's entry. It gives poison if that lies too far back.
func (p *prover) origin(side int, pair int32, b symbolic) symbolic {
	const maxWrites = 1000
	for looked := 0; b.term() == atStart && p.pairs[pair].first >= 0; {
		l := &p.links[p.pairs[pair].first]
		exit := &l.exits[side]
		looked += 1 + len(exit.phis) + len(exit.writes)
		if looked > maxWrites {
			return byteOf(poisonTerm, 0)
		}
		written, ok := lastWrite(exit.phis, b.index())
		if !ok {
			written, _ = lastWrite(exit.writes, b.index())
		}
		b, pair = written, l.from
	}
	return b
}

// lastWrite returns what some writes leave in a place, and whether they reach it.
func lastWrite(writes []assignment, off int) (symbolic, bool) {
	for i := len(writes) - 1; i >= 0; i-- {
		if w := &writes[i]; uint(off-w.off) < uint(w.n) {
			return w.first + symbolic(off-w.off), true
		}
	}
	return byteOf(atStart, off), false
}
