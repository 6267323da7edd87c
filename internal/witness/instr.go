package witness

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func (l *lifter) liftInstr(in *target.Instr) {
	desc := l.target.Describe(in.Opcode)
	switch {
	case in.IsAsm():
		l.liftAsm(in)
	case strings.HasPrefix(in.Opcode, "G_") && l.liftGeneric(in), l.liftStandard(in):
	case desc == nil || desc.Return || strings.HasPrefix(in.Opcode, "G_"):
		l.liftAsm(in)
	case desc.Call:
		l.clobber()
	default:
		l.liftReal(in, desc)
	}
}

// offsetOf returns the bit at which a subregister index starts.
func offsetOf(index *target.Operand) int {
	if index.Loc == nil {
		return 0
	}
	return 8 * index.Loc.Spans[0].Off
}

// liftStandard lifts the opcodes that all targets have, and reports whether in has one.
func (l *lifter) liftStandard(in *target.Instr) bool {
	ops := in.Operands
	if len(ops) == 0 || !isData(&ops[0]) {
		return in.Op != nil && in.Op.Kind == target.Ignored
	}
	def, t := &ops[0], l.typeOf(&ops[0])
	switch opcode := in.Opcode; {
	case in.IsPHI():
		p := l.newPhi(l.now, l.registerAt(def.Loc.Spans[0]))
		p.instr = in.Instr
		l.write(def, p.value)
	case opcode == "IMPLICIT_DEF" || opcode == "G_IMPLICIT_DEF":
		l.write(def, l.undefined(def))
	case (opcode == "COPY" || opcode == "KILL") && len(ops) > 1:
		l.write(def, l.read(&ops[1]))
	case opcode == "REG_SEQUENCE":
		whole := poison(t)
		for k := 2; k < len(ops); k += 2 {
			whole = l.insert(whole, l.read(&ops[k-1]), offsetOf(&ops[k]))
		}
		l.write(def, whole)
	case opcode == "INSERT_SUBREG" && len(ops) > 3:
		l.write(def, l.insert(l.cast(l.read(&ops[1]), t), l.read(&ops[2]), offsetOf(&ops[3])))
	case opcode == "EXTRACT_SUBREG" && len(ops) > 2:
		l.write(def, l.extract(l.read(&ops[1]), offsetOf(&ops[2]), t.size()))
	case opcode == "SUBREG_TO_REG" && len(ops) > 2:
		l.write(def, l.read(&ops[in.SubregToRegSource()]))
	default:
		return false
	}
	return true
}

