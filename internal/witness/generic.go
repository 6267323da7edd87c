package witness

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A genericOp is a generic instruction with its result's type and its sources.
type genericOp struct {
	*target.Instr
	typ     typ
	sources []value
	// name is the opcode as IR spells most: "add" for G_ADD.
	name string
}

// A genericRule lifts the opcodes in a list, which have at least some sources.
type genericRule struct {
	names   string
	sources int
	lift    func(l *lifter, op genericOp) value
}

var genericRules = []genericRule{
	{"add sub mul and or xor shl lshr ashr", 2, func(l *lifter, op genericOp) value {
		return l.binary(op.name+op.flags(), l.resize(op.sources[0], op.typ), l.resize(op.sources[1], op.typ))
	}},
	{"udiv sdiv urem srem", 2, func(l *lifter, op genericOp) value {
		if op.sources[1].unsure {
			op.sources[1] = l.argument(op.typ, false)
		}
		return l.binary(op.name+op.flags(), op.sources[0], op.sources[1])
	}},
	{"fadd fsub fmul fdiv frem", 2, func(l *lifter, op genericOp) value {
		return l.binary(op.name, l.asFloat(op.sources[0]), l.asFloat(op.sources[1]))
	}},
	{"fneg", 1, func(l *lifter, op genericOp) value { x := l.asFloat(op.sources[0]); return l.emit(x.typ, "fneg %v", x) }},
	{"trunc zext sext", 1, func(l *lifter, op genericOp) value { return l.convert(op.name, op.sources[0], op.typ) }},
	{"anyext", 1, func(l *lifter, op genericOp) value { return l.convert(pick(l, "zext", "sext"), op.sources[0], op.typ) }},
	{"bitcast ptrtoint inttoptr assert_zext assert_sext assert_align", 1, func(_ *lifter, op genericOp) value { return op.sources[0] }},
	{"constant", 1, func(l *lifter, op genericOp) value { return l.number(op.typ, op.sources[0]) }},
	{"freeze", 1, func(l *lifter, op genericOp) value { return l.emit(op.typ, "freeze %v", op.sources[0]) }},
	{"sext_inreg", 2, func(l *lifter, op genericOp) value {
		return l.convert("sext", l.convert("trunc", op.sources[0], op.typ.withBits(int(op.Ops[2].Imm))), op.typ)
	}},
	{"smin smax umin umax", 2, callIntrinsic},
	{"ctpop bswap bitreverse", 1, callIntrinsic},
	{"fshl fshr", 3, callIntrinsic},
	{"uaddsat saddsat usubsat ssubsat ushlsat sshlsat", 2, func(l *lifter, op genericOp) value {
		op.name = strings.TrimSuffix(op.name, "sat") + ".sat"
		return callIntrinsic(l, op)
	}},
	{"abs ctlz cttz ctlz_zero_undef cttz_zero_undef", 1, func(l *lifter, op genericOp) value {
		name, _, _ := strings.Cut(op.name, "_")
		return l.resize(l.intrinsic(name, op.sources[0], value{typ: integer(1), name: strconv.FormatBool(name != op.name)}), op.typ)
	}},
	{"rotl rotr", 2, func(l *lifter, op genericOp) value {
		return l.intrinsic("fsh"+op.name[3:], op.sources[0], op.sources[0], l.resize(op.sources[1], op.typ))
	}},
	{"umulh smulh", 2, func(l *lifter, op genericOp) value {
		wide, extend := op.typ.withBits(2*op.typ.bits), strings.Replace(op.name[:1], "u", "z", 1)+"ext"
		product := l.binary("mul", l.convert(extend, op.sources[0], wide), l.convert(extend, op.sources[1], wide))
		return l.resize(l.binary("lshr", product, constant(wide, int64(op.typ.bits))), op.typ)
	}},
	{"icmp fcmp", 3, func(l *lifter, op genericOp) value {
		x, y := op.sources[1], op.sources[2]
		if op.name == "fcmp" {
			x, y = l.asFloat(x), l.asFloat(y)
		}
		return l.resize(l.emit(x.withBits(1), "%s %s %v, %v", op.name, inParentheses(op.Ops[1].Text), x, bare{y}), op.typ)
	}},
	{"select", 3, func(l *lifter, op genericOp) value {
		return l.emit(op.typ, "select %v, %v, %v", l.resize(op.sources[0], op.sources[0].withBits(1)), op.sources[1], op.sources[2])
	}},
	{"ptr_add", 2, func(l *lifter, op genericOp) value {
		return l.emit(op.typ, "getelementptr i8, %v, %v", op.sources[0], op.sources[1])
	}},
	{"load zextload sextload", 1, func(l *lifter, op genericOp) value {
		t, volatile := l.accessOf(op, op.typ)
		v := l.emit(t, "load %s%v, %v", volatile, t, l.address(op.sources[0], op.sources[0].typ))
		if op.name == "sextload" {
			return l.convert("sext", v, op.typ)
		}
		return v
	}},
	{"store", 2, func(l *lifter, op genericOp) value {
		t, volatile := l.accessOf(op, op.sources[0].typ)
		l.line("store %s%v, %v", volatile, l.cast(op.sources[0], t), l.address(op.sources[1], op.sources[1].typ))
		return value{}
	}},
	{"build_vector concat_vectors merge_values", 1, func(l *lifter, op genericOp) value { return l.join(op.typ, op.sources) }},
	{"unmerge_values", 1, func(l *lifter, op genericOp) value {
		for k := 1; k < op.NumDefs; k++ {
			l.write(&op.Operands[k], l.extract(op.sources[0], k*op.typ.size(), op.typ.size()))
		}
		return l.extract(op.sources[0], 0, op.typ.size())
	}},
	{"extract_vector_elt", 2, func(l *lifter, op genericOp) value {
		return l.emit(op.sources[0].element(), "extractelement %v, %v", op.sources[0], op.sources[1])
	}},
	{"insert_vector_elt", 3, func(l *lifter, op genericOp) value {
		return l.emit(op.typ, "insertelement %v, %v, %v", op.sources[0], l.cast(op.sources[1], op.typ.element()), op.sources[2])
	}},
	{"shuffle_vector", 3, func(l *lifter, op genericOp) value {
		mask := strings.Split(inParentheses(op.Ops[3].Text), ", ")
		return l.shuffle(op.sources[0], op.sources[1], len(mask), func(i int) int {
			if n, err := strconv.Atoi(mask[i]); err == nil {
				return n
			}
			return -1
		})
	}},
}

