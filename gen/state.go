package gen

import (
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A level says how well a byte of a register is defined.
type level uint8

const (
	undefined level = iota
	somePaths       // defined on some paths only
	undefCopy       // written, but only by a copy of an undefined lane
	poisoned        // defined, and poison on some path
	defined         // has a value on every path
)

// A state holds the level of each byte of the physical registers, and then of the virtual ones.
// Each virtual register has one more byte, before its own, for the register as a whole.
type state []level

// A vreg is a virtual register.
type vreg struct {
	name  string
	class *class
	// spelling is the class as written, which may be a subclass.
	spelling string
	base     int
	read     bool
}

// A ref is what an operand names: a physical register, a virtual one, or a subregister of that.
type ref struct {
	class *class
	reg   *vreg // nil if physical
	name  string
	sub   string
	base  int // what loc is relative to
	loc   *target.Loc
	// undef is the operand's flag: a use reads nothing, and a def gives up the other lanes.
	undef bool
}

func (b *builder) newReg(c *class) ref {
	r := &carve(&b.vregs, 1)[0]
	*r = vreg{name: mir.VirtName(len(b.regs)), class: c, spelling: c.Name, base: len(b.state) + 1}
	if len(c.narrower) > 0 && b.use(subclasses, 40) {
		r.spelling = pick(b.ch, c.narrower)
	}
	b.used |= c.feature
	b.regs, b.state = append(b.regs, r), append(b.state, make(state, 1+c.Bytes)...)
	return r.whole()
}

var wholeLocs = func() (locs [129]target.Loc) {
	for n := range locs {
		locs[n] = target.Loc{Spans: []target.Span{{Len: n}}, Size: n}
	}
	return locs
}()

func (r *vreg) whole() ref {
	return ref{class: r.class, reg: r, name: r.name, base: r.base, loc: &wholeLocs[r.class.Bytes]}
}

func (r *vreg) part(s sub) ref {
	return ref{class: s.class, reg: r, name: r.name, sub: s.index, base: r.base, loc: s.loc}
}

// alive reports whether every path defines some part of r.
func (s state) alive(r *vreg) bool { return s[r.base-1] == defined }

// levels returns the lowest and the highest level among the bytes of r.
func (s state) levels(r ref) (low, high level) {
	low = defined
	for _, span := range r.loc.Spans {
		for _, l := range s[r.base+span.Off:][:span.Len] {
			low, high = min(low, l), max(high, l)
		}
	}
	return low, high
}

func (s state) fill(base int, spans []target.Span, l level) {
	for _, span := range spans {
		bytes := s[base+span.Off:][:span.Len]
		for i := range bytes {
			bytes[i] = l
		}
	}
}

// copied appends the levels that a copy of r has.
func (s state) copied(to []level, r ref) []level {
	for _, span := range r.loc.Spans {
		for _, l := range s[r.base+span.Off:][:span.Len] {
			if r.undef {
				l = poisoned
			}
			to = append(to, max(l, undefCopy))
		}
	}
	return to
}

func (s state) assign(r ref, levels []level) {
	for _, span := range r.loc.Spans {
		levels = levels[copy(s[r.base+span.Off:][:span.Len], levels):]
	}
}

// join makes s the state where its path meets that of other, which may know fewer registers.
func (s state) join(other state) {
	const run = 64 // most of the register file is the same on both paths
	for i := 0; i < len(s); i++ {
		if i%run == 0 && i+run <= min(len(s), len(other)) && [run]level(s[i:]) == [run]level(other[i:]) {
			i += run - 1
			continue
		}
		l, m := s[i], undefined
		if i < len(other) {
			m = other[i]
		}
		if s[i] = min(l, m); s[i] == undefined && l != m {
			s[i] = somePaths
		}
	}
}

// overlaps reports whether r and other share a lane, or one's write would harm the other.
func (r ref) overlaps(other ref) bool {
	return r.reg == other.reg && (target.Overlap(r.loc.Spans, other.loc.Spans) ||
		target.Overlap(r.loc.Rest, other.loc.Spans) || target.Overlap(r.loc.Spans, other.loc.Rest))
}

// write notes that one instruction gives each of the refs this level.
func (b *builder) write(l level, refs ...ref) {
	for _, r := range refs {
		if r.undef {
			clear(b.state[r.base:][:r.reg.class.Bytes])
		}
	}
	for _, r := range refs {
		if r.reg != nil {
			b.state.fill(r.base, r.loc.Rest, poisoned)
		} else {
			b.state.fill(0, r.loc.Rest, undefCopy) // no instruction reads $x0 where only $w0 was written
		}
		b.state.fill(r.base, r.loc.Spans, l)
		b.used |= r.class.feature
		if r.reg != nil {
			b.state[r.base-1], r.reg.read = defined, false
		}
		r.undef = false
		b.unread = append(b.unread, r)
	}
}

// useOp returns the operand that reads r.
func (b *builder) useOp(r ref) mir.Operand {
	o := b.operand(r)
	if r.reg != nil && !r.undef {
		r.reg.read, o.Class = true, ""
	}
	return o
}

// defOp returns the operand that writes r.
func (b *builder) defOp(r ref) mir.Operand {
	o := b.operand(r)
	o.Flags |= mir.Def
	return o
}

func (b *builder) operand(r ref) mir.Operand {
	o := mir.Operand{Kind: mir.Phys, Text: r.name, Sub: r.sub}
	if r.undef {
		o.Flags = mir.Undef
	}
	if r.reg != nil {
		o.Kind, o.Class, o.Type = mir.Virt, r.reg.spelling, r.reg.class.Type
	} else if r.class != nil && b.use(renamable, 100) {
		o.Flags |= mir.Renamable
	}
	return o
}
