package gen

import (
	"slices"

	"mirfuzz/target"
)

// A need says how well defined a source must be.
type need uint8

const (
	value    need = iota // every lane has a value
	observed             // some lane has, and the rest are defined
	copyable             // some lane is defined
)

// accepts reports whether r may be read. With allowUndef, a virtual register may have undefined lanes.
func (b *builder) accepts(r ref, n need, allowUndef bool) bool {
	low, high := b.state.levels(r)
	switch {
	case r.reg != nil && !b.state.alive(r.reg):
		return false
	case low == defined:
		return true
	case n == value || b.form == target.Generic && low < poisoned:
		return false
	case low >= poisoned:
		return n == copyable || high == defined
	case allowUndef && r.reg != nil && (high == defined || high == somePaths || n == copyable && high == undefCopy):
		b.used |= undefLanes
		return true
	}
	// A copy may carry undefined lanes along, except in a loop, where they would reach earlier reads.
	return n == copyable && high >= poisoned && b.loops == 0 && (r.reg != nil || b.form == target.Physical && b.use(undefLanes, 100))
}

// find looks for a value of class c, and prefers a recent one.
func (b *builder) find(c *class, n need) (ref, bool) {
	allowUndef := n != value && b.on&undefLanes != 0 && b.chance(40)
	if b.form == target.Physical {
		return b.findPhys(c, n)
	}
	count := len(b.regs)
	if count == 0 {
		return ref{}, false
	}
	skip := 0
	if b.chance(45) {
		skip = b.ch.Intn(count)
	}
	mayPart := b.on&subregs != 0 && (c.Lanes == 1 || b.on&wideSubregs != 0)
	for i := range count {
		reg := b.regs[count-1-(skip+i)%count]
		if reg.class == c && b.accepts(reg.whole(), n, allowUndef) {
			return reg.whole(), true
		}
		subs := reg.class.subsOf[c.id]
		if !mayPart || len(subs) == 0 || !b.state.alive(reg) {
			continue
		}
		first := b.ch.Intn(len(subs))
		for j := range subs {
			if r := reg.part(subs[(first+j)%len(subs)]); b.accepts(r, n, allowUndef) {
				b.notePart(subregs, c)
				return r, true
			}
		}
	}
	return ref{}, false
}

func (b *builder) notePart(feature Set, c *class) {
	if b.used |= feature; c.Lanes > 1 {
		b.used |= wideSubregs
	}
}

// findPhys looks for a physical register, and prefers one that overlaps a recent def.
func (b *builder) findPhys(c *class, n need) (found ref, ok bool) {
	if len(c.regs) == 0 {
		return ref{}, false
	}
	var recent ref
	if len(b.unread) > 0 && b.chance(60) {
		recent = b.unread[len(b.unread)-1-b.ch.Intn(min(3, len(b.unread)))]
	}
	first := b.ch.Intn(len(c.regs))
	for i := range c.regs {
		r := c.regs[(first+i)%len(c.regs)]
		near := recent.loc == nil || r.overlaps(recent)
		if (near || !ok) && b.accepts(r, n, false) {
			if found, ok = r, true; near {
				break
			}
		}
	}
	return found, ok
}

// source returns something of class c to read, and makes it first if there is none.
func (b *builder) source(c *class, n need) ref {
	if n != value && b.use(undefUses, 4) {
		return b.undefSource(c)
	}
	if r, ok := b.find(c, n); ok {
		return r
	}
	return b.make(c)
}

func (b *builder) undefSource(c *class) ref {
	var r ref
	if b.form == target.Physical {
		r = b.anyPhys(c)
	} else if found, ok := b.find(c, copyable); ok && b.chance(50) {
		r = found
	} else {
		r = b.newReg(c)
	}
	r.undef = true
	return r
}

