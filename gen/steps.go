package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// This file has the steps of ordinary code that do more than emit one shape.

func (o *ordinary) anyKind() *kind {
	if len(o.known) > 0 && o.chance(70) {
		return o.kindOf(pick(o.ch, o.known))
	}
	return pick(o.ch, o.favorites)
}

func (o *ordinary) opaqueStep() {
	r := o.destination(o.anyKind())
	o.opaque(r)
	o.wrote(r)
}

func (o *ordinary) resultStep() { o.observeValue(o.value(o.anyKind())) }

func (o *ordinary) copyStep() {
	st := statement{srcs: []ref{o.value(o.anyKind())}}
	o.chooseDestinations(&st)
	o.add(st)
}

func (o *ordinary) copyValue(dst, src ref) { o.emit(statement{srcs: []ref{src}, dsts: []ref{dst}}) }

// updateStep computes a variable's next value from its last one, as an accumulator's is. The variable is not the
// operand that a two-address instruction overwrites, so a pass saves a copy if it commutes the instruction.
//
//	%t = ADD %other, %v
//	%v = COPY %t
func (o *ordinary) updateStep() {
	s := o.choose(o.v.operations)
	if s == nil || len(s.instrs) > 1 {
		return
	}
	st := o.draft(s)
	result, ok := st.result()
	if !ok {
		return
	}
	k := o.kindOf(result)
	v, ok := o.outerVariable(k)
	last := len(st.srcs) - 1
	if !ok || st.srcs[last].class == nil || o.kindOf(st.srcs[last]) != k || s.holes[last].def {
		return
	}
	st.srcs[last] = v
	result = o.newVariable(k, append(slices.Clone(st.srcs), st.dsts...)...)
	st.dsts[slices.IndexFunc(s.holes, func(h hole) bool { return h.def })] = result
	o.add(st)
	for o.chance(40) {
		o.consume(result)
	}
	o.copyValue(v, result)
	if o.chance(50) {
		o.consume(result)
	}
}

// rotateStep moves values along a chain of variables and back, as eviction in the allocator does, or rotates them:
//
//	$x3 = COPY $x2
//	$x2 = COPY $x1
//	...
//	$x1 = COPY $x2
//	$x2 = COPY $x3
func (o *ordinary) rotateStep() {
	k := o.anyKind()
	chain := []ref{o.newVariable(k)}
	for range 2 + o.ch.Intn(3) {
		if r := o.value(k, chain...); !clashesWithAny(r, chain) && !clashesWithAny(r, o.pointers) {
			o.copyValue(chain[len(chain)-1], r)
			chain = append(chain, r)
		}
	}
	last := chain[len(chain)-1]
	if o.form != target.Physical || o.chance(25) {
		o.copyValue(last, chain[0])
		return
	}
	o.defineUnknown(last)
	o.observeValue(last)
	for i := len(chain) - 1; i > 0; i-- {
		if o.chance(15) {
			o.observeValue(pick(o.ch, chain))
		} else if o.chance(10) {
			o.any(o.v.operations)
		}
		o.copyValue(chain[i], chain[i-1])
	}
	if o.chance(60) {
		o.read(chain[0])
	}
}

// compare sets the flags, often as an earlier statement did. Other statements may follow it, and where
// those overwrite the flags, repair repeats the compare.
func (o *ordinary) compare() {
	if o.at.dominator != nil && len(o.at.preds) == 1 && o.use(liveFlags, 35) {
		return
	}
	if st, ok := o.earlier(func(st statement) bool { return slices.Contains(o.v.compares, st.shape) }); ok && o.use(repeatedCode, 35) {
		o.repeat(st)
	} else if s := o.choose(o.v.compares); s != nil {
		st := o.draft(s)
		o.takeEarlierSources(&st)
		o.avoidConstants(&st)
		st.siblings = o.v.compares
		o.add(st)
	}
	for o.depth < 2 && o.chance(30) {
		o.depth++
		o.step()
		o.depth--
	}
}

// takeEarlierSources may give a compare the operands of a recent operation, whose flags could then serve in its place.
func (o *ordinary) takeEarlierSources(st *statement) {
	earlier, ok := o.earlier(func(st statement) bool { return slices.Contains(o.v.operations, st.shape) })
	if !ok || !o.chance(30) {
		return
	}
	sources := slices.DeleteFunc(slices.Clone(earlier.srcs), func(r ref) bool { return r.class == nil })
	if o.chance(30) {
		slices.Reverse(sources)
	}
	for i, r := range st.srcs {
		if r.class != nil && len(sources) > 0 && r.class == sources[0].class {
			st.srcs[i], sources = sources[0], sources[1:]
		}
	}
	o.chooseDestinations(st)
}

func (o *ordinary) conditionalStep() {
	if len(o.v.conditionals) > 0 && o.chance(85) {
		o.compare()
	}
	o.any(o.v.conditionals)
}

func (o *ordinary) loadStep()  { o.access(o.v.loads) }
func (o *ordinary) storeStep() { o.access(o.v.stores) }

func (o *ordinary) addressStep() {
	o.any(o.v.addresses)
	if o.chance(30) {
		o.storeStep()
	} else if o.chance(50) {
		o.loadStep()
	}
}

