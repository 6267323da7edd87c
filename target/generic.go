package target

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target/word"
)

// genericOpcodes are GlobalISel's opcodes.
//
// G_IMPLICIT_DEF is undefined bit by bit, like any poison here. LLVM's own poison is stronger: it
// spoils whole values, and undefined behaviour spoils everything. So a run of the input that reaches
// either, by a shift that is too far, a division by zero or a flag that does not hold, is not judged.
var genericOpcodes = func() *ISA {
	t := new(ISA)
	addGenericFlow(t)
	addGenericArithmetic(t)
	addGenericCarries(t)
	addGenericBits(t)
	addGenericCompares(t)
	addGenericVectors(t)
	addGenericReductions(t)
	addGenericMemory(t)
	addGenericAtomics(t)
	addGenericFloats(t)
	addGenericWide(t)
	return t
}()

func addGenericFlow(t *ISA) {
	t.Define(Opcode{Kind: Branch, Eval: Always, Operands: 1}, "G_BR")
	t.Define(Opcode{Kind: Branch, Eval: func(x *Exec) { x.Taken = x.boolean(0, 0) }, Operands: 2}, "G_BRCOND")
	t.Define(Opcode{Kind: Jump, Eval: func(x *Exec) { x.Dest = x.Typed(0, 0) }, Operands: 1}, "G_BRINDIRECT")
	t.Define(Opcode{Kind: Jump, Eval: func(x *Exec) { x.Dest = x.Memory.JumpTarget(x.Address(0), x.Typed(2, 0)) }, Operands: 3}, "G_BRJT")
	t.Define(Opcode{Kind: Trap}, "G_TRAP", "G_DEBUGTRAP", "G_UBSANTRAP")
	t.Define(Opcode{Kind: Ignored}, "G_INVOKE_REGION_START", "G_PREFETCH")
}

// Generic adds an opcode whose registers must all have types.
func (t *ISA) Generic(op Opcode, names ...string) {
	eval := op.Eval
	op.Kind, op.Eval = Pseudo, func(x *Exec) {
		for i := range x.Instr.Operands {
			if o := &x.Instr.Operands[i]; o.IsReg() && o.Bits == 0 || i == 0 && !o.IsReg() {
				x.Unsupported(i)
				return
			}
		}
		eval(x)
	}
	t.Define(op, names...)
}

// Elementwise adds an opcode that computes each element of its result on its own. n is the bits
// of an element of the first source.
func (t *ISA) Elementwise(operands int, element func(x *Exec, k, n int) word.Word, names ...string) {
	t.Generic(Opcode{Operands: operands, Eval: func(x *Exec) {
		n := min(max(x.Instr.Operands[1].Bits, 1), 64)
		x.FillTyped(0, func(k int) word.Word { return element(x, k, n) })
	}}, names...)
}

// Typed returns element k of operand i, zero-extended. A scalar stands for each element.
func (x *Exec) Typed(i, k int) word.Word {
	o := &x.Instr.Operands[i]
	if o.Bits == 0 || o.Bits > 64 {
		x.Fault = "no semantics for " + x.Instr.Opcode + " on this type"
		return word.Word{}
	}
	return x.Elem(i, k%o.Elems, (o.Bits+7)/8).Zext(o.Bits)
}

// FillTyped sets each element of operand i.
func (x *Exec) FillTyped(i int, element func(k int) word.Word) {
	o := &x.Instr.Operands[i]
	if o.Bits > 64 {
		x.Fault = "no semantics for " + x.Instr.Opcode + " on this type"
		return
	}
	for k := range o.Elems {
		x.SetElem(i, k, (o.Bits+7)/8, element(k))
	}
}

// boolean returns element k of operand i as a condition. An input's wide one must be 0, 1 or -1.
func (x *Exec) boolean(i, k int) word.Word {
	w := x.Typed(i, k)
	if n := x.Instr.Operands[i].Bits; x.Input && n > 1 && n <= 64 && (w.Poison != 0 || w.Bits > 1 && w.Bits != word.Ones(n)) {
		return x.noise()
	}
	return w.Zext(1)
}

// noise is an arbitrary poison value.
func (x *Exec) noise() word.Word { return word.Word{Bits: 0xA5C3_96E1_7B2D_4F87, Poison: ^uint64(0)} }

// demand says that an input makes poison, and so is not judged on this run, unless ok is a defined 1.
func (x *Exec) demand(ok word.Word, breach string) {
	if x.Input && x.fails(ok) {
		x.Broken = breach
	}
}

// noWrap checks nuw and nsw, given whether the result would differ if it had more bits.
func (x *Exec) noWrap(wraps func(signed bool) word.Word) {
	x.Promise("nuw", func() word.Word { return wraps(false).Not() })
	x.Promise("nsw", func() word.Word { return wraps(true).Not() })
}