// liftGeneric reports whether it knows the instruction.
func (l *lifter) liftGeneric(in *target.Instr) bool {
	op := genericOp{Instr: in, name: strings.ToLower(strings.TrimPrefix(in.Opcode, "G_"))}
	i := slices.IndexFunc(genericRules, func(r genericRule) bool { return slices.Contains(strings.Fields(r.names), op.name) })
	if i < 0 || len(in.Ops)-in.NumDefs < genericRules[i].sources || in.NumDefs == 0 && op.name != "store" {
		return false
	}
	for k := in.NumDefs; k < len(in.Ops); k++ {
		if in.Ops[k].Kind != mir.Attr {
			op.sources = append(op.sources, l.read(&in.Operands[k]))
		}
	}
	if in.NumDefs == 0 {
		genericRules[i].lift(l, op)
		return true
	}
	op.typ = l.typeOf(&in.Operands[0])
	l.write(&in.Operands[0], genericRules[i].lift(l, op))
	return true
}

func callIntrinsic(l *lifter, op genericOp) value {
	t := op.sources[0].typ
	for i, v := range op.sources {
		op.sources[i] = l.resize(v, t)
	}
	return l.resize(l.intrinsic(op.name, op.sources...), op.typ)
}

// flags returns those of the instruction that every release of IR has.
func (op genericOp) flags() (text string) {
	for flag := range strings.FieldsSeq(op.Flags) {
		if flag == "nuw" || flag == "nsw" || flag == "exact" {
			text += " " + flag
		}
	}
	return text
}

// resize makes each element of v as wide as those of t.
func (l *lifter) resize(v value, t typ) value {
	switch {
	case v.lanes != t.lanes || v.lanes == 0 || v.bits == t.bits:
		return l.cast(v, t)
	case v.bits > t.bits:
		return l.convert("trunc", v, t)
	}
	return l.convert("zext", v, t)
}

func (l *lifter) asFloat(v value) value {
	return l.cast(v, typ{lanes: v.lanes, bits: v.bits, float: true})
}

// accessOf returns the type in memory of a load or a store of t, and "volatile " if it is.
func (l *lifter) accessOf(op genericOp, t typ) (inMemory typ, volatile string) {
	accesses, err := op.MemOperands()
	if err != nil || len(accesses) != 1 {
		return t, ""
	}
	if bits := 8 * int(accesses[0].Size(l.target.PointerBits)); bits > 0 && bits < t.size() {
		t = integer(bits)
	}
	if accesses[0].Volatile {
		volatile = "volatile "
	}
	return t, volatile
}

func inParentheses(text string) string {
	_, text, _ = strings.Cut(text, "(")
	return strings.TrimSuffix(text, ")")
}
