package ir

import "math/bits"

func (b *builder) arithmeticStep() {
	x := b.anyValue()
	opcode := pick(b, []string{"add", "sub", "and", "or", "xor", "add", "and", "or", "mul"})
	y := b.other(x)
	if opcode == "sub" && b.oneIn(2) {
		x, y = y, x
	}
	if (opcode == "add" || opcode == "sub" || opcode == "mul") && b.may(assumedFlags, 2) {
		b.binary(opcode+pick(b, []string{" nsw", " nuw"}), x, y).poison = x.allLanes()
		return
	}
	b.binary(opcode, x, y)
}

// amount returns a value that is less than the bits of t's lanes.
func (b *builder) amount(t typ) *value {
	if b.oneIn(3) {
		return b.binary("and", b.variable(t), lowBits(t, bits.Len(uint(t.bits))-1, false))
	}
	return splat(t, int64(b.bitPosition(t)))
}

func (b *builder) shiftStep() {
	x := b.anyValue()
	x.used = true
	b.binary(pick(b, []string{"shl", "lshr", "ashr"}), x, b.amount(x.typ))
}

func (b *builder) divisionStep() {
	t := b.subject(func(t typ) bool { return t.size() <= 64 }, i32).typ
	x, opcode := b.defined(t), pick(b, []string{"udiv", "urem", "sdiv", "srem"})
	x.used = true
	divisor := splat(t, pick(b, []int64{3, 2, 7, 8, 10, -4, -5, 64}))
	if b.oneIn(2) {
		divisor = b.defined(t)
		if opcode[0] == 's' {
			divisor = b.binary("lshr", divisor, splat(t, 1))
		}
		divisor = b.binary("or", divisor, splat(t, 1))
	}
	b.binary(opcode, x, divisor)
}

// relative returns another type that v can be cast to.
func (b *builder) relative(v *value) typ {
	t := b.anyType()
	switch {
	case t != v.typ && castable(v.typ, t):
		return t
	case v.lanes == 0:
		if t = b.scalarType(); t != v.typ {
			return t
		}
		return typ{bits: 96 - max(32, min(v.bits, 64))}
	case v.bits < 64 && v.size() <= 128 && (v.bits == 8 || b.oneIn(2)):
		return v.withBits(2 * v.bits)
	}
	return v.withBits(max(8, v.bits/2))
}

func (b *builder) extensionStep() {
	x := b.anyValue()
	if y := b.cast(x, b.relative(x)); b.oneIn(3) {
		b.cast(y, b.relative(y))
	}
}

func (b *builder) freezeStep() {
	x := b.anyValue()
	if b.on&extensions == 0 || !b.oneIn(2) {
		b.emit(x.typ, "freeze %v", x)
		return
	}
	y := b.cast(x, b.relative(x))
	b.cast(b.emit(y.typ, "freeze %v", y), x.typ)
}

// halvesStep takes a part of an integer, replaces one, or makes an integer of two.
func (b *builder) halvesStep() {
	x := b.subject(func(t typ) bool { return t.lanes == 0 && t.bits >= 32 }, i64)
	x.used = true
	part := typ{bits: x.bits / 2}
	if part.bits%8 != 0 || b.may(narrowIntegers, 2) {
		part = pick(b, []typ{i16, i8})
	}
	switch b.ch.Intn(3) {
	case 0:
		b.convert("trunc", b.binary("lshr", x, splat(x.typ, int64(part.bits))), part)
	case 1:
		b.replaceLow(x, b.variable(part))
	default:
		high := b.binary("shl", b.cast(b.variable(part), x.typ), splat(x.typ, int64(part.bits)))
		b.binary(b.disjointOr(), high, b.convert("zext", b.variable(part), x.typ))
	}
}

// replaceLow puts a narrower value in place of the low bits of x.
func (b *builder) replaceLow(x, low *value) {
	high := b.binary("and", x, lowBits(x.typ, low.bits, true))
	b.binary(b.disjointOr(), high, b.convert("zext", low, x.typ))
}

// disjointOr returns the opcode that joins two values with no bit in common.
func (b *builder) disjointOr() string {
	if b.dialect.disjointAndNonNegative && b.may(flags, 2) {
		return "or disjoint"
	}
	return pick(b, []string{"or", "add", "xor"})
}

// flagStep makes room in its operands, so that a flag holds.
func (b *builder) flagStep() {
	x := b.anyValue()
	t := x.typ
	shifted := func(opcode string, v *value, by int) *value { return b.binary(opcode, v, splat(t, int64(by))) }
	switch n := 1 + b.ch.Intn(t.bits/2); b.ch.Intn(6) {
	case 0:
		b.binary("add nuw", shifted("lshr", x, n), shifted("lshr", b.variable(t), 1))
	case 1:
		b.binary(pick(b, []string{"add nsw", "sub nsw"}), shifted("ashr", x, n), shifted("ashr", b.variable(t), 1))
	case 2:
		shifted("shl nuw", b.binary("and", x, lowBits(t, t.bits-n, false)), n)
	case 3:
		shifted(pick(b, []string{"lshr exact", "ashr exact"}), b.binary("and", x, lowBits(t, n, true)), n)
	case 4:
		b.binary(b.disjointOr(), shifted("shl", x, n), b.binary("and", b.variable(t), lowBits(t, n, false)))
	default:
		y := shifted("lshr", x, n)
		if b.dialect.disjointAndNonNegative && t.bits <= 32 && t.size() <= 128 {
			b.convert("zext nneg", y, t.withBits(2*t.bits))
		}
	}
}

