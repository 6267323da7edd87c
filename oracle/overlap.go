package oracle

import (
	"slices"
	"strings"

	"mirfuzz/target/word"
)

// Pointers that are drawn at random never meet, so no run would show that a pass has wrongly moved a
// load or a store past a store. The search therefore looks for accesses that the output makes in
// another order than the input, and makes each such pair reach the same bytes.

// A reach is an access to memory in a traced run.
type reach struct {
	node  int32
	epoch int
	addr  uint64
	line  *line
	mask  uint32
	store bool
}

// window is how many accesses a pass is taken to move one past, at most.
const window = 24

// overlap runs the two sides on inputs in which accesses that have changed places overlap.
func (s *search) overlap() {
	c := s.c
	if !s.stores {
		return
	}
	c.budget = max(c.budget, s.effort.base+s.effort.perStep*len(c.in.program.steps)/8)
	tried := map[[2]*step]bool{}
	for _, base := range slices.Clone(s.kept) {
		if s.spent() {
			return
		}
		for _, in := range s.overlapping(base, tried) {
			if !s.spent() {
				s.try(in, nil, true)
			}
		}
	}
}

// overlapping returns inputs like base in which a pair of accesses that has changed places overlaps.
// It leaves out the pairs that were tried, and those that promise to be apart.
func (s *search) overlapping(base *input, tried map[[2]*step]bool) (inputs []*input) {
	c, t := s.c, &s.c.tracer
	end := c.trace([]*input{base})
	if !slices.ContainsFunc(t.reaches, func(r reach) bool { return r.store }) {
		return nil
	}
	// The output's run gets a tracer of its own for a moment.
	c.tracer, c.otherTracer = c.otherTracer, c.tracer
	err := c.traceOutput([]*input{base}, end)
	c.tracer, c.otherTracer = c.otherTracer, c.tracer
	if err != nil {
		return nil
	}
	places := placesOf(t.reaches, c.otherTracer.reaches)
	for j, b := range t.reaches {
		for i := j - 1; i >= max(0, j-window) && t.reaches[i].epoch == b.epoch; i-- {
			a := t.reaches[i]
			pair := [2]*step{t.nodes[a.node].step, t.nodes[b.node].step}
			// A load that the output lacks has been merged with an earlier one.
			moved := places[i] >= 0 && places[j] < places[i] && (places[j] >= 0 || !b.store)
			if !moved || !a.store && !b.store || a.node == b.node || tried[pair] || a.line == b.line && a.mask&b.mask != 0 {
				continue
			}
			tried[pair] = true
			if c.promisedApart(pair[0], pair[1]) {
				continue
			}
			if in := s.meet(base, a, b); in != nil {
				inputs = append(inputs, in)
			} else if in := s.meet(base, b, a); in != nil {
				inputs = append(inputs, in)
			}
		}
	}
	return inputs
}

// placesOf returns, for each access of the input, the index of the output's that stands for it, or -1.
func placesOf(inputs, outputs []reach) []int {
	type kind struct {
		line  *line
		store bool
	}
	byLine := map[kind][]int{}
	for j, r := range outputs {
		byLine[kind{r.line, r.store}] = append(byLine[kind{r.line, r.store}], j)
	}
	places, left := make([]int, len(inputs)), make([]uint32, len(outputs))
	for j, r := range outputs {
		left[j] = r.mask
	}
	for i, r := range inputs {
		places[i] = -1
		candidates := byLine[kind{r.line, r.store}]
		if at := slices.IndexFunc(candidates, func(j int) bool { return left[j]&r.mask != 0 }); at >= 0 {
			places[i] = candidates[at]
			left[places[i]] &^= r.mask
			if at == 0 && left[places[i]] == 0 {
				byLine[kind{r.line, r.store}] = candidates[1:]
			}
		}
	}
	return places
}

// meet returns an input like base in which b reaches where a does, or nil. It changes a cell that only b's address depends on.
func (s *search) meet(base *input, a, b reach) *input {
	const maxNodes = 24
	t := &s.c.tracer
	addressOf := func(r reach) (cells []drawnCell) {
		roots := []int32{t.nodes[r.node].base}
		if roots[0] == 0 {
			roots = t.depsOf(r.node)
		}
		for _, n := range t.slice(roots, maxNodes) {
			cells = append(cells, t.cellsOf(n)...)
		}
		return cells
	}
	shared := addressOf(a)
	for _, drawn := range addressOf(b) {
		// An index that reaches another object is out of bounds, so where the IR is known only a pointer may change.
		isPointer := drawn.value&word.Ones(8*drawn.size)-b.addr+near < 2*near
		if !slices.Contains(shared, drawn) && drawn.size >= 4 && (isPointer || !strings.Contains(t.nodes[b.node].step.in.Mem, "%ir.")) {
			in := base.clone()
			in.set[drawn.cell] = drawn.value + a.addr - b.addr
			return in
		}
	}
	return nil
}
