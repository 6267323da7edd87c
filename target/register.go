package target

import (
	"slices"
	"strconv"
	"strings"
)

// A Loc is where a register or subregister lies.
type Loc struct {
	// Spans hold its value, low bytes first.
	Spans []Span
	// Rest is what a real instruction zeroes when it writes there, such as the top half of an X
	// register for a W. A COPY leaves it undefined.
	Rest []Span
	// Lost is what any write to a physical register leaves undefined, such as the top half of a RISC-V
	// double for a float.
	Lost []Span
	// Size is the sum of the spans' lengths.
	Size int
}

// Run returns the Loc of n bytes at off.
func Run(off, n int) *Loc { return &Loc{Spans: []Span{{off, n}}, Size: n} }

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
	// Name starts with "$".
	Name string
	Bank string
	Role Role
	// Reserved says that every subtarget in the description reserves it.
	Reserved bool
}

// FileSize returns the size in bytes of the array that holds all physical registers.
func (t *Target) FileSize() int { return t.layout().size }

// Phys returns the register with this name, such as "$vgpr0". It returns nil if no release has it,
// or if it cannot be modelled as bytes with one role.
func (t *Target) Phys(name string) *PhysReg {
	r := t.physCache.get(name)
	if r == nil {
		if r = t.findPhys(strings.Clone(name)); r != nil {
			r = t.physCache.put(name, r)
		}
	}
	return r
}

// findPhys also finds a tuple that only an older release has, if the newest one has its parts.
func (t *Target) findPhys(name string) *PhysReg {
	if bare, ok := strings.CutPrefix(name, "%"); ok { // as LLVM 6 spells it
		return t.Phys("$" + bare)
	}
	l, bare := t.layout(), strings.TrimPrefix(name, "$")
	if reg := l.Register(bare); reg != 0 {
		return l.physReg(name, reg)
	}
	for _, s := range t.Snapshots[1:] {
		d := s.Load()
		if reg := d.Register(bare); d.Registers[reg].Tuple {
			var parts []int
			for _, part := range d.Parts(reg) {
				parts = append(parts, l.Register(d.Registers[part].Name))
			}
			return l.physReg(name, parts...)
		}
	}
	return nil
}

// TupleParts returns the registers that a tuple is made of, or nil if r is no tuple.
func (t *Target) TupleParts(r *PhysReg) (parts []*PhysReg) {
	d := t.layout().Description
	if reg := d.Register(r.Name[1:]); d.Registers[reg].Tuple {
		for _, part := range d.Parts(reg) {
			parts = append(parts, t.Phys("$"+d.Registers[part].Name))
		}
	}
	return parts
}

// Fixed returns the registers that hold a value from the start of every function and that no call
// clobbers: the widest ones whose role is Zero, Frame or Mode. The slice is shared.
func (t *Target) Fixed() []*PhysReg { return t.fixed() }

func (t *Target) findFixed() (fixed []*PhysReg) {
	l := t.layout()
	covered := NewByteSet(l.size)
	// A register that the rules name may be a part of a tuple that has no one role.
	for _, reg := range slices.Concat(l.outermost, l.named(t.Registers.Roles[Zero]), l.named(t.Registers.Roles[Frame])) {
		spans := l.spans(nil, reg)
		if _, every := covered.Has(spans); every || len(spans) == 0 || l.roles[spans[0].Off] <= Status {
			continue
		}
		if r := t.Phys("$" + l.Registers[reg].Name); r != nil {
			fixed = append(fixed, r)
			covered.Put(spans, true)
		}
	}
	return slices.Clip(fixed)
}

// Spare returns the registers that llc may keep as temporaries, depending on a function's attributes.
func (t *Target) Spare() (regs []*PhysReg) {
	for name := range strings.FieldsSeq(t.Registers.Spare) {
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
