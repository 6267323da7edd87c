package oracle

import (
	"maps"
	"math"

	"mirfuzz/mir"
)

// A cell is up to 8 bytes that a function gets from outside: part of an argument, of memory, or of
// what a call, an asm or an uninterpreted instruction gives. It is known by the step that first reads
// it and by how many cells that step has read before, so it stays the same when addresses change.
type cell struct{ site, n int32 }

// An input gives every cell a value for one run of one thread.
type input struct {
	seed  uint64
	style style
	// pivot, unless it is 0, is a value that most edge values then equal, negate or lie next to.
	pivot uint64
	// set holds the values that the search has chosen. The others come from the seed.
	set map[cell]uint64
	// forced holds, by site, the branches that first go one way whatever they read.
	forced map[int32]bool
}

// A style is a way to choose values.
type style uint8

const (
	randomBits style = iota
	edgeValues       // often zero, extreme or equal to each other, as comparisons need
	edgeBytes        // the same of each byte, for narrow values and the elements of vectors
	plausible        // aligned pointers and small numbers, which seldom break a promise of the IR
)

func (in *input) clone() *input {
	c := *in
	c.set, c.forced = maps.Clone(in.set), maps.Clone(in.forced)
	if c.set == nil {
		c.set = map[cell]uint64{}
	}
	return &c
}

// value returns a cell of size bytes. Threads get different values from one input.
func (in *input) value(c cell, size, pointerBytes, thread int) uint64 {
	if len(in.set) > 0 {
		if n, ok := in.set[c]; ok {
			return n
		}
	}
	h := mix(in.seed+uint64(thread), uint64(uint32(c.site))<<32|uint64(c.n))
	switch {
	case in.style == plausible:
		return plausibleValue(h, size, pointerBytes)
	case in.style == edgeBytes:
		return withEdgeBytes(h)
	case in.style == randomBits || size == 1:
		return h
	case size == 8 && h&3 == 0:
		return in.edgeValue(mix(h, 1), 4)<<32 | in.edgeValue(h, 4)&math.MaxUint32
	}
	return in.edgeValue(h, size)
}

func plausibleValue(h uint64, size, pointerBytes int) uint64 {
	kind := h >> 56 % 16
	switch {
	case size == 8 && kind < 13:
		return h&0x3FFF_FFFF_FF00 | 1<<46
	case size == pointerBytes && kind < 10:
		return h&0x3FFF_FF00 | 1<<31
	case kind == 15, size < 4 && kind < 8:
		return mix(h, 0)
	case kind%4 == 2:
		return uint64(int64(int16(h)))
	}
	return h % 13
}

// withEdgeBytes returns h with most of its bytes replaced by extreme or small ones.
func withEdgeBytes(h uint64) (n uint64) {
	picks := mix(h, 2)
	for shift := 0; shift < 64; shift += 8 {
		b := h >> shift & 0xff
		n |= [...]uint64{0, 0, 0xff, 0xff, 0x80, 0x7f, b % 17, b}[picks>>shift%8] << shift
	}
	return n
}

// edgeValue picks, by h, a value of size bytes that is likely to sit on an edge.
func (in *input) edgeValue(h uint64, size int) uint64 {
	if p := in.pivot; p != 0 && h>>48%8 < 7 {
		return [...]uint64{p, p, p, -p, -p, p + 1, p - 1}[h>>48%8]
	}
	shared := mix(in.seed, 1) >> (in.seed & 1 * 58)
	switch h >> 32 % 12 {
	case 0, 1:
		return 0
	case 2:
		return 1
	case 3:
		return math.MaxUint64
	case 4:
		return 1 << (8*size - 1)
	case 5:
		return 1<<(8*size-1) - 1
	case 6:
		return h%33 - 16
	case 7, 8:
		return shared
	case 9:
		return -shared
	}
	return h
}

// seeded returns the input of a run that the search has not touched. Edge values, where they are
// wanted, follow random ones, and every other run of those turns on one value.
func (c *comparison) seeded(run int) *input {
	p := c.in.program
	in := &input{seed: mix(uint64(run), 0)}
	switch {
	case !p.numbered && run%4 == 0:
		in.style = plausible
	case run >= minRuns && (p.compares || c.out.compares):
		in.style = edgeValues
	}
	if in.style != edgeValues || run%2 == 0 {
		return in
	}
	in.pivot = mix(in.seed, 2)
	seen := uint64(0)
	for i := 0; run > minRuns+1 && p.generic && i < len(p.steps); i++ {
		if ops := p.steps[i].in.Ops; len(ops) > 0 && ops[len(ops)-1].Kind == mir.TypedImm && ops[len(ops)-1].Imm != 0 {
			seen++
			if mix(in.seed, seen)%seen == 0 {
				in.pivot = uint64(ops[len(ops)-1].Imm)
			}
		}
	}
	return in
}
