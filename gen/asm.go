package gen

import (
	"slices"
	"strconv"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An output is a def of an asm.
type output struct {
	ref
	early bool
	// tie is the use that is tied to it, if its loc is set.
	tie ref
}

// asm emits an observer, which reads its uses and gives its defs values that no pass can know:
//
//	INLINEASM &"; op 3", 1, 10, def %1, 9, %0
func (b *builder) asm(defs []output, uses []ref, flags mir.Flags) {
	b.lastID++
	word := "op "
	if len(defs) == 0 {
		word = "use "
	} else if len(uses) == 0 && !slices.ContainsFunc(defs, func(d output) bool { return d.tie.loc != nil }) {
		word = "def "
	}
	var buf [16]mir.Operand
	const sideEffects = 1
	ops := append(buf[:0], mir.Operand{Kind: mir.Symbol, Text: `&"; ` + word + strconv.Itoa(b.lastID) + `"`}, imm(sideEffects))
	written := make([]ref, 0, 4)
	for _, d := range defs {
		kind, o := mir.AsmDef, b.defOp(d.ref)
		if o.Flags |= flags; d.early {
			kind, o.Flags = mir.AsmEarlyDef, o.Flags|mir.EarlyClobber
		}
		ops, written = append(ops, b.flagWord(kind, d.ref), o), append(written, d.ref)
	}
	for group, d := range defs {
		if d.tie.loc != nil {
			o := b.useOp(d.tie)
			o.Tied = int16(4 + 2*group)
			ops = append(ops, imm(1<<31|int64(group)<<16|1<<3|int64(mir.AsmUse)), o)
		}
	}
	for _, r := range uses {
		ops = append(ops, b.flagWord(mir.AsmUse, r), b.useOp(r))
	}
	b.emit("INLINEASM", 0, ops...)
	if len(written) > 0 && written[0].class != nil {
		b.write(defined, written...)
	}
}

var asmKinds = [...]string{mir.AsmUse: "reguse:", mir.AsmDef: "regdef:", mir.AsmEarlyDef: "regdef-ec:"}

// flagWord returns the word before an operand. A class's number differs between releases, so the
// word holds a placeholder and its comment the class's name, from which package backend fills it in.
func (b *builder) flagWord(kind mir.AsmKind, r ref) mir.Operand {
	word := imm(1<<3 | int64(kind))
	fixed := r.reg == nil && b.form != target.Physical
	if r.class != nil && !fixed && !b.use(classlessAsm, 40) {
		word.Imm, word.Comment = word.Imm|1<<16, r.class.comments[kind]
	}
	return word
}

// opaque gives dst a value that no pass can know.
func (b *builder) opaque(dst ref) {
	switch {
	case dst.reg == nil && (b.form != target.Physical || dst.class == nil):
		b.asm([]output{{ref: dst}}, nil, mir.Implicit)
	case dst.class.Type == "":
		b.asm([]output{{ref: dst}}, nil, 0)
	case len(dst.class.regs) == 0: // a scalar that is narrower than the first class
		wide := b.newReg(b.classes[0])
		b.opaque(wide)
		b.emit("G_TRUNC", 1, b.defOp(dst), b.useOp(wide))
		b.write(defined, dst)
	default:
		p := pick(b.ch, dst.class.regs)
		b.opaque(p)
		b.copy(dst, p)
	}
}

func (b *builder) sourceStep() {
	if c := b.anyClass(); b.form == target.Generic || b.chance(80) {
		b.opaque(b.dest(c))
	} else {
		b.mixedAsm(1+b.ch.Intn(2), 0, 0)
	}
}

func (b *builder) observeStep() {
	b.observe(b.anySource(observed))
	if b.form != target.Generic && b.use(wideObservers, 15) {
		b.mixedAsm(0, 0, 0)
	}
}

// observe has an asm read r or, without wide observers, some lanes of it.
func (b *builder) observe(r ref) {
	switch {
	case r.class.Type != "" && r.reg != nil:
		if len(r.class.regs) == 0 { // a scalar that is narrower than the first class
			wide := b.newReg(b.classes[0])
			b.emit("G_ZEXT", 1, b.defOp(wide), b.useOp(r))
			b.state.assign(wide, slices.Repeat([]level{poisoned}, wide.class.Bytes))
			r = wide
		}
		b.asm(nil, []ref{b.copy(pick(b.ch, r.class.regs), r)}, 0)
	case r.class.Lanes == 1 || r.undef || b.use(wideObservers, 70) || !b.observeLanes(r):
		b.asm(nil, []ref{r}, 0)
	}
}

// observeLanes observes one or two single lanes of r, if it can.
func (b *builder) observeLanes(r ref) bool {
	var lanes []ref
	if r.reg == nil {
		lanes = borrow(&b.refLists, b.singles)
	} else if b.on&subregs != 0 {
		for _, s := range r.reg.class.subs {
			if s.class.Lanes == 1 {
				lanes = append(lanes, r.reg.part(s))
			}
		}
	}
	lanes = slices.DeleteFunc(lanes, func(l ref) bool { return !l.overlaps(r) || !b.has(l.class) || !b.accepts(l, value, false) })
	for range min(len(lanes), 1+b.ch.Intn(2)) {
		b.used |= subregs & b.on
		b.asm(nil, []ref{pick(b.ch, lanes)}, 0)
	}
	return len(lanes) > 0
}

// observeUnread observes most of the values in unread[from:] that still have no reader.
func (b *builder) observeUnread(from int) {
	refs := borrow(&b.refLists, b.unread[min(from, len(b.unread)):])
	for i, r := range slices.Backward(refs) {
		if r.reg != nil && r.sub != "" && b.observable(r.reg.whole()) {
			r = r.reg.whole()
		}
		fresh := r.reg != nil && !r.reg.read || r.reg == nil && !overlapsAny(r, refs[i+1:]) && b.chance(60)
		if fresh && !b.chance(12) && !b.use(deadValues, 60) && b.observable(r) && (r.sub == "" || b.use(subregs, 100)) {
			b.observe(r)
		}
	}
	b.unread = b.unread[:min(from, len(b.unread))]
}

// observable reports whether an observer may read r. One that may see only poison shows the oracle
// little, but keeps an IMPLICIT_DEF live through a join, where passes must tell it from a value.
func (b *builder) observable(r ref) bool {
	if b.accepts(r, observed, false) {
		return true
	}
	low, high := b.state.levels(r)
	return r.reg != nil && b.state.alive(r.reg) && high >= undefCopy && b.use(observedUndef, 80) && (low >= poisoned || b.use(undefLanes, 100))
}

func (b *builder) tiedStep() { b.mixedAsm(b.ch.Intn(2), 1+b.ch.Intn(3), 15) }

func (b *builder) earlyClobberStep() { b.mixedAsm(1+b.ch.Intn(2), 0, 80) }

// mixedAsm emits an asm with plain defs, tied pairs and some uses. early is the percentage of its
// defs that are early-clobber. Operands that would conflict with those before them are left out.
func (b *builder) mixedAsm(plain, pairs, early int) {
	a := asmPlan{builder: b}
	var ties, uses []ref
	for i := range pairs {
		if r, ok := b.sibling(ties); i > 0 && ok {
			ties = append(ties, r)
		} else {
			ties = append(ties, b.anySource(observed))
		}
	}
	for range b.ch.Intn(3) + max(0, 1-plain-pairs) {
		uses = append(uses, b.anySource(observed))
	}
	for _, r := range ties {
		d := output{ref: r, tie: r, early: b.use(earlyClobber, early)}
		if b.form == target.SSA {
			d.ref = b.newReg(r.class)
		}
		if d.undef = d.undef && d.sub != ""; a.readable(r) && writable(d.ref) && (d.sub == "" || b.use(partialDefs, 100)) &&
			(!d.undef || b.mayUndefine()) {
			a.define(d)
		}
	}
	for range plain {
		a.define(output{ref: b.dest(b.anyClass()), early: b.use(earlyClobber, early)})
	}
	for _, r := range uses {
		a.read(r)
	}
	if len(a.defs)+len(a.uses) > 0 {
		b.asm(a.defs, a.uses, 0)
	}
}

// sibling returns another subregister of the register that the last of refs is part of.
func (b *builder) sibling(refs []ref) (ref, bool) {
	if len(refs) == 0 || refs[len(refs)-1].sub == "" || !b.chance(75) {
		return ref{}, false
	}
	last := refs[len(refs)-1]
	r := last.reg.part(pick(b.ch, last.reg.class.subsOf[last.class.id]))
	r.undef = !b.accepts(r, observed, false)
	return r, b.state.alive(r.reg) && (!r.undef || b.use(undefUses, 100))
}

// An asmPlan collects operands that can stand together in one asm.
type asmPlan struct {
	*builder
	defs  []output
	uses  []ref
	lanes int
}

// readable checks a source again, since making a later one may have overwritten it.
func (a *asmPlan) readable(r ref) bool {
	return r.undef || a.accepts(r, observed, a.on&undefLanes != 0)
}

// fits reports whether r leaves the asm within what an allocator can give, and counts it if so.
func (a *asmPlan) fits(r ref) bool {
	n := r.class.Lanes
	if r.reg != nil {
		n = r.reg.class.Lanes
		if slices.ContainsFunc(a.defs, func(d output) bool { return d.reg == r.reg }) {
			n = 0
		}
	}
	if a.lanes+n > a.maxAsmLanes {
		return false
	}
	a.lanes += n
	return true
}

func (a *asmPlan) define(d output) {
	for _, other := range a.defs {
		sameReg := d.reg != nil && d.reg == other.reg
		// All defs of one virtual register start one value, so they must agree on when and how.
		if d.overlaps(other.ref) || sameReg && (d.early != other.early || d.undef != other.undef) {
			return
		}
	}
	if a.fits(d.ref) {
		a.defs = append(a.defs, d)
	}
}

func (a *asmPlan) read(r ref) {
	for _, d := range a.defs {
		if d.early && (d.overlaps(r) || d.tie.loc != nil && d.tie.overlaps(r) || d.undef && d.reg == r.reg) {
			return
		}
	}
	if a.readable(r) && a.fits(r) {
		a.uses = append(a.uses, r)
	}
}

// pressureStep makes many values, which stay live until the end of their scope observes them.
func (b *builder) pressureStep() {
	c := pick(b.ch, b.favored)
	for range 4 + b.ch.Intn(14) {
		b.opaque(b.fresh(c))
	}
	b.budget -= 4
}
