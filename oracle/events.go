package oracle

import (
	"cmp"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A stretch is the events with one key between two conditional branches. In a relaxed comparison,
// opaque events may come in any order there.
type stretch struct {
	turn int
	key  uint64
}

type floatingEvents struct {
	events []event
	seen   int // in the output
}

func (c *comparison) floats(obs *observer) bool { return c.in.relaxed && obs.floats }

func (c *comparison) recordFloating(e event) {
	at := stretch{len(c.walk.turns), e.key}
	if c.floating[at] == nil {
		c.floating[at] = &floatingEvents{}
	}
	c.floating[at].events = append(c.floating[at].events, e)
}

// matchFloating is content if the event refines any of its stretch.
func (c *comparison) matchFloating(obs *observer, values []target.Value) error {
	f := c.floating[stretch{c.walk.next, obs.key}]
	if f == nil {
		return nil
	}
	if f.seen++; f.seen > len(f.events) {
		return nil
	}
	var first error
	for i := range f.events {
		err := c.matchOperands(f.events[(f.seen-1+i)%len(f.events)], obs, values)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// missingStore returns a mismatch if the passes deleted a store that the run reached. One to the
// stack may have been dead.
func (c *comparison) missingStore() error {
	var missing *event
	for at, f := range c.floating {
		e := &f.events[len(f.events)-1]
		if f.seen < len(f.events) && c.lost[at.key] && c.in.abstraction.opaques[e.instr()].stores && (missing == nil || e.off < missing.off) &&
			!slices.ContainsFunc(e.in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Stack }) {
			missing = e
		}
	}
	if missing == nil {
		return nil
	}
	return &Mismatch{Damage: WrongPath, Observer: missing.name, Before: missing.instr(), Want: missing.name, Got: "no such store"}
}

// observeOpaque makes an observer of a step of an abstraction, if it is an opaque event or a
// conditional branch.
func (c *compiler) observeOpaque(s *step) {
	in, op := s.in, s.opaque
	if !isConditional(in) && (op == nil || !op.event || in.Op.Kind != target.Real) {
		return
	}
	obs := c.newObserver(in)
	obs.name, obs.bytes = in.Opcode, []int{}
	if op != nil {
		obs.key, obs.floats = op.shape, op.floats
		for _, p := range op.uses {
			obs.reads, obs.bytes = append(obs.reads, p.k), append(obs.bytes, p.bytes)
		}
	} else {
		obs.key, s.standIns = keyOf("a branch"), blankValues(in)
		for k, access := range s.access {
			// A pass that rewrites a compare keeps only the flags that the branch tests.
			if access == read && c.opts.passes != rewriting {
				obs.reads, obs.bytes = append(obs.reads, k), append(obs.bytes, in.Operands[k].Loc.Size)
			}
		}
	}
	c.addObserver(s, obs)
}
