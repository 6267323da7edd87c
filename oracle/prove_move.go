package oracle

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// The prover learns what a move does from its Eval, so that an opcode is defined once. It numbers the
// bytes that the step reads, and runs it in three rounds. In the first, each byte holds a label for its
// number. In the second it holds the complement, so that every bit takes both values. The third
// tells apart the numbers that share a label. A byte of the result that is the same in all rounds is a
// constant, one that follows a label is a copy, and any other shows that the step is no move.
const (
	rounds = 3
	labels = 254 // neither 0 nor 0xFF is one, since an extension gives those
)

// labelOf returns what byte number n holds in a round.
func labelOf(n, round int) byte {
	label := byte(1 + n%labels)
	switch round {
	case 0:
		return label
	case 1:
		return ^label
	}
	return noise.Bits[label] + byte(n/labels)
}

// A learner runs moves on labelled bytes. It is their memory too, which has one spill slot.
type learner struct {
	nowhere
	exec   target.Exec
	buffer target.Value
	values []target.Value
	round  int
	// sources has the symbol of each numbered byte, and starts the first number of each operand, or -1.
	sources []symbolic
	starts  []int
	// results has, for each round, what the step has stored and then what it has written.
	results [rounds]target.Value
	// accesses counts those of this round, of which access is the last.
	accesses int
	access   slotAccess
	// A step that asks for a symbol or for another thread's value is no move.
	symbol   func(string) uint64
	inThread func(int, int) (target.Value, bool)
}

func newLearner() *learner {
	l := new(learner)
	l.symbol = func(string) uint64 {
		l.exec.Fault = "it names a symbol"
		return 0
	}
	l.inThread = func(int, int) (target.Value, bool) {
		l.exec.Fault = "it reads another thread"
		return target.Value{}, false
	}
	return l
}

type slotAccess struct {
	extent
	stores bool
}

func (l *learner) label(v target.Value, first int) {
	for i := range v.Bits {
		v.Bits[i], v.Poison[i] = labelOf(first+i, l.round), 0
	}
}

// reach notes an access, and returns how many bytes of it came before. One that goes on from the last counts as part of it.
func (l *learner) reach(addr uint64, n int, stores bool) int {
	if l.accesses == 0 || l.access.stores != stores || l.access.addr+l.access.n != addr {
		l.accesses, l.access = l.accesses+1, slotAccess{extent{addr, 0}, stores}
	}
	l.access.n += uint64(n)
	return int(l.access.n) - n
}

// Load numbers the bytes of memory after those of the registers.
func (l *learner) Load(addr uint64, into target.Value) {
	l.label(into, len(l.sources)+l.reach(addr, len(into.Bits), false))
}

func (l *learner) Store(addr uint64, from target.Value) {
	l.reach(addr, len(from.Bits), true)
	l.results[l.round] = appendValue(l.results[l.round], from)
}

// run evaluates s in one round, and reports whether nothing irregular happened.
func (l *learner) run(side *proofSide, s *step, round int) bool {
	l.round, l.accesses, l.access, l.results[round] = round, 0, slotAccess{}, l.results[round].Slice(0, 0)
	l.buffer, l.values = resized(l.buffer, side.scratch), zeroed(l.values, len(s.access))
	free := l.buffer
	for k, access := range s.access {
		if access == none {
			continue
		}
		l.values[k], free = take(free, s.in.Operands[k].Loc.Size)
		switch {
		case access == write:
			poison(l.values[k], 0)
		case l.starts[k] < 0:
			l.values[k].Zero()
		default:
			l.label(l.values[k], l.starts[k])
		}
	}
	x := &l.exec
	*x = target.Exec{ABI: side.abi, Input: side.input, Symbol: l.symbol, InThread: l.inThread}
	x.Instr, x.Values, x.Memory, x.Effects = s.in, l.values, l, s.effects
	s.in.Op.Eval(x)
	for k, access := range s.access {
		if access == write {
			l.results[round] = appendValue(l.results[round], l.values[k])
		}
	}
	return x.Fault == "" && x.Undefined == "" && x.Broken == "" && l.accesses <= 1
}

