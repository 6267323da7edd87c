package aarch64

import (
	"fmt"
	"math/bits"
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

	arrangements = []arrangement{v8i8, v16i8, v4i16, v8i16, v2i32, v4i32, v2i64}
)

func (v arrangement) bits() int      { return 8 * v.size }
func (v arrangement) name() string   { return fmt.Sprintf("v%di%d", v.count, v.bits()) }
func (v arrangement) letter() string { return string("bhsd"[bits.TrailingZeros(uint(v.size))]) }

func (v arrangement) class() string {
	if v.count*v.size == 8 {
		return "d"
	}
	return "q"
}

// text fills in a shape: "V" is the class, "LAST" the last element and "TOP" an element's highest bit.
func (v arrangement) text(shape string) string {
	shape = strings.ReplaceAll(shape, ":V", ":"+v.class())
	shape = strings.ReplaceAll(shape, "LAST", fmt.Sprint(v.count-1))
	return strings.ReplaceAll(shape, "TOP", fmt.Sprint(v.bits()-1))
}

// get returns element k of operand i, or 0 if it has no such element.
func (v arrangement) get(x *target.Exec, i, k int) word.Word { return x.Elem(i, k, v.size) }

// fill sets each element of the result.
func (v arrangement) fill(x *target.Exec, element func(k int) word.Word) {
	for k := range v.count {
		x.SetElem(0, k, v.size, element(k))
	}
}

func (v arrangement) defBinary(isa *target.ISA, op word.NamedOp, opcode target.Opcode) {
	opcode.Eval = func(x *target.Exec) {
		v.fill(x, func(k int) word.Word { return op.F(v.get(x, 1, k), v.get(x, 2, k), v.bits()) })
	}
	addOpcode(isa, "vectors", op.Name+v.name(), v.text("%d:V = # %a:V, %b:V"), opcode)
}

func (v arrangement) defUnary(isa *target.ISA, op word.NamedUnary) {
	addReal(isa, "vectors", op.Name+v.name(), v.text("%d:V = # %a:V"), func(x *target.Exec) {
		v.fill(x, func(k int) word.Word { return op.F(v.get(x, 1, k), v.bits()) })
	})
}

func addVector(isa *target.ISA) {
	for _, v := range arrangements {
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
		}
	}
	for _, op := range ops {
		v.defBinary(isa, op, target.Opcode{})
	}
	if v.size == 4 {
		addReal(isa, "vectors", "MUL"+v.name()+"_indexed", v.text("%d:V = # %a:V, %b:q, range(0, 3)"), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return v.get(x, 1, k).Mul(v.get(x, 2, x.Field(3, 4))) })
		})
	}
	v.defUnary(isa, word.NamedUnary{Name: "NEG", F: word.Negate})
	v.defUnary(isa, word.NamedUnary{Name: "ABS", F: word.Absolute})
	if v.size < 8 && v != v2i32 {
		addReal(isa, "vectors", "UADDLV"+v.name()+"v", v.text("%d:"+arrangement{1, 2 * v.size}.letter()+" = # %a:V"), func(x *target.Exec) {
			var sum word.Word
			for k := range v.count {
				sum = sum.Add(v.get(x, 1, k))
			}
			x.Set(0, sum)
		})
	}
}

func addVectorCompares(isa *target.ISA, v arrangement) {
	for name, predicate := range target.Pairs("CMEQ", "eq", "CMGE", "sge", "CMGT", "sgt", "CMHI", "ugt", "CMHS", "uge") {
		holds := word.Predicates[predicate]
		v.defBinary(isa, word.NamedOp{Name: name, F: func(a, b word.Word, n int) word.Word { return holds(a, b, n).Sext(1) }}, target.Opcode{Compares: true})
	}
	v.defBinary(isa, word.NamedOp{Name: "CMTST", F: func(a, b word.Word, n int) word.Word { return word.Equal(a.And(b), word.Known(0), n).Sext(1).Not() }}, target.Opcode{Compares: true})
	for name, predicate := range target.Pairs("CMEQ", "eq", "CMGE", "sge", "CMGT", "sgt", "CMLE", "sle", "CMLT", "slt") {
		holds := word.Predicates[predicate]
		addOpcode(isa, "vectors", name+v.name()+"rz", v.text("%d:V = # %a:V"), target.Opcode{Compares: true, Eval: func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return holds(v.get(x, 1, k), word.Known(0), v.bits()).Sext(1) })
		}})
	}
}