// access emits a load or a store, which may be volatile or promise that the memory never changes.
func (o *ordinary) access(shapes []*shape) {
	s := o.choose(shapes)
	if s == nil {
		return
	}
	st := o.draft(s)
	st.siblings = shapes
	// After allocation no register is sure to keep the pointer.
	if !s.stores() && o.form != target.Physical && o.use(memoryFlags, 25) {
		if o.readOnly.class == nil {
			o.readOnly = o.newVariable(o.v.kinds[0])
		}
		st.srcs[slices.IndexFunc(s.holes, func(h hole) bool { return h.name == "%p" })] = o.readOnly
		st.access = invariant
	} else if o.use(memoryFlags, 20) {
		st.access = volatile
	}
	o.add(st)
}

const volatile, invariant = "volatile ", "dereferenceable invariant "

// clobberStep emits an asm that overwrites physical registers. Before allocation it takes most of one kind.
func (o *ordinary) clobberStep() {
	k := o.anyKind()
	o.asm(nil, nil, 0)
	in := o.block.Instrs[len(o.block.Instrs)-1]
	for _, r := range k.regs {
		if o.chance(25) || o.form != target.Physical && o.chance(85) {
			in.Ops = append(in.Ops, imm(1<<3|int64(mir.AsmClobber)), mir.Operand{Kind: mir.Phys, Flags: mir.Implicit | mir.Def | mir.Dead | mir.EarlyClobber, Text: r.name})
			o.known = without(o.known, r)
		}
	}
}

// earlier returns a statement that was emitted before, most often a recent one on every path to here.
func (o *ordinary) earlier(fits func(statement) bool) (statement, bool) {
	anywhere := o.chance(15)
	var found statement
	for _, st := range slices.Backward(o.history) {
		if fits(st) && (anywhere || o.at.isDominatedBy(st.origin)) {
			if found = st; o.chance(40) {
				break
			}
		}
	}
	return found, found.origin != nil
}

func (o *ordinary) repeatStep() {
	st, ok := o.earlier(func(st statement) bool {
		return st.shape == nil || !o.at.frameless || !st.shape.calls && st.object == nil
	})
	if !ok {
		return
	}
	if o.repeat(st); slices.Contains(o.v.compares, st.shape) {
		o.any(o.v.conditionals)
	}
}

// repeat emits a statement again, or one much like it.
func (o *ordinary) repeat(st statement) {
	if o.chance(35) {
		st = o.varied(st)
	}
	if o.chance(30) || o.form != target.Physical && o.chance(75) {
		o.chooseDestinations(&st)
	}
	st.origin = nil
	o.add(st)
}

// varied returns a statement that differs in one thing, which a pass must not overlook.
func (o *ordinary) varied(st statement) statement {
	st.srcs = slices.Clone(st.srcs)
	var values []int // the sources that can be exchanged
	for i, r := range st.srcs {
		if r.class != nil && r != o.readOnly && !clashesWithAny(r, st.dsts) {
			values = append(values, i)
		}
	}
	switch n := o.ch.Intn(5); {
	case st.shape == nil && n < 3:
		st.srcs, st.dsts = st.dsts, st.srcs
	case n == 0 && len(st.fills) > 0:
		st.fills = o.fillsOf(st.shape)
	case n <= 1 && len(st.siblings) > 0:
		for range 8 {
			if s := pick(o.ch, st.siblings); s != st.shape && s.interchangeable(st.shape) && s.features&^o.on == 0 && s.calls == st.shape.calls {
				st.shape, st.fills = s, o.fillsOf(s)
				break
			}
		}
	case n <= 3 && len(values) > 1 && st.srcs[values[0]].class == st.srcs[values[1]].class:
		st.srcs[values[0]], st.srcs[values[1]] = st.srcs[values[1]], st.srcs[values[0]]
	case n == 2 && st.access == "" && st.object == nil && st.shape != nil && !st.shape.calls && o.use(memoryFlags, 100):
		st.access = volatile
	case len(values) > 0:
		i := pick(o.ch, values)
		if r := o.value(o.kindOf(st.srcs[i]), st.srcs[i]); !clashesWithAny(r, st.dsts) {
			st.srcs[i] = r
		}
	}
	return st
}

// A common is some statements that several blocks start with or end with.
type common struct {
	// scope dominates those blocks.
	scope      *node
	length     int
	statements []statement
	ret        statement // if the blocks return
}

// shared makes common code in the first block that has it, and repeats it in the others, some of them with a difference.
func (o *ordinary) shared(c *common) {
	switch {
	case c == nil:
	case c.length > 0:
		known := slices.Clone(o.known)
		if c.scope != o.at {
			o.known = slices.Clone(c.scope.known)
		}
		o.recording = &c.statements
		for ; c.length > 0; c.length-- {
			o.step()
		}
		o.recording, o.known = nil, known
		for _, st := range c.statements {
			o.note(st)
		}
	default:
		for _, st := range c.statements {
			if o.chance(10) {
				st = o.varied(st)
			}
			if o.emit(st); o.chance(4) {
				o.step()
			}
		}
	}
}
