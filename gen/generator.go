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
	leavesSSA   bool
	frame       bool          // the passes insert the prologue
	calleeSaved []target.Span // by the masks of the calls
	header      []mir.Field

	classes     []*class
	byKey       map[string]*class // by the name that shapes use
	maxAsmLanes int               // the most lanes in the operands of one asm
	singles     []ref             // the physical registers that are no tuple, widest first
	tupleOnly   []ref             // those that only a tuple reaches
	supers      map[string][]ref  // for each physical register, the wider ones that hold it

	shapes    [][]*shape // for each row
	jump, ret *shape
	branches  []*shape

	vocabulary *vocabulary // or nil
	// ordinaryShare is the percentage of functions that are ordinary code. onlyOrdinary are features that the others must lack.
	ordinaryShare int
	onlyOrdinary  Set
}

// A class is a target's class with its relations narrowed to the classes that this llc has.
type class struct {
	*target.Class
	id        int
	feature   Set
	subs      []sub
	subsOf    [][]sub  // the same, by the id of their class
	narrower  []string // the Subclasses that llc has
	wider     []*class // those that have it as a subregister
	from, to  []*class // of a COPY
	regs      []ref
	producers []*shape              // shapes that define one
	comments  [len(asmKinds)]string // for the flag word of each kind of asm operand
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

// New returns a generator for a pipeline on a CPU. It uses only the classes and shapes that the
// dialect has; a nil dialect is that of LLVM 19.
func New(t *target.Target, p target.Pipeline, cpu string, d target.Dialect) *Generator {
	return NewKit(t, cpu, d).For(p)
}

// newGenerator returns the part of a generator that does not depend on the passes.
func newGenerator(t *target.Target, key kitKey, cpu string, d target.Dialect) *Generator {
	g := &Generator{target: t, form: key.form, rows: rowsOf(t), byKey: map[string]*class{}}
	g.addClasses(key, cpu, d)
	g.shapes = make([][]*shape, len(g.rows))
	for _, row := range t.Shapes {
		if !row.Fits(key.form, t.CPU(cpu)) || !d.HasShape(row) {
			continue
		}
		if s := g.parseShape(row.Text); s != nil {
			i := g.rowIndex(row.Feature)
			s.features |= g.rows[i].bit
			g.shapes[i] = append(g.shapes[i], s)
			if s.result != nil {
				s.result.producers = append(s.result.producers, s)
			}
		}
	}
	flow := t.Flow(key.form)
	g.jump, g.ret = g.parseShape(flow.Jump), g.parseShape(flow.Return)
	for _, text := range flow.Branches {
		if s := g.parseShape(text); s != nil {
			g.branches = append(g.branches, s)
		}
	}
	for i, r := range g.rows {
		hasClass := slices.ContainsFunc(g.classes, func(c *class) bool { return c.feature&r.bit != 0 })
		if r.forms&key.form != 0 && (r.step != nil || r.weight == 0 && r.bit != wideTuples || len(g.shapes[i]) > 0 || hasClass) {
			g.usable |= r.bit
		}
	}
	switch g.vocabulary = g.newVocabulary(d); {
	case g.vocabulary == nil:
		g.usable &^= ordinaryFeatures
	case len(g.vocabulary.stack) == 0:
		g.usable &^= stackObjects | lifetimes | largeFrames
	case len(g.vocabulary.compares) == 0:
		g.usable &^= liveFlags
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
func header(t *target.Target, p target.Pipeline) []mir.Field {
	f := &mir.Func{}
	f.Set("tracksRegLiveness", "true")
	switch p.Form {
	case target.Virtual:
		f.Set("isSSA", "false")
	case target.SSA, target.Generic:
		f.Set("noPhis", "false")
	}
	fields := t.Header
	if p.Frame && t.FrameHeader != nil {
		fields = t.FrameHeader
	}
	for _, field := range fields {
		f.Set(field[0], field[1])
	}
	return f.Fields
}

func (g *Generator) addClasses(key kitKey, cpu string, d target.Dialect) {
	mine := map[*target.Class]*class{}
	for _, tc := range g.target.Classes(cpu) {
		if tc.Forms&key.form == 0 || !d.HasClass(tc.Name) || key.maxLanes > 0 && tc.Lanes > key.maxLanes {
			continue
		}
		c := &class{Class: tc, id: len(g.classes)}
		c.narrower = slices.DeleteFunc(slices.Clone(tc.Subclasses), func(name string) bool { return !d.HasClass(name) })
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
		g.maxAsmLanes = max(g.maxAsmLanes, 2*tc.Lanes+4)
	}
	if key.maxLanes > 0 {
		g.maxAsmLanes = key.maxLanes + 2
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
		g.findTupleOnly()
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

// findTupleOnly finds the parts of tuples that no class of single registers has.
func (g *Generator) findTupleOnly() {
	for _, c := range g.classes {
		for _, tuple := range c.regs {
			for _, part := range g.target.TupleParts(g.target.Phys(tuple.name)) {
				if r := g.physRef(nil, part.Name); !overlapsAny(r, g.singles) && !overlapsAny(r, g.tupleOnly) {
					g.tupleOnly = append(g.tupleOnly, r)
				}
			}
		}
	}
}

// Func returns a function that may use the features in on, and the features that it did use.
func (g *Generator) Func(name string, on Set, ch Choices) (f *mir.Func, used Set) {
	b := builders.Get().(*builder)
	defer builders.Put(b)
	if on &= g.usable; on&ordinaryCode != 0 {
		b.start(g, name, on, ch)
		b.ordinaryFunction()
	} else {
		b.start(g, name, on&^g.onlyOrdinary, ch)
		b.function()
	}
	return b.f, b.used
}

// File returns a file that holds the functions. It has an IR section if one of them needs the metadata
// for a DBG_VALUE, or an alloca for a stack object.
func File(funcs ...*mir.Func) *mir.File {
	file := &mir.File{Funcs: funcs}
	debug := slices.ContainsFunc(funcs, (*mir.Func).HasDebug)
	if !debug && !slices.ContainsFunc(funcs, func(f *mir.Func) bool { return allocas(f) != "" }) {
		return file
	}
	var ir strings.Builder
	ir.WriteString("--- |\n")
	for _, f := range funcs {
		ir.WriteString("  define void @" + f.Name() + "() {\n" + allocas(f) + "    ret void\n  }\n")
	}
	if debug {
		ir.WriteString(debugMetadata)
	}
	file.IR = ir.String() + "...\n"
	return file
}

// Sample returns a file of n functions. Each has its own random subset of the features, less the masked ones.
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
