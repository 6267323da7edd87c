package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An observer is an instruction through which a function meets the world outside it.
type observer struct {
	in   *target.Instr
	name string // for messages
	key  uint64 // equal for observers that stand for each other
	// reads are the operands that it observes, and defs those that get their values from outside.
	reads, defs []int
	// bytes, unless it is nil, says how much of each of reads counts. They are then matched in order.
	bytes []int
	// immediates are those of an inline asm, as text.
	immediates string
	barrier    ordering
	// hasDest says that the address that a call goes to is known, and callee is the symbol that it names, if any.
	hasDest       bool
	callee        string
	uninterpreted bool
	// isLibraryCall says that llc has made the call itself, as it does of memcpy for a large copy.
	isLibraryCall bool
	// endsThunk says that it is a call which lists no results and no mask, since it ends an outlined
	// function. It takes those of the input's call.
	endsThunk bool
	// step is the one that it belongs to, or nil for a return that is made up.
	step *step
	// loose says that a pass may move or delete it, or that it may be mistaken for another.
	loose bool
	// vague says that it may be mistaken for another without the order of keys showing it.
	vague bool
}

// An ordering says whether the world sees memory at an observer, and may change it.
type ordering uint8

const (
	ignoresMemory ordering = iota
	orders
	mayOrder
)

var (
	returnKey, callKey = keyOf("the return"), keyOf("a call")

	// fallsOff stands for the return that a last block without a terminator lacks, and afterTailCall for the callee's.
	fallsOff, afterTailCall = madeUpReturn(), madeUpReturn()
)

func madeUpReturn() step {
	in := &target.Instr{Op: &target.Opcode{Kind: target.Return}}
	return step{in: in, observer: &observer{in: in, name: "the return", key: returnKey, barrier: orders}}
}

func (obs *observer) isCall() bool {
	return obs.in.Op.Kind == target.Call || obs.in.Op.Kind == target.TailCall
}

func (obs *observer) instr() *mir.Instr { return obs.in.Instr }

// clobbers returns the registers that a call leaves undefined.
func (obs *observer) clobbers() []target.Span {
	if obs.step == nil {
		return nil
	}
	return obs.step.before
}

// byConvention reports whether operand k is in a register that the calling convention fixes.
func (obs *observer) byConvention(k int) bool {
	o := &obs.in.Operands[k]
	return o.Kind == mir.Phys && (obs.key == returnKey || obs.isCall() && o.Has(mir.Implicit))
}

// observe makes s an observer, and says which of its implicit operands it reads and writes.
func (c *compiler) observe(s *step) error {
	in := s.in
	obs := c.newObserver(in)
	obs.step = s
	switch in.Op.Kind {
	case target.Asm:
		if slices.ContainsFunc(in.Operands, c.isSpillSlot) {
			return errors.New("an operand of inline asm is in a spill slot")
		}
		c.observeAsm(s, obs)
	case target.Nop:
		if !slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsReg() }) {
			return nil
		}
		c.observeNop(s, obs)
	case target.Call, target.TailCall:
		c.observeCall(s, obs)
	case target.Return:
		obs.name, obs.barrier, c.returns = "the return", orders, true
		c.useAll(s, obs, len(in.Ops))
	case target.Trap:
		obs.name, obs.barrier = "a trap", orders
	case target.Fence:
		obs.name, obs.barrier, obs.loose = "a fence", orders, c.generic
		c.useAll(s, obs, len(in.Ops))
	}
	obs.key = keyOf(obs.name)
	if obs.isCall() && obs.hasDest {
		obs.key = callKey
	}
	s.observer, c.observers = obs, append(c.observers, obs)
	return nil
}

func (c *compiler) newObserver(in *target.Instr) *observer {
	n := len(in.Ops)
	c.observing = append(c.observing, observer{in: in, reads: c.unread[:0:n], defs: c.unread[n : n : 2*n]})
	c.unread = c.unread[2*n:]
	return &c.observing[len(c.observing)-1]
}

func (c *compiler) observeNop(s *step, obs *observer) {
	// Allocation appends operands. Those that count are the ones that the input has.
	n := len(s.in.Ops)
	if !c.input && len(c.nops) < len(c.other.nops) {
		n = min(n, len(c.other.nops[len(c.nops)].in.Ops))
	}
	obs.name, obs.loose = fmt.Sprintf("%s number %d", s.in.Opcode, len(c.nops)+1), true
	c.nops = append(c.nops, obs)
	c.useAll(s, obs, n)
}

// observeCall observes where a call goes, and its implicit operands. Its explicit def is the return address, which stays poison.
func (c *compiler) observeCall(s *step, obs *observer) {
	in := s.in
	obs.name, obs.barrier, obs.hasDest, c.calls = "a call", orders, in.Op.Eval != nil, true
	c.returns, obs.endsThunk = c.returns || in.Op.Kind == target.TailCall, in.Flags == thunkFlag
	for _, o := range in.Operands {
		if sigil, callee := symbolOf(o.Operand); callee != "" && obs.callee == "" {
			obs.callee, obs.isLibraryCall = callee, sigil == "&"
			obs.name = "the call of " + sigil + callee
			if !obs.hasDest {
				obs.hasDest, s.effects.Dest.Bits, s.effects.Dest.Poison = true, o.Address, 0
			}
		}
	}
	c.useAll(s, obs, len(in.Ops))
	explicit := func(k int) bool { return !in.Ops[k].Has(mir.Implicit) }
	if in.Op.Eval != nil {
		obs.reads = slices.DeleteFunc(obs.reads, explicit)
	}
	obs.defs = slices.DeleteFunc(obs.defs, func(k int) bool { return explicit(k) && in.Ops[k].Kind == mir.Phys && !tied(in, k) })
}

