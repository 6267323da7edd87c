package oracle

import (
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A log is what one run of the input did. The output then runs against it.
type log struct {
	events []event
	trace  target.Value // what the events read and defined, end to end
	shares []share
	turns  []turn
	// ordered are the volatile and atomic accesses.
	ordered []ordered
	// results are those of uninterpreted instructions: where each starts in the trace, by its hash.
	results map[uint64]int
	exit    exitState
	// The output is at these places of events, turns and ordered.
	next, nextTurn, nextOrdered int

	// complete says that the input returned, and undefined that it reached undefined behaviour.
	complete, undefined bool
	end                 error
	// broken is the first promise that it broke, and guess the first thing on either side that the oracle is not sure of.
	broken, guess string
	// opaqueReadPoison says that an uninterpreted instruction of the input read poison. The other two say
	// that the output ran an uninterpreted instruction, and which one that the input lacks.
	opaqueReadPoison, outputOpaque bool
	gained                         *step
	// unsure says that it ran a step to which LLVM may give another meaning.
	unsure bool
	// madeNaN says that the output computed a NaN for a generic input.
	madeNaN bool
	// froze says that the input froze poison.
	froze bool
	// overlap is a fault of the output's frame, which the input found as it ran in it.
	overlap *Mismatch

	// arrivals are the blocks that the run reached, and marks its edges and near misses.
	arrivals, marks []arrival
	marked          []bool
	path            uint64 // a hash of the edges that it has taken for the first time
}

// An arrival is the first time that a run reaches a block or a goal of the search.
type arrival struct {
	id     int32
	events int // how many came before it
	path   uint64
}

// An event is one execution of an observer of the input.
type event struct {
	*observer
	on   threadSet
	dest word.Word
	// These are places in the trace: the operands that it read, the arguments that it passed on the
	// stack, and the values that it defined. Each has a part for each thread.
	read, passed, defined int
	passes                int // bytes for each thread
	shares                []share
	// exit is 0 if control went on, else 1 + an index into the step's exits.
	exit int
	// unwound are the registers that the unwinder set for a landing pad.
	unwound   []target.Span
	unwoundAt int
	// calleePops is how many bytes the callee took off the stack.
	calleePops uint64
}

func (l *log) reset(goals int) {
	if l.results == nil {
		l.results = map[uint64]int{}
	}
	clear(l.results)
	*l = log{
		events: l.events[:0], trace: l.trace.Slice(0, 0), shares: l.shares[:0], turns: l.turns[:0], ordered: l.ordered[:0], results: l.results,
		exit: exitState{kept: l.exit.kept.Slice(0, 0)}, arrivals: l.arrivals[:0], marks: l.marks[:0], marked: zeroed(l.marked, goals),
	}
}

// pending returns the event that the output must produce next, or nil.
func (l *log) pending() *event {
	if l.next < len(l.events) {
		return &l.events[l.next]
	}
	return nil
}

// last returns the latest event of a side.
func (l *log) last(side int) *event {
	if side == inputSide {
		return &l.events[len(l.events)-1]
	}
	return &l.events[l.next-1]
}

func (l *log) arrive(block int) {
	l.arrivals = append(l.arrivals, arrival{int32(block), len(l.events), l.path})
}

// observe records an event of the input, or matches one of the output. Skipped says that s is a
// conditional tail call that is not made.
func (m *machine) observe(s *step) (skipped bool, err error) {
	if s.in.Op.Kind == target.TailCall {
		if taken, err := m.decide(s); !taken || err != nil {
			m.exec.Taken = word.Known(0)
			return true, err
		}
		m.exec.Taken = word.Known(1)
		m.setStackPointer(m.stackPointer() + uint64(m.exec.StackAdjust))
	}
	if m.input && s.unsure != nil && s.observer.isCall() && m.c.cautious && !m.c.trustsOpaques {
		return false, errGuessed // it may stand for several calls
	}
	if m.input {
		err = m.record(s)
	} else {
		err = m.match(s)
	}
	m.switchTo(0)
	return false, err
}

// returnAfter is the return that follows a tail call.
func (m *machine) returnAfter(*step) error {
	if _, err := m.observe(&afterTailCall); err != nil {
		return err
	}
	return errReturned
}

// isBarrier reports whether an observer ends an epoch in this run.
func (m *machine) isBarrier(obs *observer) bool {
	if obs.barrier == mayOrder {
		return !m.guess(obs.name + " may or may not order memory")
	}
	return obs.barrier == orders && (m.c.showPhi == nil || obs.key == returnKey)
}

func (m *machine) record(s *step) error {
	log, obs := &m.c.log, s.observer
	e := event{observer: obs, on: m.active(), dest: m.exec.Dest, read: len(log.trace.Bits), calleePops: s.calleePops}
	if obs.isCall() && obs.hasDest && e.dest.Zext(8*m.abi.PointerBytes).Poison != 0 {
		return undefined("a call goes to an undefined address")
	}
	for t := range m.threads {
		for _, k := range obs.reads {
			o, v := &s.in.Operands[k], m.threads[t].values[k]
			log.trace = appendValue(log.trace, v)
			added := log.trace.Slice(len(log.trace.Bits)-len(v.Bits), len(v.Bits))
			poisonPadding(added.Poison, o.Bits)
			if !e.on.has(t) && m.perThreadOperand(o) {
				poison(added, 0)
			}
		}
	}
	e.passed = len(log.trace.Bits)
	if obs.isCall() {
		m.recordArguments(s, &e)
	}
	if m.tracer != nil {
		m.tracer.observed()
	}
	if kind := s.in.Op.Kind; kind == target.TailCall || kind == target.Return && s != &afterTailCall {
		m.recordExit(s)
	}
	if m.isBarrier(obs) {
		if obs.key != returnKey && (m.frame.exposed || m.frame.laidOut) {
			e.shares = m.escape(log.trace.Slice(e.read, len(log.trace.Bits)))
			m.publish(e.shares)
		}
		m.epoch++
	}
	e.defined = len(log.trace.Bits)
	m.define(s)
	if len(s.exits) > 0 {
		e.exit = m.chooseExit(s)
	}
	log.events = append(log.events, e)
	if obs.isCall() {
		m.returnFromCall(s, &e)
	}
	return nil
}

// poisonPadding marks the bits that round each element of a type, such as s1, up to whole bytes.
func poisonPadding(poison []byte, bits int) {
	if bits%8 == 0 {
		return
	}
	for top := bits / 8; top < len(poison); top += bits/8 + 1 {
		poison[top] |= 0xFF << (bits % 8)
	}
}

func (m *machine) recordArguments(s *step, e *event) {
	log := &m.c.log
	e.passes = int(m.argumentBytes(s))
	for t := 0; t < len(m.threads) && e.passes > 0; t++ {
		m.switchTo(t)
		m.c.spare = resized(m.c.spare, e.passes)
		m.peek(m.argumentBase(s), m.c.spare)
		if !e.on.has(t) {
			poison(m.c.spare, 0)
		}
		log.trace = appendValue(log.trace, m.c.spare)
	}
}

// chooseExit draws where control goes after an observer that has exits. Few calls unwind.
func (m *machine) chooseExit(s *step) int {
	switch {
	case s.in.Op.Kind == target.Jump:
		return 1 + m.choose(s.site, len(s.exits))
	case s.observer.isCall():
		return m.choose(s.site, 4) / 3
	}
	return m.choose(s.site, len(s.exits)+1)
}

// returnFromCall does to the stack what a callee does.
func (m *machine) returnFromCall(s *step, e *event) {
	if s.in.Op.Kind != target.Call {
		return
	}
	if len(m.mem.private) > 0 {
		m.forget(extent{m.stackPointer(), uint64(e.passes)})
		if m.frame.laidOut {
			m.forget(m.beyond(m.stackPointer()))
		}
	}
	if m.frame.laidOut && e.calleePops > 0 {
		m.setStackPointer(m.stackPointer() + e.calleePops)
	}
}

// define draws the values that an observer of the input defines.
func (m *machine) define(s *step) {
	log := &m.c.log
	for t := range m.threads {
		m.switchTo(t)
		for _, k := range s.observer.defs {
			v := m.threads[t].values[k]
			if t == 0 || m.perThreadOperand(&s.in.Operands[k]) {
				m.draw(s.site, v)
			} else {
				v.Copy(m.threads[0].values[k])
			}
			log.trace = appendValue(log.trace, v)
		}
	}
	m.switchTo(0)
}

// replay gives the defs of an observer of the output the values that the input's had. Those of a call
// go by register, since its operands may change.
func (m *machine) replay(s *step, e *event) {
	values := m.c.log.trace.Slice(e.defined, len(m.c.log.trace.Bits))
	for t := range m.threads {
		for _, k := range s.observer.defs {
			fill(m.threads[t].values[k], mix(uint64(m.c.log.next), uint64(k)))
		}
		for _, k := range e.defs {
			theirs := &e.in.Operands[k]
			var v target.Value
			v, values = take(values, theirs.Loc.Size)
			for _, j := range s.observer.defs {
				if ours := &s.in.Operands[j]; e.isCall() && ours.Kind == mir.Phys && ours.Has(mir.Implicit) {
					copyOverlap(m.threads[t].values[j], ours.Loc.Spans, v, theirs.Loc.Spans)
				} else if j == k {
					m.threads[t].values[j].Copy(v)
				}
			}
		}
	}
}

// returnResults puts what the input's call returned in the registers, for an output that makes it as a tail call.
func (m *machine) returnResults(e *event) {
	values := m.c.log.trace.Slice(e.defined, len(m.c.log.trace.Bits))
	for t := range m.threads {
		m.switchTo(t)
		for _, k := range e.defs {
			var v target.Value
			v, values = take(values, e.in.Operands[k].Loc.Size)
			if e.in.Ops[k].Kind == mir.Phys {
				m.scatter(e.in.Operands[k].Loc.Spans, v)
			}
		}
	}
}

// copyOverlap copies the bytes that two registers share from the value of one to that of the other.
func copyOverlap(to target.Value, toSpans []target.Span, from target.Value, fromSpans []target.Span) {
	for _, a := range toSpans {
		rest := from
		for _, b := range fromSpans {
			if low, high := max(a.Off, b.Off), min(a.Off+a.Len, b.Off+b.Len); low < high {
				to.Slice(low-a.Off, high-low).Copy(rest.Slice(low-b.Off, high-low))
			}
			rest = rest.Slice(b.Len, len(rest.Bits))
		}
		to = to.Slice(a.Len, len(to.Bits))
	}
}
