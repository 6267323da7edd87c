package ir

import "slices"

// The steps in this file give work to the passes that move and merge code. Each also makes near
// misses, in which the pass must refuse.

// lateUseStep computes values that only a later block uses, for sinking:
//
//	%v = load %p; store %x, %p; br %c, then, join
//	then: use %v
func (b *builder) lateUseStep() {
	if !b.canNest() {
		return
	}
	var r recipe
	var held []*value
	var types []typ
	for range 1 + b.ch.Intn(3) {
		r = b.newRecipe(b.anyType())
		v := b.follow(r)
		if b.oneIn(3) {
			v = b.combine(v, b.constant(v.typ))
		}
		held, types = append(held, v), append(types, v.typ)
		b.hide(v)
	}
	if b.oneIn(2) {
		b.obstacle(r)
	}
	if b.oneIn(3) {
		b.ifThen(func() { b.obstacle(r) })
	}
	use := func() {
		if b.oneIn(3) {
			b.obstacle(r)
		}
		for _, v := range held {
			b.observe(b.combine(v, b.operand(v.typ)))
		}
	}
	switch b.ch.Intn(6) {
	case 0, 1:
		b.ifThen(use)
	case 2:
		b.ifThen(func() {
			b.ifThen(func() { b.obstacle(r) })
			b.ifThen(use)
		})
	case 3:
		b.fork(b.freeCondition(), nil, use, func() { b.observe(held[0]) })
	case 4: // on a critical edge
		labels, c := b.newLabels("join", "then"), b.freeCondition()
		direct := edge{b.block, held}
		b.branch(c, labels[1], labels[0])
		other := b.arm(labels[1], types, func() { b.obstacle(r) })
		b.line("br label %%%s", labels[0])
		b.join(labels[0], []edge{direct, other})
	default:
		if b.may(loops, 1) {
			b.loop(nil, func([]*value) []*value { use(); return nil })
		} else {
			use()
		}
	}
}

// hide keeps a value that the current step has made from later steps.
func (b *builder) hide(v *value) {
	b.values = slices.DeleteFunc(b.values, func(other *value) bool { return other == v })
}

// invariantStep builds a loop that computes the same thing in each turn, for hoisting. Something
// else in the loop may change what it loads.
func (b *builder) invariantStep() {
	if !b.canNest() {
		return
	}
	t := b.anyType()
	recipes := make([]recipe, 1+b.ch.Intn(3))
	for i := range recipes {
		recipes[i] = b.newRecipe(t)
	}
	b.loop([]typ{t}, func(phis []*value) []*value {
		sum := phis[0]
		for _, r := range recipes {
			if b.oneIn(6) {
				b.ifThen(func() { b.follow(r) })
				continue
			}
			v := b.follow(r)
			if b.oneIn(2) {
				v = b.combine(v, b.constant(t))
			}
			if v.poison == 0 {
				sum = b.combine(sum, v)
			}
		}
		switch r := pick(b, recipes); b.ch.Intn(6) {
		case 1, 2:
			b.obstacle(r)
		case 3:
			b.ifThen(func() { b.obstacle(r) })
		case 4:
			b.loop(nil, func([]*value) []*value { b.obstacle(r); return nil })
		case 5:
			b.nested(2)
		}
		return []*value{sum}
	})
}

// repeatStep computes a value again in later blocks, for CSE. Within a block, selection would merge the two.
func (b *builder) repeatStep() {
	if !b.canNest() {
		return
	}
	r := b.newRecipe(b.anyType())
	again := func() { b.follow(b.nearly(r)) }
	switch b.ch.Intn(4) {
	case 0, 1:
		b.observe(b.follow(r))
		b.obstacle(r)
		b.ifThen(again)
	case 2:
		b.observe(b.follow(r))
		b.ifThen(func() { b.obstacle(r) })
		again()
	default: // redundant on only some ways
		b.ifThen(again)
		b.obstacle(r)
		b.ifThen(again)
	}
}

// commonCodeStep builds two or three arms that end alike, or start alike, for branch folding and if-conversion.
func (b *builder) commonCodeStep() {
	if !b.canNest() {
		return
	}
	recipes := make([]recipe, 1+b.ch.Intn(3))
	offsets := make([]int, len(recipes))
	for i := range recipes {
		recipes[i] = b.newRecipe(b.anyType())
		offsets[i] = b.reserveOutput(recipes[i].typ)
	}
	var callee string
	var args []any
	if b.may(calls, 3) {
		callee, args = b.callee(typ{})
	}
	common := func() {
		odd := b.ch.Intn(len(recipes))
		for i, r := range recipes {
			if i == odd {
				r = b.nearly(r)
			}
			b.store("", b.follow(r), b.at(b.buffer("%out"), offsets[i], r.typ))
		}
		if callee != "" {
			b.call("call", typ{}, callee, args)
		}
	}
	atStart, atEnd := b.oneIn(3), !b.oneIn(5)
	arm := func() {
		if atStart {
			common()
		}
		first := len(b.values)
		if b.oneIn(3) {
			b.nested(2)
		} else {
			b.follow(b.newRecipe(b.anyType()))
		}
		b.observeFrom(first)
		if atEnd || !atStart {
			common()
		}
	}
	other := arm
	if b.oneIn(3) {
		other = func() { b.fork(b.freeCondition(), nil, arm, arm) }
	}
	b.fork(b.freeCondition(), nil, arm, other)
}

