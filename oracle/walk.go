package oracle

import (
	"math"
	"slices"

	"mirfuzz/mir"
)

// The inputs that reach a branch may all share something that keeps it from going the other way, such as two
// equal pointers. So the search's last resort is to start from a new seed, and turn one branch after
// another towards that branch.

// maxTurns is how many branches one walk may turn.
const maxTurns = 64

// walk tries each edge that leads to a block which no run has reached, on an input of its own.
func (s *search) walk() {
	p := s.c.in.program
	for i := range p.steps {
		st := &p.steps[i]
		for id, end := s.edgesOf(st); id < end && !s.spent(); id++ {
			isNew := func(bi int) bool { return !s.reached[bi] }
			if s.covered[id] || len(s.approaches[st.block]) == 0 || s.walks[id] >= 2 || !slices.ContainsFunc(p.destinations(st, id), isNew) {
				continue
			}
			s.walks[id]++
			// An earlier walk has often got most of the way.
			in := s.walked
			s.walkCount++
			if in == nil || s.walks[id] > 1 || s.walkCount%4 == 0 {
				in = &input{seed: mix(uint64(s.walkCount), 3), style: []style{randomBits, plausible}[s.walkCount/4%2]}
			}
			in = s.walkTo(in, int(st.block))
			if in != nil {
				s.walked = in
				s.attempt(in, goal{step: st, id: id})
			}
		}
	}
}

// walkTo returns an input like in that reaches a block, or nil.
func (s *search) walkTo(in *input, bi int) *input {
	m, t := &s.c.in, &s.c.tracer
	distance := m.distancesTo([]int{bi})
	best := int32(math.MaxInt32)
	for range maxTurns {
		m.watch = func(at *step) error {
			if int(at.block) == bi {
				return errMet
			}
			return nil
		}
		_ = s.c.trace([]*input{in}) // the visits say how it went
		m.watch = nil
		if m.visits[bi] > 0 {
			return in
		}
		// Turn the branch that came closest, the first time that it went astray.
		turn := exit{toExit: best}
		for n := range t.nodes {
			st := t.nodes[n].step
			if st == nil || st.edge < 0 {
				continue
			}
			for id, end := s.edgesOf(st); id < end; id++ {
				if d := least(distance, m.destinations(st, id)); d < turn.toExit && !s.c.log.marked[id] {
					turn = exit{goal{step: st, id: id}, int32(n), d}
				}
			}
		}
		if turn.step == nil {
			return nil
		}
		in, best = s.solve(in, turn.node, []goal{turn.goal}), turn.toExit+1
		if in == nil {
			return nil
		}
	}
	return nil
}

// destinations returns the blocks that an edge of a step may lead to. It returns none for a tail call.
func (p *program) destinations(st *step, id int32) []int {
	switch {
	case id > st.edge && st.exits != nil:
		return st.exits[id-st.edge-1 : id-st.edge]
	case id > st.edge && st.to >= 0:
		return []int{st.to}
	case id > st.edge:
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.successors(st)), func(bi int) bool { return bi == st.to || slices.Contains(st.exits, bi) })
}

// distancesTo returns, for each block, how many edges lie between it and the nearest of some blocks.
func (p *program) distancesTo(blocks []int) []int32 {
	distance := slices.Repeat([]int32{math.MaxInt32}, len(p.blocks))
	for _, bi := range blocks {
		distance[bi] = 0
	}
	p.flow().Solver().Solve(mir.Backward, blocks, nil, func(from, to int) bool {
		closer := distance[from]+1 < distance[to]
		distance[to] = min(distance[to], distance[from]+1)
		return closer
	})
	return distance
}

// least returns the least distance of some blocks.
func least(distance []int32, blocks []int) int32 {
	d := int32(math.MaxInt32)
	for _, bi := range blocks {
		d = min(d, distance[bi])
	}
	return d
}
