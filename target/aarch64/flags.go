package aarch64

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The bits of NZCV.
const (
	flagV = iota
	flagC
	flagZ
	flagN
)

// nzcv returns the flags for a result of n bits.
func nzcv(result, carry, overflow word.Word, n int) word.Word {
	negative, zero := result.Shr(n-1).Zext(1), isZero(result.Zext(n))
	return negative.Shl(flagN).Or(zero.Shl(flagZ)).Or(carry.Shl(flagC)).Or(overflow.Shl(flagV))
}

// condition returns whether the condition code in operand i holds.
func condition(x *target.Exec, i int) word.Word {
	code, flags := x.Field(i, 16), x.Status(false).Word()
	n, z, c, v := flags.Shr(flagN), flags.Shr(flagZ), flags.Shr(flagC), flags.Shr(flagV)
	greaterOrEqual := n.Xor(v).Not()
	holds := [...]word.Word{z, c, n, v, c.And(z.Not()), greaterOrEqual, greaterOrEqual.And(z.Not()), word.Known(1)}[code>>1]
	if code&1 != 0 && code != 15 {
		holds = holds.Not()
	}
	return holds.Zext(1)
}

// addOrSubtract returns a + b + carry or, with b inverted, their difference, and the flags.
func addOrSubtract(a, b, carry word.Word, subtract bool, n int) (result, flags word.Word) {
	if subtract {
		b = b.Not()
	}
	result, c, v := word.AddWithCarry(a, b, carry, n)
	return result, nzcv(result, c, v, n)
}

// compare tells the oracle which values a sum or a difference compares.
func compare(x *target.Exec, a, b word.Word, subtract bool, n int) {
	if !subtract {
		b = word.Negate(b, n)
	}
	x.Compare(a, b, n)
}

// setFlagsIf ends a conditional compare: where its condition fails, the flags are its immediate.
func setFlagsIf(x *target.Exec, flags word.Word) (holds bool) {
	cond := condition(x, 3)
	x.Status(true).SetWord(word.Choose(cond, flags, x.Get(2)))
	return cond.Bits != 0
}

func flagsAreDead(x *target.Exec) bool {
	ops := x.Instr.Ops
	return ops[len(ops)-1].Has(mir.Dead)
}

// In the shapes, flags come from setFlags or an asm, and readFlags makes a value of them.
const (
	setFlags  = ", implicit-def $nzcv"
	useFlags  = ", implicit $nzcv"
	anyFlags  = "$nzcv = OPAQUE\n"
	readFlags = "\n%e:w = CSINCWr $wzr, $wzr, range(0, 13)" + useFlags
)

func addFlags(isa *target.ISA) {
	def := func(name, text string, eval func(*target.Exec)) {
		addOpcode(isa, "compares", name, text, target.Opcode{Eval: eval, Compares: true})
	}
	for _, r := range gprSizes {
		for _, subtract := range []bool{false, true} {
			name, withCarry, conditional := "ADDS", "ADC", "CCMN"
			if subtract {
				name, withCarry, conditional = "SUBS", "SBC", "CCMP"
			}
			carryIn := word.Truth(subtract)
			for _, o := range r.arithmeticOperands() {
				def(name+r.letter+o.suffix, r.text("%d:R = # %a:"+o.class()+", "+o.text+setFlags+readFlags), func(x *target.Exec) {
					a, b := firstSource(x), o.value(x, r.bits)
					if x.Input || flagsAreDead(x) { // nsw says nothing of the flags
						promiseNoOverflow(x, a, b, subtract, r.bits)
					}
					compare(x, a, b, subtract, r.bits)
					result, flags := addOrSubtract(a, b, carryIn, subtract, r.bits)
					x.Set(0, result)
					x.Status(true).SetWord(flags)
				})
			}
			carried := func(x *target.Exec) (result, flags word.Word) {
				return addOrSubtract(x.Get(1), x.Get(2), x.Status(false).Word().Shr(flagC), subtract, r.bits)
			}
			addReal(isa, "compares", withCarry+r.letter+"r", r.text(anyFlags+"%d:R = # %a:R, %b:R"+useFlags), func(x *target.Exec) {
				result, _ := carried(x)
				x.Set(0, result)
			})
			def(withCarry+"S"+r.letter+"r", r.text(anyFlags+"%d:R = # %a:R, %b:R"+setFlags+useFlags+readFlags), func(x *target.Exec) {
				compare(x, x.Get(1), x.Get(2), subtract, r.bits)
				result, flags := carried(x)
				x.Set(0, result)
				x.Status(true).SetWord(flags)
			})
			for _, o := range [][2]string{{"r", "%b:R"}, {"i", "range(0, 31)"}} {
				def(conditional+r.letter+o[0], r.text(anyFlags+"# %a:R, "+o[1]+", range(0, 15), range(0, 13)"+setFlags+useFlags+readFlags), func(x *target.Exec) {
					_, flags := addOrSubtract(x.Get(0), x.Get(1), carryIn, subtract, r.bits)
					if setFlagsIf(x, flags) {
						compare(x, x.Get(0), x.Get(1), subtract, r.bits)
					}
				})
			}
		}
		for _, o := range r.logicalOperands() {
			for _, op := range []word.NamedOp{{Name: "ANDS", F: word.BitAnd}, {Name: "BICS", F: word.AndNot}} {
				if op.Name == "BICS" && o.suffix == "ri" {
					continue
				}
				def(op.Name+r.letter+o.suffix, r.text("%d:R = # %a:R, "+o.text+setFlags+readFlags), func(x *target.Exec) {
					result := op.F(x.Get(1), o.value(x, r.bits), r.bits)
					x.Compare(result, word.Known(0), r.bits)
					x.Set(0, result)
					x.Status(true).SetWord(nzcv(result, word.Known(0), word.Known(0), r.bits))
				})
			}
		}
		addSelects(isa, r)
	}
	for _, letter := range []string{"S", "D"} {
		text := strings.ReplaceAll(anyFlags+"%d:R = # %a:R, %b:R, range(0, 13)"+useFlags, ":R", ":"+strings.ToLower(letter))
		addReal(isa, "compares", "FCSEL"+letter+"rrr", text, selectFloat)
	}
	define(isa, "FCSELHrrr", "%d:h = # %a:h, %b:h, range(0, 15)"+useFlags, selectFloat)
}

func selectFloat(x *target.Exec) { x.Set(0, word.Choose(condition(x, 3), x.Get(1), x.Get(2))) }

func addSelects(isa *target.ISA, r gprSize) {
	for _, op := range []word.NamedUnary{
		{Name: "CSEL", F: func(a word.Word, _ int) word.Word { return a }},
		{Name: "CSINC", F: func(a word.Word, _ int) word.Word { return a.Add(word.Known(1)) }},
		{Name: "CSINV", F: word.Complement},
		{Name: "CSNEG", F: word.Negate},
	} {
		addReal(isa, "compares", op.Name+r.letter+"r", r.text(anyFlags+"%d:R = # %a:R, %b:R, range(0, 13)"+useFlags), func(x *target.Exec) {
			x.Set(0, word.Choose(condition(x, 3), x.Get(1), op.F(x.Get(2), r.bits)))
		})
	}
	// A compare with zero is what the peephole pass folds into the instruction before.
	isa.Use("compares",
		r.text("%t:R = SUBS"+r.letter+"ri %a:Rsp, 0, 0"+setFlags+readFlags),
		r.text("%t:R = SUBS"+r.letter+"rr %a:R, %b:R"+setFlags+"\n%d:R = CSEL"+r.letter+"r %a, %c:R, range(0, 13)"+useFlags))
}
