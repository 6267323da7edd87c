package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An ordinary makes a function of ordinary code: whole registers, real instructions, and little inline
// asm, which most passes take as a barrier. It works in four stages.
//
//  1. It draws a control-flow graph (outline.go).
//  2. It fills the blocks with statements over variables, which may be written many times. Statements often
//     repeat earlier ones, exactly or nearly (statement.go). Nothing at this stage has to be right.
//  3. It gives each read that may lack a value a def, as after a call or where flags were overwritten (repair.go).
//  4. It brings the variables into the pipeline's form (ssa.go), and lays out the blocks.
type ordinary struct {
	*builder
	v *vocabulary

	nodes []*node
	at    *node // the one that is being filled
	steps []ordinaryStep
	// favorites are the kinds that it mostly uses, and registers those that it mostly uses in the physical form.
	favorites []*kind
	registers map[*kind][]ref
	// asmShare is the percentage of results that go to inline asm rather than to memory.
	asmShare int

	// known are the values that the dominating statements have left, the latest last.
	known    []ref
	pending  []ref // values that nothing has read yet
	pointers []ref
	// constants are the values that a pass can know, and postponed those that some node is owed.
	constants, postponed []ref
	// readOnly points to memory that never changes, if its class is set.
	readOnly ref
	history  []statement
	// recording, if set, collects the statements that are emitted.
	recording *[]statement
	objects   []object
	hasCalls  bool

	accessList []access
}

// An ordinaryStep emits a statement or a few.
type ordinaryStep struct {
	needs  Set
	weight int
	// effect says that it cannot be speculated, and frame that it needs the prologue.
	effect, frame bool
	run           func(*ordinary)
}

func ordinarySteps() []ordinaryStep {
	return []ordinaryStep{
		{needs: 0, weight: 1, effect: true, run: (*ordinary).opaqueStep},
		{needs: 0, weight: 2, effect: true, run: (*ordinary).resultStep},
		{needs: arithmetic, weight: 20, run: func(o *ordinary) { o.any(o.v.operations) }},
		{needs: arithmetic, weight: 10, run: (*ordinary).conditionalStep},
		{needs: arithmetic, weight: 5, run: func(o *ordinary) { o.any(o.v.rare) }},
		{needs: arithmetic | copies, weight: 5, run: (*ordinary).updateStep},
		{needs: moves, weight: 6, run: func(o *ordinary) { o.any(o.v.constants) }},
		{needs: copies, weight: 7, run: (*ordinary).copyStep},
		{needs: copyChains, weight: 2, run: (*ordinary).rotateStep},
		{needs: subregs | insertExtract, weight: 5, run: func(o *ordinary) { o.any(o.v.conversions) }},
		{needs: memory, weight: 11, run: (*ordinary).loadStep},
		{needs: memory, weight: 7, effect: true, run: (*ordinary).storeStep},
		{needs: memory, weight: 2, run: (*ordinary).addressStep},
		{needs: calls, weight: 4, effect: true, frame: true, run: func(o *ordinary) { o.any(o.v.calls) }},
		{needs: stackObjects, weight: 10, effect: true, frame: true, run: (*ordinary).stackStep},
		{needs: clobbers | earlyClobber, weight: 3, effect: true, frame: true, run: (*ordinary).clobberStep},
		{needs: repeatedCode, weight: 14, run: (*ordinary).repeatStep},
	}
}

func (b *builder) ordinaryFunction() {
	b.used |= ordinaryCode
	b.on &^= subclasses // a variable's class is the narrowest that its uses need
	o := &ordinary{builder: b, v: b.vocabulary, asmShare: pick(b.ch, []int{0, 0, 15, 60})}
	o.chooseKinds()
	for _, s := range ordinarySteps() {
		if s.weight *= pick(b.ch, []int{1, 1, 2, 4}); s.needs&^b.on == 0 {
			o.steps = append(o.steps, s)
		}
	}
	o.outline()
	o.chooseObjects()
	size := 2 + b.ch.Intn(2+16/len(o.nodes))
	for _, n := range o.nodes {
		o.fill(n, size)
	}
	o.repair()
	o.observeDeadValues()
	o.repair()
	o.defineArguments()
	o.finishVariables()
	o.layOut()
	o.describeFrame()
	if b.form == target.Virtual {
		mir.SplitWebs(b.f, mir.NewGraph(b.f, target.IsBarrier))
	}
	if b.use(killFlags, 100) {
		b.addLiveness(true, false)
	}
	if b.on&debugValues != 0 {
		o.addDebugValues()
	}
}

func (o *ordinary) chooseKinds() {
	o.registers = map[*kind][]ref{}
	few := o.form == target.Physical && o.use(fewRegisters, 100)
	for i, k := range o.v.kinds {
		if o.has(k.classes[0]) && (i == 0 || o.chance(30) || i == 1 && o.chance(60)) {
			o.favorites = append(o.favorites, k)
		}
		for j, r := range k.regs {
			if j < 2 || o.chance(35) || !few && o.chance(50) {
				o.registers[k] = append(o.registers[k], r)
			}
		}
	}
}

