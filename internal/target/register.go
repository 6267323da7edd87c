package target

import (
	"slices"
	"strconv"
	"strings"
)

// A Span is a run of bytes of the register array.
type Span struct{ Off, Len int }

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

// run returns the Loc of n bytes at off.
func run(off, n int) *Loc { return &Loc{Spans: []Span{{off, n}}, Size: n} }

// A Role says how a physical register differs from one that holds data.
type Role uint8

// The roles of a physical register.
const (
	Data   Role = iota
	Status      // flags and carries: an implicit def really writes it
	Zero        // reads as zero, and ignores writes
	Frame       // reserved, and points into the stack
	Mode        // reserved; code that writes it cannot be judged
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
		if r = t.phys(name[1:]); r != nil {
			t.physCache.put(name, r)
		}
	}
	return r
}

// Fixed returns the reserved registers that hold a value in every function. The slice is shared.
func (t *Target) Fixed() []*PhysReg {
	t.fixedOnce.Do(func() {
		for _, name := range t.fixed {
			t.fixedRegs = append(t.fixedRegs, t.Phys(name))
		}
	})
	return t.fixedRegs
}

// MayReserve reports whether byte off of loc is in a register that llc may keep as a temporary.
func (t *Target) MayReserve(loc *Loc, off int) bool {
	return len(loc.Spans) == 1 && slices.ContainsFunc(t.spare, func(name string) bool {
		return Overlap(t.Phys(name).Spans, []Span{{loc.Spans[0].Off + off, 1}})
	})
}

// CalleeSaved reports whether some calling convention has the callee save a part of r.
func (t *Target) CalleeSaved(r *PhysReg) bool {
	for _, m := range t.masks {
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
	if m, ok := t.masks[text]; ok {
		return m, true
	}
	return t.describedMask(text)
}

// A Class is a register class, or in the generic form a type.
type Class struct {
	// Name is the class as MIR spells it, and "_" for a type.
	Name string
	// Type is the type, such as "s32", in the generic form.
	Type  string
	Bank  string
	Bytes int

	// The fields below are set for the generator's classes alone.

	// Key is what shapes call the class, whichever variant of it the CPU needs.
	Key string
	// Lanes is how many registers of its bank one of the class takes.
	Lanes int
	// Feature is the generator's feature that it belongs to, or "".
	Feature string
	// Forms are the forms that it may appear in.
	Forms Form
	// Asm is its name in an inline asm's operand, such as "VGPR_32", or "" if it cannot be one.
	Asm string
	// Subclasses may stand wherever it may.
	Subclasses []string
	// Regs are the physical registers that the generator uses for it.
	Regs []string
	// Subs are its subregisters.
	Subs []Sub
	// From are the classes that a COPY to it may read.
	From []*Class
}

// A Sub is a subregister of a class.
type Sub struct {
	Index string
	Class *Class
	Loc   *Loc
}

// Class returns the size and bank of the class with this name, or nil if the tables lack it.
func (t *Target) Class(name string) *Class {
	if info := t.classInfo(name); info != nil {
		return &info.Class
	}
	return nil
}

// Classes returns the classes that the generator uses on a CPU.
func (t *Target) Classes(cpu string) []*Class {
	classes, ok := t.classesOf.Load(cpu)
	if !ok {
		classes, _ = t.classesOf.LoadOrStore(cpu, t.classes(t.CPU(cpu)))
	}
	return classes.([]*Class)
}

// Lanes returns where a subregister lies within a register of a class, or nil if the tables do
// not know. The index "" is the whole register.
func (t *Target) Lanes(class, index string) *Loc {
	if info := t.classInfo(class); info != nil {
		return t.lanes(info, index)
	}
	return nil
}

// numbered returns the N of a name that is prefix followed by N, if N is below limit.
func numbered(name, prefix string, limit int) (int, bool) {
	digits, ok := strings.CutPrefix(name, prefix)
	n, err := strconv.ParseUint(digits, 10, 16)
	return int(n), ok && err == nil && int(n) < limit
}

// tupleName joins count numbered names from first: "vgpr2_vgpr3".
func tupleName(prefix string, first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(first+i)
	}
	return strings.Join(names, "_")
}
