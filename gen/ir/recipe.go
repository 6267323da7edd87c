package ir

// A recipe is a computation whose operands have been chosen, so that it can be made in several places.
type recipe struct {
	typ
	// opcode is "load", "icmp" with its predicate, or a binary one.
	opcode string
	x, y   *value
	// from and volatile are a load's. Constant says that nothing may write there.
	from     address
	volatile string
	constant bool
}

// newRecipe returns a load, if memory is on, or some arithmetic. Its operands have no poison.
func (b *builder) newRecipe(t typ) recipe {
	if b.may(memory, 2) {
		return b.loadRecipe(t)
	}
	r := recipe{typ: t, x: b.defined(t), y: b.constant(t)}
	r.x.used = true
	r.opcode = pick(b, []string{"add", "sub", "mul", "and", "or", "xor", "add", "sub", "shl", "lshr", "icmp slt", "icmp ult", "icmp eq"})
	if r.isShift() {
		r.y = splat(t, int64(b.bitPosition(t)))
	} else if !b.oneIn(3) {
		r.y = b.defined(t)
		r.y.used = true
	}
	return r
}

func (b *builder) loadRecipe(t typ) recipe {
	r := recipe{typ: t, opcode: "load"}
	if r.constant = b.may(globals, 3); r.constant {
		r.from = b.within(b.global("@table"), t)
	} else {
		r.from = b.within(b.writable(), t)
	}
	if b.oneIn(8) {
		r.volatile = "volatile "
	}
	return r
}

func (r recipe) isShift() bool { return r.opcode == "shl" || r.opcode == "lshr" }

// follow adds a recipe's instructions.
func (b *builder) follow(r recipe) *value {
	switch r.opcode {
	case "load":
		return b.load(r.volatile, r.typ, r.from)
	case "icmp slt", "icmp ult", "icmp eq":
		return b.convert("zext", b.emit(r.withBits(1), "%s %v, %v", r.opcode, r.x, untyped{r.y}), r.typ)
	case "add", "sub", "mul":
		if b.may(assumedFlags, 3) {
			v := b.binary(r.opcode+pick(b, []string{" nsw", " nuw"}), r.x, r.y)
			v.poison = r.allLanes()
			return v
		}
	}
	return b.binary(r.opcode, r.x, r.y)
}

// nearly returns r, or now and then a recipe that differs from it in one thing.
func (b *builder) nearly(r recipe) recipe {
	switch {
	case !b.oneIn(3):
	case r.opcode == "load" && r.volatile == "":
		r.volatile = "volatile "
	case r.opcode == "load":
		r.volatile = ""
	case r.isShift():
		r.y = splat(r.typ, int64(b.bitPosition(r.typ)))
	case b.oneIn(2):
		r.y = b.constant(r.typ)
	default:
		r.x, r.y = r.y, r.x
	}
	return r
}

// obstacle adds something that a pass may not be able to move r across, or now and then nothing.
func (b *builder) obstacle(r recipe) {
	switch {
	case b.oneIn(4):
	case b.may(calls, 4):
		b.callStep()
	case b.may(atomics, 4):
		b.atomicStep()
	case r.opcode == "load" && !r.constant && !b.oneIn(3):
		b.store("", b.defined(r.typ), r.from)
	case b.may(memory, 1):
		b.store(pick(b, []string{"", "", "volatile "}), b.defined(r.typ), b.within(b.writable(), r.typ))
	default:
		b.observe(b.compare(b.scalar())) // it sets the flags
	}
}

// combine computes with two values of one type.
func (b *builder) combine(x, y *value) *value {
	return b.binary(pick(b, []string{"add", "xor", "sub", "mul", "add", "or"}), x, y)
}
