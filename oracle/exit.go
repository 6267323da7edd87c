package oracle

import (
	"cmp"
	"fmt"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An exitState is what the input gives back to its caller, besides its results.
type exitState struct {
	reached bool
	// drift is the stack pointer less what it was at the entry, and pops what the return then adds.
	drift, pops int64
	// kept has what the preserved registers held at the entry, with poison where the input does not restore that.
	kept target.Value
	// returns says that it goes back to the caller's address.
	returns bool
}

// preservedValues appends the registers that a laid-out function must keep, for each thread.
func (m *machine) preservedValues(v target.Value) target.Value {
	now := m.now
	for t := 0; t < len(m.threads) && m.frame.laidOut; t++ {
		m.switchTo(t)
		v = m.appendRegisters(v, m.c.preserved)
	}
	m.switchTo(now)
	return v
}

// returnsTo returns the address that a laid-out function goes back to from a return or a tail call.
func (m *machine) returnsTo(s *step) word.Word {
	switch dest := m.exec.Dest; {
	case s.in.Op.Kind == target.Return && dest.Poison == 0:
		return dest
	case m.abi.Link != nil:
		m.c.spare = m.appendRegisters(m.c.spare.Slice(0, 0), m.abi.Link.Spans)
	default:
		m.c.spare = resized(m.c.spare, m.abi.PointerBytes)
		m.peek(m.stackPointer(), m.c.spare)
	}
	return m.c.spare.Word()
}

func (m *machine) drift() int64 { return int64(m.stackPointer() - m.frame.stackPointer) }

func (m *machine) recordExit(s *step) {
	exit := &m.c.log.exit
	// An input that leaves its stack pointer undefined has no frame to hold the output to.
	exit.reached = m.abi.OwnsStack || m.register(m.abi.StackPointer).Word().Zext(8*m.abi.StackPointerBytes).Poison == 0
	exit.drift, exit.pops, exit.returns = m.drift(), m.exec.Pops, true
	if m.c.insertsPrologue {
		exit.drift = 0
	}
	if !m.frame.laidOut || m.abi.OwnsStack {
		return
	}
	exit.returns = m.returnsTo(s) == word.Known(returnAddress)
	exit.kept = m.preservedValues(exit.kept)
	for i := 0; i+4 <= len(exit.kept.Bits); i += 4 {
		if lane := exit.kept.Slice(i, 4); lane.Word() != m.entry.Slice(i, 4).Word() {
			poison(lane, 0)
		}
	}
}

// matchExit checks that the output leaves the stack pointer, the return address and the callee-saved
// registers as its caller needs them.
func (m *machine) matchExit(s *step) *Mismatch {
	exit := &m.c.log.exit
	if !exit.reached || m.abi.OwnsStack || s.in.Instr == nil || s.unsure != nil && m.guess(s.unsure.reason) {
		return nil
	}
	m.switchTo(0)
	broken := func(what, want, got string) *Mismatch {
		return &Mismatch{Damage: WrongFrame, Operand: -1, Register: what, Want: want, Got: got}
	}
	// A tail call whose callee pops its own arguments moves the stack pointer to suit.
	sameKind := s.in.Op.Kind == target.Return || m.c.log.last(outputSide).passes == 0
	if drift := m.drift(); drift != exit.drift && sameKind && (m.frame.laidOut || !m.frame.dynamic) && (m.frame.laidOut || !m.c.in.frame.laidOut) {
		return broken("the stack pointer", fmt.Sprintf("%+d from the entry's", exit.drift), fmt.Sprintf("%+d", drift))
	}
	if pops := m.exec.Pops; pops != exit.pops && s.in.Op.Kind == target.Return && !m.c.fromIR {
		return broken("the bytes of arguments that it pops", fmt.Sprint(exit.pops), fmt.Sprint(pops))
	}
	if !m.frame.laidOut {
		return nil
	}
	if to := m.returnsTo(s); exit.returns && to.Zext(8*m.abi.PointerBytes).Bits != returnAddress {
		return broken("the return address", "the caller's", fmt.Sprintf("%#x", to.Bits))
	}
	// A GPU saves the registers that its threads share during allocation, which an input with no virtual ones has had.
	savedBefore := m.c.insertsPrologue && m.abi.Mask != nil && !m.c.in.code.HasVirtual
	want := exit.kept
	if !m.c.in.frame.laidOut {
		want = m.entry
	}
	for t := range m.threads {
		m.switchTo(t)
		for _, span := range m.c.preserved {
			var kept target.Value
			kept, want = take(want, span.Len)
			for off := 0; off < span.Len; off += laneSize {
				lane := target.Span{Off: span.Off + off, Len: min(laneSize, span.Len-off)}
				d := differ(kept.Slice(off, lane.Len), m.at(lane), false)
				if d == nil || m.c.in.passesIn(lane) {
					continue
				}
				switch name := m.nameOf(lane); {
				case name == "" && m.abi.Restored != nil && m.guess("a callee may restore more registers than its mask says"):
				case !savedBefore || name == "" || m.c.inThreadBank(lane.Off):
					return broken("the callee-saved "+cmp.Or(name, "register that a call clobbers"), d.Want, d.Got)
				}
			}
		}
	}
	return nil
}

// passesIn reports whether a register has an argument or a result of p. A laid-out function lists those that it saves as if they did.
func (p *program) passesIn(lane target.Span) bool {
	return !p.frame.laidOut && target.Overlap(p.liveIns, []target.Span{lane}) || slices.ContainsFunc(p.observers, func(obs *observer) bool {
		return obs.key == returnKey && slices.ContainsFunc(obs.reads, func(k int) bool {
			return target.Overlap(obs.in.Operands[k].Loc.Spans, []target.Span{lane})
		})
	})
}

// nameOf returns the name of a physical register that p writes and that has some bytes, or "".
func (p *program) nameOf(lane target.Span) string {
	for i := range p.steps {
		for _, o := range p.steps[i].in.Operands {
			if o.Kind == mir.Phys && o.IsDef() && target.Overlap(o.Loc.Spans, []target.Span{lane}) {
				return o.Text
			}
		}
	}
	return ""
}
