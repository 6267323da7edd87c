package ir

import (
	"fmt"
	"strings"

	"mirfuzz/target"
)

// callee declares a function that returns a type, or nothing for the zero typ. It returns its name, and the arguments of a call.
func (b *builder) callee(result typ) (name string, args []any) {
	n := b.ch.Intn(4)
	if b.may(manyArguments, 1) {
		n = 7 + b.ch.Intn(6)
	}
	words, types := []string{"callee", "void"}, []string{}
	if result != (typ{}) {
		words[1] = result.mangled()
	}
	for range n {
		v := b.constant(b.anyType())
		if !b.oneIn(4) {
			v = b.defined(v.typ)
		}
		v.used = true
		args, words, types = append(args, v), append(words, v.mangled()), append(types, v.typ.String())
	}
	name = "@" + strings.Join(words, "_")
	b.declare(fmt.Sprintf("declare %s %s(%s)", spellResult(result), name, strings.Join(types, ", ")))
	return name, args
}

func spellResult(t typ) string {
	if t == (typ{}) {
		return "void"
	}
	return t.String()
}

// call adds a call, and returns its result or nil.
func (b *builder) call(opcode string, result typ, callee string, args []any) *value {
	format := fmt.Sprintf("%s %s %s(%s)", opcode, spellResult(result), callee, verbs(len(args)))
	if result == (typ{}) {
		b.line(format, args...)
		return nil
	}
	return b.emit(result, format, args...)
}

func (b *builder) callStep() {
	var result typ
	if !b.oneIn(3) {
		result = b.anyType()
	}
	callee, args := b.callee(result)
	b.call("call", result, callee, args)
}

// invokeStep builds two ways that each end in an invoke, with one landing pad that goes on to a return.
func (b *builder) invokeStep() {
	if !b.canNest() || b.unwinds {
		return
	}
	b.unwinds = true
	labels, types := b.newLabels("one", "other", "caught", "done"), b.joinTypes()
	b.branch(b.condition(), labels[0], labels[1])
	var edges []edge
	for _, label := range labels[:2] {
		edges = append(edges, b.arm(label, types, b.anyArm))
		first := len(b.values)
		callee, args := b.callee(typ{})
		b.call("invoke", typ{}, callee, args)
		b.lines[len(b.lines)-1] += fmt.Sprintf(" to label %%%s unwind label %%%s", labels[3], labels[2])
		b.values = b.values[:first]
	}
	b.aside(labels[2], func() {
		b.phis(edges)
		b.local("landingpad { %s, i32 } cleanup", b.pointerTo("i8", 0))
		first := len(b.values)
		b.depth += maxDepth
		b.nested(2)
		b.depth -= maxDepth
		b.observeFrom(first)
	})
	b.startBlock(labels[3])
}

func (b *builder) intrinsicStep() { b.callIntrinsic(pick(b, b.intrinsics)) }

func (b *builder) threadStep() { b.callIntrinsic(pick(b, b.threadIntrinsics)) }

func (b *builder) callIntrinsic(in target.IRIntrinsic) {
	var operands []*value
	for _, param := range in.Params {
		v := b.constant(parseType(param))
		if !b.oneIn(4) {
			v = b.defined(v.typ)
		}
		v.used = true
		operands = append(operands, v)
	}
	format, args := b.intrinsic(in.Result, in.Name, operands...)
	b.emit(parseType(in.Result), format, args...)
}
