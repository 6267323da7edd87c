package oracle

import (
	"cmp"
	"errors"
	"slices"

	"mirfuzz/target"
)

// A search looks for the inputs on which the two sides are compared.
//
// It starts with inputs that come from a seed. Then it takes each edge that no run has taken, traces an
// input that reaches the branch, and changes one cell that the branch depends on until it goes the
// other way. A run that would loop for too long is steered out in the same way. Last, it makes each
// comparison miss narrowly, and runs the inputs that it has found with other values around them.
type search struct {
	c      *comparison
	effort effort
	// reached and covered say which blocks and goals some run has reached on which both sides agreed.
	reached, covered []bool
	tries            []uint8      // for each goal
	stuck            []int8       // for each edge, the failures to leave a loop by it, less the successes
	approaches       [][]approach // for each block
	kept             []*input     // those that reached something new
	toExit           []int32      // for each block, how many lie between it and an exit
	// patience counts the long runs that did not end, by their hottest block, and mends the failures to keep a promise.
	patience map[int32]int
	mends    map[*step]int

	// walks counts the walks to each edge, and walkCount all of them. Walked is where the last one ended.
	walks      []uint8
	walkCount  int
	walked     *input
	mendBudget int
	// steered counts the runs that were steered out of a loop.
	steered int
	// stores says that some run has stored to memory that others can see, and reached another line too.
	stores bool

	mismatch *Mismatch
	// doubt is the first thing that could not be judged, and skip why the first run that was of no use was so.
	doubt, skip error
	doubts      int
}

// An approach is an input that reaches a block, by a path that no earlier one took.
type approach struct {
	input *input
	path  uint64
}

// An effort bounds a search.
type effort struct {
	base, perStep int // how many steps it may run: a fixed number, and more for each step of the input
	tries, cells  int // for each goal, and in each try
	extensions    int // how many more budgets a hard function may get
	samples       int // the steps that seeded runs take in all, where the passes have changed a computation
	guesses       bool
}

// Generated functions take their branches from inline asm, so seeds reach nearly all that can be reached.
var (
	forGenerated = effort{base: 2000, perStep: 60, tries: 1, cells: 2, samples: 5000}
	forPrograms  = effort{base: 20_000, perStep: 1600, tries: 6, cells: 8, extensions: 4, samples: 15_000, guesses: true}
)

// How many seeded runs a function gets at least. One that compares values needs special ones: a few show
// an operand that was mixed up, and it takes many to tell two computations apart.
// More follow while some edge has not been taken, up to maxRuns.
const (
	minRuns     = 2
	operandRuns = 6
	compareRuns = 20
	maxRuns     = 24
	maxSamples  = 200
)

const (
	// maxLaps is how often a run may visit a block before the search steers it out of the loop.
	maxLaps       = 48
	maxApproaches = 24
	// wellReached is the share of the blocks, in percent, beyond which the search takes no walks.
	wellReached = 92
	maxDoubts   = 16
	// maxShortLaps is how many laps a loop gets, at most, when the search steers a run out of it.
	maxShortLaps = 4
	// maxStuck is how often the search fails to leave a loop by one edge before it gives up on that edge.
	maxStuck = 4
)

// stepLimit is how long one run of the input may be.
func (p *program) stepLimit() int { return 20_000 + 40*len(p.steps) }

func (s *search) start(c *comparison) {
	p, goals := c.in.program, int(c.in.goals)
	*s = search{
		c: c, effort: forPrograms, kept: s.kept[:0],
		reached: zeroed(s.reached, len(p.blocks)), approaches: zeroed(s.approaches, len(p.blocks)),
		covered: zeroed(s.covered, goals), tries: zeroed(s.tries, goals), walks: zeroed(s.walks, goals), stuck: zeroed(s.stuck, goals),
	}
	if p.numbered {
		s.effort = forGenerated
	}
}

// over reports whether the search must stop.
func (s *search) over() bool { return s.mismatch != nil || s.doubts >= maxDoubts }

func (s *search) spent() bool { return s.over() || s.c.budget <= 0 }

