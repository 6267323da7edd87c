package oracle

import (
	"errors"
	"iter"
	"math"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The near misses of a comparison: its sides are equal, one more or one less, or in another order
// when they are read with a sign.
const (
	nearEqual int32 = iota
	nearAbove
	nearBelow
	nearSigns
	nearMisses
)

// nearMiss returns which near miss a comparison is, or -1.
func nearMiss(c target.Comparison) int32 {
	switch d := distance(c); {
	case c.Bits == 0:
		return -1
	case d == 0:
		return nearEqual
	case d == -1:
		return nearAbove
	case d == 1:
		return nearBelow
	case (c.A^c.B)>>(c.Bits-1) != 0:
		return nearSigns
	}
	return -1
}

// distance returns what must be added to the first side of a comparison to give the second.
func distance(c target.Comparison) int64 { return word.Known(c.B - c.A).Signed(max(1, c.Bits)) }

// A goal is something that a run should do at a step, once it has made some steps: take an edge, make a
// near miss or, if id is keepPromise, break no promise.
type goal struct {
	step  *step
	id    int32
	after int
}

const keepPromise = -1

func (g goal) isMet(m *machine) bool {
	switch {
	case m.steps < g.after:
		return false
	case g.id == keepPromise:
		return m.exec.Broken == "" && m.steps == g.after
	case g.isNear():
		return g.id == g.step.near+nearMiss(m.exec.Comparison)
	}
	return g.id == m.edge
}

func (g goal) isNear() bool { return g.step.near >= 0 && g.id >= g.step.near }

var errMet = errors.New("the goals are met")

// meets reports whether a run of at most limit steps meets some goals in order.
func (s *search) meets(in *input, goals []goal, limit int) bool {
	m := &s.c.in
	m.watch = func(at *step) error {
		if at == goals[0].step && goals[0].isMet(m) {
			goals = goals[1:]
			if len(goals) == 0 {
				return errMet
			}
		}
		return nil
	}
	defer func() { m.watch = nil }()
	return errors.Is(s.c.runInput([]*input{in}, limit, math.MaxInt32), errMet)
}

// A clue is what the slice of a node says of how to change it.
type clue struct {
	cells       []drawnCell
	comparisons []node
	// together are the changes of several cells to try when no one cell will do.
	together [][]drawnCell
	numbers  []uint64 // the immediates and the sides of the comparisons
}

// clueTo reads the slice of a node of the last traced run, whose step should meet a goal.
func (s *search) clueTo(at int32, g goal) (c clue) {
	const maxNodes, maxComparisons = 200, 4
	t := &s.c.tracer
	wanted := -1
	if g.step.in.Op.Kind == target.Jump && g.step.observer == nil && g.id > g.step.edge && !g.isNear() {
		wanted = g.step.exits[g.id-g.step.edge-1]
		// Only a block whose address the IR takes has the same address on both sides, and may be an input.
		if jump, address := t.nodes[at], s.c.in.blocks[wanted].address; address >= symbolBase {
			jump.comparison = target.Comparison{A: jump.dest, B: address, Bits: 8 * s.c.abi.PointerBytes}
			c.comparisons = append(c.comparisons, jump)
		}
	}
	for _, i := range t.slice([]int32{at}, maxNodes) {
		n := t.nodes[i]
		c.cells = append(c.cells, t.cellsOf(i)...)
		if table := n.lookup.table; table != nil && slices.Contains(table.blocks, wanted) {
			n.comparison = target.Comparison{A: n.lookup.index, B: uint64(slices.Index(table.blocks, wanted)), Bits: 32}
		}
		if n.comparison.Bits > 0 && len(c.comparisons) < maxComparisons {
			c.comparisons, c.numbers = append(c.comparisons, n), append(c.numbers, n.comparison.A, n.comparison.B)
		}
		for k := 0; n.step != nil && n.step.in.Mem == "" && len(c.numbers) < 16 && k < len(n.step.in.Ops); k++ {
			if o := &n.step.in.Ops[k]; (o.Kind == mir.Imm || o.Kind == mir.TypedImm) && !slices.Contains(c.numbers, uint64(o.Imm)) {
				c.numbers = append(c.numbers, uint64(o.Imm))
			}
		}
	}
	return c
}

// solve returns the first of the solutions, or nil.
func (s *search) solve(base *input, at int32, goals []goal) *input {
	for in := range s.solutions(base, at, goals) {
		return in
	}
	return nil
}

// solutions yields inputs that differ from base in one cell, or else in a few, and meet some goals. The last goal failed
// at a node of the last traced run, which was one of base.
func (s *search) solutions(base *input, at int32, goals []goal) iter.Seq[*input] {
	last := goals[len(goals)-1]
	c, in := s.clueTo(at, last), base.clone()
	limit := s.c.tracer.nodes[at].steps*5/4 + 50
	cells, stages := c.cells[:min(len(c.cells), s.effort.cells)], []stage{byDistance, bySlope, byGuess}
	if last.id != keepPromise && last.isNear() {
		cells, stages = cells[:min(len(cells), 3)], stages[:2]
	} else if s.effort.guesses && len(cells) > 0 {
		c.together = append(s.keepingEqual(at, c), allAtOnce(base, c)...)
	}
	return func(yield func(*input) bool) {
		tried := map[drawnCell]bool{}
		for _, stage := range stages {
			for _, drawn := range cells {
				old, had := in.set[drawn.cell]
				mask := word.Ones(8 * drawn.size)
				for value := range stage(s, in, drawn, c) {
					candidate := drawnCell{drawn.cell, value & mask, 0}
					if tried[candidate] || candidate.value == drawn.value&mask {
						continue
					}
					tried[candidate], in.set[drawn.cell] = true, candidate.value
					if s.c.budget <= 0 || s.meets(in, goals, limit) && !yield(in.clone()) {
						return
					}
				}
				in.set[drawn.cell] = old
				if !had {
					delete(in.set, drawn.cell)
				}
			}
		}
		for i := 0; i < len(c.together) && s.c.budget > 0; i++ {
			in := base.clone()
			for _, change := range c.together[i] {
				in.set[change.cell] = change.value
			}
			if s.meets(in, goals, limit) && !yield(in) {
				return
			}
		}
	}
}

// A stage proposes values for a cell. It may change that cell of the input.
type stage func(s *search, in *input, drawn drawnCell, c clue) iter.Seq[uint64]

// byDistance takes the cell to be a side of a comparison, or to have some bits in common with one.
func byDistance(_ *search, _ *input, drawn drawnCell, c clue) iter.Seq[uint64] {
	var values []uint64
	for _, n := range c.comparisons {
		v, d := drawn.value, uint64(distance(n.comparison))
		values = append(values, v+d, v-d, v+d+1, v+d-1, v-d+1, v-d-1, v^n.comparison.A^n.comparison.B)
	}
	return slices.Values(append(values, 0, 1, ^drawn.value, drawn.value^1<<(8*drawn.size-1)))
}

// bySlope measures how far a comparison moves with the cell, and takes that to be a straight line.
func bySlope(s *search, in *input, drawn drawnCell, c clue) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, n := range c.comparisons[:min(2, len(c.comparisons))] {
			for _, delta := range []int64{1, 3 * 5 * 7 << 4, 1 << 16, 1 << 24, 1 << 32} {
				if uint64(delta) > word.Ones(8*drawn.size) {
					break
				}
				in.set[drawn.cell] = drawn.value + uint64(delta)
				moved, ok := s.comparisonAt(in, n)
				rise := distance(n.comparison) - distance(moved)
				if !ok || rise == 0 {
					continue
				}
				v, unit := drawn.value+uint64(distance(n.comparison)/rise*delta), uint64(delta)
				if rise%delta != 0 && delta%rise == 0 {
					unit = uint64(delta / rise)
					v = drawn.value + uint64(distance(n.comparison))*unit
				}
				if !yield(v) || !yield(v+unit) || !yield(v-unit) {
					return
				}
				if delta > 1 {
					break
				}
			}
		}
	}
}

