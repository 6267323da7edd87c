package witness

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A typ is an IR type. A scalar has no lanes.
type typ struct {
	lanes, bits int
	float       bool
	// pointer is the spelling of a pointer, or "".
	pointer string
}

func integer(bits int) typ { return typ{bits: bits} }

func (t typ) size() int { return max(t.lanes, 1) * t.bits }

func (t typ) element() typ { t.lanes = 0; return t }

// withBits returns integers of a width, as many as t has.
func (t typ) withBits(bits int) typ { return typ{lanes: t.lanes, bits: bits} }

func (t typ) String() string {
	switch {
	case t.lanes > 0:
		return fmt.Sprintf("<%d x %v>", t.lanes, t.element())
	case t.pointer != "":
		return t.pointer
	case t.float:
		return map[int]string{16: "half", 32: "float", 64: "double", 128: "fp128"}[t.bits]
	}
	return fmt.Sprint("i", t.bits)
}

// mangled spells t as the name of an intrinsic does.
func (t typ) mangled() string {
	name := fmt.Sprint("i", t.bits)
	if t.float {
		name = fmt.Sprint("f", t.bits)
	}
	if t.lanes > 0 {
		return fmt.Sprint("v", t.lanes, name)
	}
	return name
}

var typeText = regexp.MustCompile(`^(?:<(\d+) x )?([isp])(\d+)>?$`)

// parseType reads an integer type of IR's, or a type of generic MIR's. It gives the zero typ for any other.
func (s *subject) parseType(text string) (t typ) {
	m := typeText.FindStringSubmatch(text)
	if m == nil {
		return t
	}
	n, _ := strconv.Atoi(m[3])
	if t = integer(n); m[2] == "p" {
		t = s.pointer(n)
	}
	t.lanes, _ = strconv.Atoi(m[1]) // a scalar has none
	return t
}

func (s *subject) pointer(space int) typ {
	t := typ{bits: s.target.PointerBits(space), pointer: "ptr"}
	if space != 0 {
		t.pointer = fmt.Sprintf("ptr addrspace(%d)", space)
	}
	return t
}

// A value is an operand of IR.
type value struct {
	typ
	name string
	// divergent says that it may differ between the threads of a GPU, and unsure that some of it may be poison.
	divergent, unsure bool
}

func (v value) String() string { return v.typ.String() + " " + v.name }

// number returns the value of a scalar constant.
func (v value) number() (int64, bool) {
	n, err := strconv.ParseInt(v.name, 10, 64)
	return n, err == nil
}

func poison(t typ) value { return value{typ: t, name: "poison", unsure: true} }

// constant returns n in each lane of an integer type.
func constant(t typ, n int64) value {
	if t.bits < 64 {
		n = n << (64 - t.bits) >> (64 - t.bits)
	}
	if t.lanes == 0 {
		return value{typ: t, name: strconv.FormatInt(n, 10)}
	}
	lane := constant(t.element(), n).String()
	return value{typ: t, name: "<" + strings.Repeat(lane+", ", t.lanes-1) + lane + ">"}
}

// bare is a value that is spelled without its type.
type bare struct{ value }

func (b bare) String() string { return b.name }

func (l *lifter) newName() string {
	l.names++
	return "%v" + strconv.Itoa(l.names)
}

func (l *lifter) line(format string, args ...any) {
	l.now.lines = append(l.now.lines, "  "+fmt.Sprintf(format, args...))
}

// emit adds an instruction whose operands are the values among args.
func (l *lifter) emit(t typ, format string, args ...any) value {
	v := value{typ: t, name: l.newName()}
	for _, arg := range args {
		if b, ok := arg.(bare); ok {
			arg = b.value
		}
		if operand, ok := arg.(value); ok {
			v.divergent, v.unsure = v.divergent || operand.divergent, v.unsure || operand.unsure
		}
	}
	l.line("%s = %s", v.name, fmt.Sprintf(format, args...))
	return v
}

func (l *lifter) binary(opcode string, x, y value) value {
	return l.emit(x.typ, "%s %v, %v", opcode, x, bare{y})
}

func (l *lifter) convert(opcode string, v value, t typ) value {
	if v.typ == t {
		return v
	}
	return l.emit(t, "%s %v to %v", opcode, v, t)
}

// intrinsic calls the one whose name ends in the type of its first operand.
func (l *lifter) intrinsic(name string, operands ...value) value {
	t := operands[0].typ
	var types []string
	var args []any
	for _, v := range operands {
		types, args = append(types, v.typ.String()), append(args, v)
	}
	callee := fmt.Sprintf("%v @llvm.%s.%s", t, name, t.mangled())
	l.declarations = append(l.declarations, fmt.Sprintf("declare %s(%s)", callee, strings.Join(types, ", ")))
	return l.emit(t, "call "+callee+"("+verbs(len(args))+")", args...)
}