func (b *builder) bitStep() {
	x := b.anyValue()
	switch name := pick(b, []string{"fshl", "fshr", "fshl", "fshr", "ctpop", "ctlz", "cttz", "bswap", "bitreverse"}); name {
	case "fshl", "fshr":
		y := x
		if x.used = true; b.oneIn(2) {
			y = b.other(x)
		}
		b.apply(name, x, y, b.operand(x.typ))
	case "ctlz", "cttz":
		b.apply(name, x, splat(i1, 0))
	case "bswap":
		if x.bits%16 == 0 {
			b.apply(name, x)
		}
	default:
		b.apply(name, x)
	}
}

func (b *builder) overflowStep() {
	switch kind := b.ch.Intn(4); {
	case kind == 1:
		x := b.anyValue()
		b.apply(pick(b, []string{"uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"}), x, b.other(x))
	case kind == 2 && b.dialect.minMax:
		x := b.anyValue()
		if name := pick(b, []string{"umin", "umax", "smin", "smax", "abs"}); name == "abs" {
			b.apply(name, x, splat(i1, 0))
		} else {
			b.apply(name, x, b.other(x))
		}
	default:
		x := b.scalar()
		y, names := b.other(x), []string{"uadd", "usub", "sadd", "ssub", "umul", "smul"}
		if x.bits > 64 {
			names = names[:4] // a wider product calls a library
		}
		pair := "{ " + x.typ.String() + ", i1 }"
		format, args := b.intrinsic(pair, "llvm."+pick(b, names)+".with.overflow."+x.mangled(), x, y)
		both := b.local(format, args...)
		x.used, y.used = true, true
		if !b.oneIn(4) {
			b.emit(x.typ, "extractvalue %s %s, 0", pair, both).poison = x.poison | y.poison
		}
		b.emit(i1, "extractvalue %s %s, 1", pair, both).poison = x.poison | y.poison
	}
}

func (b *builder) compare(x *value) *value {
	predicate := pick(b, []string{"eq", "ne", "slt", "sgt", "ult", "ugt", "sle", "sge", "ule", "uge"})
	y := splat(x.typ, 0)
	if !b.oneIn(3) {
		y = b.other(x)
	}
	// These would always go one way.
	if predicate[0] == 'u' && (y.name == "0" || y.name == "-1") {
		predicate = "s" + predicate[1:]
	}
	return b.emit(x.withBits(1), "icmp %s %v, %v", predicate, x, untyped{y})
}

// condition returns a boolean with no poison.
func (b *builder) condition() *value {
	if c := b.find(func(v *value) bool { return v.typ == i1 && v.poison == 0 }); c != nil && (!c.used || b.oneIn(4)) {
		return c
	}
	if b.oneIn(4) {
		return b.freeCondition()
	}
	if c := b.compare(b.defined(b.scalar().typ)); c.poison == 0 {
		return c
	}
	return b.convert("trunc", b.defined(i32), i1)
}

func (b *builder) selectStep() {
	x := b.anyValue()
	c := b.find(func(v *value) bool { return v.bits == 1 && (v.lanes == 0 || v.lanes == x.lanes) })
	if c == nil || c.used && !b.oneIn(3) {
		c = b.compare(x)
	}
	switch b.ch.Intn(6) {
	case 4:
		b.cast(c, typ{c.lanes, x.bits})
		return
	case 5:
		if d := b.compare(b.variable(typ{c.lanes, x.bits})); d != c {
			c = b.binary(pick(b, []string{"and", "or", "xor"}), c, d)
		}
	}
	if c.lanes == 0 && b.oneIn(2) {
		x = b.anyValue()
	}
	y := b.other(x)
	if b.oneIn(2) {
		x, y = y, x
	}
	b.emit(x.typ, "select %v, %v, %v", c, x, y)
}

// floatStep passes integers through floating-point registers. It does arithmetic only on numbers, never on a NaN.
func (b *builder) floatStep() {
	x := b.subject(func(t typ) bool { return t.bits == 32 || t.bits == 64 }, i32)
	float := x.of("float")
	if x.bits == 64 {
		float = x.of("double")
	}
	x.used = true
	poison := x.poison
	var result string
	if b.oneIn(2) {
		y := b.variable(x.typ)
		y.used, poison = true, poison|y.poison
		f, g := b.local("sitofp %v to %s", x, float), b.local("uitofp %v to %s", y, float)
		if b.oneIn(2) {
			b.emit(x.withBits(1), "fcmp %s %s %s, %s", pick(b, []string{"olt", "oeq", "uge", "one"}), float, f, g).poison = poison
			return
		}
		result = b.local("%s %s %s, %s", pick(b, []string{"fadd", "fsub", "fmul"}), float, f, g)
	} else {
		result = b.local("fneg %s %s", float, b.local("bitcast %v to %s", x, float))
	}
	b.emit(x.typ, "bitcast %s %s to %v", float, result, x.typ).poison = poison
}
