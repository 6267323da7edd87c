package oracle

import (
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// maxThreads is how many threads a run may have.
const maxThreads = 4

// A machine runs one side's program, again and again.
type machine struct {
	*program
	c    *comparison
	mem  *memory
	side int
	exec target.Exec

	// threads has one thread, but for some runs on a target whose registers hold a value for each.
	threads []thread
	storage [maxThreads]thread
	now     int          // the thread that is running
	regs    target.Value // its registers

	// These describe the run so far.
	step       *step
	steps      int
	block      *block
	edge       int32   // that the last step took, or -1
	visits     []int32 // for each block
	branches   int     // how many conditional ones it has decided
	epoch      int
	on         threadSet
	waterfalls []bool    // for each block, whether it starts a waterfall loop
	wasOn      threadSet // the threads that have been on in this block
	rejoins    []*step   // of this block, that are yet to run

	// labelStack is the stack pointer at the last EH_LABEL.
	labelStack uint64
	// outerStack is the stack pointer before a CallSetup, and outgoing the size of that call's arguments.
	outerStack, outgoing uint64
	shares               []share  // with the last callee
	stackStores          []extent // of this step
	lastOrdered          int      // the number of the last step that made an ordered access
	stores               uint64   // a hash of its stores so far, for the uninterpreted loads
	entry                target.Value

	// Each of these may be nil. Watch is called after each step, and ends the run by returning an error.
	tracer *tracer
	watch  func(*step) error
	// onLookup is told the index of each read of a jump table.
	onLookup func(index uint64)
}

// A thread is the state of one thread. Each has its own copy of the registers that all share.
type thread struct {
	regs   target.Value
	buffer target.Value // holds the operands of the current step
	values []target.Value
	input  *input
	drawn  []int32 // for each site, how many cells it has read
	from   int     // the ID of the last block in which it was on
}

func (m *machine) load(c *comparison, side int) {
	m.program, m.c, m.mem, m.side = &c.programs[side], c, &c.mem, side
	m.exec = target.Exec{Memory: m, ABI: m.abi, Input: m.input, Symbol: c.linker.symbol, InThread: m.inThread}
	m.tracer, m.watch = nil, nil
	if m.abi.Mask != nil {
		m.loadThreads()
	}
}

// switchTo makes a thread the one that is running.
func (m *machine) switchTo(t int) {
	m.now, m.regs, m.exec.Thread = t, m.threads[t].regs, t
}

// draw gives v the input's next cells for a site.
func (m *machine) draw(site int32, v target.Value) {
	th := &m.threads[m.now]
	for off := 0; off < len(v.Bits); off += 8 {
		c, size := cell{site, th.drawn[site]}, min(8, len(v.Bits)-off)
		th.drawn[site]++
		n := th.input.value(c, size, m.abi.PointerBytes, m.now)
		v.Slice(off, size).SetWord(word.Known(n))
		if m.tracer != nil {
			m.tracer.cells = append(m.tracer.cells, drawnCell{c, n, size})
		}
	}
}

// choose draws a number below n.
func (m *machine) choose(site int32, n int) int {
	var drawn contents
	v := drawn.value().Slice(0, 2)
	m.draw(site, v)
	return int(v.Word().Bits) % n
}

// guess notes that the run does something that the oracle is not sure of, and reports whether the
// run is a cautious one, in which the result of that must be poison.
func (m *machine) guess(reason string) bool {
	if m.c.log.guess == "" {
		m.c.log.guess = reason
	}
	return m.c.cautious
}

// at returns a span of the registers.
func (m *machine) at(s target.Span) target.Value {
	return target.Value{Bits: m.regs.Bits[s.Off : s.Off+s.Len], Poison: m.regs.Poison[s.Off : s.Off+s.Len]}
}

// register returns the first span of a register.
func (m *machine) register(r *target.PhysReg) target.Value { return m.at(r.Spans[0]) }

// execute runs one step, up to where it sends control.
func (m *machine) execute(s *step) error {
	m.steps++
	m.step, m.edge = s, -1
	if m.abi.Mask != nil && (len(m.threads) > 1 || s.perThread && m.on == 0) {
		return m.executeThreads(s)
	}
	if s.plainCopy && m.tracer == nil && m.c.showPhi == nil {
		m.at(s.in.Operands[0].Loc.Spans[0]).Copy(m.at(s.in.Operands[1].Loc.Spans[0]))
		return nil
	}
	m.read(s)
	if err := m.evaluate(s); err != nil {
		return err
	}
	if s.observer != nil {
		if skipped, err := m.observe(s); skipped || err != nil {
			return err
		}
	}
	m.write(s, m.threads[0].values)
	return m.settle(s)
}

// read gives the running thread the values of the operands of s.
func (m *machine) read(s *step) {
	th := &m.threads[m.now]
	values, free := th.values[:len(s.access)], th.buffer
	for k, access := range s.access {
		if access == none {
			values[k] = target.Value{}
			continue
		}
		loc := s.in.Operands[k].Loc
		switch {
		case access == write:
			values[k], free = take(free, loc.Size)
			poison(values[k], m.salt()+loc.Spans[0].Off+1)
		case len(loc.Spans) == 1 && s.blank == nil && m.c.showPhi == nil:
			values[k] = m.at(loc.Spans[0])
		default:
			values[k], free = take(free, loc.Size)
			m.gather(values[k], s, k)
		}
	}
}

// evaluate computes the defs of s for the running thread.
func (m *machine) evaluate(s *step) error {
	x := &m.exec
	x.Instr, x.Values, x.Effects = s.in, m.threads[m.now].values[:len(s.access)], s.effects
	m.stackStores = m.stackStores[:0]
	if m.tracer != nil {
		m.tracer.begin(m, s)
	}
	if s.objects != nil && s.in.Op.Kind < target.CallSetup {
		m.use(s)
	}
	switch op := s.in.Op; {
	case s.opaque != nil:
		if err := m.apply(s); err != nil {
			return err
		}
	case op.Eval != nil:
		op.Eval(x)
		if s.freezes {
			m.freeze()
		} else if s.spreadsPoison && m.c.fromIR {
			m.spreadPoison(s)
		} else if s.float && m.c.in.generic {
			m.c.log.madeNaN = m.c.log.madeNaN || isComputedNaN(x.Values[0])
		}
	case op.Kind == target.Label && m.frame.laidOut:
		m.labelStack = m.stackPointer()
	case op.Kind >= target.CallSetup:
		m.bracket(s)
	}
	if m.tracer != nil {
		m.tracer.end(m, s)
	}
	if x.Fault != "" || x.Undefined != "" || x.Broken != "" || x.UnsureAddress {
		return m.irregular(s)
	}
	return nil
}

// irregular handles a step that met what is not modelled, undefined behaviour or a broken promise.
func (m *machine) irregular(s *step) error {
	x := &m.exec
	switch {
	case x.Fault != "":
		return unmodelled(x.Fault)
	case m.input && x.Undefined != "":
		return undefined(s.in.Opcode + " " + x.Undefined)
	case m.input && x.UnsureAddress:
		return undefined(s.in.Opcode + " uses an undefined address")
	case m.input:
		if m.c.log.broken == "" {
			m.c.log.broken = s.in.Opcode + " " + x.Broken
		}
	case x.UnsureAddress && m.c.cautious && m.c.log.outputOpaque:
		return errGuessed
	case x.Undefined != "" && !m.c.log.undefined:
		return &Mismatch{Damage: NewUndefined, After: s.in.Instr, Operand: -1, Got: s.in.Opcode + " " + x.Undefined}
	case x.Broken != "" && !m.literal:
		for k, access := range s.access {
			if access == write {
				poison(x.Values[k], m.salt()+k)
			}
		}
	}
	return nil
}

// write puts the defs of s in the running thread's registers, and applies its flags.
func (m *machine) write(s *step, values []target.Value) {
	m.poison(s.before)
	for _, span := range s.zero {
		v := m.at(span)
		clear(v.Bits)
		clear(v.Poison)
	}
	for k, access := range s.access {
		if o := &s.in.Operands[k]; access == write && o.Role != target.Zero {
			m.scatter(o.Loc.Spans, values[k])
		}
	}
	m.poison(s.after)
	if s.unsure != nil {
		m.c.log.unsure = true
		if m.guess(s.unsure.reason) {
			m.poison(s.unsure.spans)
		}
	}
}

// settle does what follows once the defs of s are written.
func (m *machine) settle(s *step) error {
	if m.abi.Mask != nil {
		if err := m.settleThreads(s); err != nil {
			return err
		}
	}
	if len(m.stackStores) > 0 && !m.input && m.c.insertsPrologue {
		return m.checkStackStores(s)
	}
	return nil
}

// salt makes the noise of one step unlike that of the others, and of the other side.
func (m *machine) salt() int { return 331*m.steps + int(m.mem.seed>>40) + 1013*m.side }

func (m *machine) poison(spans []target.Span) {
	for _, s := range spans {
		poison(m.at(s), m.salt()+s.Off)
	}
}

// gather reads operand k of s. What is blank gets noise that depends on the step and the lane alone.
func (m *machine) gather(into target.Value, s *step, k int) {
	whole := into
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
	if s.ignoresUses {
		clear(whole.Poison)
	}
}

func (m *machine) scatter(spans []target.Span, from target.Value) {
	for i, s := range spans {
		m.at(s).Copy(from)
		if i+1 < len(spans) {
			from = from.Slice(s.Len, len(from.Bits))
		}
	}
}

// appendRegisters appends what some spans of the running thread hold.
func (m *machine) appendRegisters(v target.Value, spans []target.Span) target.Value {
	for _, s := range spans {
		v = appendValue(v, m.at(s))
	}
	return v
}

func appendValue(v, more target.Value) target.Value {
	return target.Value{Bits: append(v.Bits, more.Bits...), Poison: append(v.Poison, more.Poison...)}
}

// runPhis runs some PHIs for the running thread, which comes from a block. All read before any writes.
func (m *machine) runPhis(phis []step, from int, perThread bool) error {
	th := &m.threads[m.now]
	values, free := th.values[:len(phis)], th.buffer
	for i := range phis {
		s := &phis[i]
		if s.perThread != perThread {
			continue
		}
		k := 1
		for k+1 < len(s.in.Ops) && s.in.Ops[k+1].Imm != int64(from) {
			k += 2
		}
		values[i], free = take(free, s.in.Operands[0].Loc.Size)
		poison(values[i], m.steps)
		switch {
		case perThread && m.waterfalls[s.block] && k+1 < len(s.in.Ops) && s.in.Ops[k].Has(mir.Undef):
			m.gather(values[i], s, 0)
		case k+1 < len(s.in.Ops) && s.access[k] == read:
			m.gather(values[i], s, k)
		case !perThread:
			return errNoPhiValue
		default:
			k = -1
		}
		if m.tracer != nil {
			m.tracer.phi(m, s, k)
		}
	}
	for i := range phis {
		if s := &phis[i]; s.perThread == perThread {
			m.scatter(s.in.Operands[0].Loc.Spans, values[i])
			if m.c.showPhi != nil {
				m.c.showPhi(s.in.Instr, values[i:i+1])
			}
		}
	}
	if m.tracer != nil {
		m.tracer.writePhis()
	}
	m.steps += len(phis)
	return nil
}

func register(o *target.Operand) string {
	return mir.Operand{Kind: o.Kind, Text: o.Text, Sub: o.Sub}.String()
}
