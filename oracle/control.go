package oracle

import (
	"errors"
	"slices"

	"mirfuzz/target"
)

// The ways in which a run ends, other than with a *Mismatch. Any other error is a doubt: it says
// what the oracle could not judge.
var (
	errReturned = errors.New("the function returns")
	// errUnreachable is the end of a block that has no successor, as after a call that does not return.
	errUnreachable = errors.New("the end of a block that has no successor is reached")
	errStepLimit   = errors.New("the step limit was reached")
	errTraceEnded  = errors.New("the input's trace ends here")
	errGuessed     = errors.New("the run depends on what is not modelled")
	errNoPhiValue  = errors.New("a PHI has no value for one of its predecessors")
	errBadJump     = undefined("a jump leads to no successor of its block")
	errOtherBranch = undefined("a branch depends on an undefined value, and the passes changed the branches")
)

// An undefined ends a run of the input that has undefined behaviour. What it observed before still counts.
type undefined string

func (u undefined) Error() string { return string(u) }

// An unmodelled says that the meaning of an opcode does not cover an instruction.
type unmodelled string

func (u unmodelled) Error() string { return string(u) }

// A turn is a conditional branch of the input that went a way which its operands did not decide.
// The output's branch of the same number follows it.
type turn struct {
	branch int
	digest uint64
	taken  bool
}

// run executes the program until it ends, for at most limit steps, and with at most laps visits of a
// block that is not known to need more. It always returns an error, which says how the run ended.
func (m *machine) run(limit int, laps int32) error {
	from, start := -1, 0
	for bi := 0; ; {
		b := &m.blocks[bi]
		m.visits[bi]++
		if m.visits[bi] > laps && !b.long || m.steps > limit {
			return errStepLimit
		}
		if m.visits[bi] == 1 && m.input {
			m.c.log.arrive(bi)
		}
		if err := m.enter(b, from); err != nil {
			return err
		}
		next := -1
		for i := start; i < len(b.steps) && (next < 0 || b.steps[i].followsBranch); i++ {
			s := &b.steps[i]
			err := m.execute(s)
			if err == nil && s.transfers {
				next, err = m.transfer(s)
			}
			if m.input && (m.edge >= 0 || s.near >= 0) {
				m.cover(s)
			}
			if m.watch != nil && (err == nil || errors.Is(err, errReturned)) {
				if err := m.watch(s); err != nil {
					return err
				}
			}
			if err != nil {
				return err
			}
		}
		if next < 0 && !b.falls {
			return m.fallOff()
		}
		start = 0
		if next < 0 {
			next = bi + 1
		} else if m.blocks[next].isPad {
			start = m.blocks[next].label
			m.land(&m.blocks[next])
		}
		m.steps++
		from, bi = b.id, next
	}
}

func (m *machine) enter(b *block, from int) error {
	m.block = b
	if m.abi.Mask != nil {
		return m.enterThreads(b, from)
	}
	m.poison(b.poison)
	if len(b.phis) == 0 {
		return nil
	}
	return m.runPhis(b.phis, from, false)
}

// fallOff ends a run in a block with no terminator. Tests often end so in place of a return.
func (m *machine) fallOff() error {
	if !m.c.in.returns && !m.c.in.block.endsInCall {
		m.step, m.exec.Effects = &fallsOff, target.Effects{Dest: undecided}
		if _, err := m.observe(&fallsOff); err != nil {
			return err
		}
		return errReturned
	}
	if e := m.c.log.pending(); e != nil && !m.input {
		return &Mismatch{Damage: WrongPath, Observer: e.name, Before: e.instr(), Want: e.name, Got: errUnreachable.Error()}
	}
	return errUnreachable
}

// transfer returns the index of the block that s sends control to, or -1.
func (m *machine) transfer(s *step) (next int, err error) {
	kind := s.in.Op.Kind
	switch {
	case kind == target.Return, kind == target.Trap:
		return -1, errReturned
	case kind == target.TailCall:
		if m.exec.Taken.Bits&1 == 0 {
			return -1, nil
		}
		return -1, m.returnAfter(s)
	case s.exits != nil && s.observer != nil:
		exit := m.c.log.last(m.side).exit
		m.edge = s.edge + int32(exit)
		if exit > 0 {
			return s.exits[exit-1], nil
		}
		return -1, nil
	case kind == target.Jump:
		return m.jump(s)
	}
	taken, err := m.decide(s)
	if !taken {
		return -1, err
	}
	return s.to, err
}

// decide says whether a branch that has just been evaluated is taken.
func (m *machine) decide(s *step) (taken bool, err error) {
	own, log := m.exec.Taken, &m.c.log
	taken = own.Bits&1 != 0
	if s.edge < 0 {
		return taken, nil
	}
	m.branches++
	unsure := own.Poison&1 != 0
	if m.c.cautious && (!m.c.trustsOpaques || m.c.deletesOpaques) && unsure && (m.input || log.outputOpaque) {
		return false, errGuessed
	}
	if m.input {
		forced, isForced := m.threads[0].input.forced[s.site]
		isForced = isForced && m.visits[s.block] == 1
		if isForced {
			taken = forced
		} else if unsure {
			taken = m.choose(s.site, 2) == 1
		}
		if isForced || unsure {
			log.turns = append(log.turns, turn{m.branches, s.digest, taken})
		}
	} else if log.nextTurn < len(log.turns) && log.turns[log.nextTurn].branch == m.branches {
		t := log.turns[log.nextTurn]
		log.nextTurn++
		if t.digest != s.digest {
			return false, errOtherBranch
		}
		taken = t.taken
	}
	m.edge = s.edge
	if taken {
		m.edge++
	}
	return taken, nil
}

func (m *machine) jump(s *step) (int, error) {
	dest := m.exec.Dest.Zext(8 * m.abi.PointerBytes)
	i := slices.IndexFunc(s.exits, func(bi int) bool { return m.blocks[bi].address == dest.Bits })
	switch e := m.c.log.pending(); {
	case i >= 0 && (dest.Poison == 0 || !m.input):
		m.edge = s.edge + int32(i) + 1
		return s.exits[i], nil
	case m.input:
		return -1, errBadJump
	case e == nil:
		return -1, errTraceEnded
	case m.nameless:
		return -1, errors.New("a jump goes to a label that MIR does not name")
	default:
		return -1, &Mismatch{Damage: WrongPath, Observer: e.name, Before: e.instr(), After: s.in.Instr, Want: e.name, Got: "a jump to no successor of its block"}
	}
}

// land gives a landing pad the registers that the unwinder sets.
func (m *machine) land(pad *block) {
	log := &m.c.log
	e := log.last(m.side)
	// The unwind table has it take off the arguments that were pushed for the call.
	if m.frame.laidOut && m.labelStack != 0 {
		m.setStackPointer(m.labelStack)
	}
	if m.input {
		e.unwound, e.unwoundAt = pad.unwound, len(log.trace.Bits)
		for _, span := range e.unwound {
			m.draw(m.step.site, m.at(span))
			if m.tracer != nil {
				m.tracer.argument(span, m.tracer.cells[len(m.tracer.cells)-1])
			}
		}
		log.trace = m.appendRegisters(log.trace, e.unwound)
	} else if len(e.unwound) > 0 {
		m.scatter(e.unwound, log.trace.Slice(e.unwoundAt, len(log.trace.Bits)))
	}
}
