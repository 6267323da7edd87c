package gen

import "mirfuzz/mir"

// A piece is a subregister of a tuple that is being built, and its source.
type piece struct {
	sub
	src ref
}

// pieces returns a tuple class and sources for its lanes, which may leave holes.
func (b *builder) pieces() (*class, []piece) {
	c := pick(b.ch, b.favored)
	if len(c.subs) == 0 {
		c = b.pickClass(c, c.wider...)
	}
	splat := b.use(splats, 30)
	var pieces []piece
	for off := 0; off < c.Bytes; {
		s, ok := b.subAt(c, off, splat)
		if !ok {
			return nil, nil
		}
		off += s.loc.Size
		switch {
		case len(pieces) > 0 && b.use(undefLanes, 10):
		case splat && len(pieces) > 0 && pieces[0].class == s.class:
			pieces = append(pieces, piece{s, pieces[0].src})
		case b.chance(25):
			pieces = append(pieces, piece{s, b.make(s.class)})
		default:
			pieces = append(pieces, piece{s, b.source(s.class, copyable)})
		}
	}
	return c, pieces
}

// subAt returns a subregister of c that starts at this byte.
func (b *builder) subAt(c *class, off int, single bool) (found sub, ok bool) {
	for _, s := range c.subs {
		if len(s.loc.Spans) != 1 || len(s.loc.Rest) > 0 || s.loc.Spans[0].Off != off || !b.has(s.class) {
			continue
		}
		if s.class.Lanes == 1 && !ok || s.class.Lanes > 1 && !single && b.use(wideSubregs, 20) {
			found, ok = s, true
		}
	}
	return found, ok
}

// assembleStep builds a tuple as two-address lowering leaves it:
//
//	undef %2.sub0 = COPY %0
//	%2.sub1 = COPY %1
func (b *builder) assembleStep() {
	c, pieces := b.pieces()
	if len(pieces) == 0 {
		return
	}
	reg, first := b.newReg(c).reg, b.ch.Intn(len(pieces))
	for i := range pieces {
		p := pieces[(first+i)%len(pieces)]
		dst := reg.part(p.sub)
		// Making a later source may have overwritten an earlier one.
		if dst.undef = !b.state.alive(reg); p.src.undef || b.accepts(p.src, copyable, b.on&undefLanes != 0) {
			b.copy(dst, p.src)
		}
	}
}

func subIndex(s sub) mir.Operand { return mir.Operand{Kind: mir.SubIndex, Text: "%subreg." + s.index} }

// regSequenceStep emits
//
//	%2 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
func (b *builder) regSequenceStep() {
	c, pieces := b.pieces()
	if len(pieces) == 0 {
		return
	}
	dst := b.newReg(c)
	b.write(undefCopy, dst)
	ops := []mir.Operand{b.defOp(dst)}
	for _, p := range pieces {
		ops = append(ops, b.useOp(p.src), subIndex(p.sub))
		b.state.assign(dst.reg.part(p.sub), b.state.copied(nil, p.src))
	}
	b.emit("REG_SEQUENCE", 1, ops...)
	if b.accepts(dst, copyable, false) && b.use(copyChains, 40) {
		b.chain(dst)
	}
}

func (b *builder) insertExtractStep() {
	c := pick(b.ch, b.favored)
	if len(c.subs) == 0 {
		return
	}
	s := pick(b.ch, c.subs)
	if !b.has(s.class) || s.class.Lanes > 1 && !b.use(wideSubregs, 100) {
		return
	}
	switch n := b.ch.Intn(3); {
	case n == 0 && !b.leavesSSA:
		b.extract(c, s)
	case len(s.loc.Rest) > 0 && b.chance(70):
		b.subregToReg(c, s)
	default:
		b.insert(c, s)
	}
}

// wholeSource returns a whole register to read, which these opcodes and PHIs need.
func (b *builder) wholeSource(c *class, n need) ref {
	r := b.source(c, n)
	if r.sub != "" {
		return b.copy(b.newReg(c), r)
	}
	return r
}

func (b *builder) extract(c *class, s sub) {
	src := b.wholeSource(c, value)
	dst := b.newReg(s.class)
	b.emit("EXTRACT_SUBREG", 1, b.defOp(dst), b.useOp(src), subIndex(s))
	b.write(defined, dst)
}

func (b *builder) insert(c *class, s sub) {
	var base ref
	if b.use(implicitDef, 30) {
		base = b.newReg(c)
		b.implicitDefOf(base)
	} else {
		base = b.wholeSource(c, copyable)
	}
	src := b.source(s.class, copyable)
	dst := b.newReg(c)
	b.emit("INSERT_SUBREG", 1, b.defOp(dst), b.useOp(base), b.useOp(src), subIndex(s))
	b.write(defined, dst)
	b.state.assign(dst, b.state.copied(nil, base))
	b.state.assign(dst.reg.part(s), b.state.copied(nil, src))
	b.state.fill(dst.base, s.loc.Rest, poisoned)
	for range 3 {
		if b.use(readBack|subregs, 60) {
			b.readPart(dst.reg, pick(b.ch, c.subs))
		}
	}
}

// readPart copies a part of a register, if that has a value.
func (b *builder) readPart(reg *vreg, s sub) {
	if part := reg.part(s); b.has(s.class) && b.accepts(part, value, false) && (s.class.Lanes == 1 || b.use(wideSubregs, 100)) {
		b.copy(b.newReg(s.class), part)
	}
}

// widenStep emits a SUBREG_TO_REG, which two-address lowering leaves for the coalescer.
func (b *builder) widenStep() {
	if c := pick(b.ch, b.favored); len(c.subs) > 0 {
		if s := pick(b.ch, c.subs); b.has(s.class) {
			b.subregToReg(c, s)
		}
	}
}

// declareWidened may say that in, which writes dst and zeroes the rest or leaves all undefined, defines the whole register:
//
//	undef %0.sub_32 = MOVi32imm 4, implicit-def %0
func (b *builder) declareWidened(in *mir.Instr, dst ref) {
	if dst.reg != nil && dst.undef && dst.reg.class.zeroExtends(sub{loc: dst.loc}) && b.use(widening, 50) {
		o := b.defOp(dst.reg.whole())
		o.Flags |= mir.Implicit
		in.Ops = append(in.Ops, o)
	}
}

// subregToReg widens the result of a real instruction, which alone is known to zero the rest.
func (b *builder) subregToReg(c *class, s sub) {
	producers := b.allowed(s.class.producers)
	if len(producers) == 0 || !c.zeroExtends(s) {
		return
	}
	src := b.instantiate(pick(b.ch, producers))
	if last := b.block.Instrs[len(b.block.Instrs)-1]; src.reg == nil || src.sub != "" || last.Opcode == "COPY" || last.NumDefs == 0 || last.Ops[0].Text != src.name {
		return
	}
	dst := b.newReg(c)
	b.emit("SUBREG_TO_REG", 1, b.defOp(dst), imm(0), b.useOp(src), subIndex(s))
	low, _ := b.state.levels(src)
	b.write(low, dst)
}