// symbolOf returns the name of the symbol in an operand, or "". The sigil is "&" for one that llc has brought in itself.
func symbolOf(o *mir.Operand) (sigil, name string) {
	if _, label, ok := strings.Cut(o.Text, "<mcsymbol "); ok && o.Kind != mir.Attr {
		return "&", mir.SymbolName("&" + strings.TrimSuffix(label, ">"))
	}
	if at := strings.IndexAny(o.Text, "@&$"); at >= 0 && (o.Kind == mir.Global || o.Kind == mir.Symbol) {
		return o.Text[at : at+1], mir.SymbolName(o.Text[at:])
	}
	return "", ""
}

// useAll has obs read and write the registers among its first n operands, but for those that the ABI speaks of.
func (c *compiler) useAll(s *step, obs *observer, n int) {
	for k := range s.in.Operands[:n] {
		switch o := &s.in.Operands[k]; {
		case !o.IsReg() || o.Role > target.Zero:
		case o.Kind == mir.Phys && s.in.Op.Kind != target.Nop && target.Overlap(o.Loc.Spans, c.reserved):
		case o.IsDef():
			s.access[k], obs.defs = write, append(obs.defs, k)
		case s.in.Op.Kind == target.Return && c.abi.Link != nil && o.Loc == &c.abi.Link.Loc:
		default:
			s.access[k], obs.reads = read, append(obs.reads, k)
		}
	}
}

// The bits of an inline asm's second operand, and the kind of group that holds an immediate.
const (
	asmHasSideEffects, asmMayLoad, asmMayStore = 1, 8, 16

	asmImmediate mir.AsmKind = 5
)

// observeAsm takes the operands from the flag words, since they may or may not be marked implicit.
func (c *compiler) observeAsm(s *step, obs *observer) {
	in := s.in
	text, info := in.AsmText(), in.Ops[1].Imm
	id, isID := strings.CutPrefix(text, "; ")
	if _, n, _ := strings.Cut(id, " "); isID {
		_, err := strconv.Atoi(n)
		isID = err == nil
	}
	obs.name, c.numbered = id, c.numbered || isID
	if !isID {
		obs.name = "asm " + strconv.Quote(text)
	}
	obs.loose = info&asmHasSideEffects == 0
	if obs.loose {
		if i := slices.IndexFunc(c.observers, func(other *observer) bool { return other.name == obs.name }); i >= 0 {
			obs.vague, c.observers[i].vague = true, true
		}
	}
	if info&asmMayStore != 0 || info&asmMayLoad != 0 && !obs.loose {
		obs.barrier = orders
	} else if info&asmMayLoad != 0 {
		obs.barrier = mayOrder
	}
	clear(s.access)
	c.groups = in.AsmGroups(c.groups[:0])
	for _, g := range c.groups {
		for k := g.First; k < g.End; k++ {
			switch o := &in.Operands[k]; {
			case g.Kind == asmImmediate && o.Kind == mir.Imm:
				obs.immediates += "[" + strconv.FormatInt(o.Imm, 10) + "]"
			case g.Kind == asmImmediate && o.Kind == mir.Global:
				obs.immediates += "[" + o.Text + "]"
			case o.Kind == mir.BlockRef:
				s.exits = append(s.exits, c.index[int(o.Imm)])
			case o.Kind == mir.Stack:
				// It may read or write the object, and a prologue turns the operand into a register and an offset.
				obs.vague, c.asmOnStack = true, true
			case !o.IsReg() || o.Role > target.Zero:
			case g.Kind == mir.AsmClobber:
				s.before = append(append(s.before, o.Loc.Spans...), o.Loc.Rest...)
			case o.IsDef():
				s.access[k], obs.defs = write, append(obs.defs, k)
			default:
				s.access[k], obs.reads = read, append(obs.reads, k)
			}
		}
	}
	c.checkAsm(s, obs)
}

// checkAsm makes poison of what the registers of an inline asm cannot hold: two outputs at once, an
// input that is also clobbered, or an input that is not where the output that it is tied to will be.
func (c *compiler) checkAsm(s *step, obs *observer) {
	in := s.in
	for i, k := range obs.defs {
		for _, j := range obs.defs[:i] {
			if a, b := in.Operands[k].Loc.Spans, in.Operands[j].Loc.Spans; target.Overlap(a, b) {
				s.after = append(s.after, target.Without(slices.Clone(a), target.Without(slices.Clone(a), b))...)
			}
		}
	}
	for _, g := range c.groups {
		for k := g.First; k < g.End; k++ {
			use := &in.Operands[k]
			if s.access[k] != read || use.Kind != mir.Phys {
				continue
			}
			if g.Tied >= 0 && g.Tied < len(c.groups) {
				if j := c.groups[g.Tied].First + k - g.First; j < len(in.Ops) && in.Ops[j].Kind == mir.Phys && in.Operands[j].Loc.Spans[0].Off != use.Loc.Spans[0].Off {
					s.addBlank(k, use.Loc.Spans)
				}
			}
			for _, other := range c.groups {
				if other.Kind == mir.AsmClobber && other.First < other.End && in.Operands[other.First].Loc != nil && use.Role == target.Data {
					s.addBlank(k, in.Operands[other.First].Loc.Spans)
				}
			}
		}
	}
}

// addBlank has operand k read as poison in some spans.
func (s *step) addBlank(k int, spans []target.Span) {
	if !target.Overlap(spans, s.in.Operands[k].Loc.Spans) {
		return
	}
	if s.blank == nil {
		s.blank = make([][]target.Span, len(s.in.Ops))
	}
	s.blank[k] = append(s.blank[k], spans...)
}
