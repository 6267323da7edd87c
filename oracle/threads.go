package oracle

import (
	"math/bits"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// On a GPU, one instruction runs for each thread that a mask has on. The search runs one thread,
// and then several threads run together, each on an input that the search has found.
//
// A thread that is off keeps its registers. LLVM counts on that only along the thread's own path
// through the blocks, so in the input a thread that has been on in a block loses a virtual register
// that is written there while it is off.

// A threadSet has a bit for each thread.
type threadSet uint8

func (set threadSet) has(t int) bool { return set>>t&1 != 0 }

// first returns the first thread of the set, or 0.
func (set threadSet) first() int { return bits.TrailingZeros8(uint8(set)) % 8 }

func (m *machine) everyThread() threadSet { return 1<<len(m.threads) - 1 }

// active returns the threads that are on.
func (m *machine) active() threadSet { return m.on }

// readMask finds the threads that are on: those of the mask, and those that will rejoin in this block.
func (m *machine) readMask() {
	on := m.register(m.abi.Mask).Bits[0]
	for _, s := range m.rejoins {
		saved := m.at(s.in.Operands[s.in.Op.Rejoins-1].Loc.Spans[0])
		on |= saved.Bits[0] &^ saved.Poison[0]
	}
	m.on = threadSet(on) & m.everyThread()
}

// inThread is target.Exec's InThread.
func (m *machine) inThread(t, k int) (v target.Value, on bool) {
	loc, now := m.step.in.Operands[k].Loc, m.now
	if t < 0 || t >= len(m.threads) || loc == nil {
		return v, false
	}
	m.switchTo(t)
	m.c.spare = m.appendRegisters(m.c.spare.Slice(0, 0), loc.Spans)
	m.switchTo(now)
	return m.c.spare, m.active().has(t)
}

// admit runs the block's PHIs for the threads that have come on since its start.
func (m *machine) admit() error {
	if m.input && threadSet(m.register(m.abi.Mask).Poison[0])&m.everyThread() != 0 {
		return undefined("the mask of threads is undefined")
	}
	m.readMask()
	arriving, now := m.on&^m.wasOn, m.now
	m.wasOn |= arriving
	for t := 0; t < len(m.threads) && len(m.block.phis) > 0; t++ {
		if arriving.has(t) {
			m.switchTo(t)
			if err := m.runPhis(m.block.phis, m.threads[t].from, true); err != nil {
				return err
			}
		}
	}
	m.switchTo(now)
	return nil
}

// enterThreads starts a block on a target that has threads.
func (m *machine) enterThreads(b *block, from int) error {
	for t := range m.threads {
		if m.wasOn.has(t) {
			m.threads[t].from = from
		}
		m.switchTo(t)
		if m.on.has(t) {
			m.poison(b.poison)
		} else {
			m.poisonShared(b.poison)
		}
		if len(b.phis) == 0 {
			continue
		}
		if err := m.runPhis(b.phis, from, false); err != nil {
			return err
		}
	}
	m.switchTo(0)
	m.wasOn, m.rejoins = 0, b.rejoins
	return m.admit()
}

// executeThreads is execute where there are several threads, or the only one is off.
func (m *machine) executeThreads(s *step) error {
	on := m.on
	if s.in.Op.Threads == target.AllThreads {
		on = m.everyThread()
	}
	for t := range m.threads {
		m.switchTo(t)
		if s.perThread || s.observer != nil || t == on.first() {
			m.read(s)
		}
	}
	once := !s.perThread || s.observer != nil && s.opaque == nil
	for t := range m.threads {
		if once && t == on.first() || !once && on.has(t) || s.in.Op.Kind >= target.CallSetup && s.objects == nil {
			outer := m.outerStack
			m.switchTo(t)
			if err := m.evaluate(s); err != nil {
				return err
			}
			if t+1 < len(m.threads) && s.in.Op.Kind == target.CallDestroy {
				m.outerStack = outer
			}
		}
	}
	if !once {
		m.joinMasks(s, on)
	}
	if s.observer != nil {
		if skipped, err := m.observe(s); skipped || err != nil {
			return err
		}
	}
	for t := range m.threads {
		m.switchTo(t)
		values := m.threads[t].values
		if !s.perThread && s.observer == nil {
			values = m.threads[on.first()].values
		}
		if !s.perThread || on.has(t) {
			m.write(s, values)
		} else {
			m.writeOff(s, values)
		}
	}
	m.switchTo(0)
	return m.settle(s)
}

// joinMasks gives every thread the OR of what those that are on have written to each shared register.
func (m *machine) joinMasks(s *step, on threadSet) {
	if on == 0 {
		m.exec.Effects = s.effects
	}
	for k, access := range s.access {
		if access != write || m.perThreadOperand(&s.in.Operands[k]) {
			continue
		}
		for i := range m.threads[0].values[k].Bits {
			var bits, poison byte
			for t := range m.threads {
				if v := m.threads[t].values[k]; on.has(t) {
					bits, poison = bits|v.Bits[i], poison|v.Poison[i]
				}
			}
			for t := range m.threads {
				v := m.threads[t].values[k]
				v.Bits[i], v.Poison[i] = bits, poison
			}
		}
	}
}

// writeOff is write for a thread that is off, which gets only what all threads share.
func (m *machine) writeOff(s *step, values []target.Value) {
	m.poisonShared(s.before)
	for k, access := range s.access {
		switch o := &s.in.Operands[k]; {
		case access != write || o.Role == target.Zero:
		case !m.perThreadOperand(o):
			m.scatter(o.Loc.Spans, values[k])
		case o.Kind == mir.Virt && m.input && m.wasOn.has(m.now):
			m.poison(o.Loc.Spans)
		}
	}
	m.poisonShared(s.after)
	if s.unsure != nil && m.guess(s.unsure.reason) {
		m.poisonShared(s.unsure.spans)
	}
}

// poisonShared is poison for the bytes that all threads share.
func (m *machine) poisonShared(spans []target.Span) {
	for _, s := range spans {
		for at := s.Off; at < s.End(); {
			own := m.ownBytes[at]
			n := slices.Index(m.ownBytes[at:s.End()], !own)
			if n < 0 {
				n = s.End() - at
			}
			if !own {
				poison(m.at(target.Span{Off: at, Len: n}), m.salt()+at)
			}
			at += n
		}
	}
}

// loadThreads readies a machine for a target that has threads.
func (m *machine) loadThreads() {
	for _, s := range m.c.programs[1-m.side].ownSpans {
		for at := s.Off; at < min(s.End(), m.c.fileSize); at++ {
			m.ownBytes[at] = true
		}
	}
	m.waterfalls = zeroed(m.waterfalls, len(m.blocks))
	for bi := range m.blocks {
		b := &m.blocks[bi]
		b.rejoins = slices.DeleteFunc(b.rejoins, b.computesMaskOf)
		head := m.waterfallHead(b)
		m.waterfalls[bi] = head != nil
		for i := range head {
			m.ignoreKills(&head[i])
		}
	}
	if m.input {
		m.joinHalves()
	}
	for i := 0; m.calls && m.abi.Restored != nil && i < len(m.program.steps); i++ {
		if s := &m.program.steps[i]; s.in.Op.Kind == target.Call {
			s.before = target.Without(s.before, m.abi.Restored.Spans)
			if !m.input && m.c.keepsConvention(s.observer.callee) {
				s.before = target.Without(s.before, m.c.preserved)
			}
		}
	}
}

// waterfallHead returns the steps with which b reads one thread's value and then narrows the mask, as the
// start of a waterfall loop does, or nil. The threads that wait for a later lap are on for those steps,
// and LLVM counts on their registers outlasting a kill there, and an undef operand of a PHI.
func (p *program) waterfallHead(b *block) []step {
	readsOne := false
	for i := range b.steps {
		s := &b.steps[i]
		if s.writesMask && readsOne && !s.transfers {
			return b.steps[:i]
		}
		readsOne = readsOne || s.in.Op.Threads == target.Once && s.in.NumDefs == 1 && len(s.in.Ops) > 1 && p.perThreadOperand(&s.in.Operands[1]) &&
			!slices.ContainsFunc(s.in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Imm })
	}
	return nil
}

