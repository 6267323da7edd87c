package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// addLiveness marks most last uses "killed" and most unread defs "dead", if flags is set. It writes
// the live-in lists of the physical form, if lists is set.
func (b *builder) addLiveness(flags, lists bool) {
	blocks := b.f.Blocks
	ends, size := b.findExtents()
	words := len(target.NewByteSet(size))
	sets := make(target.ByteSet, words*(2*len(blocks)+2))
	set := func(i int) target.ByteSet { return sets[words*i:][:words] }
	in, out := set, func(bi int) target.ByteSet { return set(len(blocks) + bi) }
	live, onEdge := set(2*len(blocks)), set(2*len(blocks)+1)
	// walk leaves in live what is live into a block.
	walk := func(bi int, flags bool) {
		copy(live, out(bi))
		end := ends[bi+1]
		for _, instr := range slices.Backward(blocks[bi].Instrs) {
			end -= len(instr.Ops)
			if instr.IsDebug() || instr.Opcode == "BUNDLE" {
				continue
			}
			if flags && !instr.IsPHI() && !instr.Bundled {
				b.flag(instr, b.extents[end:], live)
			}
			stepBack(live, instr, b.extents[end:])
		}
	}
	transfer := func(bi int) {
		walk(bi, false)
		copy(in(bi), live)
	}
	merge := func(succ, pred int) bool {
		copy(onEdge, live)
		addPhiUses(onEdge, blocks[succ], b.extents[ends[succ]:], pred)
		return out(pred).Meet(onEdge, true)
	}
	if len(blocks) > 1 {
		graph := mir.NewGraph(b.f, target.IsBarrier)
		graph.Solver().Solve(mir.Backward, graph.All(mir.Backward), transfer, merge)
	}
	for bi, block := range blocks {
		if flags {
			walk(bi, true)
		}
		if bi > 0 && lists {
			b.listLiveIns(block, in(bi), b.entries[bi])
		}
	}
}

// findExtents fills b.extents with what liveness sees of each operand of the function, in order.
// A virtual register is live as a whole, so it takes one byte, after the physical registers.
// The operands of block i are those from ends[i] to ends[i+1], and size bytes hold them all.
func (b *builder) findExtents() (ends []int, size int) {
	ends, size = make([]int, 1, len(b.f.Blocks)+1), b.target.FileSize()
	var spans []target.Span
	for _, block := range b.f.Blocks {
		for _, in := range block.Instrs {
			for k := range in.Ops {
				var extent []target.Span
				if n, ok := in.Ops[k].Number(); ok {
					extent = carve(&spans, 1)
					extent[0], size = target.Span{Off: b.target.FileSize() + n, Len: 1}, max(size, b.target.FileSize()+n+1)
				} else if in.Ops[k].Kind == mir.Phys {
					extent = b.physExtent(in.Ops[k].Text)
				}
				b.extents = append(b.extents, extent)
			}
		}
		ends = append(ends, len(b.extents))
	}
	return ends, size
}

// physExtent returns the bytes that a write to a register touches, or nil if it takes no flags.
func (b *builder) physExtent(name string) []target.Span {
	switch r := b.target.Phys(name); {
	case r.Role > target.Status:
		return nil
	case len(r.Rest) == 0:
		return r.Spans
	default:
		return slices.Concat(r.Spans, r.Rest)
	}
}

// addPhiUses adds what the PHIs of a block read on the way from block from.
func addPhiUses(live target.ByteSet, b *mir.Block, extents [][]target.Span, from int) {
	for _, in := range b.Instrs {
		if !in.IsPHI() {
			return
		}
		for k := 1; k < len(in.Ops); k += 2 {
			if in.Ops[k+1].Imm == int64(from) && in.Ops[k].Reads() {
				live.Put(extents[k], true)
			}
		}
		extents = extents[len(in.Ops):]
	}
}

// stepBack moves live from after an instruction to before it.
func stepBack(live target.ByteSet, in *mir.Instr, extents [][]target.Span) {
	for k := range in.Ops {
		if in.Ops[k].IsDef() {
			live.Put(extents[k], false)
		}
	}
	for k := range in.Ops {
		if in.Ops[k].Reads() && !in.IsPHI() {
			live.Put(extents[k], true)
		}
	}
}

// flag marks the operands of in, given what is live after it.
func (b *builder) flag(in *mir.Instr, extents [][]target.Span, live target.ByteSet) {
	for k := range in.Ops {
		o := &in.Ops[k]
		if extents[k] == nil || o.IsUse() && o.Has(mir.Undef) {
			continue
		}
		if needed, _ := live.Has(extents[k]); needed || b.chance(15) {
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
func redefines(in *mir.Instr, use *mir.Operand) bool {
	return use.Kind == mir.Virt && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsDef() && o.Text == use.Text })
}

// listLiveIns lists the registers that are read later and defined on every way in.
func (b *builder) listLiveIns(block *mir.Block, live target.ByteSet, entry state) {
	listed := make([]ref, 0, 16)
	for _, refs := range [][]ref{b.singles, b.tupleOnly, b.held} {
		for _, r := range refs {
			if needed, _ := live.Has(r.loc.Spans); !needed {
				continue
			}
			if low, _ := entry.levels(r); low >= undefCopy && !overlapsAny(r, listed) {
				listed, block.LiveIns = append(listed, r), append(block.LiveIns, mir.LiveIn{Reg: r.name})
			}
		}
	}
}
