package target

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// Limits on the classes that the generator uses on an inferred target.
const (
	maxClassBytes = 64
	// An asm has up to six operands, and fewer if they are tuples.
	minSingles, minTuples = 6, 3
	// How many physical registers of a class the generator names, beside the parts of the tuples that it names.
	namedSingles, namedTuples = 8, 4
)

const tuplesFeature = "tuples"

// A candidate is a usable class with its registers looked up.
type candidate struct {
	*Class
	typed   bool
	members []int // sorted
	order   []int // those that hold data, in the order of allocation
}

func (c *candidate) holds(regs ...int) bool {
	return !slices.ContainsFunc(regs, func(reg int) bool {
		_, found := slices.BinarySearch(c.members, reg)
		return !found
	})
}

// inferClasses returns the classes for the generator: those that hold a type or that an example names,
// and the tuples of those.
func (t *Target) inferClasses(d *Description) (classes []*Class) {
	all := t.candidates(d)
	named := map[string]bool{}
	for _, text := range slices.Concat(d.Examples["branch"], d.Examples["compute"]) {
		for _, o := range ParseShape(text)[0].Ops {
			named[o.Class] = named[o.Class] || o.Kind == mir.Virt
		}
	}
	var chosen []*candidate
	for _, c := range all {
		if (c.typed || named[c.Name]) && len(c.order) >= minSingles {
			chosen = append(chosen, c)
		}
	}
	for _, c := range all {
		subs := t.inferSubs(d, c, chosen)
		// A narrower class is worth having only for the subregisters that a wider one lacks.
		if !slices.Contains(chosen, c) && len(c.order) >= minTuples && lanesIn(c.Bytes, subs) > 1 && !slices.ContainsFunc(chosen, func(other *candidate) bool {
			return other.holds(c.members...) && len(t.inferSubs(d, other, chosen)) >= len(subs)
		}) {
			chosen = append(chosen, c)
		}
	}
	for _, c := range chosen {
		c.Subs = t.inferSubs(d, c, chosen)
		if c.Lanes = lanesIn(c.Bytes, c.Subs); c.Lanes > 1 && !c.typed && !named[c.Name] {
			c.Feature = tuplesFeature
		}
		for _, other := range all {
			switch {
			case other.Bytes != c.Bytes:
			case slices.Contains(chosen, other):
				if c.holds(other.members...) || other.holds(c.members...) || slices.Contains(d.Copies, [2]string{c.Name, other.Name}) {
					c.From = append(c.From, other.Class)
				}
			case c.holds(other.members...) && len(other.order) >= minSingles && isSubclass(d, other, c):
				c.Subclasses = append(c.Subclasses, other.Name)
			}
		}
		classes = append(classes, c.Class)
	}
	t.nameRegisters(d, chosen)
	return classes
}

// isSubclass reports whether an instruction that takes a class surely takes a smaller one.
func isSubclass(d *Description, smaller, c *candidate) bool {
	return len(smaller.members) < len(c.members) && d.Class(smaller.Name).SpillBytes == d.Class(c.Name).SpillBytes
}

func (t *Target) candidates(d *Description) (all []*candidate) {
	for _, usable := range d.Usable {
		name := strings.ToLower(usable.Name)
		if class := t.Class(name); class == nil || class.Bytes > maxClassBytes {
			continue
		}
		c := &candidate{Class: t.NewClass(usable.Name, name, 1), typed: usable.Typed, members: slices.Sorted(d.Class(name).Members.All)}
		for reg := range usable.Order.All {
			if r := t.Phys("$" + d.Registers[reg].Name); r != nil && r.Role == Data && r.Size >= c.Bytes {
				c.order = append(c.order, reg)
			}
		}
		all = append(all, c)
	}
	return all
}

// inferSubs returns the subregisters that every member of c has, and that one of the classes holds.
func (t *Target) inferSubs(d *Description, c *candidate, classes []*candidate) (subs []Sub) {
	if len(c.members) == 0 {
		return nil
	}
	for index := range d.SubRegs(c.members[0]) {
		name := d.Indices[index].Name
		var parts []int
		for _, reg := range c.members {
			parts = append(parts, d.SubReg(reg, name))
		}
		loc := t.Lanes(c.Name, name)
		if i := slices.IndexFunc(classes, func(part *candidate) bool {
			return loc != nil && part.Bytes == loc.Size && part.Bytes < c.Bytes && part.holds(parts...)
		}); i >= 0 {
			subs = append(subs, Sub{name, classes[i].Class, loc})
		}
	}
	return subs
}

// lanesIn returns how many of its widest single subregisters fill a register, or 1 if they do not.
func lanesIn(bytes int, subs []Sub) int {
	left, lanes := []Span{{0, bytes}}, 0
	for _, s := range subs {
		if len(Without(slices.Clone(s.Loc.Spans), left)) == 0 {
			left, lanes = Without(left, s.Loc.Spans), lanes+s.Class.Lanes
		}
	}
	if len(left) > 0 {
		return 1
	}
	return lanes
}

// nameRegisters picks the physical registers that the generator uses: the first few of each class, and
// their subregisters.
func (t *Target) nameRegisters(d *Description, classes []*candidate) {
	for _, c := range classes {
		count := namedSingles
		if c.Lanes > 1 {
			count = namedTuples
		}
		for _, reg := range c.order[:min(count, len(c.order))] {
			regs := []int{reg}
			for _, sub := range d.SubRegs(reg) {
				regs = append(regs, sub)
			}
			for _, reg := range regs {
				for _, other := range classes {
					if name := "$" + d.Registers[reg].Name; slices.Contains(other.order, reg) && !slices.Contains(other.Regs, name) {
						other.Regs = append(other.Regs, name)
					}
				}
			}
		}
	}
}
