package target

import "strings"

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
		classes, _ = t.classesOf.LoadOrStore(cpu, t.GeneratorClasses(t.CPU(cpu)))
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

// classInfo is a class with the subregisters that were looked up in it.
type classInfo struct {
	Class
	whole *Loc
	subs  memo[*Loc]
}

func (t *Target) classInfo(name string) *classInfo {
	info := t.classCache.get(name)
	if info != nil {
		return info
	}
	bank, n := t.ClassSize(name)
	if n == 0 {
		return nil
	}
	return t.classCache.put(name, &classInfo{Class: Class{Name: strings.Clone(name), Bank: bank, Bytes: n}, whole: Run(0, n)})
}

func (t *Target) lanes(info *classInfo, index string) *Loc {
	if index == "" {
		return info.whole
	}
	loc := info.subs.get(index)
	if loc == nil {
		if loc = t.Subreg(info.Name, index, info.Bytes); loc != nil {
			info.subs.put(index, loc)
		}
	}
	return loc
}
