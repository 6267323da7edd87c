package mir

// A Direction says which way facts flow along the edges of a Graph.
type Direction bool

// The directions of a dataflow problem.
const (
	Forward  Direction = false // to successors, as for reaching definitions
	Backward Direction = true  // to predecessors, as for liveness
)

// A Solver finds the fixed point of dataflow problems on one Graph. The caller holds the facts, so
// they may be a bit set for each block, or one bit for the one register that is being followed.
type Solver struct {
	graph  Graph
	queued []bool
	queue  []int // a ring, which holds each block at most once
}

// Solver returns a solver for g. It may be used for one problem after another.
func (g Graph) Solver() *Solver {
	return &Solver{g, make([]bool, len(g.Succs)), make([]int, len(g.Succs))}
}

// Solve visits the blocks of start in order, and then each block whose facts change, until none does.
//
// A visit calls transfer, unless it is nil, to move the facts across the block. It then calls merge
// for each edge that leaves the block in the direction of flow: going Backward, "to" is a
// predecessor of "from". Merge adds the facts that left "from" to those that enter "to", and reports
// whether it changed them.
//
// Solve allocates nothing, and takes no time for the blocks that it does not visit.
func (s *Solver) Solve(dir Direction, start []int, transfer func(block int), merge func(from, to int) bool) {
	edges := s.graph.Succs
	if dir == Backward {
		edges = s.graph.Preds
	}
	head, length := 0, 0
	push := func(block int) {
		if !s.queued[block] {
			s.queued[block] = true
			s.queue[(head+length)%len(s.queue)] = block
			length++
		}
	}
	for _, block := range start {
		push(block)
	}
	for length > 0 {
		from := s.queue[head]
		head, length = (head+1)%len(s.queue), length-1
		s.queued[from] = false
		if transfer != nil {
			transfer(from)
		}
		for _, to := range edges[from] {
			if merge(from, to) {
				push(to)
			}
		}
	}
}

// All returns every block, in the order that suits a problem in this direction: the layout's, or its reverse.
func (g Graph) All(dir Direction) []int {
	blocks := make([]int, len(g.Succs))
	for i := range blocks {
		blocks[i] = i
		if dir == Backward {
			blocks[i] = len(blocks) - 1 - i
		}
	}
	return blocks
}

// Reachable says for each block whether a path leads to it from one of the roots.
func (g Graph) Reachable(roots ...int) []bool {
	reached := make([]bool, len(g.Succs))
	for _, block := range roots {
		reached[block] = true
	}
	g.Solver().Solve(Forward, roots, nil, func(_, to int) bool {
		was := reached[to]
		reached[to] = true
		return !was
	})
	return reached
}
