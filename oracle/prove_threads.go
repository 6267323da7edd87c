package oracle

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A vector write reaches only the threads that the mask has on. So if a function writes the mask, each
// byte that threads have of their own gets two places: one for the threads that are on, and an idle one
// for those that are off. Only a step that ignores the mask reaches the idle place.
//
// A write of the mask ends a pair. Any thread may then have changed over, so an obligation on either
// place after it is one on both places before it.

// writesMask reports whether s names a part of the mask of threads as a def.
func (p *prover) writesMask(s *step) bool {
	mask := p.c.abi.Mask
	return mask != nil && slices.ContainsFunc(s.in.Operands, func(o target.Operand) bool {
		return o.Kind == mir.Phys && o.IsDef() && target.Overlap(o.Loc.Spans, mask.Spans)
	})
}

// obeysMask reports whether s runs for each thread that is on, and for no other.
func obeysMask(s *step) bool { return s.perThread && s.in.Op.Threads != target.AllThreads }

// seesMask reports whether the results of s may depend on which threads are on.
func (side *proofSide) seesMask(s *step) bool {
	return s.perThread || slices.ContainsFunc(s.in.Operands, func(o target.Operand) bool { return o.Role == target.Mode || side.perThreadOperand(&o) })
}

// addIdlePlaces doubles the places of both sides, and fails the proof if threads may come on at a block's start.
func (p *prover) addIdlePlaces() {
	p.idle = max(p.sides[inputSide].places, p.sides[outputSide].places)
	for i := range p.sides {
		side := &p.sides[i]
		if len(side.held) < 2*p.idle {
			side.held = make([]symbolic, 2*p.idle)
		}
		side.own = zeroed(side.own, p.idle)
		copy(side.own, side.ownBytes)
		for off := range p.c.fileSize {
			side.own[off] = p.c.inThreadBank(off)
		}
		for _, b := range side.blocks {
			p.require(len(b.rejoins) == 0 && !slices.ContainsFunc(b.phis, func(s step) bool { return s.perThread }))
		}
	}
}

// placeAt returns the place at an offset, or its twin if that is an idle one.
func (p *prover) placeAt(off int) int {
	if off >= p.idle {
		return off - p.idle
	}
	return off
}

// writeIdle repeats for the idle places the writes that a side has made since it had so many.
func (p *prover) writeIdle(side *proofSide, first int) {
	last := len(side.writes)
	for _, w := range side.writes[first:last] {
		side.writes = append(side.writes, assignment{w.off + p.idle, w.run})
	}
	side.redo(side.writes[last:])
}

// readsIdle reports whether s may see what the threads that are off have in its operands.
func (p *prover) readsIdle(side *proofSide, s *step) bool {
	if p.idle == 0 || s.observer != nil && !s.observer.uninterpreted {
		return false
	}
	d := side.code.Target.Describe(s.in.Opcode)
	return !obeysMask(s) || d == nil || d.Convergent
}

// keepIdle requires that the threads that are off end with the same in some registers on both sides.
func (p *prover) keepIdle(spans []target.Span) {
	for _, s := range spans {
		if idle := []target.Span{{Off: s.Off + p.idle, Len: s.Len}}; p.idle > 0 && p.c.inThreadBank(s.Off) {
			p.oblige(p.readSpans(&p.sides[inputSide], idle), p.readSpans(&p.sides[outputSide], idle))
		}
	}
}

// passOverMask is pass for a link on which the mask is written.
func (p *prover) passOverMask(o obligation) {
	for o.n > 0 && !p.failed {
		in, idleIn, n := p.bothPlaces(inputSide, o.in, o.n)
		out, idleOut, n := p.bothPlaces(outputSide, o.out, n)
		p.pass(obligation{in, out, n})
		p.pass(obligation{idleIn, idleOut, n})
		o = obligation{o.in + symbolic(n), o.out + symbolic(n), o.n - n}
	}
}

// bothPlaces returns where the threads that are on, and those that are off, have the first of n bytes,
// and for how many of the bytes that goes on.
func (p *prover) bothPlaces(side int, b symbolic, n int) (on, off symbolic, length int) {
	if b.term() != atStart {
		return b, b, n
	}
	on = symbolic(p.placeAt(b.index()))
	own := p.sides[side].own[on:]
	for length = 1; length < min(n, len(own)) && own[length] == own[0]; {
		length++
	}
	if own[0] {
		return on, on + symbolic(p.idle), length
	}
	return on, on, length
}
