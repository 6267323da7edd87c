package oracle

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An ordered is a volatile or atomic access of the input. The output must make the same ones in order.
type ordered struct {
	step  *step
	addr  uint64
	store bool
	epoch int
}

func inSideTable(addr uint64) bool { return addr-target.SideTable < 1<<36 }

// Load implements target.Memory.
func (m *machine) Load(addr uint64, into target.Value) {
	if isReadOnly(addr) {
		m.loadReadOnly(addr, into)
		return
	}
	if len(m.tables) > 0 && m.step.readsJumpTable() { // its index is out of range
		poison(into, int(addr))
		return
	}
	m.note(addr, len(into.Bits), false)
	for len(into.Bits) > 0 {
		var part target.Value
		part, into = take(into, min(len(into.Bits), lineSize-int(addr%lineSize)))
		switch {
		case onStack(m.abi, addr):
			m.loadStack(addr, part)
		case inSideTable(addr):
			poison(part, int(addr))
			m.readStored(m.mem.line(addr, privateEpoch, 0), addr, part)
		default:
			m.loadVisible(addr, part)
		}
		addr += uint64(len(part.Bits))
	}
}

// readStored copies what this side has stored in a line, and returns the mask of the other bytes.
func (m *machine) readStored(l *line, addr uint64, into target.Value) (missing uint32) {
	own, mask, off := &l.sides[m.side], maskOf(addr, len(into.Bits)), int(addr%lineSize)
	if m.tracer != nil {
		m.tracer.access(m, l, mask, false)
	}
	if own.stored&mask == mask {
		into.Copy(own.value().Slice(off, len(into.Bits)))
		return 0
	}
	for i := range bytesOf(own.stored & mask) {
		into.Bits[i-off], into.Poison[i-off] = own.bits[i], own.poison[i]
	}
	return mask &^ own.stored
}

// readInitial copies the bytes of a mask as a line held them at first. The input chooses those that it is the first to read.
func (m *machine) readInitial(l *line, mask uint32, addr uint64, into target.Value) {
	off := int(addr % lineSize)
	if fresh := mask &^ l.chosen; m.input && fresh != 0 {
		var drawn contents
		m.draw(m.step.site, drawn.value().Slice(off, len(into.Bits)))
		for i := range bytesOf(fresh) {
			l.initial[i] = drawn.bits[i]
		}
		l.chosen |= fresh
	}
	if m.tracer != nil {
		m.tracer.readInitial(m, l, mask)
	}
	for i := range bytesOf(mask) {
		into.Bits[i-off], into.Poison[i-off] = l.initial[i], 0
	}
}

func (m *machine) loadVisible(addr uint64, into target.Value) {
	l := m.mem.line(addr, m.epoch, 0)
	m.share(l, false)
	missing := m.readStored(l, addr, into)
	symbol := m.c.linker.symbolAt(addr)
	constant := symbol != nil && symbol.constant
	if m.input && (m.step.invariant || constant) {
		m.pin(addr, len(into.Bits))
	}
	if m.mem.pins {
		if first := m.mem.find(addr, 0, 0); first != nil && first.pinned&missing != 0 {
			m.readInitial(first, first.pinned&missing, addr, into)
			missing &^= first.pinned
		}
	}
	if missing != 0 {
		m.readInitial(l, missing, addr, into)
	}
	if constant && m.generic && m.guess("selection may know what the constant @"+symbol.name+" holds") {
		poison(into, int(addr))
	}
}

// pin makes some bytes the same in every epoch. That breaks a promise if the run has already had other values there.
func (m *machine) pin(addr uint64, n int) {
	first := m.mem.line(addr, 0, 0)
	fresh := maskOf(addr, n) &^ first.pinned
	for epoch := 0; fresh != 0 && epoch <= m.epoch; epoch++ {
		if l := m.mem.find(addr, epoch, 0); l != nil && (l.sides[inputSide].stored&fresh != 0 || epoch > 0 && l.chosen&fresh != 0) {
			m.exec.Broken = "reads memory that is invariant, and has changed"
		}
	}
	first.pinned, m.mem.pins = first.pinned|fresh, true
}

// loadStack reads the stack. What this side has not stored is poison, unless a caller or a callee has had it.
func (m *machine) loadStack(addr uint64, into target.Value) {
	poison(into, int(addr)+int(m.mem.seed>>40))
	missing := m.readStored(m.mem.line(addr, privateEpoch, m.now), addr, into)
	if missing == 0 {
		return
	}
	if offset := addr - m.abi.StackTop; m.abi.Link == nil && !m.abi.GrowsUp && offset < uint64(m.abi.PointerBytes) {
		into.SetWord(word.Known(returnAddress >> (8 * offset)))
		return
	}
	var o *object
	if i := m.c.in.frame.at(addr); i >= 0 {
		o = &m.c.in.frame.objects[i]
	}
	switch {
	case m.isShared(addr):
		m.readInitial(m.mem.line(addr, m.epoch, m.now), missing, addr, into)
	case m.inCallersFrame(addr), o != nil && !o.isSpillSlot() && (o.Fixed || !o.marked && !m.c.insertsPrologue):
		m.readInitial(m.mem.line(addr, 0, m.now), missing, addr, into)
	}
}