// anySource returns something to read, most often all or part of a recent def.
func (b *builder) anySource(n need) ref {
	if len(b.unread) == 0 || b.chance(35) {
		return b.source(b.anyClass(), n)
	}
	r := b.unread[len(b.unread)-1-b.ch.Intn(min(4, len(b.unread)))]
	c := r.class
	switch {
	case r.reg != nil && b.chance(50):
		c = r.reg.class
	case len(c.subs) > 0 && b.chance(40):
		c = b.pickClass(c, pick(b.ch, c.subs).class)
	}
	return b.source(c, n)
}

// fresh returns a destination whose write harms no virtual register.
func (b *builder) fresh(c *class) ref {
	if b.form == target.Physical {
		return b.anyPhys(c)
	}
	return b.newReg(c)
}

// anyPhys returns a physical register of class c.
func (b *builder) anyPhys(c *class) ref {
	if b.use(fewRegisters, 90) {
		return pick(b.ch, c.regs[:min(3, len(c.regs))])
	}
	return pick(b.ch, c.regs)
}

// dest returns something of class c to write.
func (b *builder) dest(c *class) ref {
	if b.form != target.Virtual {
		return b.fresh(c)
	}
	if b.on&partialDefs != 0 && (c.Lanes == 1 || b.on&wideSubregs != 0) && len(c.wider) > 0 && b.chance(55) {
		if r, ok := b.partialDest(c); ok {
			b.notePart(partialDefs, c)
			return r
		}
	}
	if b.on&redefine != 0 && len(b.regs) > 0 && b.chance(30) {
		first := b.ch.Intn(len(b.regs))
		for i := range b.regs {
			if reg := b.regs[(first+i)%len(b.regs)]; reg.class == c {
				b.used |= redefine
				return reg.whole()
			}
		}
	}
	return b.newReg(c)
}

// partialDest returns a subregister of a register that exists, or else of a new one.
func (b *builder) partialDest(c *class) (ref, bool) {
	if n := len(b.regs); n > 0 && b.chance(70) {
		skip := b.ch.Intn(min(n, 6))
		for i := range n {
			reg := b.regs[n-1-(skip+i)%n]
			subs := reg.class.subsOf[c.id]
			if len(subs) == 0 || !b.state.alive(reg) {
				continue
			}
			r := reg.part(pick(b.ch, subs))
			if _, high := b.state.levels(r); len(r.loc.Rest) == 0 && (high == undefined || b.use(redefine, 60)) {
				r.undef = b.mayUndefine() && b.use(redefine, 12)
				return r, true
			}
		}
	}
	wide := pick(b.ch, c.wider)
	for _, p := range b.favored {
		if len(p.subsOf[c.id]) > 0 && b.chance(70) {
			wide = p
		}
	}
	if !b.has(wide) {
		return ref{}, false
	}
	r := b.newReg(wide).reg.part(pick(b.ch, wide.subsOf[c.id]))
	r.undef = true
	return r, true
}

// mayUndefine reports whether lanes that have a value may lose it here. In a loop, the reads
// emitted so far would find them undefined on the second iteration.
func (b *builder) mayUndefine() bool { return b.loops == 0 || b.use(undefLanes, 100) }

// writable reports whether r, a source, can be written in place.
func writable(r ref) bool { return r.reg == nil || len(r.loc.Rest) == 0 }

func overlapsAny(r ref, refs []ref) bool { return slices.ContainsFunc(refs, r.overlaps) }

// make defines a new value of class c.
func (b *builder) make(c *class) ref {
	if b.making < 3 && (len(c.regs) == 0 || b.chance(35)) {
		if producers := b.allowed(c.producers); len(producers) > 0 {
			b.making++
			r := b.instantiate(pick(b.ch, producers))
			if b.making--; r.loc != nil && b.accepts(r, value, false) && (r.sub == "" || b.use(subregs, 100)) &&
				(r.reg != nil || b.form == target.Physical) {
				return r
			}
		}
	}
	r := b.fresh(c)
	if b.form != target.Physical && len(c.regs) > 0 && b.use(physCopies, 40) {
		return b.copyFromPhys(r, c)
	}
	b.opaque(r)
	return r
}
