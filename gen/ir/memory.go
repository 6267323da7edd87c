package ir

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// A region is memory that a function may use. Its start is aligned to 16.
type region struct {
	name        string
	space, size int
}

// An address is a pointer to a value, spelled with its type, and what it is aligned to.
type address struct {
	operand string
	align   int
}

// pointerTo spells the type of a pointer.
func (b *builder) pointerTo(element string, space int) string {
	qualifier := ""
	if space != 0 {
		qualifier = fmt.Sprintf(" addrspace(%d)", space)
	}
	if b.dialect.opaquePointers {
		return "ptr" + qualifier
	}
	return element + qualifier + "*"
}

// mangledPointer is a pointer to bytes as it stands in the name of an intrinsic.
func (b *builder) mangledPointer(space int) string {
	if b.dialect.opaquePointers {
		return fmt.Sprint("p", space)
	}
	return fmt.Sprintf("p%di8", space)
}

// buffer returns what a pointer argument points to, and adds the argument if it is new.
func (b *builder) buffer(name string) region {
	if !slices.ContainsFunc(b.params, func(param string) bool { return strings.HasSuffix(param, " "+name) }) {
		promise := ""
		if b.may(pointerAttributes, 1) {
			readable := fmt.Sprintf(" align 16 dereferenceable(%d)", BufferSize)
			promise = pick(b, []string{readable, " noalias", " noalias" + readable})
		}
		b.params = append(b.params, b.pointerTo("i8", b.facts.DataSpace)+promise+" "+name)
	}
	// Accesses are kept close together, so that they overlap and can be merged.
	return region{name, b.facts.DataSpace, 64}
}

// global returns @table, which is constant, or @state.
func (b *builder) global(name string) region {
	const size = 64
	kind, content := "global", "zeroinitializer"
	if name == "@table" {
		kind, content = "constant", `c"`+strings.Repeat(`\01\80\FF\7Fmirfuzz\00\10\C3\5A\FE`, size/16)+`"`
	}
	if b.facts.DataSpace != 0 {
		kind = fmt.Sprintf("addrspace(%d) %s", b.facts.DataSpace, kind)
	}
	b.declare(fmt.Sprintf("%s = dso_local %s [%d x i8] %s, align 16", name, kind, size, content))
	return region{name, b.facts.DataSpace, size}
}

// writable returns memory outside the stack that holds no poison.
func (b *builder) writable() region {
	if b.may(globals, 3) {
		return b.global("@state")
	}
	return b.buffer("%p")
}

// alignmentOf returns the greatest power of two that divides the size of t, up to 16.
func alignmentOf(t typ) int { return min(16, 1<<bits.TrailingZeros(uint(t.size()/8))) }

// at returns the address of a value at an offset in a region.
func (b *builder) at(r region, offset int, t typ) address {
	name := r.name
	if offset != 0 {
		name = b.local("getelementptr inbounds i8, %s %s, i32 %d", b.pointerTo("i8", r.space), name, offset)
	}
	return b.typed(name, r.space, t, min(alignmentOf(t), 1<<bits.TrailingZeros(uint(offset|16))))
}

// typed makes an address of a pointer to bytes.
func (b *builder) typed(name string, space int, t typ, align int) address {
	pointer := b.pointerTo(t.String(), space)
	if bytes := b.pointerTo("i8", space); pointer != bytes {
		name = b.local("bitcast %s %s to %s", bytes, name, pointer)
	}
	return address{pointer + " " + name, align}
}

// within returns the address of a value somewhere in a region.
func (b *builder) within(r region, t typ) address {
	size, align := t.size()/8, alignmentOf(t)
	if b.counter != nil && 4*align+size <= r.size && b.may(arrays, 2) {
		index := b.local("mul %v, %d", b.counter, align)
		if b.oneIn(3) {
			index = b.local("add i32 %s, %d", index, align)
		}
		return b.typed(b.local("getelementptr inbounds i8, %s %s, i32 %s", b.pointerTo("i8", r.space), r.name, index), r.space, t, align)
	}
	if b.oneIn(5) && 3*align+size <= r.size {
		index := b.binary("and", b.defined(b.pointer), splat(b.pointer, int64(3*align)))
		index.used = true
		return b.typed(b.local("getelementptr inbounds i8, %s %s, %v", b.pointerTo("i8", r.space), r.name, index), r.space, t, align)
	}
	if b.oneIn(8) {
		align = 1
	}
	return b.at(r, min(b.ch.Intn(4), (r.size-size)/align)*align, t)
}

func (b *builder) load(volatile string, t typ, from address) *value {
	return b.emit(t, "load %s%v, %s, align %d", volatile, t, from.operand, from.align)
}

func (b *builder) store(volatile string, v *value, to address) {
	v.used = true
	b.line("store %s%v, %s, align %d", volatile, v, to.operand, to.align)
}

func (b *builder) memoryStep() { b.access(b.writable()) }

// memoryRunStep puts accesses close together, for the schedulers and the passes that pair or fold them.
func (b *builder) memoryRunStep() {
	t := b.anyType()
	for range 2 + b.ch.Intn(3) {
		r := b.loadRecipe(t)
		switch v := b.follow(r); {
		case b.oneIn(3):
			b.access(b.writable())
		case b.oneIn(2) && !r.constant:
			b.store("", b.combine(v, b.defined(t)), r.from)
		default:
			b.hide(v)
			b.obstacle(r)
			b.combine(b.variable(t), v)
		}
	}
}