// verbs returns the format of a list of n operands.
func verbs(n int) string { return strings.TrimSuffix(strings.Repeat("%v, ", n), ", ") }

// cast gives the bits of v another type. It drops high ones, or adds zeros.
func (l *lifter) cast(v value, t typ) value {
	n, isNumber := v.number()
	switch {
	case v.typ == t:
		return v
	case v.name == "poison" || v.name == "undef":
		return value{typ: t, name: v.name, unsure: true}
	case isNumber && t == integer(t.bits) && (t.bits <= v.bits || n >= 0):
		return constant(t, n)
	case v.pointer != "":
		return l.cast(l.convert("ptrtoint", v, v.withBits(v.bits)), t)
	case t.pointer != "":
		return l.convert("inttoptr", l.cast(v, t.withBits(t.bits)), t)
	case v.size() == t.size():
		return l.convert("bitcast", v, t)
	case v.size() > t.size():
		return l.cast(l.convert("trunc", l.cast(v, integer(v.size())), integer(t.size())), t)
	}
	return l.cast(l.convert("zext", l.cast(v, integer(v.size())), integer(t.size())), t)
}

// shuffle returns lanes of x and y. Source gives the index for each, or -1 for poison.
func (l *lifter) shuffle(x, y value, lanes int, source func(i int) int) value {
	mask, holes := make([]string, lanes), false
	for i := range mask {
		if mask[i] = fmt.Sprint("i32 ", source(i)); source(i) < 0 {
			mask[i], holes = "i32 undef", true
		}
	}
	t := x.typ
	t.lanes = lanes
	v := l.emit(t, "shufflevector %v, %v, <%d x i32> <%s>", x, y, lanes, strings.Join(mask, ", "))
	v.unsure = v.unsure || holes
	return v
}

// inLanes returns a vector as one whose lanes begin and end at an offset and a size, in bits.
func (l *lifter) inLanes(v value, offset, size int) value {
	bits := v.bits
	for offset%bits != 0 || size%bits != 0 || v.bits%bits != 0 {
		bits--
	}
	return l.cast(v, typ{lanes: v.size() / bits, bits: bits})
}

// extract returns some bits of v.
func (l *lifter) extract(v value, offset, size int) value {
	switch {
	case size >= v.size() || offset+size > v.size():
		return v
	case v.name == "poison":
		return poison(integer(size))
	case v.lanes == 0:
		if v = l.cast(v, integer(v.bits)); offset > 0 {
			v = l.binary("lshr", v, constant(v.typ, int64(offset)))
		}
		return l.cast(v, integer(size))
	}
	if v = l.inLanes(v, offset, size); size == v.bits {
		return l.emit(v.element(), "extractelement %v, i32 %d", v, offset/v.bits)
	}
	return l.shuffle(v, poison(v.typ), size/v.bits, func(i int) int { return offset/v.bits + i })
}

// insert returns whole with some of its bits replaced.
func (l *lifter) insert(whole, part value, offset int) value {
	size, t := part.size(), whole.typ
	if size >= t.size() || offset+size > t.size() {
		return l.cast(part, t)
	}
	if t.lanes == 0 {
		wide := integer(t.bits)
		at := constant(wide, int64(offset))
		bits := l.cast(part, wide)
		if offset > 0 {
			bits = l.binary("shl", bits, at)
		}
		if whole.name == "poison" {
			return l.cast(bits, t)
		}
		kept := constant(wide, ^((1<<size - 1) << offset))
		if offset+size >= 64 && t.bits > 64 {
			kept = l.binary("xor", l.binary("shl", l.cast(constant(integer(size), -1), wide), at), constant(wide, -1))
		}
		return l.cast(l.binary("or", l.binary("and", l.cast(whole, wide), kept), bits), t)
	}
	whole = l.inLanes(whole, offset, size)
	first, count := offset/whole.bits, size/whole.bits
	if count == 1 {
		return l.cast(l.emit(whole.typ, "insertelement %v, %v, i32 %d", whole, l.cast(part, whole.element()), first), t)
	}
	part = l.cast(part, typ{lanes: count, bits: whole.bits})
	part = l.shuffle(part, poison(part.typ), whole.lanes, func(i int) int {
		if i < count {
			return i
		}
		return -1
	})
	return l.cast(l.shuffle(whole, part, whole.lanes, func(i int) int {
		if i >= first && i < first+count {
			return whole.lanes + i - first
		}
		return i
	}), t)
}

// join returns values side by side, the first lowest.
func (l *lifter) join(t typ, parts []value) value {
	whole, offset := poison(t), 0
	for _, part := range parts {
		whole = l.insert(whole, part, offset)
		offset += part.size()
	}
	return whole
}