// SumOverflows returns whether a + b does not fit n bits.
func SumOverflows(a, b word.Word, n int, signed bool) word.Word {
	_, carry, overflow := word.AddWithCarry(a, b, word.Known(0), n)
	return word.Choose(word.Truth(signed), overflow, carry)
}

// DifferenceOverflows returns whether a - b does not fit n bits.
func DifferenceOverflows(a, b word.Word, n int, signed bool) word.Word {
	_, carry, overflow := word.AddWithCarry(a, b.Not(), word.Known(1), n)
	return word.Choose(word.Truth(signed), overflow, carry.Xor(word.Known(1)))
}

func productOverflows(a, b word.Word, n int, signed bool) word.Word {
	sign := a.Mul(b).Shr(n - 1).Sext(1).And(word.Truth(signed).Sext(1))
	return word.Predicates["ne"](word.ProductHigh(signed)(a, b, n).Zext(n), sign.Zext(n), n)
}

func addGenericArithmetic(t *ISA) {
	binary := func(f word.BinaryOp, check func(x *Exec, a, b word.Word, n int), names ...string) {
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a, b := x.Typed(1, k), x.Typed(2, k)
			if check != nil {
				check(x, a, b, n)
			}
			return f(a, b, n)
		}, names...)
	}
	wrapping := func(overflows func(a, b word.Word, n int, signed bool) word.Word) func(*Exec, word.Word, word.Word, int) {
		return func(x *Exec, a, b word.Word, n int) {
			x.noWrap(func(signed bool) word.Word { return overflows(a, b, n, signed) })
		}
	}
	binary(word.Plus, wrapping(SumOverflows), "G_ADD")
	binary(word.Minus, wrapping(DifferenceOverflows), "G_SUB")
	binary(word.Times, wrapping(productOverflows), "G_MUL")
	binary(word.Plus, checkPointerSum, "G_PTR_ADD", "G_GEP")
	binary(word.BitAnd, nil, "G_AND", "G_PTRMASK")
	binary(word.BitXor, nil, "G_XOR")
	binary(word.BitOr, func(x *Exec, a, b word.Word, n int) {
		x.Promise("disjoint", func() word.Word { return word.Equal(a.And(b), word.Known(0), n) })
	}, "G_OR")
	binary(word.SignedMin, nil, "G_SMIN")
	binary(word.SignedMax, nil, "G_SMAX")
	binary(word.UnsignedMin, nil, "G_UMIN")
	binary(word.UnsignedMax, nil, "G_UMAX")
	binary(word.SignedDistance, nil, "G_ABDS")
	binary(word.UnsignedDistance, nil, "G_ABDU")
	for name, signed := range map[string]bool{"G_UAVG": false, "G_SAVG": true} {
		half := func(w word.Word, n int) word.Word {
			return w.Extend(n, signed).Shr(1).Or(w.And(word.Known(word.Truth(signed).Bits << (n - 1))))
		}
		binary(func(a, b word.Word, n int) word.Word { return a.And(b).Add(half(a.Xor(b), n)) }, nil, name+"FLOOR")
		binary(func(a, b word.Word, n int) word.Word { return a.Or(b).Sub(half(a.Xor(b), n)) }, nil, name+"CEIL")
	}
	for sign, divide := range map[string]word.BinaryOp{"U": word.UnsignedDivide, "S": word.SignedDivide} {
		signed := sign == "S"
		remainder := func(a, b word.Word, n int) word.Word { return word.Derived(a.Bits-divide(a, b, n).Bits*b.Bits, a, b) }
		check := func(x *Exec, a, b word.Word, n int) {
			x.Require(mayEqual(b, 0).Not(), "may divide by zero")
			if signed {
				x.Require(mayEqual(b, word.Ones(n)).And(mayEqual(a, 1<<(n-1))).Not(), "may overflow")
			}
			x.Promise("exact", func() word.Word { return word.Equal(remainder(a, b, n).Zext(n), word.Known(0), n) })
		}
		binary(divide, check, "G_"+sign+"DIV")
		binary(remainder, check, "G_"+sign+"REM")
		binary(word.ProductHigh(signed), nil, "G_"+sign+"MULH")
		t.Generic(Opcode{Operands: 4, Eval: func(x *Exec) {
			n := min(x.Instr.Operands[0].Bits, 64)
			for i, f := range []word.BinaryOp{divide, remainder} {
				x.FillTyped(i, func(k int) word.Word {
					check(x, x.Typed(2, k), x.Typed(3, k), n)
					return f(x.Typed(2, k), x.Typed(3, k), n)
				})
			}
		}}, "G_"+sign+"DIVREM")
	}
	t.Elementwise(2, func(x *Exec, _, _ int) word.Word {
		if x.Instr.Ops[1].Kind != mir.TypedImm {
			x.Unsupported(1)
		}
		return x.Get(1)
	}, "G_CONSTANT")
}

