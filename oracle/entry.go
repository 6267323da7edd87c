package oracle

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// reset starts a run, with an input for each thread.
func (m *machine) reset(inputs []*input) {
	m.threads = m.storage[:len(inputs)]
	m.on = m.everyThread()
	m.steps, m.branches, m.epoch, m.stores, m.lastOrdered = 0, 0, 0, 0, -1
	m.labelStack, m.outerStack, m.outgoing, m.shares, m.wasOn = 0, 0, 0, nil, 0
	m.visits = zeroed(m.visits, len(m.blocks))
	for i := range m.frame.objects {
		o := &m.frame.objects[i]
		o.live, o.used, o.shared = !o.marked, false, false
	}
	for t, in := range inputs {
		th := &m.threads[t]
		th.regs, th.buffer, th.values = resized(th.regs, m.size), resized(th.buffer, m.scratch), zeroed(th.values, m.width)
		th.input, th.from = in, -1
		if m.input {
			th.drawn = zeroed(th.drawn, len(m.program.steps))
		}
		m.switchTo(t)
		m.arrive(inputs)
	}
	m.switchTo(0)
	m.entry = m.preservedValues(m.entry.Slice(0, 0))
}

// arrive gives the running thread's registers the values that they have at the entry.
func (m *machine) arrive(inputs []*input) {
	first, seed := m.c.in.program, inputs[0].seed
	t := first.code.Target
	poison(m.regs, int(seed))
	if !first.tracksLiveness {
		fill(m.regs.Slice(0, t.FileSize()), seed)
	}
	for i := 0; m.frame.laidOut && i < len(m.c.preserved); i++ {
		fill(m.at(m.c.preserved[i]), mix(seed, uint64(i)))
	}
	for _, r := range t.Fixed() {
		m.preset(r, fixedValues[r.Role])
	}
	for i, s := range first.liveIns {
		owner := 0
		if m.c.inThreadBank(s.Off) {
			owner = m.now
		}
		for off := 0; off < s.Len; off += 8 {
			c, size := cell{int32(-1 - i), int32(off)}, min(8, s.Len-off)
			n := inputs[owner].value(c, size, m.abi.PointerBytes, owner)
			m.at(s).Slice(off, size).SetWord(word.Known(n))
			if m.tracer != nil && m.now == 0 {
				m.tracer.argument(target.Span{Off: s.Off + off, Len: size}, drawnCell{c, n, size})
			}
		}
	}
	for _, p := range m.abi.Presets {
		m.preset(p.Reg, p.Value)
	}
	m.setStackPointer(m.frame.stackPointer)
	if m.abi.Mask != nil {
		m.preset(m.abi.Mask, uint64(m.everyThread()))
	}
	switch {
	case m.abi.OwnsStack:
	case m.abi.Link != nil:
		m.preset(m.abi.Link, returnAddress)
	case m.frame.laidOut:
		l := m.mem.line(m.abi.StackTop, privateEpoch, m.now)
		l.sides[m.side].value().Slice(int(m.abi.StackTop%lineSize), m.abi.PointerBytes).SetWord(word.Known(returnAddress))
		l.sides[m.side].stored |= maskOf(m.abi.StackTop, m.abi.PointerBytes)
	}
}

var fixedValues = [...]uint64{target.Zero: 0, target.Frame: target.StackTop, target.Mode: ^uint64(0)}

// preset gives a register of the running thread a value, with zeros above the first 8 bytes.
func (m *machine) preset(r *target.PhysReg, n uint64) {
	for _, s := range r.Spans {
		v := m.at(s)
		if s.Len > 8 {
			clear(v.Bits)
			clear(v.Poison)
		}
		v.SetWord(word.Known(n))
		n >>= 8 * s.Len
	}
}
