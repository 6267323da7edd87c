package oracle

import (
	"slices"

	"mirfuzz/target"
)

// An obligation says of n bytes at the start of a pair that the input's are poison, or else equal to the
// output's. One side is atStart, and the other is atStart or closed.
type obligation struct {
	in, out symbolic
	n       int
}

type pairObligation struct {
	in, out symbolic
	n, pair int32
}

// oblige requires that a value of the output starts with bytes that refine one of the input.
func (p *prover) oblige(want, got symbols) {
	var b run
	for i := want.from; i < want.to; i++ {
		for a := p.runs[i]; a.n > 0 && !p.failed; {
			if b.n == 0 {
				if !p.require(!got.isEmpty()) {
					return
				}
				b, got.from = p.runs[got.from], got.from+1
			}
			n := min(a.n, b.n)
			p.refine(a.first, b.first, n)
			a, b = run{a.first + symbolic(n), a.n - n}, run{b.first + symbolic(n), b.n - n}
		}
	}
}

// refine is oblige for one run of each side.
func (p *prover) refine(in, out symbolic, n int) {
	x, y := in.term(), out.term()
	switch {
	case x == poisonTerm || !p.spend(1):
	case x == atStart && (y == poisonTerm || y != atStart && !p.isClosed(out)):
		p.postpone(obligation{in, byteOf(poisonTerm, 0), n}) // it holds only if the input's value is poison
	case x == atStart, y == atStart && p.isClosed(in):
		p.postpone(obligation{in, out, n})
	case x == constantTerm && y == constantTerm:
		want, got := p.constants.Slice(in.index(), n), p.constants.Slice(out.index(), n)
		for i, undefined := range want.Poison {
			p.require((want.Bits[i]^got.Bits[i]|got.Poison[i])&^undefined == 0)
		}
	case !p.require(x >= firstTerm && y >= firstTerm && in.index() == out.index()):
	case p.terms[x].event || p.terms[y].event:
		p.require(x == y)
	case p.terms[x].equals != y:
		p.terms[x].equals = y
		p.matchTerms(&p.terms[x], &p.terms[y])
	}
}

// postpone leaves an obligation to the predecessors of the pair.
func (p *prover) postpone(o obligation) {
	before := len(p.known)
	p.known[pairObligation{o.in, o.out, int32(o.n), p.now}] = struct{}{}
	if len(p.known) > before {
		p.pairs[p.now].obligations = append(p.pairs[p.now].obligations, o)
	}
}

// solve passes the obligations back until no new one arises, and checks those of the entry.
func (p *prover) solve() {
	for again := true; again && p.spend(len(p.links)/8); {
		again = false
		for i := len(p.links) - 1; i >= 0 && !p.failed; i-- {
			if l := &p.links[i]; l.passed < len(p.pairs[l.to].obligations) {
				p.passBack(l)
				again = true
			}
		}
	}
	for _, o := range p.pairs[0].obligations {
		// The physical registers start the same on both sides.
		same := o.in == o.out && p.placeAt(o.in.index())+o.n <= p.c.fileSize
		for i := 0; !same && i < o.n && !p.failed; i++ {
			p.require(o.in.term() == atStart && p.startsAsPoison(o.in.index()+i))
		}
	}
}

// passBack requires at the end of a link what is new at the start of the pair that it leads to.
func (p *prover) passBack(l *link) {
	for i, exit := range l.exits {
		p.sides[i].redo(exit.writes)
		p.sides[i].redo(exit.phis)
		p.spend((len(exit.writes) + len(exit.phis)) / 4)
	}
	for p.now = l.from; l.passed < len(p.pairs[l.to].obligations) && !p.failed; l.passed++ {
		if o := p.pairs[l.to].obligations[l.passed]; l.exits[inputSide].newMask {
			p.passOverMask(o)
		} else {
			p.pass(o)
		}
	}
	for i, exit := range l.exits {
		p.sides[i].undo(exit.writes)
		p.sides[i].undo(exit.phis)
	}
}

// pass requires an obligation of what the two sides now hold.
func (p *prover) pass(o obligation) {
	for done := 0; done < o.n; {
		a := p.sides[inputSide].substitute(o.in+symbolic(done), o.n-done)
		b := p.sides[outputSide].substitute(o.out+symbolic(done), a.n)
		p.refine(a.first, b.first, b.n)
		done += b.n
	}
}

// substitute returns the first run that the side has for n bytes of the next block's start.
func (side *proofSide) substitute(b symbolic, n int) run {
	if b.term() == atStart {
		return side.runAt(b.index(), n)
	}
	return run{b, n}
}

// startsAsPoison reports whether a place of the input is poison at the function's entry.
func (p *prover) startsAsPoison(off int) bool {
	off = p.placeAt(off)
	in, at := p.c.in.program, []target.Span{{Off: off, Len: 1}}
	if link := p.c.abi.Link; in.frame.laidOut && (target.Overlap(at, p.c.preserved) || link != nil && target.Overlap(at, link.Spans)) {
		return false
	}
	return off >= p.c.fileSize || in.tracksLiveness && !target.Overlap(at, in.liveIns) && !p.isReserved(at) &&
		!slices.ContainsFunc(in.code.Target.Fixed(), func(r *target.PhysReg) bool { return target.Overlap(at, r.Spans) })
}
