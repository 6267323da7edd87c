package ir

import (
	"fmt"
	"slices"
	"strings"
)

// newLabels returns names for blocks that belong together.
func (b *builder) newLabels(words ...string) []string {
	b.names++
	labels := make([]string, len(words))
	for i, word := range words {
		labels[i] = fmt.Sprint(word, b.names)
	}
	return labels
}

func (b *builder) startBlock(label string) {
	b.lines, b.block = append(b.lines, label+":"), label
}

func (b *builder) branch(c *value, ifTrue, ifFalse string) {
	c.used = true
	odds := ""
	if b.may(branchWeights, 2) {
		odds = `, !prof !{!"branch_weights", ` + pick(b, []string{"i32 1, i32 2000", "i32 2000, i32 1", "i32 1, i32 9", "i32 9, i32 1"}) + "}"
	}
	b.line("br %v, label %%%s, label %%%s%s", c, ifTrue, ifFalse, odds)
}

// An edge is a way into a block, with a value for each of its PHIs.
type edge struct {
	from   string
	values []*value
}

// joinTypes returns the types of the PHIs of a join.
func (b *builder) joinTypes() []typ {
	types := make([]typ, 1+b.ch.Intn(2))
	for i := range types {
		types[i] = b.anyType()
	}
	return types
}

// edgeFromHere chooses what the current block gives to PHIs.
func (b *builder) edgeFromHere(types []typ) edge {
	var values []*value
	for _, t := range types {
		v := b.poisonOf(t)
		if !b.may(poisonLanes, 5) {
			v = b.operand(t)
		}
		v.used = true
		values = append(values, v)
	}
	return edge{b.block, values}
}

func (b *builder) canNest() bool { return b.depth < maxDepth }

// nested takes from one to n steps inside a branch or a loop.
func (b *builder) nested(n int) {
	b.fuel++
	b.steps(1 + b.ch.Intn(n))
}

func (b *builder) anyArm() { b.nested(3) }

// arm builds a block and a body, whose values go out of scope at its end. The caller adds the terminator.
func (b *builder) arm(label string, types []typ, body func()) edge {
	b.startBlock(label)
	first := len(b.values)
	b.depth++
	body()
	b.depth--
	e := b.edgeFromHere(types)
	b.observeFrom(first)
	b.values = b.values[:first]
	return e
}

func (b *builder) join(label string, edges []edge) {
	b.startBlock(label)
	b.phis(edges)
}

func (b *builder) phis(edges []edge) {
	for i, first := range edges[0].values {
		var incoming []string
		var poison laneSet
		for _, e := range edges {
			incoming, poison = append(incoming, fmt.Sprintf("[ %s, %%%s ]", e.values[i].name, e.from)), poison|e.values[i].poison
		}
		b.emit(first.typ, "phi %v %s", first.typ, strings.Join(incoming, ", ")).poison = poison
	}
}

func (b *builder) diamondStep() {
	if !b.canNest() {
		return
	}
	var otherwise func()
	if b.oneIn(2) {
		otherwise = b.anyArm
	}
	b.fork(b.condition(), b.joinTypes(), b.anyArm, otherwise)
}

// fork builds if-then-else, or with a nil otherwise if-then. The join has PHIs of the types.
func (b *builder) fork(c *value, types []typ, then, otherwise func()) {
	c.used = true
	labels := b.newLabels("join", "then", "else")
	var edges []edge
	if otherwise == nil {
		edges, labels = append(edges, b.edgeFromHere(types)), labels[:2]
		b.branch(c, labels[1], labels[0])
	} else {
		b.branch(c, labels[1], labels[2])
	}
	for i, label := range labels[1:] {
		edges = append(edges, b.arm(label, types, []func(){then, otherwise}[i]))
		b.line("br label %%%s", labels[0])
	}
	b.join(labels[0], edges)
}

func (b *builder) ifThen(body func()) { b.fork(b.freeCondition(), nil, body, nil) }

// freeCondition returns a boolean that can go either way wherever it is, so that tests reach every block.
func (b *builder) freeCondition() *value {
	if b.selector == nil {
		b.selector = b.argument(i32)
		b.selector.used = true
	}
	// Each condition looks at two bits of its own.
	at := 2 * b.selections % 30
	b.selections++
	field := b.binary("and", b.selector, splat(i32, 3<<at))
	bound := splat(i32, 0)
	predicate := pick(b, []string{"eq", "ne", "ugt", "slt", "eq", "ne"})
	if predicate == "ugt" || predicate == "slt" || b.oneIn(3) {
		bound = splat(i32, int64(1+b.ch.Intn(2))<<at)
	}
	c := b.emit(i1, "icmp %s %v, %v", predicate, field, untyped{bound})
	b.hide(field)
	b.hide(c)
	return c
}