// ignoreKills has s leave the registers that hold a value for each thread as they are, where it kills them.
func (p *program) ignoreKills(s *step) {
	for k := range s.in.Operands {
		if o := &s.in.Operands[k]; o.Has(mir.Killed) && p.perThreadOperand(o) {
			s.before = target.Without(s.before, o.Loc.Spans)
			if o.Kind == mir.Virt {
				s.before = target.Without(s.before, []target.Span{o.Whole})
			}
		}
	}
}

// keepsConvention reports whether a function of the module restores the registers that this one must.
// Only a local function that does not recurse may be compiled to restore none.
func (c *comparison) keepsConvention(name string) bool {
	if c.opts.Module == nil {
		return false
	}
	plain := func(f mir.IRFunc) bool { return f.Convention == "" || f.Convention == "fastcc" }
	f, defined := c.opts.Module.Funcs[name]
	return defined && plain(f) && plain(c.source) && (!f.Local || !strings.Contains(f.Attributes, "norecurse"))
}

// computesMaskOf reports whether b itself, PHIs aside, writes the mask of the threads that rejoin at s.
// LLVM then switches them on at s, and not at the start of b.
func (b *block) computesMaskOf(s *step) bool {
	mask := s.in.Operands[s.in.Op.Rejoins-1].Loc.Spans
	for i := 0; &b.steps[i] != s; i++ {
		if target.Overlap(b.steps[i].written(), mask) {
			return true
		}
	}
	return false
}