// fill emits a block's statements and its way out.
func (o *ordinary) fill(n *node, size int) {
	o.at, o.block, o.known = n, n.block, nil
	if n.dominator != nil {
		o.known = slices.Clone(n.dominator.known)
	} else if o.startObjects(); o.use(pressure, 100) {
		k := pick(o.ch, o.favorites)
		for range 4 + o.ch.Intn(10) {
			o.postpone(o.defineFresh(k))
		}
	}
	o.shared(n.head)
	if n.joined != nil {
		for _, st := range n.joined.statements {
			o.note(st)
		}
	}
	for _, r := range n.owed {
		o.wrote(r)
		o.postponed = without(o.postponed, r)
	}
	first := len(o.pending)
	for range o.ch.Intn(size) + min(len(n.owed), 2) {
		o.step()
	}
	for _, r := range n.owed {
		if slices.Contains(o.pending, r) {
			o.consume(r)
		}
	}
	if len(n.succs) > 0 && !n.dominates && n.tail == nil {
		for _, r := range slices.Clone(o.pending[min(first, len(o.pending)):]) {
			if !slices.Contains(n.dominator.known, r) && o.chance(85) {
				o.consume(r)
			}
		}
	}
	for _, loop := range n.counts {
		o.emit(statement{shape: o.v.count, dsts: []ref{loop.counter}, fills: o.fillsOf(o.v.count)})
	}
	o.leave(n)
	n.known = o.known
}

func (o *ordinary) step() {
	total := 0
	for _, s := range o.steps {
		total += s.weight
	}
	for range 4 {
		n := o.ch.Intn(total)
		s := &o.steps[slices.IndexFunc(o.steps, func(s ordinaryStep) bool { n -= s.weight; return n < 0 })]
		if barred := s.effect && o.at.pure || s.frame && o.at.frameless; !barred {
			o.used |= s.needs
			s.run(o)
			return
		}
	}
}

// leave ends a block with its common tail, and then with a return or a conditional branch.
func (o *ordinary) leave(n *node) {
	if len(n.succs) == 0 {
		o.observeResults()
	}
	o.shared(n.tail)
	switch {
	case len(n.succs) == 0 && n.tail != nil:
		if n.tail.ret.shape == nil {
			n.tail.ret = o.draft(o.choose(o.v.returns))
		}
		o.emit(n.tail.ret)
	case len(n.succs) == 0:
		o.emit(o.draft(o.choose(o.v.returns)))
	case len(n.succs) == 1:
	case n.loop == nil:
		o.branch()
	case n.loop.counter.class == nil:
		o.emit(o.draft(o.branches[0]))
	default:
		o.emit(statement{shape: o.v.latch, srcs: []ref{n.loop.counter}, dsts: []ref{n.loop.counter}})
	}
}

func (o *ordinary) branch() {
	s := o.choose(o.v.branches)
	if s == nil || o.chance(o.asmShare/2) {
		s = o.branches[0]
	}
	if len(s.holes) == 0 && len(s.instrs) == 1 {
		o.compare()
	}
	st := o.draft(s)
	o.avoidConstants(&st)
	o.emit(st)
}

// observeResults makes most of the unread values, and a few others, the results of the function.
func (o *ordinary) observeResults() {
	for _, r := range slices.Clone(o.known) {
		if o.at.frameless && o.isCalleeSaved(r) {
			continue
		}
		if slices.Contains(o.pending, r) && o.chance(75) || o.chance(12) {
			o.observeValue(r)
		}
	}
	if len(o.block.Instrs) == 0 {
		o.resultStep()
	}
}

// observeValue stores a value, or shows it to inline asm.
func (o *ordinary) observeValue(r ref) {
	if k := o.kindOf(r); k.store != nil && !o.chance(o.asmShare) && o.use(memory, 100) {
		o.emit(o.draftWith(k.store, r))
		return
	}
	o.asm(nil, []ref{r}, 0)
	o.read(r)
}

// consume gives a value a reader. In a block without effects that is a copy to an outer variable.
func (o *ordinary) consume(r ref) {
	if o.at.pure || o.chance(30) {
		if outer, ok := o.outerVariable(o.kindOf(r)); ok && outer != r {
			o.copyValue(outer, r)
			return
		}
	}
	o.observeValue(r)
}

// addDebugValues follows some defs with a DBG_VALUE, at once or an instruction later.
func (o *ordinary) addDebugValues() {
	for _, block := range o.f.Blocks {
		instrs := block.Instrs
		block.Instrs, o.block = nil, block
		var waiting []mir.Operand
		for _, in := range instrs {
			if len(waiting) > 0 && !in.IsPHI() && (target.IsTerminator(in) || o.chance(70)) {
				for _, def := range waiting {
					o.used |= debugValues
					o.debugValue(def)
				}
				waiting = nil
			}
			if block.Instrs = append(block.Instrs, in); in.NumDefs > 0 && o.chance(30) {
				waiting = append(waiting, in.Ops[0])
			}
		}
	}
}
