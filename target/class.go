package target

import (
	"slices"
	"strings"
)

// A Class is a register class, or in the generic form a type.
type Class struct {
	// Name is the class as MIR spells it, and "_" for a type.
	Name string
	// Type is the type, such as "s32", in the generic form.
	Type  string
	Bank  string
	Bytes int

	// The fields below are set for the generator's classes alone.

	// Key is its name in shapes. That stays the same where a CPU needs a variant, such as an aligned one.
	Key string
	// Lanes is the number of registers in a tuple, and 1 for any other class.
	Lanes int
	// Feature is the generator's feature that it belongs to, or "".
	Feature string
	// Forms are the forms that it may appear in.
	Forms Form
	// Asm is its name in an inline asm's operand, such as "VGPR_32", or "" if it cannot be one.
	Asm string
	// Subclasses are narrower classes that a register of it may be given instead.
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

// Class returns the size and bank of the class with this name. It returns nil if no release has the
// class, or its size is less than a byte.
func (t *Target) Class(name string) *Class {
	if info := t.classInfo(name); info != nil {
		return &info.Class
	}
	return nil
}

// Classes returns the classes that the generator uses on a CPU. They are the same for every release.
func (t *Target) Classes(cpu string) []*Class {
	if t.GeneratorClasses == nil {
		return nil
	}
	classes, ok := t.classesOf.Load(cpu)
	if !ok {
		classes, _ = t.classesOf.LoadOrStore(cpu, t.GeneratorClasses(t.ForRelease(0), t.CPU(cpu)))
	}
	return classes.([]*Class)
}

// NewClass starts one of the generator's classes, from its name as LLVM's sources spell it.
func (t *Target) NewClass(name, key string, lanes int) *Class {
	c := *t.Class(strings.ToLower(name))
	c.Asm, c.Key, c.Lanes, c.Forms = name, key, lanes, Selected
	return &c
}

// AddSub lets the generator use a subregister of c, which then has the class part.
func (t *Target) AddSub(c *Class, index string, part *Class) {
	c.Subs = append(c.Subs, Sub{index, part, t.Lanes(c.Name, index)})
}

// Lanes returns where a subregister lies within a register of a class, or nil if no release has it
// there. The index "" is the whole register.
func (t *Target) Lanes(class, index string) *Loc {
	if info := t.classInfo(class); info != nil {
		return t.lanes(info, index)
	}
	return nil
}

// classInfo is a class with the subregisters that were looked up in it.
type classInfo struct {
	Class
	// example is a member whose subregisters lie as those of all members do. It is nil if the class
	// has none, or is narrower than its members, as a class of scalars in vector registers is.
	example *PhysReg
	whole   *Loc
	subs    memo[*Loc]
}

func (t *Target) classInfo(name string) *classInfo {
	if name == "" || name == "_" {
		return nil
	}
	info := t.classCache.get(name)
	if info == nil {
		if info = t.findClass(name); info == nil {
			return nil
		}
		info = t.classCache.put(name, info)
	}
	if info.Bytes == 0 {
		return nil
	}
	return info
}

// findClass returns a classInfo without bytes for a name that is known and is no class that can be modelled.
func (t *Target) findClass(name string) *classInfo {
	for _, s := range t.nearest {
		d := s.Load()
		if class := d.Class(name); class != nil {
			return t.measureClass(d, class)
		}
		if slices.Contains(d.Banks, name) {
			return &classInfo{}
		}
	}
	base := baseClass(name)
	if base == name {
		return nil
	}
	super := t.classInfo(base)
	if super == nil {
		return nil
	}
	return &classInfo{Class: Class{Name: strings.Clone(name), Bank: super.Bank, Bytes: super.Bytes}, example: super.example, whole: super.whole}
}

// baseClass returns the class that a name starts with. TableGen names each subclass that it infers
// after a class that holds it, as in "gr64_with_sub_8bit", and it infers others in each release.
func baseClass(name string) string {
	name, _, _ = strings.Cut(name, "_with_")
	name, _, _ = strings.Cut(name, "_and_")
	return name
}

func (t *Target) measureClass(d *Description, class *ClassDesc) *classInfo {
	l := t.layout()
	bytes := class.Bits / 8
	if set, ok := t.Registers.Bytes[class.Name]; ok {
		bytes = set
	}
	// The best example has the size of the class, and then the most subregisters.
	best, bestScore := 0, -1
	for member := range class.Members.All {
		reg := l.Register(d.Registers[member].Name)
		score := len(d.Registers[member].subregs.entries)
		if int(l.regs[reg].bytes) == bytes {
			score += 1 + maxSubregs
		}
		if score *= 2; l.rules.inferred && l.regs[reg].reservedIn == 0 {
			score++ // a write to a part of a reserved register has no Rest
		}
		if score > bestScore && t.modelled(d, member) {
			best, bestScore = member, score
		}
	}
	if bytes == 0 || best == 0 {
		return &classInfo{}
	}
	example := t.Phys("$" + d.Registers[best].Name)
	if len(d.Registers[best].subregs.entries) > 0 || example.Size < bytes {
		bytes = example.Size
	}
	if example.Size != bytes {
		example = nil
	}
	bank := l.bank(t.bytesOf(d, class.Members).spans())
	return &classInfo{Class: Class{Name: class.Name, Bank: bank, Bytes: bytes}, example: example, whole: Run(0, bytes)}
}

func (t *Target) modelled(d *Description, reg int) bool {
	return t.Phys("$"+d.Registers[reg].Name) != nil
}

func (t *Target) lanes(info *classInfo, index string) *Loc {
	if index == "" {
		return info.whole
	}
	loc := info.subs.get(index)
	if loc == nil && info.example != nil {
		if loc = t.lanesOf(info.example, index); loc != nil {
			loc = info.subs.put(index, loc)
		}
	}
	return loc
}

// lanesOf returns where a subregister lies within the value of a physical register, or nil.
func (t *Target) lanesOf(r *PhysReg, index string) *Loc {
	for _, s := range t.nearest {
		d := s.Load()
		if subs := subRegsNamed(d, d.Register(r.Name[1:]), index); subs != nil {
			return t.locate(d, subs, r)
		}
	}
	return nil
}

func (t *Target) locate(d *Description, subs []int, r *PhysReg) *Loc {
	var spans, rest []Span
	for _, reg := range subs {
		sub := t.Phys("$" + d.Registers[reg].Name)
		if sub == nil || Overlap(spans, sub.Spans) {
			return nil
		}
		spans, rest = append(spans, sub.Spans...), append(rest, sub.Rest...)
	}
	return &Loc{Spans: slices.Clip(within(spans, r.Spans)), Rest: slices.Clip(within(Without(rest, spans), r.Spans)), Size: totalLen(spans)}
}

// subRegsNamed returns the subregisters that an index stands for, or nil. TableGen infers other
// indices in each release, so one that d lacks is read as TableGen writes it: "a_then_b" is
// subregister b of subregister a, and "a_b" is a followed by b.
func subRegsNamed(d *Description, reg int, index string) (subs []int) {
	if len(index) > maxNameBytes {
		return nil
	}
	for from := reg; ; {
		end, sub := len(index), d.SubReg(from, index)
		for sub == 0 {
			if end = strings.LastIndexByte(index[:end], '_'); end < 0 {
				return nil
			}
			sub = d.SubReg(from, index[:end])
		}
		if end == len(index) {
			return append(subs, sub)
		}
		var inner bool
		if index, inner = strings.CutPrefix(index[end+1:], "then_"); inner {
			from = sub
		} else {
			from, subs = reg, append(subs, sub)
		}
	}
}

// lanesBySize returns where a subregister lies in a register that has a size and no class. It
// returns nil unless all classes of that size that have the index agree.
func (t *Target) lanesBySize(size int, index string) *Loc {
	var locs []*Loc
	d := t.Description()
	for i := range d.Classes {
		if class := &d.Classes[i]; class.Bits == 8*size && class.Allocatable {
			if info := t.classInfo(class.Name); info != nil && info.Bytes == size && info.example != nil {
				if subs := subRegsNamed(d, d.Register(info.example.Name[1:]), index); subs != nil {
					locs = append(locs, t.lanes(info, index))
				}
			}
		}
	}
	return agreed(slices.DeleteFunc(locs, func(loc *Loc) bool { return loc == nil }))
}