func (b *builder) switchStep() {
	if !b.canNest() {
		return
	}
	labels, types := b.newLabels("join", "first", "second", "third"), b.joinTypes()
	labels = labels[:3+b.ch.Intn(2)]
	t := b.scalar().typ
	x := b.binary("and", b.defined(t), splat(t, pick(b, []int64{7, 15, 63})))
	x.used = true
	edges := []edge{b.edgeFromHere(types)}
	var cases []string
	for i, n := 0, b.ch.Intn(2); i < len(labels)-1+b.ch.Intn(4) && n < 8; i, n = i+1, n+1+b.ch.Intn(2) {
		cases = append(cases, fmt.Sprintf("%v %d, label %%%s", t, n, labels[1+i%(len(labels)-1)]))
	}
	b.line("switch %v, label %%%s [ %s ]", x, labels[0], strings.Join(cases, " "))
	for _, label := range labels[1:] {
		edges = append(edges, b.arm(label, types, b.anyArm))
		b.line("br label %%%s", labels[0])
	}
	b.join(labels[0], edges)
}

func (b *builder) loopStep() {
	if !b.canNest() {
		return
	}
	b.loop(b.joinTypes(), func(phis []*value) (round []*value) {
		b.nested(4)
		for _, phi := range phis {
			v := b.find(func(v *value) bool { return v.typ == phi.typ && v != phi && v.poison&^phi.poison == 0 })
			if v == nil {
				v = b.binary("add", phi, b.constant(phi.typ))
			}
			v.used = true
			round = append(round, v)
		}
		return round
	})
}

// loop builds a loop that tests at its end, with PHIs of the types. Body returns the values that
// come round to them. Its values stay in scope after the loop.
func (b *builder) loop(types []typ, body func(phis []*value) []*value) {
	labels := b.newLabels("loop", "exit", "rest")
	last := b.binary("and", b.defined(i32), splat(i32, 3))
	last.used = true
	in := b.edgeFromHere(types)
	in.values = append(in.values, splat(i32, 0))
	b.line("br label %%%s", labels[0])
	b.startBlock(labels[0])

	// The PHIs are finished once the values that come round are known.
	firstLine, firstValue := len(b.lines), len(b.values)
	for _, v := range in.values {
		phi := b.emit(v.typ, "phi %v [ %s, %%%s ]", v.typ, v.name, in.from)
		phi.poison = v.poison
	}
	phis := slices.Clone(b.values[firstValue:])
	counter, outer := phis[len(types)], b.counter
	counter.used, b.counter = true, counter
	b.depth++
	round := body(phis[:len(types)])
	for _, v := range round {
		v.used = true
	}

	// What follows a break is out of scope after the loop.
	var exits []edge
	if b.may(breaks, 2) {
		c := b.condition()
		exits = append(exits, b.edgeFromHere(types))
		b.branch(c, labels[1], labels[2])
		exits = append(exits, b.arm(labels[2], types, func() { b.nested(2) }))
	}
	b.depth--
	b.counter = outer
	next := b.binary("add", counter, splat(i32, 1))
	for i, v := range append(slices.Clip(round), next) {
		b.lines[firstLine+i] += fmt.Sprintf(", [ %s, %%%s ]", v.name, b.block)
	}
	again := b.emit(i1, "icmp ult %v, %v", counter, untyped{last})
	b.branch(again, labels[0], labels[1])
	next.used = true
	b.startBlock(labels[1])
	for _, v := range b.values[firstValue:] {
		v.bank = "" // threads leave the loop at different times, so its values are no longer the same in all
	}
	if exits != nil {
		b.hide(next)
		b.hide(again)
		b.phis(exits)
	}
	if len(round) > 0 {
		round[0].used = false
	}
}

func (b *builder) returnStep() {
	labels := b.newLabels("leave", "stay")
	b.branch(b.condition(), labels[0], labels[1])
	b.aside(labels[0], func() {})
	b.startBlock(labels[1])
}

// aside builds a block that returns. What it uses still counts as unused on the other ways.
func (b *builder) aside(label string, body func()) {
	first := len(b.values)
	unused := slices.DeleteFunc(slices.Clone(b.values), func(v *value) bool { return v.used })
	b.startBlock(label)
	body()
	b.leave(first)
	b.values = b.values[:first]
	for _, v := range unused {
		v.used = false
	}
}

// leave returns from the function, once it has observed the unused values from an index on.
func (b *builder) leave(first int) {
	var result *value
	if !b.entry && b.may(tailCalls, 1) {
		callee, args := b.callee(b.result)
		b.observeFrom(first)
		if result = b.call("tail call", b.result, callee, args); result != nil {
			result.used = true
		}
	} else {
		if b.result != (typ{}) {
			result = b.variable(b.result)
			result.used = true
		}
		b.observeFrom(first)
	}
	if result == nil {
		b.line("ret void")
		return
	}
	b.line("ret %v", result)
}
