package gen

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A Generator makes functions for one pipeline on one CPU. It is safe for concurrent use.
type Generator struct {
	target *target.Target
	form   target.Form
	rows   []row
	usable Set
	// leavesSSA rules out EXTRACT_SUBREG, which no pass lowers: selection has made it a COPY.
	leavesSSA bool
	header    []mir.Field

	classes []*class
	byKey   map[string]*class // by the name that shapes use
	demand  int               // the most lanes in the operands of one asm
	singles []ref             // the physical registers that are no tuple, widest first
	outer   []ref             // those that only a tuple reaches
	supers  map[string][]ref  // for each physical register, the wider ones that hold it

	shapes    [][]*shape // for each row
	jump, ret *shape
	branches  []*shape
}

// A class is a target's class with its relations narrowed to the classes that this llc has.
type class struct {
	*target.Class
	id       int
	feature  Set
	subs     []sub
	subsOf   [][]sub  // the same, by the id of their class
	wider    []*class // those that have it as a subregister
	from, to []*class // of a COPY
	regs     []ref
	makers   []*shape              // shapes that define one
	comments [len(asmKinds)]string // for the flag word of each kind of asm operand
}

type sub struct {
	index string
	class *class
	loc   *target.Loc
}

// zeroExtends reports whether a real write of s zeroes all the rest of c.
func (c *class) zeroExtends(s sub) bool {
	return len(s.loc.Rest) > 0 && len(target.Without([]target.Span{{Len: c.Bytes}}, slices.Concat(s.loc.Rest, s.loc.Spans))) == 0
}

// New returns a generator that uses only what the dialect has.
func New(t *target.Target, p target.Pipeline, cpu string, d target.Dialect) *Generator {
	return NewKit(t, cpu, d).For(p)
}

// newGenerator returns the part of a generator that does not depend on the passes.
func newGenerator(t *target.Target, rep repertoire, cpu string, d target.Dialect) *Generator {
	g := &Generator{target: t, form: rep.form, rows: rowsOf(t), byKey: map[string]*class{}, header: header(t, rep.form)}
	g.addClasses(rep, cpu, d)
	g.shapes = make([][]*shape, len(g.rows))
	for _, row := range t.Shapes {
		if !row.Fits(rep.form, t.CPU(cpu)) || !d.HasShape(row) {
			continue
		}
		if s := g.parseShape(row.Text); s != nil {
			i := g.rowIndex(row.Feature)
			s.features |= g.rows[i].bit
			g.shapes[i] = append(g.shapes[i], s)
			if s.result != nil {
				s.result.makers = append(s.result.makers, s)
			}
		}
	}
	flow := t.Flow(rep.form)
	g.jump, g.ret = g.parseShape(flow.Jump), g.parseShape(flow.Return)
	for _, text := range flow.Branches {
		if s := g.parseShape(text); s != nil {
			g.branches = append(g.branches, s)
		}
	}
	for i, r := range g.rows {
		hasClass := slices.ContainsFunc(g.classes, func(c *class) bool { return c.feature&r.bit != 0 })
		if r.forms&rep.form != 0 && (r.step != nil || r.weight == 0 && r.bit != wideTuples || len(g.shapes[i]) > 0 || hasClass) {
			g.usable |= r.bit
		}
	}
	if !slices.ContainsFunc(g.classes, func(c *class) bool { return c.Lanes > 1 }) {
		g.usable &^= wideSubregs
	}
	if !slices.ContainsFunc(g.classes, func(c *class) bool { return slices.ContainsFunc(c.subs, c.zeroExtends) }) {
		g.usable &^= widening
	}
	return g
}

// Usable returns the features that can appear in this generator's functions.
func (g *Generator) Usable() Set { return g.usable }

func (g *Generator) rowIndex(feature string) int {
	return slices.IndexFunc(g.rows, func(r row) bool { return r.name == feature })
}

// header returns the fields after a function's name. It states the form, which llc would
// otherwise guess from the body; an llc too old for those two fields is not given them.
func header(t *target.Target, form target.Form) []mir.Field {
	f := &mir.Func{}
	f.Set("tracksRegLiveness", "true")
	switch form {
	case target.Virtual:
		f.Set("isSSA", "false")
	case target.SSA, target.Generic:
		f.Set("noPhis", "false")
	}
	for _, field := range t.Header {
		f.Set(field[0], field[1])
	}
	return f.Fields
}