// alwaysJumps reports whether a branch that reads nothing is taken.
func (p *prover) alwaysJumps(side *proofSide, s *step) bool {
	l := p.learner
	return s.in.Op.Eval != nil && !slices.Contains(s.access, write) && len(s.before)+len(s.after) == 0 &&
		l.run(side, s, 0) && l.exec.Taken.Bits&1 == 1 && l.exec.Taken.Poison&1 == 0
}

// copy runs a COPY between registers of one size, if s is that.
func (p *prover) copy(side *proofSide, s *step) bool {
	if len(s.access) < 2 || s.access[0] != write || s.access[1] != read || slices.Contains(s.access[2:], write) || !keepsThreadsApart(side, s) {
		return false
	}
	dst := &s.in.Operands[0]
	if dst.Loc.Size != s.in.Operands[1].Loc.Size || dst.Role == target.Zero {
		return false
	}
	v := p.read(side, s, 1)
	p.prepare(side, s)
	side.assign(dst.Loc.Spans, p.runsOf(v)...)
	return true
}

// keepsThreadsApart reports whether each thread's results come from its own operands alone.
func keepsThreadsApart(side *proofSide, s *step) bool {
	for k := 0; side.abi.Mask != nil && k < len(s.access); k++ {
		own := side.perThreadOperand(&s.in.Operands[k])
		if s.access[k] != none && own && (!obeysMask(s) || s.in.Op.Threads == target.Once) || s.access[k] == write && !own && s.perThread {
			return false
		}
	}
	return true
}

// mayOnlyMove reports whether the labels can be believed for an opcode that computes. They can if it
// reads no register, if LLVM or the target calls it a move, or if it joins one register with the zero register.
func mayOnlyMove(s *step, t traits) bool {
	if isMove := s.in.Op.IsMove; isMove != nil && isMove(s.in) {
		return !s.perThread
	}
	registers, zeros := 0, 0
	for k, access := range s.access {
		if access == read && s.in.Operands[k].Role == target.Zero {
			zeros++
		} else if access == read && !s.ignoresUses {
			registers++
		}
	}
	return !s.perThread && (registers == 0 || registers == 1 && (zeros > 0 || t.move))
}

// move runs s if each byte that it writes is a constant or a byte that it reads, and reports whether that is so.
func (p *prover) move(side *proofSide, s *step, namesSlot bool) bool {
	l := p.learner
	if s.in.Op.Eval == nil || s.opaque != nil || !keepsThreadsApart(side, s) || !p.numberSources(side, s, namesSlot) || !l.run(side, s, 0) {
		return false
	}
	access, registers := l.access, len(l.sources)
	if namesSlot != (l.accesses == 1) || len(l.results[0].Bits) == 0 {
		return false
	}
	varies := registers > 0 || namesSlot && !access.stores
	for round := 1; round < rounds; round++ {
		if !varies {
			l.results[round] = appendValue(l.results[round].Slice(0, 0), l.results[0])
		} else if !l.run(side, s, round) || l.access != access {
			return false
		}
	}
	var slot target.Span
	if namesSlot {
		slot = side.placeOf(access.extent, s.perThread)
		if slot.Len == 0 {
			return false
		}
		for off := slot.Off; off < slot.End() && !access.stores; off++ {
			l.sources = append(l.sources, side.held[off]+symbolic(off))
		}
	}
	if s.in.Op.Kind == target.Real && varies && !l.goesOneWay(s, registers) {
		return false
	}
	return p.decode(side, s, slot, s.in.Op.Kind == target.Real && varies)
}

// numberSources reads the registers of s, and reports whether its other operands are plain numbers or a spill slot.
func (p *prover) numberSources(side *proofSide, s *step, namesSlot bool) bool {
	l := p.learner
	l.sources, l.starts = l.sources[:0], zeroed(l.starts, len(s.access))
	for k, access := range s.access {
		switch o := &s.in.Operands[k]; o.Kind {
		case mir.Imm, mir.NoReg, mir.SubIndex, mir.Attr:
		case mir.Virt, mir.Phys:
			l.starts[k] = -1
			if access != read || o.Role == target.Zero || s.ignoresUses {
				continue
			}
			l.starts[k] = len(l.sources)
			for _, r := range p.runsOf(p.read(side, s, k)) {
				for i := range r.n {
					l.sources = append(l.sources, r.first+symbolic(i))
				}
			}
			// An OR of a register with itself is a move, so equal operands get equal labels.
			own := l.sources[l.starts[k]:]
			for j := range k {
				if at := l.starts[j]; s.access[j] == read && at >= 0 && s.in.Operands[j].Loc.Size == len(own) && slices.Equal(l.sources[at:at+len(own)], own) {
					l.sources, l.starts[k] = l.sources[:l.starts[k]], at
					break
				}
			}
		default:
			if o.Kind != mir.Stack || !namesSlot {
				return false
			}
		}
	}
	return true
}