func (m *machine) inCallersFrame(addr uint64) bool {
	return !m.abi.GrowsUp && addr >= m.abi.StackTop+uint64(m.abi.Origin)
}

// Store implements target.Memory.
func (m *machine) Store(addr uint64, from target.Value) {
	m.note(addr, len(from.Bits), true)
	stack := onStack(m.abi, addr)
	if stack {
		m.stackStores = append(m.stackStores, extent{addr, uint64(len(from.Bits))})
	}
	if m.c.opaqueLoads && !inSideTable(addr) && (!stack || m.isExposed(addr)) {
		h, _ := hashValue(from, 0)
		m.stores += mix(addr, h)
	}
	for len(from.Bits) > 0 {
		var part target.Value
		part, from = take(from, min(len(from.Bits), lineSize-int(addr%lineSize)))
		mask := maskOf(addr, len(part.Bits))
		var l *line
		switch {
		case stack:
			l = m.mem.line(addr, privateEpoch, m.now)
		case inSideTable(addr):
			l = m.mem.line(addr, privateEpoch, 0)
		default:
			l = m.mem.line(addr, m.epoch, 0)
			m.share(l, true)
			if m.input && m.isConstant(addr, mask) {
				m.exec.Broken = "stores to memory that is constant"
			}
		}
		if m.tracer != nil {
			m.tracer.access(m, l, mask, true)
		}
		l.sides[m.side].value().Slice(int(addr%lineSize), len(part.Bits)).Copy(part)
		l.sides[m.side].stored |= mask
		addr += uint64(len(part.Bits))
	}
}

func (m *machine) isConstant(addr uint64, mask uint32) bool {
	if symbol := m.c.linker.symbolAt(addr); isReadOnly(addr) || symbol != nil && symbol.constant {
		return true
	}
	if !m.mem.pins {
		return false
	}
	first := m.mem.find(addr, 0, 0)
	return first != nil && first.pinned&mask != 0
}

// isExposed reports whether an address is in a stack object of the input that is not a spill slot.
func (m *machine) isExposed(addr uint64) bool {
	i := m.c.in.frame.at(addr)
	return i >= 0 && !m.c.in.frame.objects[i].isSpillSlot()
}

// share notes that a thread of the input reaches a visible line.
func (m *machine) share(l *line, store bool) {
	switch stored := l.sides[inputSide].stored != 0; {
	case len(m.threads) == 1 || !m.input:
	case l.chosen == 0 && !stored:
		l.thread = m.now
	case l.thread != m.now:
		l.thread, m.mem.raced = -1, m.mem.raced || store || stored
	}
}

// note follows the order of volatile and atomic accesses, and sees that the input stays within its stack objects.
func (m *machine) note(addr uint64, n int, store bool) {
	m.c.budget -= n / 8 // a copy of a large block is no one step
	log := &m.c.log
	if !m.input {
		if log.nextOrdered < len(log.ordered) {
			if want := &log.ordered[log.nextOrdered]; want.store == store && want.epoch == m.epoch && (want.addr-addr < uint64(n) || m.mayLieAt(want.addr, addr)) {
				log.nextOrdered++
			}
		}
		return
	}
	if last := word.Ones(8 * m.abi.PointerBytes); addr&last > last-uint64(max(n, 1)-1) {
		m.exec.Broken = "reaches past the end of memory"
	}
	// Whether a compare-and-swap that fails stores depends on how it is expanded.
	if s := m.step; s.ordered && (!store || len(log.ordered) == 0 || m.lastOrdered != m.steps) {
		log.ordered, m.lastOrdered = append(log.ordered, ordered{s, addr, store, m.epoch}), m.steps
	}
	if m.c.insertsPrologue && onStack(m.abi, addr) && !m.owns(addr, uint64(n), store) {
		m.exec.Broken = "reaches outside its stack object"
	}
}

// mayLieAt reports whether a place on the input's stack may be at an address of the output's that the
// oracle cannot work out: in a spill slot, in an object that was merged with another, or in a realigned frame.
func (m *machine) mayLieAt(place, addr uint64) bool {
	in := &m.c.in.frame
	i := in.at(place)
	if !onStack(m.abi, place) || !onStack(m.abi, addr) || in.laidOut {
		return false
	}
	return i < 0 || !in.objects[i].placed || in.objects[i].isSpillSlot() || m.frame.laidOut && m.frame.realigns && !in.shifted
}

// owns reports whether a function whose frame is not laid out may reach n bytes of the stack.
func (m *machine) owns(addr, n uint64, store bool) bool {
	f := &m.frame
	if i := f.at(addr); i >= 0 {
		return f.objects[i].live && f.objects[i].has(addr+n-1)
	}
	low, high := min(m.stackPointer(), f.stackPointer), max(m.stackPointer(), f.stackPointer)
	if m.abi.GrowsUp && m.outgoing > 0 {
		high += m.outgoing
	}
	return low <= addr && addr+n <= high || !store && m.inCallersFrame(addr)
}
