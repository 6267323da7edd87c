package oracle

import (
	"errors"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A machine runs one program, again and again.
type machine struct {
	*program
	regs   target.Value
	buffer target.Value // holds the operands of the current step
	mem    memory
	exec   target.Exec
	world  world
	steps  int      // executed in this run
	counts []uint64 // for each observer's slot, how often it has defined values in this run
	taken  []bool   // for each edge, whether any run has taken it

	block int // the one that is running

	// These are for an abstraction.
	walk  *walk
	epoch uint64 // counts what may have changed memory in this run
	// relaxed drops what a pass may change without our knowing that it is right: the order of an
	// opcode's sources if it commutes, of memory accesses, and of mode changes.
	relaxed bool
	unsure  map[uint64]bool // the shapes whose results are poison
	// fedPoison says that an opaque step has read poison in this run. Some bits of its result may be
	// defined all the same, and a pass may know which. So the output is then trusting: no result is poison.
	fedPoison, trusting bool

	// observe is called at each observer, with its uses read. An error ends the run.
	observe func(*observer, []target.Value) error
	// watch, if set, is called after each step.
	watch func(*step, []target.Value)
}

var errStepLimit = errors.New("the step limit was reached")

// load readies the machine for a program, in the storage that it has.
func (m *machine) load(p *program) {
	m.program, m.regs, m.buffer = p, resized(m.regs, p.code.Size), resized(m.buffer, p.scratch)
	m.counts, m.taken = zeroed(m.counts, len(p.observers)), zeroed(m.taken, p.edges)
	m.exec = target.Exec{Values: zeroed(m.exec.Values, p.width), Memory: &m.mem, Input: p.input}
}

// zeroed returns n zeros, in the storage of s if that is large enough.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// reset starts a run. The live-ins are those of input, the function before the passes.
func (m *machine) reset(w world, input *program) {
	m.world, m.steps, m.epoch = w, 0, 0
	clear(m.counts)
	m.mem.reset(w.seed)
	poison(m.regs, int(w.seed))
	t := input.code.Target
	if !input.tracksLiveness {
		world{seed: w.seed}.fill(m.regs.Slice(0, t.FileSize()), 0)
	}
	for _, l := range input.code.Blocks[0].LiveIns {
		if r := t.Phys(l.Reg); r != nil {
			for _, s := range r.Spans {
				w.fill(m.at(s), uint64(s.Off))
			}
		}
	}
	for _, r := range t.Fixed() {
		for _, s := range r.Spans {
			m.at(s).SetWord(word.Word{Bits: fixedValues[r.Role]})
		}
	}
}

func (m *machine) edgesTaken() (n int) {
	for _, taken := range m.taken {
		if taken {
			n++
		}
	}
	return n
}

// at returns a span of the registers.
func (m *machine) at(s target.Span) target.Value {
	return target.Value{Bits: m.regs.Bits[s.Off : s.Off+s.Len], Poison: m.regs.Poison[s.Off : s.Off+s.Len]}
}

var fixedValues = [...]uint64{target.Zero: 0, target.Frame: target.StackTop, target.Mode: ^uint64(0)}

// run executes the program until it returns, or for limit steps.
func (m *machine) run(limit int) error {
	from := -1
	for bi := 0; ; {
		b := &m.blocks[bi]
		m.block = bi
		m.poison(b.poison)
		if err := m.enter(b, from); err != nil {
			return err
		}
		next := -1
		for i := 0; i < len(b.steps) && next < 0; i++ {
			s := &b.steps[i]
			if err := m.execute(s); err != nil {
				return err
			}
			switch taken := m.exec.Taken; {
			case s.in.Op.Kind == target.Return:
				return nil
			case s.in.Op.Kind != target.Branch:
			case s.standIns != nil:
				if goes, err := m.walk.steer(m, bi, i); err != nil {
					return err
				} else if goes {
					next, m.taken[s.edge] = s.to, true
				}
			case taken.Poison&1 != 0 && m.input:
				return errors.New("a branch depends on an undefined value")
			case taken.Bits&1 != 0:
				next, m.taken[s.edge] = s.to, true
			}
		}
		if next < 0 {
			if !b.falls {
				return m.observe(&fallsOff, nil)
			}
			if next = bi + 1; b.fallEdge >= 0 {
				m.taken[b.fallEdge] = true
			}
		}
		if m.steps++; m.steps > limit {
			return errStepLimit
		}
		from, bi = b.id, next
	}
}

// fallsOff stands for the return that a last block without a terminator lacks.
var fallsOff = observer{name: "the return", key: returnKey}

// enter runs the PHIs of b, which all read before any writes.
func (m *machine) enter(b *block, from int) error {
	values, free := m.exec.Values[:len(b.phis)], m.buffer
	for i := range b.phis {
		s := &b.phis[i]
		k := 1
		for k+1 < len(s.in.Ops) && s.in.Ops[k+1].Imm != int64(from) {
			k += 2
		}
		if k+1 >= len(s.in.Ops) || s.access[0] != write || s.access[k] != read {
			return errors.New("a PHI has no value for one of its predecessors")
		}
		values[i], free = take(free, s.in.Operands[0].Loc.Size)
		poison(values[i], m.steps)
		m.gather(values[i], s, k)
	}
	for i := range b.phis {
		m.scatter(b.phis[i].in.Operands[0].Loc.Spans, values[i])
		if m.watch != nil {
			m.watch(&b.phis[i], values[i:i+1])
		}
	}
	return nil
}

func take(free target.Value, n int) (v, rest target.Value) {
	return target.Value{Bits: free.Bits[:n], Poison: free.Poison[:n]}, target.Value{Bits: free.Bits[n:], Poison: free.Poison[n:]}
}

func (m *machine) execute(s *step) error {
	m.steps++
	if s.plainCopy && m.watch == nil {
		m.at(s.in.Operands[0].Loc.Spans[0]).Copy(m.at(s.in.Operands[1].Loc.Spans[0]))
		return nil
	}
	x := &m.exec
	x.Instr, x.Values = s.in, x.Values[:len(s.access)]
	free := m.buffer
	for k, access := range s.access {
		if access == none {
			x.Values[k] = target.Value{}
			continue
		}
		loc := s.in.Operands[k].Loc
		switch {
		case access == write:
			x.Values[k], free = take(free, loc.Size)
			if s.in.Op.Kind != target.Asm {
				poison(x.Values[k], m.salt()+loc.Spans[0].Off+1)
			}
		case len(loc.Spans) == 1 && s.blank == nil && m.watch == nil:
			x.Values[k] = m.at(loc.Spans[0])
		default:
			x.Values[k], free = take(free, loc.Size)
			m.gather(x.Values[k], s, k)
		}
	}
	if s.observer != nil {
		if err := m.observe(s.observer, x.Values); err != nil {
			return err
		}
	}
	if m.abstraction != nil {
		m.executeAbstract(s)
	} else if s.observer != nil {
		m.supply(s)
	}
	if eval := s.in.Op.Eval; eval != nil {
		x.Effects = target.Effects{}
		if eval(x); m.input && x.Undefined+x.Broken != "" {
			return errors.New(s.in.Opcode + " " + x.Undefined + x.Broken)
		} else if x.Fault != "" {
			fault := x.Fault
			x.Fault = ""
			return errors.New(fault)
		}
	}
	m.poison(s.before)
	for _, span := range s.zero {
		v := m.at(span)
		clear(v.Bits)
		clear(v.Poison)
	}
	for k, access := range s.access {
		if o := &s.in.Operands[k]; access == write && o.Role != target.Zero {
			m.scatter(o.Loc.Spans, x.Values[k])
		}
	}
	m.poison(s.after)
	if m.watch != nil {
		m.watch(s, x.Values)
	}
	return nil
}

// supply gives the defs of an observer their values. A call's go by register, since its operands
// may change, and its explicit def is the return address, which stays poison.
func (m *machine) supply(s *step) {
	var id uint64
	for k, access := range s.access {
		if access != write {
			continue
		}
		if id == 0 {
			m.counts[s.observer.slot]++
			id = mix(s.observer.key, m.counts[s.observer.slot])
		}
		switch o := &s.in.Operands[k]; {
		case s.in.Op.Kind != target.Call || s.opaque != nil && !o.Has(mir.Implicit):
			m.world.fill(m.exec.Values[k], mix(id, uint64(k)))
		case o.Has(mir.Implicit) && o.Kind == mir.Phys:
			v := m.exec.Values[k]
			for _, span := range o.Loc.Spans {
				for off := 0; off < span.Len; off += 4 {
					m.world.fill(v.Slice(off, min(4, span.Len)), mix(id, uint64(span.Off+off)))
				}
				v = v.Slice(span.Len, o.Loc.Size)
			}
		}
	}
}

// salt makes the noise of one step unlike that of the others.
func (m *machine) salt() int { return 331*m.steps + int(m.world.seed>>40) }

func (m *machine) poison(spans []target.Span) {
	for _, s := range spans {
		poison(m.at(s), m.salt()+s.Off)
	}
}

// gather reads operand k of s. What is blank gets noise that depends on the step and the lane alone.
func (m *machine) gather(into target.Value, s *step, k int) {
	for _, span := range s.in.Operands[k].Loc.Spans {
		into.Copy(m.at(span))
		if s.blank != nil {
			for _, b := range s.blank[k] {
				if from, to := max(b.Off, span.Off), min(b.Off+b.Len, span.Off+span.Len); from < to {
					poison(into.Slice(from-span.Off, to-from), m.salt()+from+2)
				}
			}
		}
		into = into.Slice(span.Len, len(into.Bits))
	}
}

func (m *machine) scatter(spans []target.Span, from target.Value) {
	for i, s := range spans {
		if m.at(s).Copy(from); i+1 < len(spans) {
			from = from.Slice(s.Len, len(from.Bits))
		}
	}
}

// read returns a copy of what the spans hold.
func (m *machine) read(loc *target.Loc) target.Value {
	v := newValue(loc.Size)
	into := v
	for _, s := range loc.Spans {
		into.Copy(m.at(s))
		into = into.Slice(s.Len, loc.Size)
	}
	return v
}
