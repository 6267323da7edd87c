package target

import (
	"strings"

	"mirfuzz/mir"
)

// genericOpcodes are GlobalISel's integer opcodes.
//
// G_IMPLICIT_DEF is undefined bit by bit, like any poison here. LLVM's own poison is stronger: it
// spoils whole values, and undefined behaviour spoils everything. So an input that reaches either,
// by a shift that is too far, a division by zero or a flag that does not hold, cannot be judged.
// In an output, flags are ignored.
var genericOpcodes = func() opcodeTable {
	t := opcodeTable{}
	t.add(Opcode{Kind: Branch, Eval: always, Operands: 1}, "G_BR")
	t.add(Opcode{Kind: Branch, Eval: func(x *Exec) { x.Taken = x.boolean(0, 0) }, Operands: 2}, "G_BRCOND")
	addGenericArithmetic(t)
	addGenericCarries(t)
	addGenericBits(t)
	addGenericCompares(t)
	addGenericVectors(t)
	addGenericMemory(t)
	return t
}()

// generic adds an opcode whose registers must all have types.
func (t opcodeTable) generic(op Opcode, names ...string) {
	eval := op.Eval
	op.Kind, op.Eval = Pseudo, func(x *Exec) {
		for i := range x.Instr.Operands {
			if o := &x.Instr.Operands[i]; o.IsReg() && o.Bits == 0 || i == 0 && !o.IsReg() {
				x.unsupported(i)
				return
			}
		}
		eval(x)
	}
	t.add(op, names...)
}

// elementwise adds an opcode that computes each element of its result on its own. n is the bits
// of an element of the first source.
func (t opcodeTable) elementwise(operands int, element func(x *Exec, k, n int) Word, names ...string) {
	t.generic(Opcode{Operands: operands, Eval: func(x *Exec) {
		n := min(max(x.Instr.Operands[1].Bits, 1), 64)
		x.fillTyped(0, func(k int) Word { return element(x, k, n) })
	}}, names...)
}

// typed returns element k of operand i, zero-extended. A scalar stands for each element.
func (x *Exec) typed(i, k int) Word {
	o := &x.Instr.Operands[i]
	if o.Bits == 0 || o.Bits > 64 {
		x.Fault = "no semantics for " + x.Instr.Opcode + " on this type"
		return Word{}
	}
	return x.elem(i, k%o.Elems, (o.Bits+7)/8).zext(o.Bits)
}

// fillTyped sets each element of operand i.
func (x *Exec) fillTyped(i int, element func(k int) Word) {
	o := &x.Instr.Operands[i]
	if o.Bits > 64 {
		x.Fault = "no semantics for " + x.Instr.Opcode + " on this type"
		return
	}
	for k := range o.Elems {
		x.setElem(i, k, (o.Bits+7)/8, element(k))
	}
}

// boolean returns element k of operand i as a condition. An input's wide one must be 0, 1 or -1.
func (x *Exec) boolean(i, k int) Word {
	w := x.typed(i, k)
	if n := x.Instr.Operands[i].Bits; x.Input && n > 1 && n <= 64 && (w.Poison != 0 || w.Bits > 1 && w.Bits != ones(n)) {
		return x.noise()
	}
	return w.zext(1)
}

// noise is an arbitrary poison value.
func (x *Exec) noise() Word { return Word{0xA5C3_96E1_7B2D_4F87, ^uint64(0)} }

// demand ends an input's run unless the truth value ok is a defined 1.
func (x *Exec) demand(ok Word, breach string) {
	if x.Input && ok.zext(1) != known(1) {
		x.Fault = x.Instr.Opcode + " " + breach
	}
}

// promise demands what a flag says, if the instruction has the flag.
func (x *Exec) promise(flag string, holds func() Word) {
	if x.Input && strings.Contains(x.Instr.Flags, flag) {
		x.demand(holds(), "breaks its flag "+flag)
	}
}

// noWrap checks nuw and nsw, given whether the result would differ if it had more bits.
func (x *Exec) noWrap(wraps func(signed bool) Word) {
	x.promise("nuw", func() Word { return wraps(false).not() })
	x.promise("nsw", func() Word { return wraps(true).not() })
}

// overflows return whether an operation on n bits loses any.
func sumOverflows(a, b Word, n int, signed bool) Word {
	_, carry, overflow := addWithCarry(a, b, known(0), n)
	return choose(truth(signed), overflow, carry)
}

func differenceOverflows(a, b Word, n int, signed bool) Word {
	_, carry, overflow := addWithCarry(a, b.not(), known(1), n)
	return choose(truth(signed), overflow, carry.xor(known(1)))
}

func productOverflows(a, b Word, n int, signed bool) Word {
	sign := a.mul(b).shr(n - 1).sext(1).and(truth(signed).sext(1))
	return predicates["ne"](productHigh(signed)(a, b, n).zext(n), sign.zext(n), n)
}