// settleThreads is settle for a target that has threads.
func (m *machine) settleThreads(s *step) error {
	if !s.writesMask {
		return nil
	}
	if len(m.rejoins) > 0 && m.rejoins[0] == s {
		m.rejoins = m.rejoins[1:]
	}
	if m.tracer != nil && m.input {
		// The search runs one thread, and changes only what a branch of that thread itself reads.
		m.tracer.wrote(m.abi.Mask.Spans, 0)
	}
	return m.admit()
}

// inThreadBank reports whether each thread has its own value in a byte of a physical register that either side names.
func (c *comparison) inThreadBank(at int) bool {
	return c.abi.Mask != nil && (c.programs[inputSide].ownBytes[at] || c.programs[outputSide].ownBytes[at])
}

func (p *program) perThreadOperand(o *target.Operand) bool {
	return p.abi.Mask != nil && o.IsReg() && slices.Contains(p.abi.ThreadBanks, o.Bank)
}

// markThreads says how s runs on a target that has threads.
func (c *compiler) markThreads(s *step) {
	for k := range s.in.Operands {
		o := &s.in.Operands[k]
		if c.perThreadOperand(o) {
			s.perThread = true
			if o.Kind == mir.Virt {
				c.markOwn([]target.Span{o.Whole})
			} else {
				c.markOwn(o.Loc.Spans)
			}
		}
		s.writesMask = s.writesMask || s.access[k] == write && target.Overlap(o.Loc.Spans, c.abi.Mask.Spans)
	}
	if link := c.abi.Link; link != nil && s.after != nil {
		// The return reads it as undef, so the epilogue's defs of it may be dead.
		s.after = target.Without(s.after, link.Spans)
	}
	switch op := s.in.Op; {
	case op.Threads != target.ByOperands:
		s.perThread = op.Threads != target.Once
	case op.Kind == target.Phi, op.Kind == target.Copy && len(s.in.Operands) > 0:
		// A copy to a shared register takes the value of the first thread that is on.
		s.perThread = c.perThreadOperand(&s.in.Operands[0])
	case op.Kind == target.Call:
		s.perThread = true
	}
}

func (p *program) markOwn(spans []target.Span) {
	for _, s := range spans {
		own := p.ownBytes[s.Off : s.Off+s.Len]
		if s.Off < p.code.Target.FileSize() {
			p.ownSpans = append(p.ownSpans, s)
		}
		for i := range own {
			own[i] = true
		}
	}
}

// claimsUniform reports whether s copies a register that each thread has to one that all share. Selection
// leaves such copies for a later pass to mend, and they mean nothing if the threads differ.
func (p *program) claimsUniform(s step) bool {
	ops := s.in.Operands
	return s.in.Op.Kind == target.Copy && len(ops) > 1 && !p.perThreadOperand(&ops[0]) && p.perThreadOperand(&ops[1])
}
