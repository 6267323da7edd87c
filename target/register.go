package target

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// A Loc is where a register or subregister lies.
type Loc struct {
	// Spans hold its value, low bytes first.
	Spans []Span
	// Rest is what a real instruction zeroes when it writes there, such as the top half of an X
	// register for a W. A COPY leaves it undefined.
	Rest []Span
	// Size is the sum of the spans' lengths.
	Size int
}

// Run returns the Loc of n bytes at off.
func Run(off, n int) *Loc { return &Loc{Spans: []Span{{off, n}}, Size: n} }

// AddLane appends the low size bytes of a register that has stride bytes at off.
func (l *Loc) AddLane(off, size, stride int) {
	if n := len(l.Spans); n > 0 && l.Spans[n-1].End() == off {
		l.Spans[n-1].Len += size
	} else {
		l.Spans = append(l.Spans, Span{off, size})
	}
	if l.Size += size; size < stride {
		l.Rest = append(l.Rest, Span{off + size, stride - size})
	}
}

// A Role says how a physical register differs from one that holds data.
type Role uint8

// The roles of a physical register.
const (
	Data   Role = iota
	Status      // flags and carries, which opcodes reach through implicit operands
	Zero        // reads as zero, and ignores writes
	Frame       // reserved, and points into the stack
	Mode        // reserved; code that writes it is compared as an abstraction
)

// A PhysReg is a physical register or tuple.
type PhysReg struct {
	Loc
	Bank string
	Role Role
}

// Phys returns the register with this name, such as "$vgpr0", or nil if the tables lack it.
func (t *Target) Phys(name string) *PhysReg {
	r := t.physCache.get(name)
	if r == nil {
		if r = t.LookupPhys(name[1:]); r != nil {
			t.physCache.put(name, r)
		}
	}
	return r
}

// LiveInLoc returns the bytes that a live-in covers, or nil if they are not known.
func (t *Target) LiveInLoc(l mir.LiveIn) *Loc {
	if r := t.Phys(l.Reg); r != nil && l.Mask == "" {
		return &r.Loc
	}
	return nil
}

// Fixed returns the reserved registers that hold a value in every function. The slice is shared.
func (t *Target) Fixed() []*PhysReg {
	t.fixedOnce.Do(func() {
		for _, name := range t.FixedNames {
			t.fixedRegs = append(t.fixedRegs, t.Phys(name))
		}
	})
	return t.fixedRegs
}

// Spare returns the registers that llc may keep as temporaries, by a function's attributes.
func (t *Target) Spare() (regs []*PhysReg) {
	for _, name := range t.SpareNames {
		regs = append(regs, t.Phys(name))
	}
	return regs
}

// MayReserve reports whether byte off of loc is in a register that llc may keep as a temporary.
func (t *Target) MayReserve(loc *Loc, off int) bool {
	return len(loc.Spans) == 1 && slices.ContainsFunc(t.Spare(), func(r *PhysReg) bool {
		return Overlap(r.Spans, []Span{{loc.Spans[0].Off + off, 1}})
	})
}

// CalleeSaved reports whether some calling convention has the callee save a part of r.
func (t *Target) CalleeSaved(r *PhysReg) bool {
	for _, m := range t.Masks {
		if Overlap(m.Ever, r.Spans) {
			return true
		}
	}
	return false
}

// A Mask is what a register mask says a call preserves. Both lists are sorted.
type Mask struct {
	// Always is preserved in every LLVM release, Ever in at least one.
	Always, Ever []Span
}

// Mask returns the register mask that an operand's text names.
func (t *Target) Mask(text string) (Mask, bool) {
	if m, ok := t.Masks[text]; ok {
		return m, true
	}
	return t.describedMask(text)
}

// Numbered returns the N of a name that is prefix followed by N, if N is below limit.
func Numbered(name, prefix string, limit int) (int, bool) {
	digits, ok := strings.CutPrefix(name, prefix)
	n, err := strconv.ParseUint(digits, 10, 16)
	return int(n), ok && err == nil && int(n) < limit
}

// TupleName joins count numbered names from first: "vgpr2_vgpr3".
func TupleName(prefix string, first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(first+i)
	}
	return strings.Join(names, "_")
}
