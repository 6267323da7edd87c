package aarch64

import (
	"math/bits"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An arrangement is the elements of a vector: how many, and of how many bytes.
type arrangement struct{ count, size int }

var (
	v8i8, v16i8  = arrangement{8, 1}, arrangement{16, 1}
	v4i16, v8i16 = arrangement{4, 2}, arrangement{8, 2}
	v2i32, v4i32 = arrangement{2, 4}, arrangement{4, 4}
	v1i64, v2i64 = arrangement{1, 8}, arrangement{2, 8}
	v1i16, v1i32 = arrangement{1, 2}, arrangement{1, 4}

	arrangements = []arrangement{v8i8, v16i8, v4i16, v8i16, v2i32, v4i32, v2i64}
)

func (v arrangement) bits() int { return 8 * v.size }

// letter names a register of one element, and class one of the whole vector.
func (v arrangement) letter() string { return sizeLetter(v.size) }
func (v arrangement) class() string  { return sizeLetter(v.count * v.size) }

func sizeLetter(bytes int) string {
	i := bits.TrailingZeros(uint(bytes))
	return "bhsdq"[i : i+1]
}

// Opcodes spell an arrangement as "v4i32", "v4f32" or "v4s".
func (v arrangement) name() string { return "v" + strconv.Itoa(v.count) + "i" + strconv.Itoa(v.bits()) }
func (v arrangement) floatName() string {
	return "v" + strconv.Itoa(v.count) + "f" + strconv.Itoa(v.bits())
}
func (v arrangement) shortName() string { return "v" + strconv.Itoa(v.count) + v.letter() }

// shiftName ends the name of a shift by an immediate.
func (v arrangement) shiftName() string {
	if v.count == 1 {
		return v.letter()
	}
	return v.name() + "_shift"
}

// feature leaves the vectors of one element out of the generator.
func (v arrangement) feature() string {
	if v.count == 1 {
		return unselected
	}
	return "vectors"
}

// text fills in a shape: "V" is the class, "LAST" the last element, "TOP" an element's highest bit
// and "BITS" its size.
func (v arrangement) text(shape string) string {
	shape = strings.ReplaceAll(shape, ":V", ":"+v.class())
	if !strings.Contains(shape, "range") {
		return shape
	}
	shape = strings.ReplaceAll(shape, "LAST", strconv.Itoa(v.count-1))
	shape = strings.ReplaceAll(shape, "BITS", strconv.Itoa(v.bits()))
	return strings.ReplaceAll(shape, "TOP", strconv.Itoa(v.bits()-1))
}

// get returns element k of operand i, or 0 if it has no such element.
func (v arrangement) get(x *target.Exec, i, k int) word.Word { return x.Elem(i, k, v.size) }

// fill sets each element of the result.
func (v arrangement) fill(x *target.Exec, element func(k int) word.Word) {
	for k := range v.count {
		x.SetElem(0, k, v.size, element(k))
	}
}

// unary returns the Eval that applies f to each element.
func (v arrangement) unary(f word.UnaryOp) func(*target.Exec) {
	return func(x *target.Exec) {
		v.fill(x, func(k int) word.Word { return f(v.get(x, 1, k), v.bits()) })
	}
}

// binary returns the Eval that applies f to the elements of two vectors.
func (v arrangement) binary(f word.BinaryOp) func(*target.Exec) {
	return func(x *target.Exec) {
		v.fill(x, func(k int) word.Word { return f(v.get(x, 1, k), v.get(x, 2, k), v.bits()) })
	}
}

// byElement is binary with one element of the second vector, which an immediate picks.
func (v arrangement) byElement(f word.BinaryOp) func(*target.Exec) {
	return func(x *target.Exec) {
		b := v.element(x, 2)
		v.fill(x, func(k int) word.Word { return f(v.get(x, 1, k), b, v.bits()) })
	}
}

// element returns the element of the Q register in operand i that the next operand picks.
func (v arrangement) element(x *target.Exec, i int) word.Word {
	return v.get(x, i, x.Field(i+1, 16/v.size))
}

// elementText is the shape of those two operands.
func (v arrangement) elementText() string { return "%b:q, range(0, " + strconv.Itoa(16/v.size-1) + ")" }

// compare returns the Eval that sets an element to all ones where a comparison holds: with the
// second vector or, if there is none, with zero.
func (v arrangement) compare(holds word.BinaryOp, withZero bool) func(*target.Exec) {
	return func(x *target.Exec) {
		v.fill(x, func(k int) word.Word {
			a, b := v.get(x, 1, k), word.Known(0)
			if !withZero {
				b = v.get(x, 2, k)
			}
			if k == 0 {
				x.Compare(a, b, v.bits())
			}
			return holds(a, b, v.bits()).Sext(1)
		})
	}
}

// The shapes of most vector opcodes.
const (
	unaryShape       = "%d:V = # %a:V"
	binaryShape      = "%d:V = # %a:V, %b:V"
	accumulatorShape = "%d:V = # %d, %a:V, %b:V"
)

func (v arrangement) defBinary(isa *target.ISA, op word.NamedOp, opcode target.Opcode) {
	opcode.Eval = v.binary(op.F)
	addOpcode(isa, v.feature(), op.Name+v.name(), v.text(binaryShape), opcode)
}

func (v arrangement) defUnary(isa *target.ISA, op word.NamedUnary) {
	addReal(isa, v.feature(), op.Name+v.name(), v.text(unaryShape), v.unary(op.F))
}

func addVector(isa *target.ISA) {
	for _, v := range append(arrangements, v1i64) {
		addLanewise(isa, v)
		addVectorCompares(isa, v)
		addVectorShifts(isa, v)
		if v.size == 1 {
			addVectorLogic(isa, v)
		}
		if v.size < 8 {
			addWidening(isa, v)
			addNarrowing(isa, v)
		}
	}
}

func addLanewise(isa *target.ISA, v arrangement) {
	ops := []word.NamedOp{{Name: "ADD", F: word.Plus}, {Name: "SUB", F: word.Minus}}
	if v.size < 8 {
		ops = append(ops, []word.NamedOp{
			{Name: "MUL", F: word.Times}, {Name: "SMIN", F: word.SignedMin}, {Name: "SMAX", F: word.SignedMax}, {Name: "UMIN", F: word.UnsignedMin}, {Name: "UMAX", F: word.UnsignedMax},
			{Name: "SABD", F: word.SignedDistance}, {Name: "UABD", F: word.UnsignedDistance},
		}...)
		negatedProduct := func(a, b word.Word, n int) word.Word { return word.Negate(a.Mul(b), n) }
		for _, op := range []word.NamedOp{{Name: "MLA", F: word.Times}, {Name: "MLS", F: negatedProduct}, {Name: "SABA", F: word.SignedDistance}, {Name: "UABA", F: word.UnsignedDistance}} {
			addReal(isa, "vectors", op.Name+v.name(), v.text("%d:V = # %d, %a:V, %b:V"), func(x *target.Exec) {
				v.fill(x, func(k int) word.Word { return v.get(x, 1, k).Add(op.F(v.get(x, 2, k), v.get(x, 3, k), v.bits())) })
			})
			if op.Name[0] == 'M' && v.size > 1 {
				define(isa, op.Name+v.name()+"_indexed", v.text("%d:V = # %d, %a:V, ")+v.elementText(), func(x *target.Exec) {
					v.fill(x, func(k int) word.Word { return v.get(x, 1, k).Add(op.F(v.get(x, 2, k), v.element(x, 3), v.bits())) })
				})
			}
		}
		define(isa, "CLZ"+v.name(), v.text(unaryShape), v.unary(word.LeadingZeros))
		define(isa, "CLS"+v.name(), v.text(unaryShape), v.unary(word.LeadingSigns))
	}
	for _, op := range ops {
		v.defBinary(isa, op, target.Opcode{})
	}
	switch name, text := "MUL"+v.name()+"_indexed", v.text("%d:V = # %a:V, ")+v.elementText(); v.size {
	case 2:
		define(isa, name, text, v.byElement(word.Times))
	case 4:
		addReal(isa, "vectors", name, text, v.byElement(word.Times))
	}
	v.defUnary(isa, word.NamedUnary{Name: "NEG", F: word.Negate})
	v.defUnary(isa, word.NamedUnary{Name: "ABS", F: word.Absolute})
	if v.size < 8 && v != v2i32 {
		text := v.text("%d:" + sizeLetter(2*v.size) + " = # %a:V")
		addReal(isa, "vectors", "UADDLV"+v.name()+"v", text, v.longSum(false))
		define(isa, "SADDLV"+v.name()+"v", text, v.longSum(true))
	}
}

func addVectorCompares(isa *target.ISA, v arrangement) {
	def := func(name, text string, eval func(*target.Exec)) {
		addOpcode(isa, v.feature(), name, v.text(text), target.Opcode{Compares: true, Eval: eval})
	}
	for name, predicate := range target.Pairs("CMEQ", "eq", "CMGE", "sge", "CMGT", "sgt", "CMHI", "ugt", "CMHS", "uge") {
		def(name+v.name(), binaryShape, v.compare(word.Predicates[predicate], false))
	}
	def("CMTST"+v.name(), binaryShape, v.binary(func(a, b word.Word, _ int) word.Word { return isZero(a.And(b)).Sext(1).Not() }))
	for name, predicate := range target.Pairs("CMEQ", "eq", "CMGE", "sge", "CMGT", "sgt", "CMLE", "sle", "CMLT", "slt") {
		def(name+v.name()+"rz", unaryShape, v.compare(word.Predicates[predicate], true))
	}
}

func addVectorLogic(isa *target.ISA, v arrangement) {
	v.defBinary(isa, word.NamedOp{Name: "ORR", F: word.BitOr}, target.Opcode{Kind: target.Move})
	for _, op := range []word.NamedOp{{Name: "AND", F: word.BitAnd}, {Name: "EOR", F: word.BitXor}, {Name: "BIC", F: word.AndNot}, {Name: "ORN", F: word.OrNot}} {
		v.defBinary(isa, op, target.Opcode{})
	}
	for _, op := range []word.NamedUnary{{Name: "NOT", F: word.Complement}, {Name: "CNT", F: word.CountOnes}, {Name: "RBIT", F: word.ReverseBits}} {
		v.defUnary(isa, op)
	}
	for _, op := range []struct {
		name, first      string
		mask, set, clear int
	}{{"BSP", "%c:V", 1, 2, 3}, {"BSL", "%d", 1, 2, 3}, {"BIT", "%d", 3, 2, 1}, {"BIF", "%d", 3, 1, 2}} {
		addReal(isa, "vectors", op.name+v.name(), v.text("%d:V = # "+op.first+", %a:V, %b:V"), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word {
				return word.Blend(v.get(x, op.mask, k), v.get(x, op.set, k), v.get(x, op.clear, k))
			})
		})
	}
}
