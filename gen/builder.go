package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A builder makes one function.
type builder struct {
	*Generator
	buffers
	ch       Choices
	on, used Set

	f       *mir.Func
	block   *mir.Block
	pointer ref
	// held are physical registers that stay live to the end.
	held []ref

	total  int // of the choices' weights
	budget int // steps left
	depth  int // of diamonds and loops
	loops  int // how many of those are loops
	making int // how many calls of make are in progress
	lastID int // the number in the text of the last observer
}

// A choice is one kind of step.
type choice struct {
	weight int
	row    *row
	shapes []*shape
}

// start readies b, which may have made a function before, to make another.
func (b *builder) start(g *Generator, name string, on Set, ch Choices) {
	*b = builder{Generator: g, buffers: b.emptied(), ch: ch, on: on, f: mir.NewFunc(name)}
	b.state = append(b.state, make(state, g.target.FileSize())...)
	b.f.Fields = append(b.f.Fields, g.header...)
}

// weighSteps lists the steps that the function's features allow.
func (b *builder) weighSteps() {
	g, on := b.Generator, b.on
	b.choices = append(b.choices, choice{weight: 7, row: &observeRow}, choice{weight: 4, row: &sourceRow})
	for i := range g.rows {
		r := &g.rows[i]
		if on&r.bit == 0 {
			continue
		}
		if r.step != nil {
			b.choices = append(b.choices, choice{weight: r.weight, row: r})
		}
		if shapes := b.allowed(g.shapes[i]); len(shapes) > 0 {
			weight := r.weight
			if g.form == target.Generic && r.bit != calls {
				weight *= 3 // here the passes work on real instructions, and copies are the exception
			}
			b.choices = append(b.choices, choice{weight, r, shapes})
		}
	}
	for _, c := range b.choices {
		b.total += c.weight
	}
}

// The steps that every function has.
var (
	observeRow = row{step: (*builder).observeStep}
	sourceRow  = row{step: (*builder).sourceStep}
)

// allowed returns those of the shapes whose features are all on.
func (b *builder) allowed(shapes []*shape) []*shape {
	first := len(b.shapeLists)
	for _, s := range shapes {
		if s.features&^b.on == 0 {
			b.shapeLists = append(b.shapeLists, s)
		}
	}
	return slices.Clip(b.shapeLists[first:])
}

func (b *builder) function() {
	b.weighSteps()
	b.chooseFavored()
	b.newBlock()
	b.liveIns()
	b.region(4 + b.ch.Intn(28))
	b.observeUnread(0)
	if b.lastID == 0 || b.chance(50) {
		b.observeStep()
	}
	for _, r := range b.held {
		b.asm(nil, []ref{r}, 0)
	}
	b.instantiate(b.ret)
	if b.form == target.Virtual {
		mir.SplitWebs(b.f, mir.NewGraph(b.f, target.IsBarrier))
	}
	if flags := b.use(killFlags, 100); flags || b.form == target.Physical {
		b.addLiveness(flags, b.form == target.Physical)
	}
}

// region takes about n steps.
func (b *builder) region(n int) {
	rest := b.budget
	for b.budget = n; b.budget > 0; b.budget-- {
		c := b.choose()
		b.used |= c.row.bit
		if c.shapes != nil {
			b.instantiate(pick(b.ch, c.shapes))
		} else {
			c.row.step(b)
		}
	}
	b.budget = rest - n
}

func (b *builder) choose() *choice {
	n := b.ch.Intn(b.total)
	for i := range b.choices {
		if n -= b.choices[i].weight; n < 0 {
			return &b.choices[i]
		}
	}
	return &b.choices[0]
}

func (b *builder) chance(percent int) bool { return b.ch.Intn(100) >= 100-percent }

// use decides whether to use a feature here, and notes it if so.
func (b *builder) use(feature Set, percent int) bool {
	if b.on&feature != feature || percent < 100 && !b.chance(percent) {
		return false
	}
	b.used |= feature
	return true
}

func (b *builder) has(c *class) bool { return c.feature&^b.on == 0 }

// chooseFavored picks a few classes, so that the function's values can meet in copies.
func (b *builder) chooseFavored() {
	classes := make([]*class, 0, 64)
	for _, c := range b.classes {
		if b.has(c) && len(c.regs) > 0 {
			classes = append(classes, c)
		}
	}
	for range 2 + b.ch.Intn(3) {
		b.favored = append(b.favored, pick(b.ch, classes))
	}
}

// anyClass returns one of the favored classes, or that of one of its subregisters.
func (b *builder) anyClass() *class {
	c := pick(b.ch, b.favored)
	if len(c.subs) > 0 && b.chance(40) {
		return b.pickClass(c, pick(b.ch, c.subs).class)
	}
	return c
}

// pickClass returns one of the options, or c if that one is switched off.
func (b *builder) pickClass(c *class, options ...*class) *class {
	if len(options) > 0 {
		if other := pick(b.ch, options); b.has(other) {
			return other
		}
	}
	return c
}

// liveIns gives the function some arguments.
func (b *builder) liveIns() {
	if b.form != target.Physical && b.on&physCopies == 0 {
		return
	}
	for range b.ch.Intn(4) {
		if c := b.anyClass(); len(c.regs) > 0 {
			if r := b.anyPhys(c); !b.frame || !target.Overlap(r.loc.Spans, b.calleeSaved) {
				b.addLiveIn(r)
			}
		}
	}
	if b.form == target.Physical && len(b.target.Pressure) > 0 && !b.frame && b.use(pressure, 50) {
		for _, name := range b.target.Pressure {
			r := b.physRef(nil, name)
			b.addLiveIn(r)
			b.held = append(b.held, r)
		}
	}
}

func (b *builder) addLiveIn(r ref) {
	if _, high := b.state.levels(r); high == undefined {
		b.block.LiveIns = append(b.block.LiveIns, mir.LiveIn{Reg: r.name})
		b.state.fill(r.base, r.loc.Spans, defined)
		if r.class != nil {
			b.used |= r.class.feature | physCopies&b.on
		}
	}
}

// emit appends an instruction whose first numDefs operands stand left of the "=".
func (b *builder) emit(opcode string, numDefs int, ops ...mir.Operand) *mir.Instr {
	in := &carve(&b.instrs, 1)[0]
	in.Opcode, in.NumDefs, in.Ops = opcode, numDefs, carve(&b.ops, len(ops))
	copy(in.Ops, ops)
	b.block.Instrs = append(b.block.Instrs, in)
	return in
}

func imm(n int64) mir.Operand { return mir.Operand{Kind: mir.Imm, Imm: n} }
