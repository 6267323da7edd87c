package ir

import (
	"fmt"
	"slices"
)

// chooseTypes fills b.types.
func (b *builder) chooseTypes() {
	b.types = []typ{pick(b, []typ{i32, i64})}
	for range 1 + b.ch.Intn(2) {
		b.types = append(b.types, b.scalarType())
	}
	if b.on&vectors != 0 {
		b.types = append(b.types, pick(b, b.vectors), pick(b, b.vectors))
		b.used |= vectors
	}
}

func (b *builder) scalarType() typ {
	switch {
	case b.may(wideIntegers, 3):
		return i128
	case b.may(oddIntegers, 3):
		return typ{bits: pick(b, []int{24, 48})}
	case b.may(narrowIntegers, 2):
		return pick(b, []typ{i16, i8})
	}
	return pick(b, []typ{i32, i64})
}

func (b *builder) anyType() typ { return pick(b, b.types) }

// extension returns the attribute, if any, with which a narrow argument or result is extended.
func (b *builder) extension(t typ) string {
	if t != i8 && t != i16 {
		return ""
	}
	return pick(b, []string{"", "zeroext ", "signext "})
}

// argument adds one to the function.
func (b *builder) argument(t typ) *value {
	v := &value{typ: t, name: fmt.Sprintf("%%a%d", len(b.args))}
	attribute := b.extension(t)
	if b.facts.UniformArgument != "" && !b.entry && len(b.args) < maxArgs && t.size() <= 64 && b.may(threads, 2) {
		attribute += b.facts.UniformArgument + " "
	}
	b.args, b.params = append(b.args, v), append(b.params, fmt.Sprintf("%v %s%s", t, attribute, v.name))
	return v
}

// find returns a value in scope that fits, or nil. It favours the newest that nothing uses yet.
func (b *builder) find(fits func(*value) bool) *value {
	var found []*value
	for _, v := range slices.Backward(slices.Concat(b.args, b.values)) {
		if fits(v) {
			found = append(found, v)
		}
	}
	if len(found) == 0 {
		return nil
	}
	if i := slices.IndexFunc(found, func(v *value) bool { return !v.used }); !b.oneIn(3) && i >= 0 {
		return found[i]
	}
	return pick(b, found)
}

// subject returns a value for a step to work on: one that fits, else a new argument of a type that does.
func (b *builder) subject(fits func(typ) bool, otherwise typ) *value {
	if v := b.find(func(v *value) bool { return v.bits > 1 && fits(v.typ) }); v != nil && (len(b.args) >= maxArgs || !b.oneIn(6)) {
		return v
	}
	if t := b.anyType(); fits(t) {
		return b.argument(t)
	}
	return b.argument(otherwise)
}

func (b *builder) anyValue() *value { return b.subject(func(typ) bool { return true }, i32) }

func (b *builder) scalar() *value {
	return b.subject(func(t typ) bool { return t.lanes == 0 }, i32)
}

func (b *builder) vector() *value {
	return b.subject(func(t typ) bool { return t.lanes > 0 }, pick(b, b.vectors))
}

// variable returns a value of a type that is no constant.
func (b *builder) variable(t typ) *value { return b.obtain(t, t.allLanes()) }

// defined returns a value of a type that is no constant, and has no poison.
func (b *builder) defined(t typ) *value { return b.obtain(t, 0) }

func (b *builder) obtain(t typ, poison laneSet) *value {
	usable := func(v *value) bool { return poison != 0 || v.poison == 0 }
	v := b.find(func(v *value) bool { return v.typ == t && usable(v) })
	if v != nil && (!v.used || len(b.args) >= maxArgs || !b.oneIn(3)) {
		return v
	}
	if b.on&extensions != 0 && (len(b.args) >= maxArgs || !b.oneIn(3)) {
		if from := b.find(func(v *value) bool { return v.typ != t && usable(v) && castable(v.typ, t) }); from != nil {
			b.used |= extensions
			return b.cast(from, t)
		}
	}
	return b.argument(t)
}

// operand returns a value or a constant of a type.
func (b *builder) operand(t typ) *value {
	if b.oneIn(3) {
		return b.constant(t)
	}
	return b.variable(t)
}

// other is operand for the second operand of an instruction, which is seldom the first again.
func (b *builder) other(first *value) *value {
	first.used = true
	v := b.operand(first.typ)
	if v == first && !b.oneIn(8) {
		return b.constant(first.typ)
	}
	return v
}

func castable(from, to typ) bool {
	return from.lanes == to.lanes || from.size() == to.size() && from.bits > 1
}

// cast converts a value to a castable type.
func (b *builder) cast(v *value, t typ) *value {
	switch {
	case v.typ == t:
		return v
	case v.lanes != t.lanes:
		return b.convert("bitcast", v, t)
	case v.bits > t.bits:
		return b.convert("trunc", v, t)
	}
	return b.convert(pick(b, []string{"zext", "sext"}), v, t)
}

func (b *builder) convert(opcode string, v *value, t typ) *value {
	return b.emit(t, "%s %v to %v", opcode, v, t)
}

// poisonOf returns the constant that has no defined lane.
func (b *builder) poisonOf(t typ) *value {
	if !b.dialect.poison {
		return &value{typ: t, name: "undef", poison: t.allLanes()}
	}
	return &value{typ: t, name: "poison", poison: t.allLanes()}
}

// observeFrom makes visible each value, from an index in b.values on, that nothing has used.
func (b *builder) observeFrom(first int) {
	for _, v := range b.values[first:] {
		if !v.used {
			b.observe(v)
		}
	}
}

// observe shows a value to inline asm, or stores it through %out.
func (b *builder) observe(v *value) {
	if k, ok := b.bankFor(v); ok && b.may(asm, 2) {
		b.asmUse(k, v)
		return
	}
	if v.bits == 1 {
		v = b.cast(v, v.withBits(8))
	}
	offset := b.reserveOutput(v.typ)
	b.store("", v, b.at(b.buffer("%out"), offset, v.typ))
}

// reserveOutput returns the next offset in %out for a value.
func (b *builder) reserveOutput(t typ) int {
	align := alignmentOf(t)
	offset := (b.written + align - 1) / align * align
	if offset+t.size()/8 > BufferSize {
		offset = 0
	}
	b.written = offset + t.size()/8
	return offset
}
