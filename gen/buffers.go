package gen

import (
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// builders holds those that are idle, for the sake of their buffers.
var builders = sync.Pool{New: func() any { return new(builder) }}

// buffers are the parts of a builder whose memory serves one function after another.
type buffers struct {
	state state
	regs  []*vreg
	// entries holds, in the physical form, the state in which each block starts.
	entries []state
	// unread are the values of this scope that may have no reader yet.
	unread  []ref
	favored []*class // the classes that this function mostly uses
	choices []choice

	// These back the lists that are needed only while the function is made.
	shapeLists []*shape
	saved      state
	refLists   []ref
	extents    [][]target.Span

	// These are what is left of the slabs that functions are carved from.
	instrs []mir.Instr
	ops    []mir.Operand
	vregs  []vreg
}

func (b *buffers) emptied() buffers {
	return buffers{
		state: b.state[:0], regs: b.regs[:0], entries: b.entries[:0], unread: b.unread[:0], favored: b.favored[:0], choices: b.choices[:0],
		shapeLists: b.shapeLists[:0], saved: b.saved[:0], refLists: b.refLists[:0], extents: b.extents[:0],
		instrs: b.instrs, ops: b.ops, vregs: b.vregs,
	}
}

// carve takes n zero values from a slab, which it renews when it is used up.
func carve[T any](slab *[]T, n int) []T {
	if len(*slab) < n {
		*slab = make([]T, max(n, 256))
	}
	taken := (*slab)[:n:n]
	*slab = (*slab)[n:]
	return taken
}

// borrow returns a copy of items that lives in buffer, and so only until the function is made.
func borrow[S ~[]T, T any](buffer *S, items S) S {
	first := len(*buffer)
	*buffer = append(*buffer, items...)
	return (*buffer)[first:len(*buffer):len(*buffer)]
}