func (g *Generator) addClasses(rep repertoire, cpu string, d target.Dialect) {
	mine := map[*target.Class]*class{}
	for _, tc := range g.target.Classes(cpu) {
		if tc.Forms&rep.form == 0 || !d.HasClass(tc.Name) || rep.maxLanes > 0 && tc.Lanes > rep.maxLanes {
			continue
		}
		c := &class{Class: tc, id: len(g.classes)}
		for kind, word := range asmKinds {
			c.comments[kind] = word + tc.Asm
		}
		if tc.Feature != "" {
			c.feature = g.rows[g.rowIndex(tc.Feature)].bit
		}
		if tc.Lanes > 4 {
			c.feature |= wideTuples
		}
		for _, name := range tc.Regs {
			c.regs = append(c.regs, g.physRef(c, name))
		}
		if tc.Lanes == 1 {
			g.singles = append(g.singles, c.regs...)
		}
		g.classes, mine[tc], g.byKey[tc.Key] = append(g.classes, c), c, c
		g.demand = max(g.demand, 2*tc.Lanes+4)
	}
	if rep.maxLanes > 0 {
		g.demand = rep.maxLanes + 2
	}
	slices.SortStableFunc(g.singles, func(a, b ref) int { return b.loc.Size - a.loc.Size })
	for _, c := range g.classes {
		c.subsOf = make([][]sub, len(g.classes))
		for _, s := range c.Subs {
			if sc := mine[s.Class]; sc != nil {
				if len(c.subsOf[sc.id]) == 0 {
					sc.wider = append(sc.wider, c)
				}
				c.subs = append(c.subs, sub{s.Index, sc, s.Loc})
				c.subsOf[sc.id] = append(c.subsOf[sc.id], sub{s.Index, sc, s.Loc})
			}
		}
		for _, from := range c.From {
			if fc := mine[from]; fc != nil {
				c.from, fc.to = append(c.from, fc), append(fc.to, c)
			}
		}
	}
	if g.form == target.Physical {
		g.findSupers()
		g.findOuter()
	}
}

func (g *Generator) physRef(c *class, name string) ref {
	return ref{class: c, name: name, loc: &g.target.Phys(name).Loc}
}

func (g *Generator) findSupers() {
	g.supers = map[string][]ref{}
	for _, c := range g.classes {
		for _, r := range c.regs {
			for _, wide := range c.wider {
				for _, w := range wide.regs {
					if len(target.Without(slices.Clone(r.loc.Spans), w.loc.Spans)) == 0 {
						g.supers[r.name] = append(g.supers[r.name], w)
					}
				}
			}
		}
	}
}

// findOuter takes the parts of a tuple from its name, as in $vgpr11_vgpr12.
func (g *Generator) findOuter() {
	for _, c := range g.classes {
		for _, tuple := range c.regs {
			for part := range strings.SplitSeq(tuple.name[1:], "_") {
				if g.target.Phys("$"+part) == nil {
					continue
				}
				if r := g.physRef(nil, "$"+part); !overlapsAny(r, g.singles) && !overlapsAny(r, g.outer) {
					g.outer = append(g.outer, r)
				}
			}
		}
	}
}

// Func returns a function made with the features of on, and those of them that it uses.
func (g *Generator) Func(name string, on Set, ch Choices) (f *mir.Func, used Set) {
	b := builders.Get().(*builder)
	defer builders.Put(b)
	b.start(g, name, on&g.usable, ch)
	b.function()
	return b.f, b.used
}

// File returns a file that holds the functions. If one has a DBG_VALUE, the file gets an IR
// section with the metadata for it.
func File(funcs ...*mir.Func) *mir.File {
	file := &mir.File{Funcs: funcs}
	if !slices.ContainsFunc(funcs, (*mir.Func).HasDebug) {
		return file
	}
	var ir strings.Builder
	ir.WriteString("--- |\n")
	for _, f := range funcs {
		ir.WriteString("  define void @" + f.Name() + "() {\n    ret void\n  }\n")
	}
	file.IR = ir.String() + debugMetadata + "...\n"
	return file
}

// Sample returns a file of n functions, each with a swarm of its own that lacks the masked features.
// Debug values cost the whole file an IR section, so the file has them or lacks them as a whole.
func (g *Generator) Sample(seed uint64, n int, masked Set) *mir.File {
	debug := g.Swarm(Seeded(seed, 0)) & debugValues
	funcs := make([]*mir.Func, n)
	for i := range funcs {
		ch := Seeded(seed, uint64(i+1))
		funcs[i], _ = g.Func("f"+strconv.Itoa(i), (g.Swarm(ch)&^debugValues|debug)&^masked, ch)
	}
	return File(funcs...)
}
