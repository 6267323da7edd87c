package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// addLiveness writes the live-in lists of the physical form and, if flags is set, marks most last
// uses "killed" and most unread defs "dead".
func (b *builder) addLiveness(flags bool) {
	code, graph := b.target.Resolve(b.f), b.f.Graph()
	in := make([]target.ByteSet, len(code.Blocks))
	for i := range in {
		in[i] = target.NewByteSet(code.Size)
	}
	live := target.NewByteSet(code.Size)
	walk := func(bi int, visit func(*target.Instr)) {
		clear(live)
		for _, succ := range graph.Succs[bi] {
			live.Meet(in[succ], true)
			addPhiUses(live, &code.Blocks[succ], code.Blocks[bi].ID)
		}
		instrs := code.Blocks[bi].Instrs
		for i := len(instrs) - 1; i >= 0; i-- {
			if visit != nil {
				visit(&instrs[i])
			}
			b.stepBack(live, &instrs[i])
		}
	}
	for changed := len(in) > 1; changed; {
		changed = false
		for bi := len(in) - 1; bi > 0; bi-- {
			walk(bi, nil)
			changed = in[bi].Meet(live, true) || changed
		}
	}
	for bi := range code.Blocks {
		if flags {
			walk(bi, func(in *target.Instr) { b.flag(in, live) })
		}
		if bi > 0 && b.form == target.Physical {
			b.listLiveIns(b.f.Blocks[bi], in[bi], b.entries[bi])
		}
	}
}

// extent is what liveness sees of an operand: a virtual register is live as a whole.
func extent(o *target.Operand) []target.Span {
	if o.Kind == mir.Virt {
		return []target.Span{o.Whole}
	}
	if len(o.Loc.Rest) == 0 {
		return o.Loc.Spans
	}
	return slices.Concat(o.Loc.Spans, o.Loc.Rest)
}

func addPhiUses(live target.ByteSet, b *target.Block, from int) {
	for _, in := range b.Instrs {
		for k := 1; in.IsPHI() && k < len(in.Ops); k += 2 {
			if in.Ops[k+1].Imm == int64(from) && in.Ops[k].Reads() {
				live.Put(extent(&in.Operands[k]), true)
			}
		}
	}
}

// stepBack moves live from after an instruction to before it.
func (b *builder) stepBack(live target.ByteSet, in *target.Instr) {
	if in.IsDebug() || in.Opcode == "BUNDLE" {
		return
	}
	for k := range in.Operands {
		if o := &in.Operands[k]; o.IsDef() {
			live.Put(extent(o), false)
		}
	}
	for k := range in.Operands {
		if o := &in.Operands[k]; o.Reads() && !in.IsPHI() {
			live.Put(extent(o), true)
		}
	}
}

// flag marks the operands of in, given what is live after it.
func (b *builder) flag(in *target.Instr, live target.ByteSet) {
	if in.IsDebug() || in.IsPHI() || in.Bundled || in.Opcode == "BUNDLE" {
		return
	}
	for k := range in.Operands {
		o := &in.Operands[k]
		if !o.IsReg() || o.Role > target.Status || o.IsUse() && o.Has(mir.Undef) {
			continue
		}
		if needed, _ := live.Has(extent(o)); needed || b.chance(15) {
			continue
		}
		if o.IsDef() {
			o.Flags |= mir.Dead
		} else if !redefines(in, o) {
			o.Flags |= mir.Killed
		}
	}
}

// redefines reports whether in writes the virtual register of a use, which then does not end there.
func redefines(in *target.Instr, use *target.Operand) bool {
	return use.Kind == mir.Virt && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsDef() && o.Text == use.Text })
}

// listLiveIns lists the registers that are read later and defined on every way in.
func (b *builder) listLiveIns(block *mir.Block, live target.ByteSet, entry state) {
	var listed []ref
	for _, r := range slices.Concat(b.singles, b.held) {
		low, _ := entry.levels(r)
		if needed, _ := live.Has(r.loc.Spans); needed && low >= hollow && !overlapsAny(r, listed) {
			listed, block.LiveIns = append(listed, r), append(block.LiveIns, mir.LiveIn{Reg: r.name})
		}
	}
}