// run makes the whole search. Each part gets some of the budget, even if the one before it has spent all.
func (s *search) run() {
	c, p := s.c, s.c.in.program
	budget := s.effort.base + s.effort.perStep*min(len(p.steps), (len(p.steps)+len(c.out.program.steps))/2)
	c.budget, s.mendBudget = budget, budget/4
	runs := s.seededRuns()
	for run := 0; !s.over() && (run < runs || run < maxRuns && s.missesEdge()); run++ {
		s.try(c.seeded(run), nil, run < runs)
	}
	s.reachBlocks(budget)
	if c.passes >= OnlyMoving && !p.numbered {
		s.force()
	}
	s.overlap()
	// A generated function whose instructions have only been moved needs no special values.
	if !p.numbered || p.digest != c.out.digest {
		c.budget = budget / 4
		for round := range min(2, s.effort.tries) {
			s.pursue(round, nearMissesOf)
		}
		s.varyLaps()
		s.vary()
	}
	if p.digest != c.out.digest && (runs == compareRuns || p.generic || !p.numbered) {
		s.sample(runs)
	}
	s.runThreads()
}

// seededRuns returns how many seeded runs the function gets at least.
func (s *search) seededRuns() int {
	in, out := s.c.in.program, s.c.out.program
	switch {
	case (in.compares || out.compares) && in.digest == out.digest:
		return operandRuns
	case in.compares || out.compares:
		return compareRuns
	case len(in.blocks) > 1 || !in.numbered:
		return 2 * minRuns
	}
	return minRuns
}

// reachBlocks pursues the edges, a quarter of the budget at a time. The fewer blocks are left, the sooner
// it stops. While too few have been reached for a verdict, and enough are in sight, it goes past the budget.
func (s *search) reachBlocks(budget int) {
	const quarters, percentPerQuarter = 4, 3
	before := 0
	for quarter := 1; ; quarter++ {
		s.c.budget = budget / quarters
		for round := range s.effort.tries {
			s.pursue(round, s.edgesOf)
		}
		blocks, reached := s.c.countBlocks(s.reached)
		if s.effort.guesses && 100*reached < wellReached*blocks {
			s.walk()
			s.pursue(s.effort.tries-1, s.edgesOf)
			_, reached = s.c.countBlocks(s.reached)
		}
		if s.over() || s.c.budget > 0 || 100*(blocks-reached) <= percentPerQuarter*quarter*blocks && quarter < quarters {
			return
		}
		if quarter%quarters == 0 {
			inSight := reached + (reached-before)*min(2, s.effort.extensions+1-quarter/quarters)
			if 100*reached >= minReached*blocks || 100*inSight < minReached*blocks {
				return
			}
			before = reached
		}
	}
}

func (s *search) missesEdge() bool {
	p := s.c.in.program
	for i := range p.steps {
		if from, to := s.edgesOf(&p.steps[i]); slices.Contains(s.covered[from:to], false) {
			return true
		}
	}
	return false
}

// edgesOf returns the range of the goals that are edges of a step.
func (*search) edgesOf(st *step) (from, to int32) {
	switch {
	case st.edge < 0:
		return 0, 0
	case st.in.Op.Kind == target.Jump:
		return st.edge + 1, st.edge + 1 + int32(len(st.exits))
	case st.exits != nil:
		return st.edge, st.edge + 1 + int32(len(st.exits))
	}
	return st.edge, st.edge + 2
}

func nearMissesOf(st *step) (from, to int32) {
	if !st.hasCompared {
		return 0, 0
	}
	return st.near, st.near + nearMisses
}

// cover notes the goals that a step of the input has just met.
func (m *machine) cover(s *step) {
	log := &m.c.log
	mark := func(id int32) {
		if !log.marked[id] {
			log.marked[id], log.marks = true, append(log.marks, arrival{id: id, events: len(log.events)})
			if id == m.edge {
				log.path = mix(log.path, uint64(id))
			}
		}
	}
	if m.edge >= 0 {
		mark(m.edge)
		if m.tracer != nil {
			m.tracer.nodes[m.tracer.current].edge = m.edge
		}
	}
	if s.near >= 0 && m.exec.Comparison.Bits > 0 {
		s.hasCompared = true
		if nearMiss(m.exec.Comparison) >= 0 {
			mark(s.near + nearMiss(m.exec.Comparison))
		}
	}
}

