package oracle

import (
	"maps"
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

const lineSize = 32

// memory is a sparse array of bytes. The function's own start as poison, and the rest as a hash
// of their address.
type memory struct {
	seed  uint64
	lines map[uint64]*line
}

type line struct {
	bits, poison [lineSize]byte
	stored       bool
}

func (l *line) value() target.Value { return target.Value{Bits: l.bits[:], Poison: l.poison[:]} }

func private(addr uint64) bool { return target.Private <= addr && addr < target.PrivateEnd }

func (m *memory) reset(seed uint64) {
	m.seed = seed
	clear(m.lines)
}

// line returns the line that holds addr.
func (m *memory) line(addr uint64) *line {
	addr &^= lineSize - 1
	l := m.lines[addr]
	if l != nil {
		return l
	}
	l = &line{}
	if private(addr) {
		poison(l.value(), int(mix(m.seed, addr)))
	} else {
		world{seed: m.seed}.fill(l.value(), addr)
	}
	if m.lines == nil {
		m.lines = map[uint64]*line{}
	}
	m.lines[addr] = l
	return l
}

// Load implements target.Memory.
func (m *memory) Load(addr uint64, into target.Value) {
	for len(into.Bits) > 0 {
		part := m.line(addr).value().Slice(int(addr%lineSize), len(into.Bits))
		into.Copy(part)
		addr, into = addr+uint64(len(part.Bits)), into.Slice(len(part.Bits), len(into.Bits))
	}
}

// Store implements target.Memory.
func (m *memory) Store(addr uint64, from target.Value) {
	for len(from.Bits) > 0 {
		l := m.line(addr)
		part := l.value().Slice(int(addr%lineSize), len(from.Bits))
		part.Copy(from)
		l.stored = true
		addr, from = addr+uint64(len(part.Bits)), from.Slice(len(part.Bits), len(from.Bits))
	}
}

// stored returns, in order, the addresses of the lines that a store reached and others can see.
func (m *memory) stored() []uint64 {
	if len(m.lines) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.lines)), func(addr uint64) bool { return private(addr) || !m.lines[addr].stored })
}

// JumpTarget implements target.Memory.
func (m *memory) JumpTarget(uint64, word.Word) word.Word { return word.Word{Poison: ^uint64(0)} }