func addGenericArithmetic(t opcodeTable) {
	binary := func(f binaryOp, check func(x *Exec, a, b Word, n int), names ...string) {
		t.elementwise(3, func(x *Exec, k, n int) Word {
			a, b := x.typed(1, k), x.typed(2, k)
			if check != nil && x.Input {
				check(x, a, b, n)
			}
			return f(a, b, n)
		}, names...)
	}
	wrapping := func(overflows func(a, b Word, n int, signed bool) Word) func(*Exec, Word, Word, int) {
		return func(x *Exec, a, b Word, n int) {
			x.noWrap(func(signed bool) Word { return overflows(a, b, n, signed) })
		}
	}
	binary(plus, wrapping(sumOverflows), "G_ADD")
	binary(minus, wrapping(differenceOverflows), "G_SUB")
	binary(times, wrapping(productOverflows), "G_MUL")
	binary(plus, func(x *Exec, _, _ Word, _ int) { x.demand(truth(x.Instr.Flags == ""), "has flags") }, "G_PTR_ADD", "G_GEP")
	binary(bitAnd, nil, "G_AND", "G_PTRMASK")
	binary(bitXor, nil, "G_XOR")
	binary(bitOr, func(x *Exec, a, b Word, n int) {
		x.promise("disjoint", func() Word { return equal(a.and(b), known(0), n) })
	}, "G_OR")
	binary(signedMin, nil, "G_SMIN")
	binary(signedMax, nil, "G_SMAX")
	binary(unsignedMin, nil, "G_UMIN")
	binary(unsignedMax, nil, "G_UMAX")
	binary(signedDistance, nil, "G_ABDS")
	binary(unsignedDistance, nil, "G_ABDU")
	for sign, divide := range map[string]binaryOp{"U": unsignedDivide, "S": signedDivide} {
		signed := sign == "S"
		remainder := func(a, b Word, n int) Word { return all(a.Bits-divide(a, b, n).Bits*b.Bits, a, b) }
		check := func(x *Exec, a, b Word, n int) {
			x.demand(truth(b.Bits&^b.Poison != 0), "may divide by zero")
			x.demand(truth(!signed || b.Bits|b.Poison != ones(n) || (a.Bits^1<<(n-1))&^a.Poison != 0), "may overflow")
			x.promise("exact", func() Word { return equal(remainder(a, b, n).zext(n), known(0), n) })
		}
		binary(divide, check, "G_"+sign+"DIV")
		binary(remainder, check, "G_"+sign+"REM")
		binary(productHigh(signed), nil, "G_"+sign+"MULH")
		t.generic(Opcode{Operands: 4, Eval: func(x *Exec) {
			n := min(x.Instr.Operands[0].Bits, 64)
			for i, f := range []binaryOp{divide, remainder} {
				x.fillTyped(i, func(k int) Word {
					check(x, x.typed(2, k), x.typed(3, k), n)
					return f(x.typed(2, k), x.typed(3, k), n)
				})
			}
		}}, "G_"+sign+"DIVREM")
	}
	t.elementwise(2, func(x *Exec, _, _ int) Word {
		if x.Instr.Ops[1].Kind != mir.TypedImm {
			x.unsupported(1)
		}
		return x.get(1)
	}, "G_CONSTANT")
}

// addGenericCarries adds the operations that report overflow, and those that saturate.
func addGenericCarries(t opcodeTable) {
	for _, sign := range []string{"U", "S"} {
		signed := sign == "S"
		twoResults := func(operands int, name string, f func(x *Exec, k, n int) (result, overflow Word)) {
			t.generic(Opcode{Operands: operands, Compares: true, Eval: func(x *Exec) {
				n := min(x.Instr.Operands[0].Bits, 64)
				x.fillTyped(0, func(k int) Word { result, _ := f(x, k, n); return result })
				x.fillTyped(1, func(k int) Word { _, overflow := f(x, k, n); return x.asBoolean(1, overflow) })
			}}, "G_"+sign+name)
		}
		for _, op := range []struct {
			name      string
			f         binaryOp
			overflows func(a, b Word, n int, signed bool) Word
		}{{"ADD", plus, sumOverflows}, {"SUB", minus, differenceOverflows}, {"MUL", times, productOverflows}} {
			twoResults(4, op.name+"O", func(x *Exec, k, n int) (Word, Word) {
				a, b := x.typed(2, k), x.typed(3, k)
				return op.f(a, b, n), op.overflows(a, b, n, signed)
			})
			if op.name == "MUL" {
				continue
			}
			borrow := truth(op.name == "SUB")
			twoResults(5, op.name+"E", func(x *Exec, k, n int) (Word, Word) {
				sum, carry, overflow := addWithCarry(x.typed(2, k), x.typed(3, k).xor(borrow.sext(1)), x.boolean(4, k).xor(borrow), n)
				return sum, choose(truth(signed), overflow, carry.xor(borrow))
			})
			t.elementwise(3, func(x *Exec, k, n int) Word {
				a, b := x.typed(1, k), x.typed(2, k)
				limit := borrow.sext(1).not()
				if signed {
					limit = known(ones(n) >> 1).xor(a.shr(n - 1).sext(1))
				}
				return choose(op.overflows(a, b, n, signed), limit, op.f(a, b, n))
			}, "G_"+sign+op.name+"SAT")
		}
	}
}

// asBoolean widens a truth value for operand i: true is 1 in a scalar, and all ones in a vector.
func (x *Exec) asBoolean(i int, w Word) Word { return w.extend(1, x.Instr.Operands[i].Elems > 1) }

func addGenericCompares(t opcodeTable) {
	t.generic(Opcode{Operands: 4, Compares: true, Eval: func(x *Exec) {
		holds := predicates[strings.TrimSuffix(strings.TrimPrefix(x.Instr.Ops[1].Text, "intpred("), ")")]
		if holds == nil {
			x.unsupported(1)
			return
		}
		n := min(max(x.Instr.Operands[2].Bits, 1), 64)
		x.fillTyped(0, func(k int) Word {
			a, b := x.typed(2, k), x.typed(3, k)
			x.promise("samesign", func() Word { return a.xor(b).shr(n - 1).not() })
			return x.asBoolean(0, holds(a, b, n))
		})
	}}, "G_ICMP")
	t.elementwise(4, func(x *Exec, k, _ int) Word { return choose(x.boolean(1, k), x.typed(2, k), x.typed(3, k)) }, "G_SELECT")
}
