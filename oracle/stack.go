package oracle

import (
	"fmt"
	"slices"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An extent is n bytes of memory.
type extent struct{ addr, n uint64 }

// A share is a part of the stack that a callee can reach.
type share struct {
	extent
	// fresh says that no earlier callee could, so the bytes that the input has not stored are poison.
	fresh bool
}

// callRoom is how far a CallSetup moves the stack pointer, past the arguments of any call.
const callRoom = 1 << 12

// stackPointer returns the address in the stack pointer.
func (m *machine) stackPointer() uint64 {
	return m.stackAddress(m.register(m.abi.StackPointer).Word().Bits / max(1, m.abi.Scale))
}

// stackAddress returns the address that a pointer to the stack stands for.
func (m *machine) stackAddress(pointer uint64) uint64 {
	low := word.Ones(8 * m.abi.StackPointerBytes)
	return m.abi.StackTop&^low | pointer&low
}

func (m *machine) setStackPointer(addr uint64) {
	m.preset(m.abi.StackPointer, addr&word.Ones(8*m.abi.StackPointerBytes)*max(1, m.abi.Scale))
}

// forget makes the bytes of this side's stack in an extent undefined.
func (m *machine) forget(e extent) {
	for _, l := range m.mem.private {
		l.sides[m.side].stored &^= l.within(e.addr, e.n)
	}
}

// beyond returns the part of the stack that lies deeper than an address.
func (m *machine) beyond(addr uint64) extent {
	n := stackRoom(m.abi) / 8
	if m.abi.GrowsUp {
		return extent{addr, n}
	}
	return extent{addr - n, n}
}

// bracket runs the instructions that stand in for the frame until it is laid out.
func (m *machine) bracket(s *step) {
	switch kind := s.in.Op.Kind; kind {
	case target.CallSetup:
		if s.callBytes == 0 { // what follows may be an allocation, which outlasts the CallDestroy
			m.outerStack, m.outgoing = 0, 0
			return
		}
		m.outerStack, m.outgoing = m.stackPointer(), min(s.callBytes, stackRoom(m.abi)/16)
		if !m.abi.GrowsUp {
			m.setStackPointer(m.outerStack - (m.outgoing+2*callRoom-1)&^(callRoom-1))
		}
	case target.CallDestroy:
		if m.outerStack != 0 {
			m.setStackPointer(m.outerStack)
		}
		m.outerStack, m.outgoing = 0, 0
	default:
		// An output that keeps its markers may have moved them, and a later pass does not read them.
		if m.input && len(s.objects) > 0 {
			o := &m.frame.objects[s.objects[0]]
			if o.used || kind == target.LifetimeStart && !m.isOverlaid(o) {
				m.forget(extent{o.addr, o.Size})
			}
			o.live, o.used, o.shared = kind == target.LifetimeStart, false, false
		}
	}
}

// isOverlaid reports whether an object that is in use shares bytes with o.
func (m *machine) isOverlaid(o *object) bool {
	return slices.ContainsFunc(o.overlaps, func(i int) bool { return m.frame.objects[i].used })
}

// use notes that a step of the input names its stack objects. As in LLVM's stack colouring, an object's
// life starts with the first such step after its marker.
func (m *machine) use(s *step) {
	for _, i := range s.objects {
		o := &m.frame.objects[i]
		if o.used || !o.live {
			continue
		}
		o.used = true
		for _, j := range o.overlaps {
			if other := &m.frame.objects[j]; other.used && m.c.log.overlap == nil {
				m.c.log.overlap = &Mismatch{
					Damage: WrongFrame, Before: s.in.Instr, Operand: -1,
					Want: "objects that live together to lie apart", Got: fmt.Sprintf("%s over %s", o, other),
				}
			}
		}
	}
}

// checkStackStores sees that what a step of a laid-out output has stored on the stack lies in its frame.
func (m *machine) checkStackStores(s *step) error {
	// An object that is not allocated lies wherever its offset says.
	if m.abi.OwnsStack || slices.ContainsFunc(m.frame.objects, func(o object) bool { return o.StackID == "noalloc" }) {
		return nil
	}
	for _, e := range m.stackStores {
		abi, sp := m.abi, m.stackPointer()
		outside := e.addr < sp-uint64(abi.RedZone) || e.addr+e.n > abi.StackTop
		if abi.GrowsUp {
			outside = e.addr < abi.StackTop
		}
		if outside && m.frame.at(e.addr) < 0 && m.c.in.frame.at(e.addr) < 0 && !m.inputStored(e.addr) {
			return &Mismatch{
				Damage: WrongFrame, After: s.in.Instr, Operand: -1,
				Want: "a store within the frame", Got: fmt.Sprintf("one at %+d from the stack pointer at the entry", int64(e.addr-abi.StackTop)),
			}
		}
	}
	return nil
}

func (m *machine) inputStored(addr uint64) bool {
	l := m.mem.find(addr, privateEpoch, m.now)
	return l != nil && l.sides[inputSide].stored&maskOf(addr, 1) != 0
}

// isShared reports whether the last callee could reach an address on the stack.
func (m *machine) isShared(addr uint64) bool {
	if i := m.frame.at(addr); m.input && i >= 0 {
		return m.frame.objects[i].shared
	}
	return slices.ContainsFunc(m.shares, func(s share) bool { return addr-s.addr < s.n })
}

// escape adds to the log the parts of the input's stack that a callee can reach: those that an earlier
// one could, and those that its arguments or visible memory point to.
func (m *machine) escape(arguments target.Value) []share {
	f, log := &m.frame, &m.c.log
	first := len(log.shares)
	for i := range f.objects {
		if o := &f.objects[i]; o.shared {
			log.shares = append(log.shares, share{extent: extent{o.addr, o.Size}})
		}
	}
	for _, s := range m.shares {
		if f.at(s.addr) < 0 {
			log.shares = append(log.shares, share{extent: s.extent})
		}
	}
	m.follow(arguments, first)
	for l := m.mem.first(m.epoch); l != nil; l = l.next {
		m.followStored(l, ^uint32(0), first)
	}
	for i := first; i < len(log.shares); i++ {
		for _, l := range m.mem.private {
			m.followStored(l, l.within(log.shares[i].addr, log.shares[i].n), first)
		}
	}
	return log.shares[first:]
}

func (m *machine) followStored(l *line, mask uint32, first int) {
	own, size := &l.sides[inputSide], m.abi.StackPointerBytes
	for off := 0; off < lineSize && own.stored&mask != 0; off += 4 {
		if whole := maskOf(uint64(off), size); own.stored&mask&whole == whole {
			m.follow(own.value().Slice(off, size), first)
		}
	}
}

// follow shares what the pointers in v point to on the stack. The shares of this call start at first.
func (m *machine) follow(v target.Value, first int) {
	f, log, size := &m.frame, &m.c.log, m.abi.StackPointerBytes
	for off := 0; off+size <= len(v.Bits); off++ {
		pointer := v.Slice(off, size).Word()
		addr := m.stackAddress(pointer.Bits)
		if pointer.Poison != 0 || !onStack(m.abi, addr) {
			continue
		}
		if i := f.pointee(addr); i >= 0 {
			// No callee changes an immutable argument, even if some bytes happen to point at it.
			o := &f.objects[i]
			if !o.shared && o.live && !o.isSpillSlot() && (!o.Immutable || m.inputStored(o.addr)) {
				o.shared, o.used, log.shares = true, true, append(log.shares, share{extent{o.addr, o.Size}, true})
			}
			continue
		}
		// It is an allocation that was made at run time, or is in a frame that lists no objects.
		low, high := min(addr, f.stackPointer), max(addr, f.stackPointer)
		if (f.dynamic || f.laidOut && len(f.objects) == 0) && high-low < stackRoom(m.abi)/8 && !m.inCallersFrame(addr) {
			for i := range f.objects {
				if o := &f.objects[i]; o.addr > addr && o.Size > 0 {
					high = min(high, o.addr)
				}
			}
			if !slices.ContainsFunc(log.shares[first:], func(s share) bool { return addr-s.addr < s.n }) {
				log.shares = append(log.shares, share{extent{low, high - low}, true})
			}
		}
	}
}

// publish moves what this side has stored in the shared parts of the stack to the epoch's visible memory.
func (m *machine) publish(shares []share) {
	for _, s := range shares {
		for _, l := range m.mem.private {
			own := &l.sides[m.side]
			mask := own.stored & l.within(s.addr, s.n)
			if mask == 0 {
				continue
			}
			own.stored &^= mask
			visible := m.mem.line(l.addr, m.epoch, l.thread)
			if !m.input && s.fresh {
				mask &= visible.sides[inputSide].stored
			}
			to := &visible.sides[m.side]
			for i := range bytesOf(mask) {
				to.bits[i], to.poison[i] = own.bits[i], own.poison[i]
			}
			to.stored |= mask
			if m.tracer != nil {
				m.tracer.moved(m, l, visible, mask)
			}
		}
	}
	m.shares = shares
}

// peek reads this side's stack with no effect. What it has not stored is poison.
func (m *machine) peek(addr uint64, into target.Value) {
	poison(into, int(addr))
	for len(into.Bits) > 0 {
		var part target.Value
		part, into = take(into, min(len(into.Bits), lineSize-int(addr%lineSize)))
		if l := m.mem.find(addr, privateEpoch, m.now); l != nil {
			m.readStored(l, addr, part)
		}
		addr += uint64(len(part.Bits))
	}
}

// argumentBase returns the address of the arguments that a call passes on the stack.
func (m *machine) argumentBase(s *step) uint64 {
	if s.in.Op.Kind == target.TailCall {
		return m.abi.StackTop + uint64(m.abi.Origin)
	}
	return m.stackPointer()
}

// argumentBytes returns how many bytes at argumentBase may be arguments of a call of the input.
func (m *machine) argumentBytes(s *step) (n uint64) {
	base, f := m.argumentBase(s), &m.frame
	switch {
	case s.in.Op.Kind == target.TailCall:
		for i := range f.objects {
			if o := &f.objects[i]; o.Fixed && !o.isSpillSlot() && o.addr >= base {
				n = max(n, o.addr+o.Size-base)
			}
		}
	case !f.laidOut:
		n = m.outgoing
	case f.info.MaxCallFrameSize != nil:
		n = uint64(*f.info.MaxCallFrameSize)
		for i := range f.objects {
			if o := &f.objects[i]; o.addr >= base && o.Size > 0 {
				n = min(n, o.addr-base)
			}
		}
		if !m.abi.GrowsUp {
			n = min(n, m.abi.StackTop-base)
		}
	}
	return min(n, 1<<16)
}