// access loads from a region or stores to it, often through an extension or a truncation.
func (b *builder) access(r region) {
	volatile := ""
	if b.oneIn(6) {
		volatile = "volatile "
	}
	t := b.anyType()
	inMemory := t
	if t.bits > 8 && b.may(narrowIntegers, 3) {
		inMemory = t.withBits(pick(b, []int{8, min(16, t.bits/2) &^ 7}))
	}
	switch {
	case !b.oneIn(3):
		b.cast(b.load(volatile, inMemory, b.within(r, inMemory)), t)
	case b.oneIn(4):
		b.store(volatile, b.constant(inMemory), b.within(r, inMemory))
	default:
		v := b.cast(b.defined(t), inMemory)
		v.used = true
		b.store(volatile, v, b.within(r, inMemory))
	}
}

// intToPtrStep loads through an integer, which later steps may compute with.
func (b *builder) intToPtrStep() {
	r := b.buffer("%p")
	x := b.emit(b.pointer, "ptrtoint %s %s to %v", b.pointerTo("i8", r.space), r.name, b.pointer)
	if b.oneIn(3) {
		x = b.binary("add", x, splat(b.pointer, 16))
	}
	t := pick(b, []typ{i32, i16, i8, b.anyType()})
	x.used = true
	pointer := b.pointerTo(t.String(), r.space)
	v := b.load("", t, address{pointer + " " + b.local("inttoptr %v to %s", x, pointer), alignmentOf(t)})
	if t.lanes == 0 && t.bits < x.bits && b.may(halves, 2) {
		b.replaceLow(x, v)
	}
}

func (b *builder) atomicStep() {
	t := typ{bits: min(pick(b, []int{32, 64}), b.pointer.bits)}
	if b.may(narrowIntegers, 3) {
		t = pick(b, []typ{i16, i8})
	}
	x, order := b.defined(t), pick(b, []string{"monotonic", "seq_cst"})
	x.used = true
	cell := b.at(b.buffer("%p"), b.ch.Intn(4)*alignmentOf(t), t)
	if !b.oneIn(3) {
		b.emit(t, "atomicrmw %s %s, %v %s", pick(b, []string{"add", "xchg", "sub", "and", "or", "xor", "umax", "min"}), cell.operand, x, order)
		return
	}
	y := b.defined(t)
	y.used = true
	both := b.local("cmpxchg %s, %v, %v %s monotonic", cell.operand, x, y, order)
	b.emit(t, "extractvalue { %v, i1 } %s, 0", t, both)
	b.emit(i1, "extractvalue { %v, i1 } %s, 1", t, both)
}

func (b *builder) inPrologue(add func()) {
	body := b.lines
	b.lines = b.prologue
	add()
	b.prologue, b.lines = b.lines, body
}

func (b *builder) alloca(size, align int) region {
	r, qualifier := region{space: b.facts.StackSpace, size: size}, ""
	if r.space != 0 {
		qualifier = fmt.Sprintf(", addrspace(%d)", r.space)
	}
	b.inPrologue(func() { r.name = b.local("alloca i8, i32 %d, align %d%s", size, align, qualifier) })
	return r
}

// allocaStep uses a stack object. A new one is filled in the first block.
func (b *builder) allocaStep() {
	if len(b.objects) == 0 || len(b.objects) < 3 && b.oneIn(3) {
		size := 16
		for _, t := range b.types {
			size = max(size, t.size()/8)
		}
		t, r := typ{size / 4, 32}, b.alloca(pick(b, []int{size, size, size, 400, 5000}), pick(b, []int{16, 16, 64}))
		r.size = size
		b.inPrologue(func() { b.store("", b.argument(t), b.at(r, 0, t)) })
		b.objects = append(b.objects, r)
	}
	r := pick(b, b.objects)
	for range 1 + b.ch.Intn(2) {
		b.access(r)
	}
}

// pressureStep makes many values, takes other steps, and only then uses them. A second such step
// gives spill slots that can be shared with the first's.
func (b *builder) pressureStep() {
	if b.pressed++; b.pressed > 2 {
		return
	}
	t, r := b.anyType(), b.buffer("%p")
	held := make([]*value, 6+b.ch.Intn(28))
	for i := range held {
		if b.oneIn(12) {
			t = b.anyType()
		}
		held[i] = b.load("volatile ", t, b.at(r, 0, t))
		held[i].used = true
	}
	useSome := func() {
		for range 1 + b.ch.Intn(6) {
			v := pick(b, held)
			if b.oneIn(2) {
				v = b.combine(v, b.constant(v.typ))
			}
			b.store("volatile ", v, b.at(r, 0, v.typ))
		}
		b.steps(1)
	}
	for range 1 + b.ch.Intn(3) {
		switch {
		case b.canNest() && b.may(loops, 3):
			b.loop(nil, func([]*value) []*value { useSome(); return nil })
		case b.canNest() && b.may(diamonds, 2):
			b.ifThen(useSome)
		case b.may(calls, 2):
			b.callStep()
		default:
			b.steps(2)
		}
	}
	folds := b.oneIn(2) // a reload can become an operand
	for i, v := range held {
		if folds && i > 0 && held[i-1].typ == v.typ {
			v = b.combine(v, held[i-1])
		}
		b.store("volatile ", v, b.at(r, 0, v.typ))
	}
}
