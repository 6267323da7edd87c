package oracle

import (
	"errors"
	"fmt"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// match checks an event of the output against the input's next one.
func (m *machine) match(s *step) error {
	log, obs := &m.c.log, s.observer
	e := log.pending()
	if e == nil {
		return errTraceEnded
	}
	bits := 8 * m.abi.PointerBytes
	if e.key != obs.key || e.hasDest && obs.hasDest && e.dest.Zext(bits).Bits != m.exec.Dest.Zext(bits).Bits {
		return m.otherEvent(e, s)
	}
	if s == &afterTailCall && log.next > 0 {
		m.returnResults(log.last(outputSide))
	}
	log.next++
	if err := m.matchEvent(e, s); err != nil {
		if mismatch, ok := errors.AsType[*Mismatch](err); ok {
			mismatch.Observer, mismatch.Before, mismatch.After = e.name, e.instr(), obs.instr()
		}
		return err
	}
	if m.isBarrier(e.observer) {
		m.publish(e.shares)
		if mismatch := m.matchMemory(e); mismatch != nil {
			mismatch.After = obs.instr()
			return mismatch
		}
		m.epoch++
	}
	if obs.endsThunk {
		m.poison(e.clobbers())
		m.returnResults(e)
	}
	m.replay(s, e)
	if obs.isCall() {
		m.returnFromCall(s, e)
	}
	if !log.complete && log.pending() == nil {
		return errTraceEnded
	}
	return nil
}

// matchEvent checks what an observer of the output reads, and how it leaves.
func (m *machine) matchEvent(e *event, s *step) error {
	obs, kind := s.observer, s.in.Op.Kind
	if on := m.active(); on != e.on && (s.perThread || kind == target.Return) && (kind != target.Return || !m.abi.OwnsStack) {
		return &Mismatch{Damage: WrongValue, Operand: -1, Register: "the mask of threads", Want: fmt.Sprintf("%#x", e.on), Got: fmt.Sprintf("%#x", on)}
	}
	if err := m.matchOperands(e, s); err != nil {
		if obs.uninterpreted && m.matchesAnother(e, s) {
			return fmt.Errorf("the passes changed the order of %s, which is uninterpreted", obs.name)
		}
		return err
	}
	if e.immediates != obs.immediates {
		if e.vague {
			return fmt.Errorf("%s has other immediates, but it may be another instruction", obs.name)
		}
		return &Mismatch{Damage: WrongValue, Operand: -1, Register: "its immediates", Want: e.immediates, Got: obs.immediates}
	}
	for t := 0; t < len(m.threads) && e.passes > 0; t++ {
		m.switchTo(t)
		m.c.spare = resized(m.c.spare, e.passes)
		m.peek(m.argumentBase(s), m.c.spare)
		want := m.c.log.trace.Slice(e.passed+t*e.passes, e.passes)
		m.c.compared = m.c.compared || anyDefined(want)
		if mismatch := m.differ(want, m.c.spare); mismatch != nil {
			mismatch.Operand, mismatch.Register = -1, "the arguments on the stack"
			return mismatch
		}
	}
	if e.exit > len(s.exits) {
		return &Mismatch{Damage: WrongPath, Want: "a landing pad or another exit of " + e.name, Got: "none"}
	}
	if kind == target.TailCall || kind == target.Return && s != &afterTailCall {
		if mismatch := m.matchExit(s); mismatch != nil {
			return mismatch
		}
	}
	return nil
}

// matchesAnother reports whether s reads what some other event of its kind does.
func (m *machine) matchesAnother(e *event, s *step) bool {
	events := m.c.log.events
	for i := range events {
		if other := &events[i]; other != e && other.key == e.key && m.matchOperands(other, s) == nil {
			return true
		}
	}
	return false
}

// otherEvent says what it means that the output reaches s where the input has e.
func (m *machine) otherEvent(e *event, s *step) error {
	c, obs := m.c, s.observer
	want, got := c.describe(e.observer, e.dest.Bits), c.describe(obs, m.exec.Dest.Bits)
	mismatch := &Mismatch{Damage: WrongPath, Observer: want, Before: e.instr(), After: obs.instr(), Want: want, Got: got}
	switch {
	case e.uninterpreted && c.lostStore(e.observer):
		mismatch.Got, mismatch.sure = "no such store", true
	case e.in.Op.Kind == target.Trap:
		return fmt.Errorf("%s comes where the input has a trap, which may be lowered in many ways", got)
	case e.uninterpreted || obs.uninterpreted:
		return fmt.Errorf("%s comes where the input has %s, and they may be the same or have been moved, since one is uninterpreted", got, want)
	case slices.ContainsFunc(c.in.observers, func(o *observer) bool { return o.loose }):
		return fmt.Errorf("%s comes where the input has %s, and they may have been moved", got, want)
	case obs.isCall() && (obs.callee != "" && c.in.symbols[obs.callee] == 0 || !c.in.calls || obs.isLibraryCall && c.in.generic):
		return fmt.Errorf("it gains %s, and calls are not followed", got)
	}
	return mismatch
}

// describe names an observer. A call is named by where it goes.
func (c *comparison) describe(obs *observer, dest uint64) string {
	if !obs.isCall() || !obs.hasDest || obs.callee != "" {
		return obs.name
	}
	if symbol := c.linker.symbolAt(dest); symbol != nil && dest%symbolStride == symbolOffset {
		return "the call of @" + symbol.name
	}
	return fmt.Sprintf("a call of %#x", dest)
}

// matchOperands checks the registers that s reads against an event of the input.
func (m *machine) matchOperands(e *event, s *step) error {
	obs, off := s.observer, e.read
	for t := range m.threads {
		m.switchTo(t)
		for i, k := range e.reads {
			o := &e.in.Operands[k]
			want := m.c.log.trace.Slice(off, o.Loc.Size)
			off += o.Loc.Size
			if e.bytes != nil {
				want = want.Slice(0, e.bytes[i])
			}
			if !anyDefined(want) || o.Role == target.Mode && m.c.cautious {
				continue
			}
			if s.in.Op.Kind == target.Asm && !e.on.has(t) && k < len(s.in.Operands) && m.perThreadOperand(&s.in.Operands[k]) {
				continue // a shared value has been copied to the threads that are on
			}
			got, named := m.counterpart(e, s, i)
			if len(got.Bits) < len(want.Bits) {
				return fmt.Errorf("the operands of %s do not match the input's", obs.name)
			}
			m.c.compared = m.c.compared || o.Role < target.Frame
			mismatch := m.differ(want, got)
			switch {
			case mismatch == nil:
				continue
			case e.vague || !named:
				return fmt.Errorf("%s reads another value, but it may be another instruction or take it elsewhere", obs.name)
			case mismatch.Damage == LostValue && o.Kind == mir.Phys && m.code.Target.MayReserve(o.Loc, mismatch.Lane*laneSize):
				return fmt.Errorf("%s reads a register that llc may have reserved for itself", obs.name)
			}
			mismatch.Operand, mismatch.Register, mismatch.Thread = k, register(o), t
			if m.tracer != nil {
				m.tracer.blameOperand(e, s, i)
			}
			return mismatch
		}
	}
	return nil
}

// counterpart returns what the output gives in place of the i-th operand that an event read. Named is
// false if s may take the value from elsewhere, as when it does not mention a register that the calling convention fixes.
func (m *machine) counterpart(e *event, s *step, i int) (got target.Value, named bool) {
	k, values := e.reads[i], m.threads[m.now].values
	o := &e.in.Operands[k]
	switch {
	case e.bytes != nil:
		if len(s.observer.reads) == len(e.reads) {
			got = values[s.observer.reads[i]]
		}
	case e.byConvention(k):
		m.c.spare = m.appendRegisters(m.c.spare.Slice(0, 0), o.Loc.Spans)
		return m.c.spare, s.in.Instr == nil || s.in.Op.Kind == target.TailCall || s.observer.endsThunk || slices.ContainsFunc(s.in.Operands, func(own target.Operand) bool {
			return own.IsUse() && target.Overlap(own.Loc.Spans, o.Loc.Spans)
		})
	case k < len(s.access) && s.access[k] == read && (e.in.Opcode == s.in.Opcode && (!e.isCall() || len(explicitOperands(e.in)) == len(explicitOperands(s.in))) || !e.isCall() && e.key != returnKey):
		return values[k], !rewritesImplicitLanes(e.in, s.in)
	}
	return got, true
}

// rewritesImplicitLanes reports whether allocation has put a whole register, at the end of the operands,
// in place of an implicit use of some of its lanes. Operands then cannot be matched by position.
func rewritesImplicitLanes(before, after *target.Instr) bool {
	if before.Op.Kind == target.Asm || before.Op.Kind == target.Nop {
		return false
	}
	hasLanes, resized := false, len(before.Operands) != len(after.Operands)
	for k := range before.Operands {
		if o := &before.Operands[k]; o.IsUse() && o.Has(mir.Implicit) && o.Loc != nil {
			hasLanes = hasLanes || o.Kind != mir.Phys && o.Sub != ""
			resized = resized || after.Operands[k].Loc == nil || after.Operands[k].Loc.Size != o.Loc.Size
		}
	}
	return hasLanes && resized
}

// matchMemory compares what the two sides have stored in the epoch that an event ends.
func (m *machine) matchMemory(e *event) *Mismatch {
	if first, at := m.worstLine(); first != nil {
		first.Observer, first.Before, first.Operand = e.name, e.instr(), -1
		if e.key == returnKey {
			first.Observer = "the exit"
		}
		if m.tracer != nil {
			m.tracer.blameMemory(at, first.Lane*laneSize)
		}
		addr := at.addr + uint64(first.Lane*laneSize)
		if !m.pointsAtUnplaced(first) && m.isUnplaced(m.c.in.frame.at(addr)) {
			first.pointers = [2]uint64{addr, addr} // the output may have these bytes elsewhere
		}
		first.Register, first.Lane = "memory at "+m.c.nameAddress(addr), 0
		return first
	}
	if log := &m.c.log; log.nextOrdered < len(log.ordered) && log.ordered[log.nextOrdered].epoch <= m.epoch {
		missing := log.ordered[log.nextOrdered]
		return &Mismatch{
			Damage: WrongOrder, Observer: e.name, Before: missing.step.in.Instr, Operand: -1,
			Want: "the volatile or atomic access of " + m.c.nameAddress(missing.addr), Got: "none in its place",
		}
	}
	return nil
}

// worstLine returns the mismatch to report of those in this epoch's memory, and its line. That is the one
// at the lowest address, unless one shows where the output has put a stack object, which may explain the others.
func (m *machine) worstLine() (worst *Mismatch, at *line) {
	for l := m.mem.first(m.epoch); l != nil; l = l.next {
		if l.sides[inputSide].stored|l.sides[outputSide].stored == 0 {
			continue
		}
		want, got := l.holds(inputSide), l.holds(outputSide)
		m.c.compared = m.c.compared || l.sides[inputSide].stored != 0 && anyDefined(want.value())
		for mismatch := m.differ(want.value(), got.value()); mismatch != nil; mismatch = m.differ(want.value(), got.value()) {
			switch places := m.pointsAtUnplaced(mismatch); {
			case worst == nil, places && !m.pointsAtUnplaced(worst), places == m.pointsAtUnplaced(worst) && l.addr < at.addr:
				worst, at = mismatch, l
			}
			poison(want.value().Slice(mismatch.Lane*laneSize, laneSize), 0)
		}
	}
	return worst, at
}

// pointsAtUnplaced reports whether a mismatch is between two addresses on the stack, of which the
// input's is in an object whose place in the output is not known.
func (m *machine) pointsAtUnplaced(mismatch *Mismatch) bool {
	want, got := mismatch.pointers[0], mismatch.pointers[1]
	return want != 0 && onStack(m.abi, got) && m.isUnplaced(m.c.in.frame.pointee(want))
}

func (m *machine) isUnplaced(object int) bool {
	return object >= 0 && !m.c.in.frame.objects[object].placed
}

// nameAddress shows an address by the symbol or the stack object that it is in.
func (c *comparison) nameAddress(addr uint64) string {
	if i := c.in.frame.at(addr); i >= 0 {
		return fmt.Sprintf("%s + %d", &c.in.frame.objects[i], addr-c.in.frame.objects[i].addr)
	}
	if symbol := c.linker.symbolAt(addr); symbol != nil {
		return fmt.Sprintf("@%s + %d", symbol.name, int64(addr%symbolStride)-symbolOffset)
	}
	return fmt.Sprintf("%#x", addr)
}

// differ is the function differ, and keeps the pointers that the two sides have there.
func (m *machine) differ(want, got target.Value) *Mismatch {
	mismatch := differ(want, got, false)
	if mismatch == nil {
		return nil
	}
	size := m.abi.StackPointerBytes
	for off := mismatch.Lane * laneSize; off >= 0 && off > mismatch.Lane*laneSize-size; off -= laneSize {
		if pointer := want.Slice(off, size); len(pointer.Bits) == size && pointer.Word().Poison == 0 && onStack(m.abi, m.stackAddress(pointer.Word().Bits)) {
			mismatch.pointers = [2]uint64{m.stackAddress(pointer.Word().Bits), m.stackAddress(got.Slice(off, size).Word().Bits)}
		}
	}
	return mismatch
}
