package oracle

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// traits are what the prover must know of an opcode that has semantics.
type traits struct {
	// loads says that its results depend on memory, and event that it stores, may trap or has a side effect.
	loads, event bool
	move         bool // LLVM calls it one
}

type opcodeName struct {
	target *target.Target
	name   string
}

// traitsOf joins what LLVM says of an opcode and what its Eval does, on zeros and on poison.
func (p *prover) traitsOf(side *proofSide, s *step) traits {
	if op := s.opaque; op != nil {
		return traits{loads: op.loads, event: op.event}
	}
	key := opcodeName{side.code.Target, s.in.Opcode}
	t, ok := p.traits[key]
	if ok {
		return t
	}
	t.event = true
	if d := key.target.Describe(key.name); d != nil && s.in.Op.Eval != nil {
		t = traits{loads: d.Loads, event: d.Stores || d.SideEffects, move: d.Move}
		x := side.trial(s.in)
		x.Memory, x.Input = spy{traits: &t}, true
		for range 2 {
			s.in.Op.Eval(x)
			for _, v := range x.Values {
				poison(v, 0)
			}
		}
		t.event = t.event || x.Undefined != ""
	}
	key.name = strings.Clone(key.name)
	p.traits[key] = t
	return t
}

// A spy is memory that notes how it is used.
type spy struct {
	nowhere
	traits *traits
}

func (m spy) Load(uint64, target.Value)  { m.traits.loads = true }
func (m spy) Store(uint64, target.Value) { m.traits.event = true }

// execute runs one step on symbols.
func (p *prover) execute(side *proofSide, s *step) {
	in, kind, first := s.in, s.in.Op.Kind, len(side.writes)
	reserved, namesSlot := false, in.Opcode == "RELOAD"
	for k := range in.Operands {
		switch o := &in.Operands[k]; {
		case o.Kind == mir.Stack:
			namesSlot = namesSlot || side.isSpillSlot(*o)
		case o.Kind == mir.Phys && o.IsDef():
			reserved = reserved || o.Role > target.Zero || p.isReserved(o.Loc.Spans)
		}
	}
	switch {
	case namesSlot:
		p.require(!reserved && kind <= target.Move && p.move(side, s, true))
	case reserved:
		p.event(side, s)
	case kind == target.Kill, kind == target.Nop && s.observer == nil:
		p.prepare(side, s)
	case kind > target.Copy, s.observer != nil, s.transfers, isOrdered(in.Mem):
		p.event(side, s)
	case kind == target.Copy && p.copy(side, s), kind != target.Real && p.move(side, s, false):
	default:
		p.compute(side, s)
	}
	side.poison(s.after)
	if p.idle > 0 && !obeysMask(s) {
		p.writeIdle(side, first)
	}
}

// isReserved reports whether some registers have a part that the ABI gives a value.
func (p *prover) isReserved(spans []target.Span) bool {
	abi := p.c.abi
	return target.Overlap(spans, abi.StackPointer.Spans) || abi.Mask != nil && target.Overlap(spans, abi.Mask.Spans) ||
		slices.ContainsFunc(abi.Presets, func(preset target.Preset) bool { return target.Overlap(spans, preset.Reg.Spans) })
}

// isOrdered reports whether memory operands may be volatile or atomic.
func isOrdered(mem string) bool {
	return mem != "" && slices.ContainsFunc([]string{"volatile", "monotonic", "acq", "release", "seq_cst"}, func(word string) bool { return strings.Contains(mem, word) })
}

// prepare does what comes between the reads of a step and its writes.
func (p *prover) prepare(side *proofSide, s *step) {
	side.poison(s.before)
	for i, span := range s.zero {
		side.assign(s.zero[i:i+1], p.zeros(span.Len))
	}
}

// compute runs a step that is no event by its kind.
func (p *prover) compute(side *proofSide, s *step) {
	t := traits{event: s.in.Op.Kind == target.Pseudo} // nothing describes a pseudo that is no move
	if s.in.Op.Kind <= target.Move {
		t = p.traitsOf(side, s)
	}
	if t.event {
		p.event(side, s)
		return
	}
	if s.in.Op.Kind == target.Real && !t.loads && mayOnlyMove(s, t) && p.move(side, s, false) {
		return
	}
	id := p.newTerm(side, s)
	made := &p.terms[id]
	if t.loads || p.writesMode && slices.ContainsFunc(s.in.Operands, func(o target.Operand) bool { return o.Role == target.Mode }) {
		made.after = int32(1 + p.matched)
	}
	made.closed = made.after == 0 && (p.idle == 0 || !side.seesMask(s))
	for _, v := range p.operands[made.operands:] {
		made.closed = made.closed && !slices.ContainsFunc(p.runsOf(v), func(r run) bool { return !p.isClosed(r.first) })
	}
	p.define(side, s, id)
}

// isClosed reports whether a byte means the same in every block.
func (p *prover) isClosed(b symbolic) bool {
	return b.term() == poisonTerm || b.term() == constantTerm || p.terms[b.term()].closed
}

