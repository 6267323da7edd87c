package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// instantiate emits a shape, and returns the last value that it defines.
func (b *builder) instantiate(s *shape) (result ref) {
	if s.calls && b.form == target.Physical && (b.loops > 0 || len(b.held) > 0) {
		return ref{} // it would clobber registers that earlier instructions expect to stay live
	}
	b.used |= s.features
	var srcBuf, dstBuf [6]ref
	srcs, dsts := append(srcBuf[:0], make([]ref, len(s.holes))...), append(dstBuf[:0], make([]ref, len(s.holes))...)
	outcome := b.shapeSources(s, srcs)
	for _, si := range s.instrs {
		defs := make([]ref, 0, 4)
		var opsBuf [12]mir.Operand
		ops := append(opsBuf[:0], si.Ops...)
		for k, slot := range si.slots {
			switch {
			case slot.fill != nil:
				ops[k] = slot.fill(b.ch)
			case slot.hole < 0:
			case ops[k].IsDef():
				dsts[slot.hole] = b.shapeDest(s, slot.hole, srcs, defs)
				defs = append(defs, dsts[slot.hole])
				ops[k] = withFlags(b.defOp(dsts[slot.hole]), ops[k])
			default:
				ops[k] = withFlags(b.useOp(srcs[slot.hole]), ops[k])
			}
		}
		b.emitShape(s, si, ops, defs, outcome)
		for k, slot := range si.slots {
			if slot.hole < 0 || !si.Ops[k].IsDef() {
				continue
			}
			r := dsts[slot.hole]
			if r.undef, srcs[slot.hole] = false, r; !s.holes[slot.hole].temp {
				result = r
			} else if r.reg != nil {
				b.state[r.base-1] = undefined // hidden from all that follows
				b.unread = slices.DeleteFunc(b.unread, func(u ref) bool { return u.reg == r.reg })
			}
			srcs[slot.hole].undef = false
		}
	}
	return result
}

func withFlags(o, from mir.Operand) mir.Operand {
	if o.Flags |= from.Flags; o.Has(mir.Implicit) {
		o.Flags &^= mir.Renamable
	}
	return o
}

// shapeSources finds the shape's inputs, and returns the level of what is computed from them.
func (b *builder) shapeSources(s *shape, srcs []ref) level {
	for i, h := range s.holes {
		switch {
		case !h.read:
		case h.name == "%p" && b.pointer.class == h.class && b.accepts(b.pointer, value, false) && b.chance(70):
			srcs[i] = b.pointer
		case h.name == "%p":
			b.pointer = b.source(h.class, value)
			srcs[i] = b.pointer
		case h.def && !b.isSSA():
			srcs[i] = b.tiedSource(h.class)
		case s.result == nil && !s.calls || h.name == "%i" || b.form == target.Generic && !b.chance(10):
			// The latest value would else be both operands of every other instruction, which folds away.
			if srcs[i] = b.source(h.class, value); b.form == target.Generic && slices.Contains(srcs[:i], srcs[i]) && b.chance(75) {
				srcs[i] = b.make(h.class)
			}
		default:
			srcs[i] = b.source(h.class, observed)
		}
	}
	outcome := defined
	for i, h := range s.holes {
		if !h.read {
			continue
		}
		n := observed
		if h.name == "%p" || h.name == "%i" {
			n = value
		}
		if !srcs[i].undef && !b.accepts(srcs[i], n, b.on&undefLanes != 0) { // overwritten by a later one
			srcs[i] = b.fresh(h.class)
			b.opaque(srcs[i])
		}
		if low, _ := b.state.levels(srcs[i]); low < defined || srcs[i].undef {
			outcome = poisoned
		}
	}
	return outcome
}

// tiedSource returns a value that may be overwritten in place.
func (b *builder) tiedSource(c *class) ref {
	src := b.source(c, observed)
	inPlace := writable(src) && (src.sub == "" || b.on&partialDefs != 0 && !src.undef)
	if inPlace && (b.form == target.Physical || src.undef || b.use(redefine, 60)) {
		return src
	}
	return b.copy(b.newReg(c), src)
}

func (b *builder) shapeDest(s *shape, i int, srcs, others []ref) ref {
	h := s.holes[i]
	if h.read && !b.isSSA() {
		r := srcs[i]
		r.undef = false
		return r
	}
	plain := len(s.instrs) == 1 && len(others) == 0
	if plain && b.form&(target.SSA|target.Virtual) != 0 && len(h.class.regs) > 0 && !h.read && b.use(physCopies, 15) {
		if p, ok := b.findPhys(h.class, value); ok {
			return p
		}
		return pick(b.ch, h.class.regs)
	}
	if plain {
		return b.dest(h.class)
	}
	r := b.fresh(h.class)
	for _, other := range h.class.regs {
		if r.reg != nil || !overlapsAny(r, others) && !overlapsAny(r, s.fixed) && !slices.ContainsFunc(srcs, func(src ref) bool { return src.loc != nil && src.overlaps(r) }) {
			break
		}
		r = other
	}
	return r
}

func (b *builder) emitShape(s *shape, si shapeInstr, ops []mir.Operand, defs []ref, outcome level) {
	if si.Opcode == "OPAQUE" {
		if len(defs) == 0 {
			defs = append(defs, b.physRef(nil, ops[0].Text))
		}
		b.opaque(defs[0])
		return
	}
	in := b.emit(si.Opcode, si.NumDefs, ops...)
	in.Flags, in.Mem = si.Flags, si.Mem
	for _, o := range ops {
		switch {
		case o.Kind == mir.RegMask:
			mask, _ := b.target.Mask(o.Text)
			b.state.fill(0, target.Without([]target.Span{{Len: b.target.FileSize()}}, mask.Always), undefined)
		case o.Kind == mir.Phys && o.IsDef() && slices.ContainsFunc(s.fixed, func(r ref) bool { return r.name == o.Text }):
			loc := b.target.Phys(o.Text).Loc
			b.state.fill(0, loc.Spans, poisoned)
			b.state.fill(0, loc.Rest, undefCopy)
			if o.Has(mir.Dead) {
				b.state.fill(0, slices.Concat(loc.Spans, loc.Rest), undefined)
			}
		}
	}
	b.write(outcome, defs...)
	if len(defs) == 1 && len(s.instrs) == 1 {
		b.implicitDef(in, defs[0], outcome == defined && si.Opcode != "COPY")
		if si.Opcode != "COPY" {
			b.declareWidened(in, defs[0])
		}
	}
}
