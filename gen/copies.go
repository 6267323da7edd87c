package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// copy emits dst = COPY src, and returns dst as a source.
func (b *builder) copy(dst, src ref) ref {
	var buf [128]level
	levels := b.state.copied(buf[:0], src)
	in := b.emit("COPY", 1, b.defOp(dst), b.useOp(src))
	b.implicitUse(in, src)
	b.write(defined, dst)
	b.state.assign(dst, levels)
	b.implicitDef(in, dst, false)
	dst.undef = false
	return dst
}

// copyDest returns a destination for a copy of src that is not src itself.
func (b *builder) copyDest(src ref) ref {
	c := src.class
	if b.chance(45) {
		c = b.pickClass(c, c.to...)
	}
	dst := b.dest(c)
	for tries := 0; dst.name == src.name && dst.sub == src.sub; tries++ {
		if dst = b.fresh(c); tries > 0 {
			dst = c.regs[tries%len(c.regs)]
		}
	}
	return dst
}

func (b *builder) copyStep() {
	src := b.anySource(copyable)
	b.copy(b.copyDest(src), src)
}

// repeatStep copies one source twice, so that a pass may take the second copy to be redundant:
//
//	$rax = COPY undef $rdi
//	$rax = COPY $rdi
func (b *builder) repeatStep() {
	src := b.anySource(copyable)
	first, dst := src, b.copyDest(src)
	first.undef = src.undef || b.use(undefUses, 40)
	if dst = b.copy(dst, first); b.chance(50) && b.observable(dst) && (dst.sub == "" || b.use(subregs, 100)) {
		b.observe(dst)
	}
	if b.form != target.Physical {
		dst = b.fresh(dst.class)
	}
	if src.undef || b.accepts(src, copyable, false) {
		b.copy(dst, src)
	}
}

// identityStep emits
//
//	%0.sub1 = COPY %0.sub1
func (b *builder) identityStep() {
	src := b.anySource(copyable)
	if dst := src; !src.undef && writable(src) && (src.sub == "" || b.use(partialDefs, 100)) {
		dst.undef = dst.sub != "" && b.mayUndefine() && b.chance(15)
		b.copy(dst, src)
	}
}

// chainStep hands a value along, and often back to where it came from:
//
//	undef %1.sub1 = COPY %0
//	%2 = COPY %1
//	%0 = COPY %2.sub1
func (b *builder) chainStep() { b.chain(b.anySource(copyable)) }

func (b *builder) chain(origin ref) {
	cur := origin
	for range 1 + b.ch.Intn(4) {
		switch {
		case cur.sub != "" && !cur.undef && b.chance(55) && b.accepts(cur.reg.whole(), copyable, false):
			cur = b.carry(cur)
		case len(cur.class.regs) > 0 && b.accepts(cur, value, false) && b.use(physCopies, 20):
			p := b.copy(pick(b.ch, cur.class.regs), cur)
			cur = b.copy(b.dest(cur.class), p)
		default:
			cur = b.copy(b.copyDest(cur), cur)
		}
		if cur.sub != "" && !b.use(subregs, 100) || !b.accepts(cur, copyable, false) {
			return
		}
	}
	mayReturn := b.form == target.Physical || b.on&redefine != 0 && (origin.sub == "" || b.on&partialDefs != 0)
	if mayReturn && !origin.undef && writable(origin) && cur.class == origin.class && cur != origin && b.chance(50) {
		b.used |= redefine & b.on
		b.copy(origin, cur)
	}
}

// carry copies the whole register that part belongs to, and returns that part of the copy.
func (b *builder) carry(part ref) ref {
	whole := part.reg.whole()
	dst := b.dest(whole.class)
	if dst.sub != "" || dst.reg == part.reg {
		dst = b.newReg(whole.class)
	}
	b.copy(dst, whole)
	return dst.reg.part(sub{part.sub, part.class, part.loc})
}

// physStep copies from or to a physical register, or gives one a new value.
func (b *builder) physStep() {
	c := b.anyClass()
	if len(c.regs) == 0 {
		return
	}
	p, live := b.findPhys(c, value)
	switch n := b.ch.Intn(10); {
	case n < 5:
		b.copyFromPhys(b.dest(b.pickClass(c, c.to...)), c)
	case live && n < 6:
		b.asm(nil, []ref{p}, 0)
	case live && n < 8:
		b.overwrite(p)
	default:
		b.overwrite(pick(b.ch, c.regs))
	}
}

// copyFromPhys copies a physical register of class c to dst. It often writes that register again
// at once, so that a pass which looks through the copy finds another value:
//
//	%0 = COPY $vgpr0
//	$vgpr0 = COPY %1
func (b *builder) copyFromPhys(dst ref, c *class) ref {
	p, live := b.findPhys(c, value)
	if !live {
		p = pick(b.ch, c.regs)
		b.opaque(p)
	}
	dst = b.copy(dst, p)
	if b.chance(45) {
		b.overwrite(p)
	}
	return dst
}

// overwrite gives a physical register a new value, and changes no virtual register that has one.
func (b *builder) overwrite(p ref) {
	src, ok := b.find(b.pickClass(p.class, p.class.from...), value)
	if ok && b.chance(70) {
		b.copy(p, src)
	} else {
		b.opaque(p)
	}
}

func (b *builder) implicitDefStep() { b.implicitDefOf(b.dest(b.anyClass())) }

func (b *builder) implicitDefOf(dst ref) {
	b.declareWidened(b.emit(implicitDefOpcode(dst.class.Type), 1, b.defOp(dst)), dst)
	b.write(poisoned, dst)
}

// implicitUse may have in read a tuple around src, as the moves of an expanded copy do.
func (b *builder) implicitUse(in *mir.Instr, src ref) {
	if wide, ok := b.super(src); ok && !src.undef && b.accepts(wide, copyable, false) {
		in.Ops = append(in.Ops, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: wide.name})
	}
}

// implicitDef may have in define a tuple around dst, which is written, as the rewriter leaves it.
// The other lanes keep their values only if in also reads the tuple, or zeroes them.
func (b *builder) implicitDef(in *mir.Instr, dst ref, zeroes bool) {
	wide, ok := b.super(dst)
	if !ok {
		return
	}
	var buf [128]level
	levels := b.state.copied(buf[:0], dst)
	o := mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: wide.name}
	if low, _ := b.state.levels(wide); low >= poisoned && len(dst.loc.Rest) == 0 && b.chance(50) {
		in.Ops = append(in.Ops, o)
		b.state.fill(0, wide.loc.Rest, undefCopy)
	} else {
		b.write(poisoned, wide)
		b.state.assign(dst, levels)
		if zeroes {
			b.state.fill(0, dst.loc.Rest, defined)
			b.state.fill(0, target.Without(slices.Clone(dst.loc.Rest), wide.loc.Spans), undefCopy)
		}
	}
	o.Flags |= mir.Def
	in.Ops = append(in.Ops, o)
}

func (b *builder) super(r ref) (ref, bool) {
	if b.on&implicitSuper == 0 || len(b.supers[r.name]) == 0 || !b.chance(25) {
		return ref{}, false
	}
	supers := b.supers[r.name]
	wide := supers[b.ch.Intn(1+b.ch.Intn(len(supers)))]
	return wide, b.has(wide.class) && b.use(implicitSuper, 100)
}