// newTerm reads the operands of s.
func (p *prover) newTerm(side *proofSide, s *step) int32 {
	p.terms = append(p.terms, term{step: s, operands: int32(len(p.operands)), pair: p.now})
	for k, access := range s.access {
		var v symbols
		if access == read || access == none && s.in.Op.Kind <= target.Move && p.reachesAnyway(side, s, k) {
			v = p.read(side, s, k)
			if side.perThreadOperand(&s.in.Operands[k]) && p.readsIdle(side, s) {
				p.appendOperand(side, s, k, p.idle)
				v = p.since(int(v.from))
			}
		}
		p.operands = append(p.operands, v)
	}
	return int32(len(p.terms) - 1)
}

// reachesAnyway reports whether LLVM says that s reads operand k, which its Eval does not. If LLVM says
// that s writes it, the proof fails unless the Eval covers s, and so knows better.
func (p *prover) reachesAnyway(side *proofSide, s *step, k int) bool {
	o := &s.in.Operands[k]
	if o.Kind != mir.Phys || o.Role != target.Data {
		return false
	}
	d := side.code.Target.Describe(s.in.Opcode)
	if d == nil {
		return false
	}
	overlaps := func(r *target.PhysReg) bool { return target.Overlap(r.Spans, o.Loc.Spans) }
	if o.IsDef() {
		if slices.ContainsFunc(d.Defs, overlaps) && p.require(s.in.Op.Eval != nil) {
			x := side.trial(s.in)
			s.in.Op.Eval(x)
			p.require(x.Fault == "")
		}
		return false
	}
	return slices.ContainsFunc(d.Uses, overlaps)
}

// Each def of a term has a range of its bytes. The results of a call go by register.
const (
	defStride         = 1 << 12
	perThreadDef      = defStride / 2
	movedStackPointer = 1 << 29
	callRegisters     = 1 << 30
)

// define gives the defs of s the results of a term.
func (p *prover) define(side *proofSide, s *step, id int32) {
	p.prepare(side, s)
	byOperand, n := s.observer != nil && !s.observer.uninterpreted, 0
	for k, access := range s.access {
		if access != write {
			continue
		}
		o, at := &s.in.Operands[k], n*defStride
		n++
		if byOperand {
			at = k * defStride
		}
		if side.perThreadOperand(o) {
			at += perThreadDef
		}
		switch {
		case o.Role == target.Zero:
		case byOperand && s.observer.isCall() && o.Kind == mir.Phys:
			for i, span := range o.Loc.Spans {
				side.assign(o.Loc.Spans[i:i+1], run{byteOf(id, callRegisters+span.Off), span.Len})
			}
		default:
			side.assign(o.Loc.Spans, run{byteOf(id, at), o.Loc.Size})
		}
	}
}

// event notes an event of the input, or matches one of the output with it. Both get the same results.
func (p *prover) event(side *proofSide, s *step) {
	id := p.newTerm(side, s)
	switch {
	case side.input:
		p.terms[id].event, p.events = true, append(p.events, id)
		p.observeEvent(&p.terms[id])
	case p.require(p.matched < len(p.events)):
		own := id
		id = p.events[p.matched]
		p.matchEvent(&p.terms[id], &p.terms[own])
	}
	p.matched++
	p.define(side, s, id)
	// These move the stack pointer without writing an operand.
	if kind, sp := s.in.Op.Kind, p.c.abi.StackPointer; kind == target.CallSetup || kind == target.CallDestroy || kind == target.Call && side.frame.laidOut && s.calleePops > 0 {
		side.assign(sp.Spans, run{byteOf(id, movedStackPointer), sp.Size})
	}
}

// observeEvent sees whether an event of the input shows a defined value.
func (p *prover) observeEvent(t *term) {
	s := t.step
	switch {
	case p.observed:
	case s.observer != nil:
		for _, k := range s.observer.reads {
			if s.in.Operands[k].Role < target.Frame {
				p.observe(p.operand(t, k))
			}
		}
	case s.objects == nil && s.in.Op.Kind <= target.Move:
		d := p.c.in.code.Target.Describe(s.in.Opcode)
		for k := 0; d != nil && d.Stores && k < len(s.access); k++ {
			if s.in.Operands[k].Role == target.Data {
				p.observe(p.operand(t, k))
			}
		}
	}
}

// maxDepth is through how many instructions the prover looks to see that a value is defined.
const maxDepth = 6

// observe notes that the world sees a value of the input, which counts if it is defined on some path.
func (p *prover) observe(v symbols) {
	p.observed = p.observed || slices.ContainsFunc(p.runsOf(v), func(r run) bool { return p.isDefined(p.now, r.first, maxDepth) })
}

func (p *prover) isDefined(pair int32, b symbolic, depth int) bool {
	b = p.origin(inputSide, pair, b)
	switch b.term() {
	case atStart:
		return !p.startsAsPoison(b.index())
	case poisonTerm:
		return false
	case constantTerm:
		return true
	}
	// What a load gives counts wherever it comes from, since a pass must keep it.
	t := &p.terms[b.term()]
	loads := t.step.in.Op.Kind <= target.Move && (t.step.in.Mem != "" || p.traitsOf(&p.sides[inputSide], t.step).loads)
	return t.step.observer != nil || loads || depth > 0 && p.spend(1) && p.readsDefined(t, depth-1)
}

func (p *prover) readsDefined(t *term, depth int) bool {
	for k := range t.step.access {
		if slices.ContainsFunc(p.runsOf(p.operand(t, k)), func(r run) bool { return !p.isDefined(t.pair, r.first, depth) }) {
			return false
		}
	}
	return true
}
