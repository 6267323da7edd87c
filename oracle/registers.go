package oracle

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// matchLastWrites compares the physical registers that a run leaves behind, as far as the passes
// may not delete a write of one.
func (c *comparison) matchLastWrites() *Mismatch {
	for bi := 0; c.passes == KeepingDeadValues && bi < len(c.in.code.Blocks); bi++ {
		if m := c.matchRegisters(c.in.code.Blocks[bi].Instrs); m != nil {
			return m
		}
	}
	c.byTail = c.byTail || c.passes == KeepingPhysicalWrites && !c.compared && c.in.code.HasVirtual
	if c.byTail {
		return c.matchRegisters(tail(c.in.code.Blocks[c.in.index[c.in.block.id]].Instrs))
	}
	return nil
}

// tail returns a block's instructions from the last that names a virtual register. No allocator has
// a use for a physical register that one of them writes.
func tail(instrs []target.Instr) []target.Instr {
	for i, in := range slices.Backward(instrs) {
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Virt }) {
			return instrs[i:]
		}
	}
	return instrs
}

// matchRegisters compares the registers that some of the input's instructions define. One that the output
// ends or writes once more was a temporary of an expansion, which may take any register that nothing reads.
func (c *comparison) matchRegisters(instrs []target.Instr) *Mismatch {
	for _, in := range instrs {
		for k := range in.Operands {
			o := &in.Operands[k]
			if o.Kind != mir.Phys || !o.IsDef() || o.Loc == nil || o.Role != target.Data {
				continue
			}
			want, got := c.in.appendRegisters(target.Value{}, o.Loc.Spans), c.out.appendRegisters(target.Value{}, o.Loc.Spans)
			c.compared = c.compared || anyDefined(want) && anyDefined(got)
			m := differ(want, got, false)
			if m != nil && c.endsInOutput(o.Loc) {
				m = differ(want, got, true)
			}
			if m != nil && (c.passes != KeepingDeadValues || !c.isTemporary(o.Loc, m.Lane)) {
				m.Observer, m.Before, m.Operand, m.Register = "the exit", in.Instr, k, o.Text
				return m
			}
		}
	}
	return nil
}

// endsInOutput reports whether a killed or dead flag, or an IMPLICIT_DEF, may have ended a part of loc.
func (c *comparison) endsInOutput(loc *target.Loc) bool {
	for _, b := range c.out.code.Blocks {
		for _, in := range b.Instrs {
			for _, o := range in.Operands {
				if o.Loc != nil && (o.Has(mir.Killed|mir.Dead) || o.IsDef() && in.Op != nil && in.Op.Kind == target.Pseudo) && target.Overlap(o.Loc.Spans, loc.Spans) {
					return true
				}
			}
		}
	}
	return false
}

// isTemporary reports whether more instructions write a lane of loc in the output than in the input.
func (c *comparison) isTemporary(loc *target.Loc, lane int) bool {
	at := []target.Span{{Off: loc.Spans[0].Off + lane*laneSize, Len: 1}}
	writes := func(code *target.Code) (n int) {
		for _, b := range code.Blocks {
			for _, in := range b.Instrs {
				if in.NumDefs > 0 && in.Operands[0].Loc != nil && !isIdentity(&in) && target.Overlap(in.Operands[0].Loc.Spans, at) {
					n++
				}
			}
		}
		return n
	}
	return len(loc.Spans) == 1 && writes(c.out.code) > writes(c.in.code)
}

// isIdentity reports whether in copies a register to itself, which an expansion may drop.
func isIdentity(in *target.Instr) bool {
	return in.Op != nil && (in.Op.Kind == target.Copy || in.Op.Kind == target.Kill) && len(in.Ops) > 1 && in.Ops[0].Text == in.Ops[1].Text && in.Ops[0].Sub == in.Ops[1].Sub
}

// overwritesSpare reports whether an allocated input reads a register that llc may reserve, and the
// passes have used it as a temporary.
func (c *comparison) overwritesSpare() bool {
	code := c.in.code
	return !code.HasVirtual && slices.ContainsFunc(code.Target.Spare(), func(spare *target.PhysReg) bool {
		reads := func(o target.Operand) bool {
			return o.Reads() && o.Loc != nil && target.Overlap(o.Loc.Spans, spare.Spans)
		}
		return c.isTemporary(&spare.Loc, 0) && slices.ContainsFunc(code.Blocks, func(b target.Block) bool {
			return slices.ContainsFunc(b.Instrs, func(in target.Instr) bool { return slices.ContainsFunc(in.Operands, reads) })
		})
	})
}