// mayEqual returns whether w is n, which is poison only if its defined bits agree.
func mayEqual(w word.Word, n uint64) word.Word {
	if (w.Bits^n)&^w.Poison != 0 {
		return word.Known(0)
	}
	return word.Truth(w.Bits == n, w)
}

// checkPointerSum checks the flags of a G_PTR_ADD. Of inbounds it checks only that the address does not wrap.
func checkPointerSum(x *Exec, pointer, offset word.Word, n int) {
	if x.Instr.Flags == "" {
		return
	}
	carry := SumOverflows(pointer, offset, n, false)
	x.Promise("nuw", carry.Not)
	x.Promise("nusw", carry.Xor(offset.Shr(n-1)).Not)
}

// addGenericCarries adds the operations that report overflow, and those that saturate.
func addGenericCarries(t *ISA) {
	for _, sign := range []string{"U", "S"} {
		signed := sign == "S"
		twoResults := func(operands int, name string, f func(x *Exec, k, n int) (result, overflow word.Word)) {
			t.Generic(Opcode{Operands: operands, Compares: true, Eval: func(x *Exec) {
				n := min(x.Instr.Operands[0].Bits, 64)
				x.FillTyped(0, func(k int) word.Word { result, _ := f(x, k, n); return result })
				x.FillTyped(1, func(k int) word.Word { _, overflow := f(x, k, n); return x.asBoolean(1, overflow) })
			}}, "G_"+sign+name)
		}
		for _, op := range []struct {
			Name      string
			F         word.BinaryOp
			overflows func(a, b word.Word, n int, signed bool) word.Word
		}{{"ADD", word.Plus, SumOverflows}, {"SUB", word.Minus, DifferenceOverflows}, {"MUL", word.Times, productOverflows}} {
			twoResults(4, op.Name+"O", func(x *Exec, k, n int) (word.Word, word.Word) {
				a, b := x.Typed(2, k), x.Typed(3, k)
				return op.F(a, b, n), op.overflows(a, b, n, signed)
			})
			if op.Name == "MUL" {
				continue
			}
			borrow := word.Truth(op.Name == "SUB")
			twoResults(5, op.Name+"E", func(x *Exec, k, n int) (word.Word, word.Word) {
				sum, carry, overflow := word.AddWithCarry(x.Typed(2, k), x.Typed(3, k).Xor(borrow.Sext(1)), x.boolean(4, k).Xor(borrow), n)
				return sum, word.Choose(word.Truth(signed), overflow, carry.Xor(borrow))
			})
			t.Elementwise(3, func(x *Exec, k, n int) word.Word {
				a, b := x.Typed(1, k), x.Typed(2, k)
				limit := borrow.Sext(1).Not()
				if signed {
					limit = word.Known(word.Ones(n) >> 1).Xor(a.Shr(n - 1).Sext(1))
				}
				return word.Choose(op.overflows(a, b, n, signed), limit, op.F(a, b, n))
			}, "G_"+sign+op.Name+"SAT")
		}
	}
}

// asBoolean widens a truth value for operand i: true is 1 in a scalar, and all ones in a vector.
func (x *Exec) asBoolean(i int, w word.Word) word.Word {
	return w.Extend(1, x.Instr.Operands[i].Elems > 1)
}

// predicate returns the comparison of a G_ICMP and its name, or nil.
func (x *Exec) predicate() (holds word.BinaryOp, name string) {
	name = strings.TrimSuffix(strings.TrimPrefix(x.Instr.Ops[1].Text, "intpred("), ")")
	if holds = word.Predicates[name]; holds == nil {
		x.Unsupported(1)
	}
	return holds, name
}

func addGenericCompares(t *ISA) {
	t.Generic(Opcode{Operands: 4, Compares: true, Eval: func(x *Exec) {
		holds, _ := x.predicate()
		if holds == nil {
			return
		}
		n := min(max(x.Instr.Operands[2].Bits, 1), 64)
		x.FillTyped(0, func(k int) word.Word {
			a, b := x.Typed(2, k), x.Typed(3, k)
			if k == 0 {
				x.Compare(a, b, n)
			}
			x.Promise("samesign", func() word.Word { return a.Xor(b).Shr(n - 1).Not() })
			return x.asBoolean(0, holds(a, b, n))
		})
	}}, "G_ICMP")
	for name, predicate := range Pairs("G_UCMP", "ult", "G_SCMP", "slt") {
		less := word.Predicates[predicate]
		t.Elementwise(3, func(x *Exec, k, n int) word.Word {
			a, b := x.Typed(1, k), x.Typed(2, k)
			x.Compare(a, b, n)
			return less(b, a, n).Sub(less(a, b, n))
		}, name)
	}
	t.Elementwise(4, func(x *Exec, k, _ int) word.Word { return word.Choose(x.boolean(1, k), x.Typed(2, k), x.Typed(3, k)) }, "G_SELECT")
}
