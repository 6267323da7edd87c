package target

import (
	"errors"
	"slices"

	"mirfuzz/mir"
)

// learned holds the moves, spills and reloads that a backend was seen to emit. An instruction that
// differs from one only in the registers that it moves does the same.
type learned struct {
	// patterns holds explicit operands by opcode. In them, "%d" is written and "%s" is read.
	patterns map[string][][]mir.Operand
	// sameByteOrder says that the target is little-endian, as the oracle's memory is.
	sameByteOrder bool
}

func learn(d *Description) *learned {
	l := &learned{patterns: map[string][][]mir.Operand{}, sameByteOrder: !d.isBigEndian()}
	for _, text := range slices.Concat(d.Examples["move"], d.Examples["spill"], d.Examples["reload"]) {
		in := ParseShape(text)[0]
		l.patterns[in.Opcode] = append(l.patterns[in.Opcode], in.Ops[:countExplicit(in.Ops)])
	}
	return l
}

func countExplicit(ops []mir.Operand) int {
	if k := slices.IndexFunc(ops, func(o mir.Operand) bool { return o.Has(mir.Implicit) || o.Kind == mir.Attr }); k >= 0 {
		return k
	}
	return len(ops)
}

// A transfer says which operands an instruction writes and reads, and which names its slot. That is -1 in a move.
type transfer struct {
	writes, reads []int
	slot          int
}

// match returns what in transfers, if it fits a pattern.
func (l *learned) match(in *Instr) (transfer, bool) {
patterns:
	for _, pattern := range l.patterns[in.Opcode] {
		if len(pattern) != countExplicit(in.Ops) {
			continue
		}
		tr := transfer{slot: -1}
		for k, want := range pattern {
			switch got := &in.Operands[k]; {
			case want.Kind == mir.Virt && got.Loc != nil && got.IsReg() && got.IsDef() == want.IsDef():
				if want.IsDef() {
					tr.writes = append(tr.writes, k)
				} else if want.Text == "%s" {
					tr.reads = append(tr.reads, k)
				}
			case want.Kind == mir.Stack && got.Kind == mir.Stack:
				tr.slot = k
			case want.Kind != got.Kind || want.Kind == mir.Virt || want.Imm != got.Imm || want.Kind == mir.Phys && want.Text != got.Text:
				continue patterns
			}
		}
		return tr, true
	}
	return transfer{}, false
}

// recognize gives a meaning to the moves, spills and reloads of c that have none. A nil l knows none.
func (l *learned) recognize(c *Code) {
	if l == nil {
		return
	}
	var objects []mir.StackObject
	for _, b := range c.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			tr, ok := l.match(in)
			switch {
			case !ok || in.Op != nil:
			case tr.slot < 0:
				in.Op = moveOpcode(in, tr)
			default:
				if objects == nil {
					objects, _ = c.Func.StackObjects() // the oracle reports bad ones
				}
				// Uninterpreted instructions may reach any other object, through a pointer.
				if o := &in.Ops[tr.slot]; o.Text[1] == 's' && slices.ContainsFunc(objects, func(slot mir.StackObject) bool {
					return !slot.Fixed && slot.ID == int(o.Imm) && slot.Type == "spill-slot"
				}) {
					in.Op = spillOpcode(c.Target, in, tr)
				}
			}
		}
	}
}

// moveOpcode returns nil unless in has one source, as wide as its def. It may name that twice, as an OR does.
func moveOpcode(in *Instr, tr transfer) *Opcode {
	if len(tr.writes) != 1 || len(tr.reads) == 0 {
		return nil
	}
	to, from := tr.writes[0], tr.reads[0]
	for _, k := range tr.reads {
		if o := &in.Operands[k]; o.Text != in.Ops[from].Text || o.Sub != in.Ops[from].Sub || o.Loc.Size != in.Operands[to].Loc.Size {
			return nil
		}
	}
	return &Opcode{Kind: Move, Eval: func(x *Exec) { x.Values[to].Copy(x.Values[from]) }}
}

// sizes returns how many bytes each register of a spill or a reload moves.
func (tr transfer) sizes(t *Target, in *Instr) (sizes []int) {
	desc := t.Describe(in.Opcode)
	for _, k := range slices.Concat(tr.writes, tr.reads) {
		n := in.Operands[k].Loc.Size
		if desc != nil && k < len(desc.Bytes) && desc.Bytes[k] > 0 {
			n = min(n, desc.Bytes[k])
		}
		sizes = append(sizes, n)
	}
	return sizes
}

// spillOpcode lays the registers of in side by side in its slot.
func spillOpcode(t *Target, in *Instr, tr transfer) *Opcode {
	if len(tr.writes) > 0 == (len(tr.reads) > 0) {
		return nil
	}
	regs, sizes := slices.Concat(tr.writes, tr.reads), tr.sizes(t, in)
	return &Opcode{Kind: Move, Eval: func(x *Exec) {
		addr := x.Instr.Operands[tr.slot].Address
		for i, k := range regs {
			if v := x.Values[k].Slice(0, sizes[i]); len(tr.writes) > 0 {
				x.Memory.Load(addr, v)
			} else {
				x.Memory.Store(addr, v)
			}
			addr += uint64(sizes[i])
		}
	}}
}

// checkSlots refuses a big-endian function that reloads another number of bytes than it spills, since
// only then does the order of bytes in a slot show.
func (l *learned) checkSlots(c *Code) error {
	if l.sameByteOrder {
		return nil
	}
	type access struct{ slot, bytes int }
	var spills, reloads []access
	for _, b := range c.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			tr, ok := l.match(in)
			if !ok || tr.slot < 0 || in.Op == nil {
				continue
			}
			a := access{slot: int(in.Ops[tr.slot].Imm)}
			for _, n := range tr.sizes(c.Target, in) {
				a.bytes += n
			}
			if len(tr.writes) > 0 {
				reloads = append(reloads, a)
			} else if !slices.Contains(spills, a) {
				spills = append(spills, a)
			}
		}
	}
	for _, a := range reloads {
		if !slices.Contains(spills, a) && slices.ContainsFunc(spills, func(other access) bool { return other.slot == a.slot }) {
			return errors.New("a part of a spill slot is reloaded, which is modelled only as little-endian")
		}
	}
	return nil
}