// relatedPredicates are pairs of which the second may go either way where the first holds.
var relatedPredicates = [][2]string{
	{"ne", "slt"}, {"ne", "ugt"}, {"ne", "sgt"}, {"sle", "eq"}, {"sge", "sgt"}, {"ule", "ult"},
	{"uge", "eq"}, {"slt", "ult"}, {"sgt", "ugt"}, {"ult", "slt"}, {"sge", "ne"}, {"ugt", "sge"},
}

// compareStep makes a compare that the flags of an earlier instruction answer, or nearly do:
//
//	%d = sub %x, %y; br (icmp ne %x, %y), then, join
//	then: select (icmp slt %y, %x), ...
func (b *builder) compareStep() {
	if !b.canNest() {
		return
	}
	t := b.scalar().typ
	// New arguments let each compare go both ways.
	x, y := b.argument(t), splat(t, int64(2+b.ch.Intn(40)))
	if x.used = true; b.oneIn(2) {
		y = b.argument(t)
	} else if b.oneIn(4) {
		y = splat(t, int64(-2-b.ch.Intn(40)))
	}
	predicates := pick(b, relatedPredicates)
	switch b.ch.Intn(4) {
	case 0:
		b.binary("sub", x, y)
	case 1, 2:
		x, y = b.binary(pick(b, []string{"sub", "add", "and", "xor"}), x, y), splat(t, 0)
		predicates = pick(b, [][2]string{{"ne", "slt"}, {"ne", "sgt"}, {"sge", "eq"}, {"sle", "ne"}, {"sgt", "eq"}, {"slt", "ne"}})
		defer func() { b.observe(x) }()
	}
	if b.oneIn(3) {
		b.follow(b.newRecipe(t))
	}
	compare := func(predicate string, x, y *value) *value {
		return b.emit(i1, "icmp %s %v, %v", predicate, x, untyped{y})
	}
	second := func() *value {
		switch b.ch.Intn(5) {
		case 3:
			return compare(predicates[1], y, x)
		case 4:
			return compare(predicates[1], x, b.neighbour(y))
		}
		return compare(predicates[1], x, y)
	}
	c := compare(predicates[0], x, y)
	c.used = true
	if b.oneIn(5) {
		c = b.binary(pick(b, []string{"and", "or"}), c, compare("slt", b.argument(t), y))
	}
	b.fork(c, b.joinTypes(), func() {
		if b.oneIn(3) {
			b.follow(b.newRecipe(t))
		}
		if b.oneIn(3) {
			b.fork(second(), b.joinTypes(), func() { b.follow(b.newRecipe(t)) }, nil)
			return
		}
		c, chosen := second(), b.variable(t)
		b.emit(t, "select %v, %v, %v", c, chosen, b.other(chosen))
	}, nil)
}

// guardedCallStep needs a frame on only some ways, for shrink-wrapping. A value lives across the call.
func (b *builder) guardedCallStep() {
	if !b.canNest() {
		return
	}
	// If all ways join again, the values that live across the call are in callee-saved registers from the entry on.
	if b.depth == 0 && !b.oneIn(4) {
		b.returnStep()
	}
	kept := b.anyValue()
	kept.used = true
	needFrame := func() {
		switch {
		case b.may(lifetimes, 2):
			b.lifetimeStep()
		case b.may(clobbers, 2):
			b.clobberStep()
		default:
			b.callStep()
		}
		b.combine(kept, b.operand(kept.typ))
	}
	switch b.ch.Intn(6) {
	case 0, 1:
		b.fork(b.freeCondition(), b.joinTypes(), needFrame, nil)
	case 2:
		b.ifThen(func() {
			b.ifThen(needFrame)
			b.ifThen(needFrame)
		})
	case 3:
		b.fork(b.freeCondition(), b.joinTypes(), func() { b.ifThen(needFrame) }, func() { b.nested(2) })
	case 4:
		b.ifThen(needFrame)
	default:
		if !b.may(loops, 1) {
			b.ifThen(needFrame)
			break
		}
		b.ifThen(func() {
			b.loop(nil, func([]*value) []*value { b.ifThen(needFrame); return nil })
		})
	}
}

// chainStep makes a chain of one associative operation, for the machine combiner and two-address lowering.
func (b *builder) chainStep() {
	sum, opcode := b.anyValue(), pick(b, []string{"add", "mul", "and", "or", "xor", "add", "sub"})
	for range 2 + b.ch.Intn(4) {
		sum.used = true
		term := b.variable(sum.typ)
		if b.oneIn(3) {
			term = b.binary("mul", term, b.other(term))
		}
		if sum = b.binary(opcode, sum, term); b.oneIn(5) {
			b.observe(sum)
		}
	}
}