// comparisonAt returns what an input compares where the traced run had a node, if it gets there the same way.
func (s *search) comparisonAt(in *input, n node) (c target.Comparison, ok bool) {
	m := &s.c.in
	if n.lookup.table != nil {
		m.onLookup = func(index uint64) { c = target.Comparison{A: index, B: n.comparison.B, Bits: n.comparison.Bits} }
	}
	m.watch = func(at *step) error {
		if m.steps < n.steps {
			return nil
		}
		if n.lookup.table == nil {
			c = m.exec.Comparison
		}
		ok = at == n.step && c.Bits > 0
		return errMet
	}
	_ = s.c.runInput([]*input{in}, n.steps+1, math.MaxInt32) // ok says how it went
	m.watch, m.onLookup = nil, nil
	return c, ok
}

var someFloats = []float64{1, -1, 0.5, 3, -2.5, 1e30, -1e30, math.NaN(), math.Inf(1)}

// byGuess tries the numbers that the slice names, those on an edge, and shifted bits.
func byGuess(s *search, in *input, drawn drawnCell, c clue) iter.Seq[uint64] {
	top := uint64(1) << (8*drawn.size - 1)
	values := []uint64{2, 3, math.MaxUint64, top, top - 1, mix(in.seed, drawn.value), mix(drawn.value, in.seed) % 256, drawn.value &^ 63}
	for _, n := range c.numbers {
		values = append(values, n, n+1, n-1)
		if n < uint64(8*drawn.size) && len(c.comparisons) > 0 {
			first := c.comparisons[0].comparison
			values = append(values, drawn.value^(first.A^first.B)<<n, drawn.value^1<<n)
		}
	}
	if !s.effort.guesses {
		return slices.Values(values[:8])
	}
	for _, f := range someFloats {
		if drawn.size >= 4 {
			values = append(values, word.FromFloat(f, 8*drawn.size&^31, true).Bits)
		}
	}
	for _, other := range c.cells[:min(len(c.cells), 4)] {
		values = append(values, other.value)
	}
	for n := uint64(4); n < 24; n++ {
		values = append(values, n)
	}
	return slices.Values(values)
}

