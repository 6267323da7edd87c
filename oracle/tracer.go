package oracle

import (
	"math/bits"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A tracer records where each value of one run comes from. The search reads from it which cells a
// branch depends on, and a report which instructions a wrong value does.
type tracer struct {
	nodes []node
	deps  []int32 // the nodes that each node reads from, end to end
	cells []drawnCell
	// writer has, for each byte of the registers, the node that wrote it last. Node 0 stands for none.
	writer  []int32
	current int32
	phis    []int32 // that have read, and are yet to write
	lookup  lookup  // of the current step
	// spoiler is the first node that broke a promise and had an effect, or 0.
	spoiler int32
	// findsAliases says to check each pair of overlapping accesses against what they promise.
	findsAliases bool
	// reaches are the accesses to memory other than the stack, in order.
	reaches []reach
	// blamed are the nodes that a mismatch comes straight from.
	blamed []int32
}

// A node is one execution of a step, or an argument.
type node struct {
	step        *step // nil for an argument
	steps       int   // how many the run had made
	deps, cells int32 // where its own start. They end where the next node's do.
	comparison  target.Comparison
	lookup      lookup
	dest        uint64
	edge        int32
	// base is the node that gave the pointer of its access to memory, or 0.
	base int32
	// spoiler is a node that broke a promise and that this one depends on, or 0.
	spoiler int32
	// aliased says that it breaks a promise by reaching the bytes that another access did.
	aliased bool
}

// A drawnCell is a cell with the value that it had.
type drawnCell struct {
	cell
	value uint64
	size  int
}

// A lookup is a read of a jump table.
type lookup struct {
	table *jumpTable
	index uint64
}

// A history has, for each byte of a line, the nodes that last stored and loaded it, and the one that chose its first value.
type history struct{ writer, reader, chooser [lineSize]int32 }

func (t *tracer) reset(size int) {
	*t = tracer{nodes: append(t.nodes[:0], node{}), deps: t.deps[:0], cells: t.cells[:0], writer: zeroed(t.writer, size), phis: t.phis[:0], reaches: t.reaches[:0]}
}

func (t *tracer) add(s *step, steps int) int32 {
	t.nodes = append(t.nodes, node{step: s, steps: steps, deps: int32(len(t.deps)), cells: int32(len(t.cells)), edge: -1})
	return int32(len(t.nodes) - 1)
}

func (t *tracer) depsOf(n int32) []int32 {
	if int(n)+1 < len(t.nodes) {
		return t.deps[t.nodes[n].deps:t.nodes[n+1].deps]
	}
	return t.deps[t.nodes[n].deps:]
}

func (t *tracer) cellsOf(n int32) []drawnCell {
	if int(n)+1 < len(t.nodes) {
		return t.cells[t.nodes[n].cells:t.nodes[n+1].cells]
	}
	return t.cells[t.nodes[n].cells:]
}

// depend has the latest node read from another.
func (t *tracer) depend(on int32) {
	last := int32(len(t.nodes) - 1)
	if n := &t.nodes[last]; on != 0 && on != last && !slices.Contains(t.deps[n.deps:], on) {
		t.deps = append(t.deps, on)
		if n.spoiler == 0 {
			n.spoiler = t.nodes[on].spoiler
		}
	}
}

func (t *tracer) dependOnRegister(spans []target.Span) {
	for _, span := range spans {
		for _, on := range t.writer[span.Off : span.Off+span.Len] {
			t.depend(on)
		}
	}
}

func (t *tracer) wrote(spans []target.Span, n int32) {
	for _, span := range spans {
		written := t.writer[span.Off : span.Off+span.Len]
		for i := range written {
			written[i] = n
		}
	}
}

// argument adds a node for a cell that lies in a register.
func (t *tracer) argument(span target.Span, c drawnCell) {
	t.wrote([]target.Span{span}, t.add(nil, 0))
	t.cells = append(t.cells, c)
}

func (t *tracer) begin(m *machine, s *step) {
	t.current, t.lookup = t.add(s, m.steps), lookup{}
	for k, access := range s.access {
		if access == read && !s.ignoresUses {
			t.dependOnRegister(s.in.Operands[k].Loc.Spans)
		}
	}
}

func (t *tracer) end(m *machine, s *step) {
	n := &t.nodes[t.current]
	n.comparison, n.lookup, n.dest = m.exec.Comparison, t.lookup, m.exec.Dest.Bits
	if m.exec.Broken != "" && n.spoiler == 0 {
		n.spoiler = t.current
	}
	if s.transfers || s.writesMask || s.in.Mem != "" || len(m.stackStores) > 0 {
		t.observed()
	}
	for k, access := range s.access {
		if o := &s.in.Operands[k]; access == write && o.Role != target.Zero {
			t.wrote(o.Loc.Spans, t.current)
		}
	}
	t.wrote(s.zero, t.current)
}

// observed notes that the current node has an effect.
func (t *tracer) observed() {
	if t.spoiler == 0 {
		t.spoiler = t.nodes[t.current].spoiler
	}
}

// phi adds a node for a PHI that reads operand k, or nothing if k is -1.
func (t *tracer) phi(m *machine, s *step, k int) {
	t.phis = append(t.phis, t.add(s, m.steps))
	if k >= 0 {
		t.dependOnRegister(s.in.Operands[k].Loc.Spans)
	}
}

func (t *tracer) writePhis() {
	for _, n := range t.phis {
		t.wrote(t.nodes[n].step.in.Operands[0].Loc.Spans, n)
	}
	t.phis = t.phis[:0]
}

func historyOf(l *line) *history {
	if l.history == nil {
		l.history = new(history)
	}
	return l.history
}

// access notes that the current node loads or stores some bytes of a line.
func (t *tracer) access(m *machine, l *line, mask uint32, store bool) {
	h, n := historyOf(l), &t.nodes[t.current]
	t.observed()
	if m.input {
		t.dropBase(m, l.addr)
	}
	if !onStack(m.abi, l.addr) && !inSideTable(l.addr) {
		t.reaches = append(t.reaches, reach{t.current, m.epoch, l.addr + uint64(bits.TrailingZeros32(mask)), l, mask, store})
	}
	var checked [2]int32
	for i := range bytesOf(mask) {
		others := [2]int32{h.writer[i]}
		if store {
			others[1], h.writer[i] = h.reader[i], t.current
		} else if h.reader[i] = t.current; l.sides[m.side].stored>>i&1 != 0 {
			t.depend(h.writer[i])
		}
		for j, other := range others {
			if t.findsAliases && other != 0 && other != checked[j] && t.spoiler == 0 && n.step != nil && m.c.promisedApart(t.nodes[other].step, n.step) {
				n.aliased, t.spoiler = true, t.current
			}
		}
		checked = others
	}
}

// near is how far from its pointer an access is taken to lie, at most.
const near = 1 << 14

// dropBase leaves out of the current node's sources the register that points near an address. What
// it loads or stores does not change with that.
func (t *tracer) dropBase(m *machine, addr uint64) {
	n := &t.nodes[t.current]
	if int(t.current) != len(t.nodes)-1 || n.step == nil || addr < 2*near || onStack(m.abi, addr) {
		return
	}
	for k, access := range n.step.access {
		if access == read && m.exec.Values[k].Word().Bits-addr+near < 2*near {
			n.base = t.writer[n.step.in.Operands[k].Loc.Spans[0].Off]
			if i := slices.Index(t.deps[n.deps:], n.base); i >= 0 {
				t.deps = slices.Delete(t.deps, int(n.deps)+i, int(n.deps)+i+1)
			}
			return
		}
	}
}

// readInitial notes that the current node reads bytes of a line that nothing has stored.
func (t *tracer) readInitial(_ *machine, l *line, mask uint32) {
	h := historyOf(l)
	for i := range bytesOf(mask) {
		if h.chooser[i] == 0 {
			h.chooser[i] = t.current
		}
		t.depend(h.chooser[i])
	}
}

// moved notes that stored bytes have gone from one line to another.
func (t *tracer) moved(_ *machine, from, to *line, mask uint32) {
	for i := range bytesOf(mask) {
		historyOf(to).writer[i], historyOf(from).reader[i] = historyOf(from).writer[i], 0
		from.history.writer[i] = 0
	}
}

// blameOperand notes the nodes that wrote what s gives for the i-th operand that an event read.
func (t *tracer) blameOperand(e *event, s *step, i int) {
	k := e.reads[i]
	spans := e.in.Operands[k].Loc.Spans
	if e.bytes != nil {
		k = s.observer.reads[i]
	}
	if !e.byConvention(e.reads[i]) {
		spans = s.in.Operands[k].Loc.Spans
	}
	for _, span := range spans {
		t.blamed = append(t.blamed, t.writer[span.Off:span.Off+span.Len]...)
	}
}

func (t *tracer) blameMemory(l *line, off int) {
	t.blamed = append(t.blamed, historyOf(l).writer[off:off+laneSize]...)
}

// slice returns the nodes that some nodes depend on, those included, nearest first and at most limit.
// It does not look behind an observer, whose results come from outside.
func (t *tracer) slice(roots []int32, limit int) []int32 {
	var order []int32
	seen := map[int32]bool{0: true}
	visit := func(nodes []int32) {
		for _, n := range nodes {
			if !seen[n] && len(order) < limit {
				seen[n], order = true, append(order, n)
			}
		}
	}
	visit(roots)
	for i := 0; i < len(order); i++ {
		if s := t.nodes[order[i]].step; s == nil || s.observer == nil || i < len(roots) && s.exits == nil {
			visit(t.depsOf(order[i]))
		}
	}
	return order
}

// trail returns the instructions that a mismatch comes from, latest first. If no value is to blame,
// those are the ones behind the last step and the branches since the observer before it.
func (t *tracer) trail() []*mir.Instr {
	const limit = 2000
	roots := slices.DeleteFunc(t.blamed, func(n int32) bool { return n == 0 })
	for n := int32(len(t.nodes) - 1); n > 0 && len(roots) < limit/4; n-- {
		if s := t.nodes[n].step; s != nil && n != t.current && s.observer != nil && len(t.blamed) == 0 {
			break
		} else if s != nil && (n == t.current || s.edge >= 0 && len(t.blamed) == 0) {
			roots = append(roots, n)
		}
	}
	if len(t.blamed) > 0 && len(roots) > 1 {
		roots = roots[:len(roots)-1]
	}
	nodes := t.slice(roots, limit)
	slices.Sort(nodes)
	var trail []*mir.Instr
	listed := map[*mir.Instr]bool{}
	for _, n := range slices.Backward(nodes) {
		if s := t.nodes[n].step; s != nil && !listed[s.in.Instr] {
			listed[s.in.Instr], trail = true, append(trail, s.in.Instr)
		}
	}
	return trail
}
