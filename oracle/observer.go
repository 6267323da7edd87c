package oracle

import (
	"fmt"
	"hash/fnv"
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
	slot int    // the index in its program of the first observer with this key
	// reads are the operands that it observes.
	reads []int
	// bytes, unless it is nil, says how much of each counts. They are then matched in order.
	bytes []int
	// floats says that a pass may move it past others that float.
	floats bool
	// loose says that a pass may move or delete it, or that it may be mistaken for another.
	loose bool
	// vague says that it may be mistaken for another without the order of keys showing it.
	vague bool
}

// observe makes s an observer, and says which of its implicit operands it reads and writes.
func (c *compiler) observe(s *step) error {
	in := s.in
	obs := c.newObserver(in)
	switch in.Op.Kind {
	case target.Asm:
		if c.foldsSpill(in) {
			return fmt.Errorf("an operand of inline asm is in a spill slot")
		}
		c.observeAsm(s, obs)
	case target.Nop:
		if !hasRegisters(in) {
			return nil
		}
		// Allocation appends operands. Those that count are the ones that the input has.
		n := len(in.Ops)
		if !c.input {
			if c.theirs == nil {
				c.theirs = c.other.nops()
			}
			if len(c.nops) < len(c.theirs) {
				n = min(n, len(c.theirs[len(c.nops)].in.Ops))
			}
		}
		obs.name, obs.loose = fmt.Sprintf("%s number %d", in.Opcode, len(c.nops)+1), true
		c.nops = append(c.nops, obs)
		useAll(s, obs, n)
	case target.Call:
		obs.name = "a call"
		for _, o := range in.Ops {
			if o.Kind == mir.Global || o.Kind == mir.Symbol {
				obs.name = "the call of " + strings.ReplaceAll(o.Text[strings.IndexAny(o.Text, "@&$"):], `"`, "")
			}
		}
		useAll(s, obs, len(in.Ops))
	case target.Return:
		obs.name = "the return"
		useAll(s, obs, len(in.Ops))
	}
	obs.key = keyOf(obs.name)
	c.addObserver(s, obs)
	return nil
}

func (c *compiler) newObserver(in *target.Instr) *observer {
	c.observing = append(c.observing, observer{in: in, reads: c.unread[:0:len(in.Ops)]})
	c.unread = c.unread[len(in.Ops):]
	return &c.observing[len(c.observing)-1]
}

func (c *compiler) addObserver(s *step, obs *observer) {
	var known bool
	if obs.slot, known = c.slots[obs.key]; !known {
		obs.slot, c.slots[obs.key] = len(c.observers), len(c.observers)
	}
	s.observer, c.observers = obs, append(c.observers, obs)
}

func keyOf(name string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name))
	return h.Sum64()
}

var returnKey = keyOf("the return")

func hasRegisters(in *target.Instr) bool {
	for i := range in.Ops {
		if in.Ops[i].IsReg() {
			return true
		}
	}
	return false
}

// useAll has obs read and write all registers among its first n operands.
func useAll(s *step, obs *observer, n int) {
	for k := range s.in.Operands[:n] {
		switch o := &s.in.Operands[k]; {
		case !o.IsReg() || o.Role > target.Zero:
		case o.IsDef():
			s.access[k] = write
		default:
			s.access[k], obs.reads = read, append(obs.reads, k)
		}
	}
}

func (c *compiler) foldsSpill(in *target.Instr) bool {
	for k := range in.Ops {
		if o := &in.Ops[k]; o.Kind == mir.Stack && spillSlots(c.code.Func)[o.Imm] {
			return true
		}
	}
	return false
}

// observeAsm takes the operands from the flag words, since they may or may not be marked implicit.
func (c *compiler) observeAsm(s *step, obs *observer) {
	in := s.in
	const hasSideEffects = 1
	text := in.AsmText()
	id, isID := strings.CutPrefix(text, "; ")
	if _, n, _ := strings.Cut(id, " "); isID {
		_, err := strconv.Atoi(n)
		isID = err == nil
	}
	if obs.name, c.numbered = id, c.numbered || isID; !isID {
		obs.name = "asm " + strconv.Quote(text)
	}
	if obs.loose = in.Ops[1].Imm&hasSideEffects == 0; obs.loose {
		for _, other := range c.observers {
			if other.name == obs.name {
				obs.vague, other.vague = true, true
				break
			}
		}
	}
	clear(s.access)
	c.groups = in.AsmGroups(c.groups[:0])
	for _, g := range c.groups {
		for k := g.First; k < g.End; k++ {
			switch o := &in.Operands[k]; {
			case !o.IsReg() || o.Role > target.Zero:
			case g.Kind == mir.AsmClobber:
				s.before = append(append(s.before, o.Loc.Spans...), o.Loc.Rest...)
			case o.IsDef():
				s.access[k] = write
			default:
				s.access[k], obs.reads = read, append(obs.reads, k)
			}
		}
	}
}

func (p *program) nops() []*observer {
	var nops []*observer
	for _, obs := range p.observers {
		if obs.in.Op.Kind == target.Nop {
			nops = append(nops, obs)
		}
	}
	return nops
}

// counterpart returns the operand of out that stands for operand k of in, or -1 if it is a
// physical register that the calling convention fixes. ok is false if there is none.
func counterpart(in, out *target.Instr, k int) (j int, ok bool) {
	o := &in.Operands[k]
	if in.Op.Kind == target.Call || in.Op.Kind == target.Return {
		if o.Kind == mir.Phys && o.Has(mir.Implicit) {
			return -1, true
		}
		if in.Opcode != out.Opcode {
			return 0, false
		}
	}
	return k, k < len(out.Ops) && out.Ops[k].IsUse() && out.Operands[k].Loc.Size >= o.Loc.Size
}
