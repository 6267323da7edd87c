package oracle

import (
	"math/bits"

	"mirfuzz/target"
)

const lineSize = 32

// memory is a sparse array of bytes that serves both sides. The input runs first, and chooses what
// it reads; the output then finds the same there.
//
// A call may change any memory that it can reach. So a run is cut into epochs, each of which starts
// with new contents and ends with a comparison of what the two sides have stored. A side's stack is
// private, and outlasts the epochs.
type memory struct {
	seed    uint64
	lines   map[uint64]*line
	epochs  []*line // the first line of each epoch
	private []*line
	// pins says that some load has promised that what it read never changes.
	pins bool
	// raced says that one thread has stored where another one has read or stored.
	raced bool

	all []*line // lines that earlier runs have left, of which the first len(lines) are in use
}

// A line is lineSize bytes in one epoch, or of one thread's stack.
type line struct {
	addr   uint64
	thread int // whose stack it is in, or the first that reached it
	next   *line
	// initial is what it holds until a store. Each mask has a bit for each byte: chosen those that the
	// input has read, and pinned, in epoch 0, those that are the same in every epoch.
	initial        [lineSize]byte
	chosen, pinned uint32
	sides          [2]contents
	history        *history
}

// contents is what one side has stored in a line.
type contents struct {
	bits, poison [lineSize]byte
	stored       uint32
}

func (c *contents) value() target.Value { return target.Value{Bits: c.bits[:], Poison: c.poison[:]} }

// The sides of a line, and the epoch of a private one.
const (
	inputSide, outputSide = 0, 1
	privateEpoch          = -1
)

func (mem *memory) reset(seed uint64) {
	if mem.lines == nil {
		mem.lines = map[uint64]*line{}
	}
	clear(mem.lines)
	mem.seed, mem.epochs, mem.private, mem.pins, mem.raced = seed, mem.epochs[:0], mem.private[:0], false, false
}

func lineKey(addr uint64, epoch, stack int) uint64 {
	return addr&^(lineSize-1) + mix(uint64(epoch), uint64(stack))
}

// find returns the line that holds addr, or nil. Stack is the thread whose stack it is in, else 0.
func (mem *memory) find(addr uint64, epoch, stack int) *line {
	return mem.lines[lineKey(addr, epoch, stack)]
}

// line is find that makes the line if there is none.
func (mem *memory) line(addr uint64, epoch, stack int) *line {
	key := lineKey(addr, epoch, stack)
	l := mem.lines[key]
	if l != nil {
		return l
	}
	if len(mem.all) == len(mem.lines) {
		mem.all = append(mem.all, new(line))
	}
	l = mem.all[len(mem.lines)]
	mem.lines[key] = l
	l.addr, l.thread, l.chosen, l.pinned, l.history = addr&^(lineSize-1), stack, 0, 0, nil
	l.sides[inputSide].stored, l.sides[outputSide].stored = 0, 0
	if epoch == privateEpoch {
		mem.private = append(mem.private, l)
		return l
	}
	fillBytes(l.initial[:], key^mem.seed)
	for len(mem.epochs) <= epoch {
		mem.epochs = append(mem.epochs, nil)
	}
	l.next, mem.epochs[epoch] = mem.epochs[epoch], l
	return l
}

// first returns the first line of an epoch, or nil.
func (mem *memory) first(epoch int) *line {
	if epoch < len(mem.epochs) {
		return mem.epochs[epoch]
	}
	return nil
}

// maskOf returns the mask of n bytes from addr, which lie in one line.
func maskOf(addr uint64, n int) uint32 { return uint32((uint64(1)<<n - 1) << (addr % lineSize)) }

// within returns the mask of the bytes of l that lie in the n bytes from addr.
func (l *line) within(addr, n uint64) uint32 {
	from, to := max(addr, l.addr), min(addr+n, l.addr+lineSize)
	if from >= to {
		return 0
	}
	return maskOf(from, int(to-from))
}

// bytesOf yields the index of each byte in a mask.
func bytesOf(mask uint32) func(func(int) bool) {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(bits.TrailingZeros32(mask)); mask &= mask - 1 {
		}
	}
}

// holds returns what a side has left in a visible line.
func (l *line) holds(side int) (c contents) {
	c.bits = l.initial
	for i := range bytesOf(l.sides[side].stored) {
		c.bits[i], c.poison[i] = l.sides[side].bits[i], l.sides[side].poison[i]
	}
	return c
}
