package gen

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A vocabulary is a target's, parsed.
type vocabulary struct {
	kinds  []*kind
	kindOf []*kind // by the id of a class; nil if ordinary code has no such values

	constants, operations, addresses, loads, stores, compares, conditionals, conversions []*shape
	calls, stack, addressed, branches, returns                                           []*shape
	// rare are the target's other shapes that fit the kinds.
	rare         []*shape
	count, latch *shape
	counters     []ref

	// registers has each physical register that holds data or flags.
	registers map[string]register
	families  int
	// These have an entry for each family. preserved counts the low bytes that a call keeps.
	isFlags   []bool
	preserved []uint8
	names     map[part]string
}

// A part is the low bytes of a family.
type part struct {
	family int
	bytes  uint8
}

// A kind is a target's kind of value.
type kind struct {
	classes     []*class // the widest first
	regs        []ref
	load, store *shape // or nil
}

// A register is a physical one. Those that start at the same byte, such as $w0 and $x0, are one family.
// In ordinary code a family holds one value at a time, which lies in its low bytes.
type register struct {
	ref
	family      int
	flags       bool
	calleeSaved bool
}

// newVocabulary returns nil if the target has none, or this llc lacks too much of it.
func (g *Generator) newVocabulary(d target.Dialect) *vocabulary {
	from := g.target.Vocabulary
	if from == nil || g.form == target.Generic {
		return nil
	}
	v := &vocabulary{kindOf: make([]*kind, len(g.classes)), registers: map[string]register{}}
	families := map[int]int{}
	add := func(c *class, name string) ref {
		if known, ok := v.registers[name]; ok || g.target.Phys(name).Role > target.Status {
			return known.ref
		}
		r := g.physRef(c, name)
		if _, ok := families[r.loc.Spans[0].Off]; !ok {
			families[r.loc.Spans[0].Off] = len(families)
		}
		v.registers[name] = register{r, families[r.loc.Spans[0].Off], g.target.Phys(name).Role == target.Status, target.Overlap(r.loc.Spans, g.calleeSaved)}
		return r
	}
	for _, row := range from.Kinds {
		k := &kind{}
		for _, key := range row.Keys {
			c := g.byKey[key]
			if c == nil {
				return nil
			}
			k.classes, v.kindOf[c.id] = append(k.classes, c), k
		}
		for _, name := range row.Regs {
			k.regs = append(k.regs, add(k.classes[0], name))
		}
		v.kinds = append(v.kinds, k)
	}
	admit := func(s *shape) bool {
		if s == nil || slices.ContainsFunc(s.holes, func(h hole) bool { return v.kindOf[h.class.id] == nil }) {
			return false
		}
		for _, si := range s.instrs {
			for _, o := range si.Ops {
				if o.Kind == mir.Phys {
					add(nil, o.Text)
				}
			}
		}
		return true
	}
	parse := func(texts ...string) (shapes []*shape) {
		for _, text := range texts {
			if s := g.parseShape(text); d.HasShape(target.Shape{Text: text}) && admit(s) {
				if s.calls {
					s.features |= calls
				}
				if strings.Contains(text, "IMPLICIT_DEF") {
					s.features |= implicitDef
				}
				shapes = append(shapes, s)
			}
		}
		return shapes
	}
	v.constants, v.operations, v.addresses = parse(from.Constants...), parse(from.Operations...), parse(from.Addresses...)
	v.loads, v.stores, v.compares, v.conditionals = parse(from.Loads...), parse(from.Stores...), parse(from.Compares...), parse(from.Conditionals...)
	v.calls, v.stack, v.addressed = parse(from.Calls...), parse(from.Stack...), parse(from.Addressed...)
	v.branches, v.returns = parse(from.Branches...), parse(from.Returns...)
	if g.form == target.SSA {
		v.conversions = parse(from.Conversions...)
	}
	if len(v.loads) == 0 || len(v.conditionals) == 0 && len(from.Conditionals) > 0 {
		return nil
	}
	for i, row := range from.Kinds {
		if row.Load != "" {
			v.kinds[i].load, v.kinds[i].store = parse(row.Load)[0], parse(row.Store)[0]
		}
	}
	if !admit(g.branches[0]) {
		return nil
	}
	v.count, v.latch = parse(from.Count)[0], parse(from.Latch)[0]
	for _, name := range from.Counters {
		v.counters = append(v.counters, add(v.kindOf[v.count.result.id].classes[0], name))
	}
	for _, s := range slices.Concat(g.shapes...) {
		if !s.calls && len(s.fixed) == 0 && len(s.holes) > 0 && !s.namesLanes() && admit(s) {
			v.rare = append(v.rare, s)
		}
	}
	v.families = len(families)
	v.isFlags, v.preserved, v.names = make([]bool, v.families), make([]uint8, v.families), map[part]string{}
	for name, r := range v.registers {
		v.isFlags[r.family], v.names[part{r.family, uint8(r.loc.Size)}] = r.flags, name
		if len(target.Without(slices.Clone(r.loc.Spans), g.calleeSaved)) == 0 {
			v.preserved[r.family] = max(v.preserved[r.family], uint8(r.loc.Size))
		}
	}
	return v
}

func (s *shape) namesLanes() bool {
	return slices.ContainsFunc(s.instrs, func(si shapeInstr) bool {
		return slices.ContainsFunc(si.Ops, func(o mir.Operand) bool { return o.Sub != "" || o.Kind == mir.SubIndex })
	})
}

// stores reports whether the shape has a memory operand that says so.
func (s *shape) stores() bool {
	return slices.ContainsFunc(s.instrs, func(si shapeInstr) bool { return strings.Contains(si.Mem, "store") })
}

// interchangeable reports whether two shapes take the same values and as many immediates.
func (s *shape) interchangeable(other *shape) bool {
	return slices.Equal(s.holes, other.holes) && s.fills == other.fills
}
