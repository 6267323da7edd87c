package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// How many runs an abstraction with branches gets: the first figure, and then more while some edge
// has not been taken, up to the second.
const (
	pathRuns    = 32
	maxPathRuns = 200
)

// compareAbstractions judges what could not be interpreted. It takes a strict comparison to say
// that the output is right, and a relaxed one to say that it is wrong. What lies between is what
// a pass may do if it knows more than we do.
func compareAbstractions(before, after *target.Code, opts Options) Result {
	in, out := abstract(before), abstract(after)
	lost := map[uint64]bool{}
	for shape, n := range in.shapes {
		lost[shape] = out.shapes[shape] < n
	}
	gone := in.first(func(shape uint64) bool { return lost[shape] })
	if gained := out.first(func(shape uint64) bool { return in.shapes[shape] == 0 }); gained != nil {
		return inconclusive(rewritten(gone, gained))
	}
	if opts.Passes == AnyPasses {
		if opts.Passes = Rewriting; gone == nil && maps.Equal(in.known, out.known) {
			opts.Passes = Moving
		}
	}
	c := newComparison()
	if err := c.load(in.code, out.code, in, out, opts); err != nil {
		return inconclusive(err)
	}
	err := c.walkAll()
	if err == nil {
		return c.verdict(nil)
	}
	if in.branches != out.branches && gone == nil {
		return inconclusive(errors.New("the passes changed the branches of a function that cannot be interpreted"))
	}
	compared := c.compared
	if in.branches == out.branches && (opts.Passes != Rewriting || !in.hidesFlow) {
		c.in.relaxed, c.out.relaxed = true, true
		if opts.Passes == Rewriting || gains(out.known, in.known) || out.moves > in.moves {
			c.in.unsure = lost // they may have become instructions that have semantics
		} else {
			c.lost = lost
		}
		clear(c.in.taken)
		if m, ok := errors.AsType[*Mismatch](c.walkAll()); ok && c.proves(m) {
			return c.verdict(m)
		}
	}
	r := inconclusive(excuse(err, gone, opts))
	r.Compared = compared
	return r
}

// proves reports whether a mismatch of the relaxed comparison can be held against the passes.
func (c *comparison) proves(m *Mismatch) bool {
	switch op := c.in.abstraction.opaques[m.Before]; {
	case op != nil && c.in.unsure[op.shape]:
		return false
	case c.opts.Passes == Rewriting:
		return m.Damage == LostValue
	}
	return true
}

func inconclusive(why error) Result {
	return Result{Verdict: verdict.Inconclusive, Reason: why.Error()}
}

// gains reports whether a counts more of something than b.
func gains(a, b map[uint64]int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(key uint64) bool { return a[key] > b[key] })
}

func rewritten(gone, gained *mir.Instr) error {
	switch {
	case gone == nil:
		return fmt.Errorf("the output gains %s, which is uninterpreted", gained.Opcode)
	case gone.Opcode == gained.Opcode:
		return fmt.Errorf("an operand of %s, which is uninterpreted, has changed", gone.Opcode)
	}
	return fmt.Errorf("the output loses %s and gains %s, which are uninterpreted", gone.Opcode, gained.Opcode)
}

// excuse says why the strict comparison's error is no accusation.
func excuse(err error, gone *mir.Instr, opts Options) error {
	m, differs := errors.AsType[*Mismatch](err)
	switch {
	case errors.Is(err, errStepLimit):
		return errStepLimit
	case gone != nil:
		return fmt.Errorf("the output loses %s, which is uninterpreted", gone.Opcode)
	case !differs:
		return err
	case opts.Passes == Rewriting:
		return fmt.Errorf("the traces differ at %s, but the passes may know what an uninterpreted opcode or a branch does", m.Observer)
	}
	return fmt.Errorf("the traces differ at %s, but perhaps only by the order of operands, memory accesses or mode changes", m.Observer)
}

// walkAll compares the two sides along many paths. It returns the first mismatch, else the first
// doubt. A path that goes on for too long is no doubt if another ends.
func (c *comparison) walkAll() error {
	var doubt error
	ended, cut := false, 0
	for run := 0; c.wantsPath(run) && (ended || cut < operandRuns); run++ {
		c.walk.start(&c.in)
		clear(c.floating)
		err := c.run(c.in.pathWorld(run), true)
		if err == nil && c.in.relaxed {
			err = c.missingStore()
		}
		if m, ok := errors.AsType[*Mismatch](err); ok {
			m.Run = run
			return m
		}
		if err == errStepLimit { //nolint:errorlint // only the input's
			cut++
			continue
		}
		ended, doubt = true, cmp.Or(doubt, err)
	}
	if !ended {
		return errStepLimit
	}
	return doubt
}

func (c *comparison) wantsPath(run int) bool {
	if c.in.abstraction.branches == 0 {
		return run < operandRuns
	}
	return run < pathRuns || run < min(maxPathRuns, pathRuns+c.in.edges) && slices.Contains(c.in.taken, false)
}

// pathWorld returns the inputs of a run of an abstraction. Every third has special values.
func (p *program) pathWorld(run int) world {
	return world{seed: mix(uint64(run), 0), special: p.compares && run%3 == 2}
}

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
			if access == read && c.opts.Passes != Rewriting {
				obs.reads, obs.bytes = append(obs.reads, k), append(obs.bytes, in.Operands[k].Loc.Size)
			}
		}
	}
	c.addObserver(s, obs)
}