// goesOneWay reports whether s only stores, only loads, or only writes data registers.
func (l *learner) goesOneWay(s *step, registers int) bool {
	for k, access := range s.access {
		if access == write && (l.access.stores || s.in.Operands[k].Role != target.Data) {
			return false
		}
	}
	return l.accesses == 0 || l.access.stores || registers == 0
}

// placeOf returns the places of a part of a spill slot, or none. A target may keep some spills in a
// memory of their own, so the low bits of the address find the slot, and the rest must not vary.
func (side *proofSide) placeOf(e extent, perThread bool) target.Span {
	for i := range side.frame.objects {
		o, slot := &side.frame.objects[i], &side.slots[i]
		if off := uint64(uint32(e.addr - o.addr)); slot.off > 0 && off+e.n <= min(o.Size, maxSlot) && (slot.addr == 0 || slot.addr == e.addr-off && slot.perThread == perThread) {
			slot.addr, slot.perThread = e.addr-off, perThread
			for i := 0; len(side.own) > 0 && i < int(e.n); i++ {
				side.own[slot.off+int(off)+i] = perThread
			}
			return target.Span{Off: slot.off + int(off), Len: int(e.n)}
		}
	}
	return target.Span{}
}

// decode makes the writes that the rounds have shown, if they are those of a move. Strict says that
// it must copy something, and may add only zeros.
func (p *prover) decode(side *proofSide, s *step, slot target.Span, strict bool) bool {
	l := p.learner
	a, b, c := l.results[0], l.results[1], l.results[2]
	sizes := make([]int, 0, 4)
	if l.access.stores {
		sizes = append(sizes, slot.Len)
	}
	for k, access := range s.access {
		if access == write {
			sizes = append(sizes, s.in.Operands[k].Loc.Size)
		}
	}
	values, i, copies := make([]symbols, 0, 4), 0, false
	for _, size := range sizes {
		first := len(p.runs)
		for end := i + size; i < end; i++ {
			var next symbolic
			n := int(a.Bits[i]) - 1 + labels*int(c.Bits[i]-noise.Bits[a.Bits[i]])
			switch {
			case a.Poison[i] != b.Poison[i] || a.Poison[i] != c.Poison[i]:
				return false
			case a.Poison[i] == 0xFF:
				next = byteOf(poisonTerm, i)
			case a.Bits[i] == b.Bits[i] && a.Bits[i] == c.Bits[i] && (!strict || a.Bits[i] == 0):
				next = byteOf(constantTerm, len(p.constants.Bits))
				p.constants.Bits, p.constants.Poison = append(p.constants.Bits, a.Bits[i]), append(p.constants.Poison, a.Poison[i])
			case a.Poison[i] == 0 && a.Bits[i] == ^b.Bits[i] && n >= 0 && n < len(l.sources) && labelOf(n, 0) == a.Bits[i]:
				next, copies = l.sources[n], true
			default:
				return false
			}
			if last := len(p.runs) - 1; last >= first && p.runs[last].first+symbolic(p.runs[last].n) == next {
				p.runs[last].n++
			} else {
				p.runs = append(p.runs, run{next, 1})
			}
		}
		values = append(values, p.since(first))
	}
	if strict && !copies {
		return false
	}
	if l.access.stores {
		side.assign([]target.Span{slot}, p.runsOf(values[0])...)
		values = values[1:]
	}
	p.prepare(side, s)
	for k, access := range s.access {
		if access != write {
			continue
		}
		if o := &s.in.Operands[k]; o.Role != target.Zero {
			side.assign(o.Loc.Spans, p.runsOf(values[0])...)
		}
		values = values[1:]
	}
	return true
}