// liftReal lifts an opcode of the target's own.
func (l *lifter) liftReal(in *target.Instr, desc *target.InstrDesc) {
	var def *target.Operand
	var registers, numbers []value
	readsFlags, setsFlags := false, false
	for k := range in.Operands {
		switch o := &in.Operands[k]; {
		case o.IsReg() && o.Role == target.Status:
			readsFlags, setsFlags = readsFlags || o.IsUse() && !o.Has(mir.Undef), setsFlags || o.IsDef()
		case o.Has(mir.Implicit):
		case o.Kind == mir.Imm:
			numbers = append(numbers, l.read(o))
		case isData(o) && o.IsUse():
			registers = append(registers, l.read(o))
		case isData(o) && def == nil:
			def = o
		}
	}
	t := integer(32)
	if def != nil {
		t = l.typeOf(def)
	}
	s, known := l.chooseSelection(in.Opcode, t)
	var address value
	if desc.Loads || desc.Stores {
		address, registers = l.takeAddress(registers, desc.Loads)
		if numbers = nil; desc.Loads {
			registers = append(registers, l.emit(s.typ, "load %v, %v", s.typ, address))
		}
	}
	operands := slices.Concat(registers, numbers, []value{constant(integer(64), 0)})
	if l.may(otherOperations, 3) {
		l.random.Shuffle(len(registers), func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
	}
	var result value
	switch {
	case def == nil && !desc.Stores:
		l.now.compared = operands
		return
	case readsFlags && len(registers) < 2:
		result = l.cast(l.compare(l.now.compared), t)
	case readsFlags:
		c := l.compare(l.now.compared)
		result = l.emit(t, "select %v, %v, %v", c, l.cast(registers[0], t), l.cast(registers[1], t))
	case len(registers) == 0:
		result = l.number(t, operands[0])
	case len(registers) == 1 && (desc.Move || desc.MoveImmediate || !known || l.may(otherOperations, 1)):
		result = registers[0]
	default:
		result = l.apply(s, operands)
	}
	if setsFlags {
		l.now.compared = []value{result}
	}
	if desc.Stores {
		l.line("store %v, %v", result, address)
	}
	if def != nil {
		l.write(def, result)
	}
}

// takeAddress takes from the operands of a load or a store one that can be its address, or else makes one.
func (l *lifter) takeAddress(registers []value, first bool) (address value, rest []value) {
	t := l.pointer(l.target.IR.DataSpace)
	var places []int
	for i, v := range registers {
		if v.size() == t.bits {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return l.newAddress(), registers
	}
	i := places[0]
	if !first {
		i = pick(l, places...)
	}
	return l.address(registers[i], t), slices.Delete(registers, i, i+1)
}

// address returns v as a pointer, or a new pointer if v may be poison or is a constant.
func (l *lifter) address(v value, t typ) value {
	if v.unsure || !strings.HasPrefix(v.name, "%") {
		return l.argument(t, false)
	}
	return l.cast(v, t)
}

// number returns a constant, or an instruction that gives it and that selection does not see through.
func (l *lifter) number(t typ, from value) value {
	n, _ := from.number()
	if l.may(otherOperations, 4) {
		n = pick(l, ^n, -n, 0, -1, int64(l.random.Int32()))
	}
	v := constant(integer(t.size()), n)
	if !l.may(hiddenConstants, 1) {
		return v
	}
	switch l.random.IntN(3) {
	case 0:
		return l.emit(v.typ, "freeze %v", v)
	case 1: // as constant hoisting does
		v = l.emit(v.typ, "bitcast %v to %v", v, v.typ)
		l.split()
		return v
	}
	// Two PHIs that swap one constant are folded only after selection.
	loop, after := "loop"+l.newName()[2:], "after"+l.newName()[2:]
	a, b := l.newName(), l.newName()
	l.line("br label %%%s", loop)
	l.now.lines = append(l.now.lines, loop+":")
	l.line("%s = phi %v [ %s, %%%s ], [ %s, %%%s ]", a, v.typ, v.name, l.now.last, b, loop)
	l.line("%s = phi %v [ %s, %%%s ], [ %s, %%%s ]", b, v.typ, v.name, l.now.last, a, loop)
	again := l.emit(integer(32), "load volatile i32, %v", l.newAddress())
	l.line("br %v, label %%%s, label %%%s", l.compare([]value{again}), loop, after)
	l.now.lines, l.now.last = append(l.now.lines, after+":"), after
	return value{typ: v.typ, name: a}
}

// chooseSelection returns a fragment for an opcode, and reports whether llc selects the opcode for it.
func (l *lifter) chooseSelection(opcode string, t typ) (s selection, known bool) {
	if known := l.selections[opcode]; len(known) > 0 && !l.may(otherOperations, 4) {
		return pick(l, known[0], pick(l, known...)), true
	}
	t = t.withBits(t.bits)
	suited := slices.DeleteFunc(slices.Clone(fragments), func(f *fragment) bool { return !f.suits(t) })
	return selection{pick(l, suited...), t}, len(l.selections[opcode]) > 0
}

// apply emits a fragment. At twice the width, each operand is the upper half of one, and all of the result is observed.
func (l *lifter) apply(s selection, operands []value) value {
	wide := integer(2 * s.typ.bits)
	widens := s.typ == integer(s.typ.bits) && s.typ.bits <= 32 && l.may(wideOperations, 1)
	var args [3]value
	for i := range s.arity {
		v := operands[min(i, len(operands)-1)]
		n, isNumber := v.number()
		switch {
		case isNumber && widens:
			args[i] = constant(wide, n<<s.typ.bits|int64(l.random.Uint32()>>(32-s.typ.bits)))
		case widens:
			args[i] = l.insert(l.fresh(wide, nil), l.cast(v, s.typ), s.typ.bits)
		default:
			args[i] = l.cast(v, s.typ)
		}
	}
	v := s.emit(l, args[0], args[1], args[2])
	if !widens {
		return v
	}
	l.observe(v, nil)
	return l.extract(v, s.typ.bits, s.typ.bits)
}
