package oracle

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"mirfuzz/target"
)

// A loop whose count is drawn at random would run for ever. The search steers each such run to an exit.

// wait runs an input that no one cell steers out of its loop, for as long as a run may be.
func (s *search) wait(in *input) error {
	c, p := s.c, s.c.in.program
	end := c.runOnce(in)
	hot := int32(slices.Index(c.in.visits, slices.Max(c.in.visits)))
	if !errors.Is(end, errStepLimit) || s.patience[hot] >= 2 || p.blocks[hot].long || p.numbered && s.c.compared {
		return end
	}
	end = c.runInput([]*input{in}, p.stepLimit(), math.MaxInt32)
	if errors.Is(end, errStepLimit) {
		if s.patience == nil {
			s.patience = map[int32]int{}
		}
		s.patience[hot]++
		return c.runOnce(in)
	}
	for bi, visits := range c.in.visits {
		p.blocks[bi].long = p.blocks[bi].long || visits > maxLaps
	}
	return end
}

// steerOut returns an input that leaves the loop that in stays in, or that is clear of the undefined
// behaviour that in ends with, or nil.
func (s *search) steerOut(in *input, anchor *goal) *input {
	m, t := &s.c.in, &s.c.tracer
	var goals []goal
	start := int32(1)
	if anchor != nil {
		m.watch = func(at *step) error {
			if len(goals) == 0 && at == anchor.step && anchor.isMet(m) {
				goals, start = append(goals, *anchor), t.current+1
			}
			return nil
		}
	}
	end := s.c.trace([]*input{in})
	m.watch = nil
	if n := t.nodes[t.current]; s.c.log.undefined && !errors.Is(end, errBadJump) {
		return s.solve(in, t.current, append(goals, goal{n.step, keepPromise, n.steps}))
	}
	exits := s.exitsOf(start, errors.Is(end, errBadJump))
	exits = slices.DeleteFunc(exits, func(e exit) bool { return s.stuck[e.id] >= maxStuck })
	for _, e := range exits[:min(len(exits), s.effort.tries)] {
		if found := s.solve(in, e.node, append(goals, e.goal)); found != nil {
			s.steered++
			s.stuck[e.id] = max(s.stuck[e.id]-2, -maxStuck)
			return found
		}
		s.stuck[e.id]++
	}
	return nil
}

// An exit is an edge that a traced run could have taken at a node, and never did.
type exit struct {
	goal
	node   int32
	toExit int32
}

// exitsOf returns the exits from the loop that the traced run ended in, or from its last jump, best first.
// It looks at the nodes from start on.
func (s *search) exitsOf(start int32, jump bool) (exits []exit) {
	t, visits := &s.c.tracer, s.c.in.visits
	if jump {
		start = t.current
	}
	taken, met := map[int32]bool{}, map[*step][]int32{}
	var order []*step
	for n := start; int(n) < len(t.nodes); n++ {
		if st := t.nodes[n].step; st != nil && st.edge >= 0 && (jump || visits[st.block] >= maxLaps/4) {
			taken[t.nodes[n].edge] = true
			if met[st] == nil {
				order = append(order, st)
			}
			met[st] = append(met[st], n)
		}
	}
	for _, st := range order {
		for id, end := s.edgesOf(st); id < end; id++ {
			if taken[id] {
				continue
			}
			// Each time, the loop gets another small number of laps.
			nodes := met[st]
			for _, lap := range slices.Compact([]int{min(len(nodes)-1, 1+s.steered%maxShortLaps), 0}) {
				g := goal{step: st, id: id}
				if jump {
					g.after = t.nodes[nodes[lap]].steps
				}
				exits = append(exits, exit{g, nodes[lap], s.distanceFrom(st, id)})
			}
		}
	}
	slices.SortStableFunc(exits, func(a, b exit) int { return cmp.Compare(a.toExit, b.toExit) })
	return exits
}

// distanceFrom returns how many blocks lie between an edge of a step and an exit of the function.
func (s *search) distanceFrom(st *step, id int32) int32 {
	p := s.c.in.program
	if s.toExit == nil {
		var ends []int
		for bi, succs := range p.flow().Succs {
			if len(succs) == 0 && len(p.blocks[bi].steps) > 0 {
				ends = append(ends, bi)
			}
		}
		s.toExit = p.distancesTo(ends)
	}
	if st.in.Op.Kind == target.TailCall && id > st.edge {
		return 0
	}
	return least(s.toExit, p.destinations(st, id))
}

// varyLaps runs more seeds if the function has loops, and few runs have been steered out of them.
func (s *search) varyLaps() {
	for run := maxRuns; 0 < s.steered && s.steered < 2*maxShortLaps && run < 2*maxRuns && !s.spent(); run += 4 {
		s.try(s.c.seeded(run), nil, true)
	}
}