// keepingEqual returns changes that move a cell together with another that an earlier comparison of
// the traced run has found equal to it, so that the run still gets to a node.
func (s *search) keepingEqual(at int32, c clue) (changes [][]drawnCell) {
	const maxNodes, maxPairs = 12, 2
	t, pairs := &s.c.tracer, 0
	for n := at - 1; n > 0 && pairs < maxPairs; n-- {
		if nearMiss(t.nodes[n].comparison) != nearEqual || len(t.depsOf(n))+len(t.cellsOf(n)) < 2 {
			continue
		}
		var cells []drawnCell
		for _, i := range t.slice([]int32{n}, maxNodes) {
			cells = append(cells, t.cellsOf(i)...)
		}
		i := slices.IndexFunc(cells, func(drawn drawnCell) bool { return slices.Contains(c.cells[:min(len(c.cells), 2)], drawn) })
		if i < 0 || len(cells) < 2 {
			continue
		}
		ours, other := cells[i], cells[max(0, 1-i)]
		for value := range byDistance(s, nil, ours, c) {
			changes = append(changes, []drawnCell{{ours.cell, value, 0}, {other.cell, other.value + value - ours.value, 0}})
		}
		pairs++
	}
	return changes
}

// allAtOnce returns changes that give the nearest cells one small value, or small values at random.
func allAtOnce(base *input, c clue) (changes [][]drawnCell) {
	const maxCells, draws = 4, 6
	if len(c.cells) < 2 {
		return nil
	}
	for i, n := range slices.Concat([]uint64{0, 1}, c.numbers[:min(len(c.numbers), 8)], make([]uint64, draws)) {
		var change []drawnCell
		for j, drawn := range c.cells[:min(len(c.cells), maxCells)] {
			if i >= 2+min(len(c.numbers), 8) {
				n = mix(base.seed+uint64(i), uint64(j)) % 20
			}
			change = append(change, drawnCell{drawn.cell, n, 0})
		}
		changes = append(changes, change)
	}
	return changes
}