// pursue gives each goal that no run has met one more try, until no new block has been reached.
func (s *search) pursue(round int, goalsOf func(*step) (from, to int32)) {
	p := s.c.in.program
	for progress := true; progress; {
		progress = false
		for i := range p.steps {
			st := &p.steps[i]
			for id, end := goalsOf(st); id < end; id++ {
				approaches, tries := s.approaches[st.block], int(s.tries[id])
				if s.covered[id] || tries > round || tries >= len(approaches) {
					continue
				}
				if s.spent() {
					return
				}
				// The first approach, the latest, and then some between them.
				pick := (len(approaches) - 1) * [...]int{0, 8, 4, 6, 2, 7}[tries%6] / 8
				s.tries[id], progress = s.tries[id]+1, true
				s.attempt(approaches[pick].input, goal{step: st, id: id})
			}
		}
	}
}

// attempt changes an input so that it meets a goal, and compares the two sides on it.
func (s *search) attempt(base *input, g goal) {
	const occurrences = 3
	m, t := &s.c.in, &s.c.tracer
	var found []int32
	met := false
	m.watch = func(at *step) error {
		if at == g.step {
			found, met = append(found, t.current), met || g.isMet(m)
			if met || len(found) == occurrences {
				return errMet
			}
		}
		return nil
	}
	end := s.c.trace([]*input{base})
	m.watch = nil
	if errors.Is(end, errBadJump) && t.nodes[t.current].step == g.step {
		found = append(found, t.current)
	}
	in := base
	if !met && len(found) > 0 {
		in = s.solve(base, found[0], []goal{g})
		if in == nil && len(found) > 1 && !g.isNear() {
			in = s.solve(base, found[len(found)-1], []goal{g})
		}
	}
	if in != nil && len(found) > 0 {
		s.try(in, &g, true)
	}
}

// force sends runs along the edges that no input takes. Passes that only move must be right there too.
func (s *search) force() {
	p := s.c.in.program
	for i := range p.steps {
		st := &p.steps[i]
		for id, end := s.edgesOf(st); id < end && st.exits == nil && !s.over(); id++ {
			if approaches := s.approaches[st.block]; !s.covered[id] && len(approaches) > 0 && s.c.budget > -s.effort.base {
				in := approaches[0].input.clone()
				if in.forced == nil {
					in.forced = map[int32]bool{}
				}
				in.forced[st.site] = id > st.edge
				s.try(in, nil, true)
			}
		}
	}
}

// vary runs the inputs that the search has found with other values in the cells that it did not choose.
func (s *search) vary() {
	for i, base := range slices.Clone(s.kept) {
		for _, style := range []style{randomBits, edgeValues} {
			if len(base.set) > 0 && !s.spent() {
				in := base.clone()
				in.seed, in.style = mix(base.seed, uint64(i)), style
				s.judge([]*input{in}, s.c.runOnce(in))
			}
		}
	}
}

// sample runs more seeds than the first few, as many as the function's size allows. A computation that is wrong for one value in thirty
// then shows in a small function, and shows ever more surely as a test is reduced.
func (s *search) sample(ran int) {
	c := s.c
	c.budget = s.effort.samples - ran*(len(c.in.program.steps)+len(c.out.program.steps))
	for run := 0; run < maxSamples && !s.spent(); run++ {
		in := c.seeded(2*maxRuns + run)
		if in.pivot == 0 && run%4 != 0 {
			in.style = randomBits
		}
		if run%4 == 3 {
			in.style = edgeBytes
		}
		s.try(in, nil, true)
	}
}

