package target

import (
	"fmt"
	"math/bits"
	"strings"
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
func (v arrangement) get(x *Exec, i, k int) Word { return x.elem(i, k, v.size) }

// fill sets each element of the result.
func (v arrangement) fill(x *Exec, element func(k int) Word) {
	for k := range v.count {
		x.setElem(0, k, v.size, element(k))
	}
}

func (v arrangement) defBinary(isa *instructionSet, op namedOp, opcode Opcode) {
	opcode.Eval = func(x *Exec) { v.fill(x, func(k int) Word { return op.f(v.get(x, 1, k), v.get(x, 2, k), v.bits()) }) }
	isa.def("vectors", op.name+v.name(), v.text("%d:V = # %a:V, %b:V"), opcode)
}

func (v arrangement) defUnary(isa *instructionSet, op namedUnary) {
	isa.real("vectors", op.name+v.name(), v.text("%d:V = # %a:V"), func(x *Exec) {
		v.fill(x, func(k int) Word { return op.f(v.get(x, 1, k), v.bits()) })
	})
}

func addAArch64Vector(isa *instructionSet) {
	for _, v := range arrangements {
		addAArch64Lanewise(isa, v)
		addAArch64VectorCompares(isa, v)
		addAArch64VectorShifts(isa, v)
		if v.size == 1 {
			addAArch64VectorLogic(isa, v)
		}
		if v.size < 8 {
			addAArch64Widening(isa, v)
			addAArch64Narrowing(isa, v)
		}
	}
}

func addAArch64Lanewise(isa *instructionSet, v arrangement) {
	ops := []namedOp{{"ADD", plus}, {"SUB", minus}}
	if v.size < 8 {
		ops = append(ops, []namedOp{
			{"MUL", times}, {"SMIN", signedMin}, {"SMAX", signedMax}, {"UMIN", unsignedMin}, {"UMAX", unsignedMax},
			{"SABD", signedDistance}, {"UABD", unsignedDistance},
		}...)
		negatedProduct := func(a, b Word, n int) Word { return negate(a.mul(b), n) }
		for _, op := range []namedOp{{"MLA", times}, {"MLS", negatedProduct}, {"SABA", signedDistance}, {"UABA", unsignedDistance}} {
			isa.real("vectors", op.name+v.name(), v.text("%d:V = # %d, %a:V, %b:V"), func(x *Exec) {
				v.fill(x, func(k int) Word { return v.get(x, 1, k).add(op.f(v.get(x, 2, k), v.get(x, 3, k), v.bits())) })
			})
		}
	}
	for _, op := range ops {
		v.defBinary(isa, op, Opcode{})
	}
	if v.size == 4 {
		isa.real("vectors", "MUL"+v.name()+"_indexed", v.text("%d:V = # %a:V, %b:q, range(0, 3)"), func(x *Exec) {
			v.fill(x, func(k int) Word { return v.get(x, 1, k).mul(v.get(x, 2, x.field(3, 4))) })
		})
	}
	v.defUnary(isa, namedUnary{"NEG", negate})
	v.defUnary(isa, namedUnary{"ABS", absolute})
	if v.size < 8 && v != v2i32 {
		isa.real("vectors", "UADDLV"+v.name()+"v", v.text("%d:"+arrangement{1, 2 * v.size}.letter()+" = # %a:V"), func(x *Exec) {
			var sum Word
			for k := range v.count {
				sum = sum.add(v.get(x, 1, k))
			}
			x.set(0, sum)
		})
	}
}

func addAArch64VectorCompares(isa *instructionSet, v arrangement) {
	for name, predicate := range ordered("CMEQ", "eq", "CMGE", "sge", "CMGT", "sgt", "CMHI", "ugt", "CMHS", "uge") {
		holds := predicates[predicate]
		v.defBinary(isa, namedOp{name, func(a, b Word, n int) Word { return holds(a, b, n).sext(1) }}, Opcode{Compares: true})
	}
	v.defBinary(isa, namedOp{"CMTST", func(a, b Word, n int) Word { return equal(a.and(b), known(0), n).sext(1).not() }}, Opcode{Compares: true})
	for name, predicate := range ordered("CMEQ", "eq", "CMGE", "sge", "CMGT", "sgt", "CMLE", "sle", "CMLT", "slt") {
		holds := predicates[predicate]
		isa.def("vectors", name+v.name()+"rz", v.text("%d:V = # %a:V"), Opcode{Compares: true, Eval: func(x *Exec) {
			v.fill(x, func(k int) Word { return holds(v.get(x, 1, k), known(0), v.bits()).sext(1) })
		}})
	}
}

func addAArch64VectorShifts(isa *instructionSet, v arrangement) {
	for _, op := range []namedOp{{"SHL", shiftLeft}, {"USHR", shiftRight}, {"SSHR", shiftArithmetic}} {
		isa.real("vectors", op.name+v.name()+"_shift", v.text("%d:V = # %a:V, range(1, TOP)"), func(x *Exec) {
			v.fill(x, func(k int) Word { return op.f(v.get(x, 1, k), x.get(2), v.bits()) })
		})
	}
	for _, op := range []namedOp{{"U", shiftRight}, {"S", shiftArithmetic}} {
		isa.real("vectors", op.name+"SRA"+v.name()+"_shift", v.text("%d:V = # %d, %a:V, range(1, TOP)"), func(x *Exec) {
			v.fill(x, func(k int) Word { return v.get(x, 1, k).add(op.f(v.get(x, 2, k), x.get(3), v.bits())) })
		})
		// The low byte of the amount is signed, and a negative one shifts right.
		v.defBinary(isa, namedOp{op.name + "SHL", func(a, b Word, n int) Word {
			amount := b.signed(8)
			if amount >= 0 {
				return shiftLeft(a, b.zext(8), n)
			}
			return op.f(a, all(uint64(min(-amount, 64)), b.zext(8)), n)
		}}, Opcode{})
	}
}

func addAArch64VectorLogic(isa *instructionSet, v arrangement) {
	v.defBinary(isa, namedOp{"ORR", bitOr}, Opcode{Kind: Move})
	for _, op := range []namedOp{{"AND", bitAnd}, {"EOR", bitXor}, {"BIC", andNot}, {"ORN", orNot}} {
		v.defBinary(isa, op, Opcode{})
	}
	for _, op := range []namedUnary{{"NOT", complement}, {"CNT", countOnes}, {"RBIT", reverseBits}} {
		v.defUnary(isa, op)
	}
	for _, op := range []struct {
		name, first      string
		mask, set, clear int
	}{{"BSP", "%c:V", 1, 2, 3}, {"BSL", "%d", 1, 2, 3}, {"BIT", "%d", 3, 2, 1}, {"BIF", "%d", 3, 1, 2}} {
		isa.real("vectors", op.name+v.name(), v.text("%d:V = # "+op.first+", %a:V, %b:V"), func(x *Exec) {
			v.fill(x, func(k int) Word { return blend(v.get(x, op.mask, k), v.get(x, op.set, k), v.get(x, op.clear, k)) })
		})
	}
}

// wider returns the arrangement of a Q register whose elements are twice the size of v's, and the
// first of v's elements that stand for them: those of a Q register are its upper half.
func (v arrangement) wider() (wide arrangement, first int) {
	wide = arrangement{8 / v.size, 2 * v.size}
	return wide, v.count - wide.count
}

func addAArch64Widening(isa *instructionSet, v arrangement) {
	wide, first := v.wider()
	suffix := v.name() + "_" + wide.name()
	pairs := arrangement{v.count / 2, 2 * v.size}
	isa.real("vectors", "UADDLP"+v.name()+"_"+pairs.name(), v.text("%d:V = # %a:V"), func(x *Exec) {
		pairs.fill(x, func(k int) Word { return v.get(x, 1, 2*k).add(v.get(x, 1, 2*k+1)) })
	})
	isa.real("vectors", "UADALP"+v.name()+"_"+pairs.name(), v.text("%d:V = # %d, %a:V"), func(x *Exec) {
		pairs.fill(x, func(k int) Word { return pairs.get(x, 1, k).add(v.get(x, 2, 2*k)).add(v.get(x, 2, 2*k+1)) })
	})
	for _, sign := range []string{"U", "S"} {
		narrow := func(x *Exec, i, k int) Word { return v.get(x, i, first+k).extend(v.bits(), sign == "S") }
		def := func(name, operands string, element func(x *Exec, k int) Word) {
			isa.real("vectors", sign+name, v.text("%d:q = # "+operands), func(x *Exec) { wide.fill(x, func(k int) Word { return element(x, k) }) })
		}
		def("SHLL"+v.name()+"_shift", "%a:V, range(0, TOP)", func(x *Exec, k int) Word { return narrow(x, 1, k).shl(x.field(2, v.bits())) })
		def("MULL"+suffix, "%a:V, %b:V", func(x *Exec, k int) Word { return narrow(x, 1, k).mul(narrow(x, 2, k)) })
		for i, op := range []namedOp{{"ADD", plus}, {"SUB", minus}} {
			def(op.name+"L"+suffix, "%a:V, %b:V", func(x *Exec, k int) Word { return op.f(narrow(x, 1, k), narrow(x, 2, k), 64) })
			def(op.name+"W"+suffix, "%a:q, %b:V", func(x *Exec, k int) Word { return op.f(wide.get(x, 1, k), narrow(x, 2, k), 64) })
			def([]string{"MLAL", "MLSL"}[i]+suffix, "%d, %a:V, %b:V", func(x *Exec, k int) Word {
				return op.f(wide.get(x, 1, k), narrow(x, 2, k).mul(narrow(x, 3, k)), 64)
			})
		}
	}
}

// addAArch64Narrowing adds the opcodes that halve elements. Those with a Q result fill its upper
// half, and keep the lower half of a tied source.
func addAArch64Narrowing(isa *instructionSet, v arrangement) {
	wide, first := v.wider()
	tied, src := "", 1
	if first > 0 {
		tied, src = "%d, ", 2
	}
	def := func(name, operands string, element func(x *Exec, k int) Word) {
		isa.real("vectors", name, v.text("%d:V = # "+tied+operands), func(x *Exec) {
			v.fill(x, func(k int) Word {
				if k < first {
					return v.get(x, 1, k)
				}
				return element(x, k-first)
			})
		})
	}
	def("XTN"+v.name(), "%a:q", func(x *Exec, k int) Word { return wide.get(x, src, k) })
	def("SHRN"+v.name()+"_shift", "%a:q, range(1, TOP)", func(x *Exec, k int) Word { return wide.get(x, src, k).shr(x.field(src+1, 64)) })
	for _, op := range []namedOp{{"ADDHN", plus}, {"SUBHN", minus}} {
		def(op.name+wide.name()+"_"+v.name(), "%a:q, %b:q", func(x *Exec, k int) Word {
			return op.f(wide.get(x, src, k), wide.get(x, src+1, k), 64).shr(v.bits())
		})
	}
}