func addVectorShifts(isa *target.ISA, v arrangement) {
	for _, op := range []word.NamedOp{{Name: "SHL", F: word.ShiftLeft}, {Name: "USHR", F: word.ShiftRight}, {Name: "SSHR", F: word.ShiftArithmetic}} {
		addReal(isa, "vectors", op.Name+v.name()+"_shift", v.text("%d:V = # %a:V, range(1, TOP)"), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return op.F(v.get(x, 1, k), x.Get(2), v.bits()) })
		})
	}
	for _, op := range []word.NamedOp{{Name: "U", F: word.ShiftRight}, {Name: "S", F: word.ShiftArithmetic}} {
		addReal(isa, "vectors", op.Name+"SRA"+v.name()+"_shift", v.text("%d:V = # %d, %a:V, range(1, TOP)"), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return v.get(x, 1, k).Add(op.F(v.get(x, 2, k), x.Get(3), v.bits())) })
		})
		// The low byte of the amount is signed, and a negative one shifts right.
		v.defBinary(isa, word.NamedOp{Name: op.Name + "SHL", F: func(a, b word.Word, n int) word.Word {
			amount := b.Signed(8)
			if amount >= 0 {
				return word.ShiftLeft(a, b.Zext(8), n)
			}
			return op.F(a, word.Derived(uint64(min(-amount, 64)), b.Zext(8)), n)
		}}, target.Opcode{})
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

// wider returns the arrangement of a Q register whose elements are twice the size of v's, and the
// first of v's elements that stand for them: those of a Q register are its upper half.
func (v arrangement) wider() (wide arrangement, first int) {
	wide = arrangement{8 / v.size, 2 * v.size}
	return wide, v.count - wide.count
}

func addWidening(isa *target.ISA, v arrangement) {
	wide, first := v.wider()
	suffix := v.name() + "_" + wide.name()
	pairs := arrangement{v.count / 2, 2 * v.size}
	addReal(isa, "vectors", "UADDLP"+v.name()+"_"+pairs.name(), v.text("%d:V = # %a:V"), func(x *target.Exec) {
		pairs.fill(x, func(k int) word.Word { return v.get(x, 1, 2*k).Add(v.get(x, 1, 2*k+1)) })
	})
	addReal(isa, "vectors", "UADALP"+v.name()+"_"+pairs.name(), v.text("%d:V = # %d, %a:V"), func(x *target.Exec) {
		pairs.fill(x, func(k int) word.Word { return pairs.get(x, 1, k).Add(v.get(x, 2, 2*k)).Add(v.get(x, 2, 2*k+1)) })
	})
	for _, sign := range []string{"U", "S"} {
		narrow := func(x *target.Exec, i, k int) word.Word { return v.get(x, i, first+k).Extend(v.bits(), sign == "S") }
		def := func(name, operands string, element func(x *target.Exec, k int) word.Word) {
			addReal(isa, "vectors", sign+name, v.text("%d:q = # "+operands), func(x *target.Exec) { wide.fill(x, func(k int) word.Word { return element(x, k) }) })
		}
		def("SHLL"+v.name()+"_shift", "%a:V, range(0, TOP)", func(x *target.Exec, k int) word.Word { return narrow(x, 1, k).Shl(x.Field(2, v.bits())) })
		def("MULL"+suffix, "%a:V, %b:V", func(x *target.Exec, k int) word.Word { return narrow(x, 1, k).Mul(narrow(x, 2, k)) })
		for i, op := range []word.NamedOp{{Name: "ADD", F: word.Plus}, {Name: "SUB", F: word.Minus}} {
			def(op.Name+"L"+suffix, "%a:V, %b:V", func(x *target.Exec, k int) word.Word { return op.F(narrow(x, 1, k), narrow(x, 2, k), 64) })
			def(op.Name+"W"+suffix, "%a:q, %b:V", func(x *target.Exec, k int) word.Word { return op.F(wide.get(x, 1, k), narrow(x, 2, k), 64) })
			def([]string{"MLAL", "MLSL"}[i]+suffix, "%d, %a:V, %b:V", func(x *target.Exec, k int) word.Word {
				return op.F(wide.get(x, 1, k), narrow(x, 2, k).Mul(narrow(x, 3, k)), 64)
			})
		}
	}
}

// addNarrowing adds the opcodes that halve elements. Those with a Q result fill its upper
// half, and keep the lower half of a tied source.
func addNarrowing(isa *target.ISA, v arrangement) {
	wide, first := v.wider()
	tied, src := "", 1
	if first > 0 {
		tied, src = "%d, ", 2
	}
	def := func(name, operands string, element func(x *target.Exec, k int) word.Word) {
		addReal(isa, "vectors", name, v.text("%d:V = # "+tied+operands), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word {
				if k < first {
					return v.get(x, 1, k)
				}
				return element(x, k-first)
			})
		})
	}
	def("XTN"+v.name(), "%a:q", func(x *target.Exec, k int) word.Word { return wide.get(x, src, k) })
	def("SHRN"+v.name()+"_shift", "%a:q, range(1, TOP)", func(x *target.Exec, k int) word.Word { return wide.get(x, src, k).Shr(x.Field(src+1, 64)) })
	for _, op := range []word.NamedOp{{Name: "ADDHN", F: word.Plus}, {Name: "SUBHN", F: word.Minus}} {
		def(op.Name+wide.name()+"_"+v.name(), "%a:q, %b:q", func(x *target.Exec, k int) word.Word {
			return op.F(wide.get(x, src, k), wide.get(x, src+1, k), 64).Shr(v.bits())
		})
	}
}