// runThreads runs several threads together, each on one of the inputs that were kept.
func (s *search) runThreads() {
	p := s.c.in.program
	// Generic MIR does not say which values each thread has its own of.
	if p.abi.Mask == nil || p.generic || s.c.out.generic || len(s.kept) == 0 || p.numbered && !slices.ContainsFunc(p.steps, func(st step) bool { return st.writesMask }) {
		return
	}
	if slices.ContainsFunc(p.steps, p.claimsUniform) {
		return
	}
	s.c.budget = max(s.c.budget, s.effort.base+s.effort.perStep*len(p.steps)/8)
	for run := 0; run < 12+2*len(s.kept) && !s.spent(); run++ {
		inputs := make([]*input, 2+run%4/3)
		for t := range inputs {
			h := mix(uint64(run), uint64(t))
			inputs[t] = s.kept[h%uint64(len(s.kept))]
			if h>>32%4 == 0 {
				inputs[t] = s.c.seeded(int(h >> 40 % maxRuns))
			}
		}
		s.judge(inputs, s.c.runOnce(inputs...))
	}
}

// try compares the two sides on an input, if that is wanted or the input takes a new edge. If the
// input does not end, it first steers it to an exit, and keeps it meeting anchor, which may be nil.
func (s *search) try(in *input, anchor *goal, wanted bool) {
	const maxChanges = 12
	c := s.c
	end := c.runOnce(in)
	if !wanted && !slices.ContainsFunc(c.log.marks, func(a arrival) bool { return !s.covered[a.id] }) {
		return
	}
	for i := 0; i < maxChanges && (errors.Is(end, errStepLimit) || errors.Is(end, errBadJump) || c.log.undefined && c.in.exec.Undefined != "") && !s.spent(); i++ {
		ending := s.steerOut(in, anchor)
		if ending == nil {
			end = s.wait(in)
			break
		}
		in = ending
		end = c.runOnce(in)
	}
	for l := 0; !s.stores && len(c.mem.lines) > 1 && l < len(c.mem.lines); l++ {
		s.stores = c.mem.all[l].sides[inputSide].stored != 0 && !onStack(c.abi, c.mem.all[l].addr)
	}
	fresh := false
	for _, a := range c.log.arrivals {
		if known := s.approaches[a.id]; len(known) < maxApproaches && !slices.ContainsFunc(known, func(w approach) bool { return w.path == a.path }) {
			s.approaches[a.id], fresh = append(known, approach{in, a.path}), fresh || len(known) == 0
		}
	}
	if s.judge([]*input{in}, end) || fresh {
		s.kept = append(s.kept, in)
	}
}

// judge runs the output against the run of the input that has just ended so, and reports whether the
// two agree on something new.
func (s *search) judge(inputs []*input, end error) (fresh bool) {
	log := &s.c.log
	err := s.c.runOutput(inputs, end)
	if err == nil && log.froze && s.c.out.generic {
		if m := s.c.checkFreezes(inputs); m != nil {
			s.mismatch = m
			return false
		}
		err = s.c.runBoth(inputs)
	}
	if m, ok := errors.AsType[*Mismatch](err); ok {
		err = s.confirm(inputs, m)
	}
	if m, ok := errors.AsType[*Mismatch](err); ok {
		s.mismatch = m
		return false
	}
	if _, skipped := errors.AsType[undefined](err); skipped {
		s.skip = cmp.Or(s.skip, err)
		return false
	} else if err != nil {
		if _, again := errors.AsType[unmodelled](err); again {
			s.doubt, s.doubts = err, maxDoubts
		}
		s.doubt, s.doubts = cmp.Or(s.doubt, err), s.doubts+1
		return false
	}
	if !log.complete && !errors.Is(log.end, errUnreachable) {
		s.skip = cmp.Or(s.skip, log.end)
	}
	for _, a := range log.arrivals {
		s.reached[a.id] = s.reached[a.id] || log.complete || a.events < log.next
	}
	for _, a := range log.marks {
		if !s.covered[a.id] && (log.complete || a.events < log.next || errors.Is(log.end, errUnreachable)) {
			s.covered[a.id], fresh = true, true
		}
	}
	return fresh
}
