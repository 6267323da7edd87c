package target

import "strings"

// The bits of NZCV.
const (
	flagV = iota
	flagC
	flagZ
	flagN
)

// nzcv returns the flags for a result of n bits.
func nzcv(result, carry, overflow Word, n int) Word {
	negative, zero := result.shr(n-1).zext(1), equal(result.zext(n), known(0), n)
	return negative.shl(flagN).or(zero.shl(flagZ)).or(carry.shl(flagC)).or(overflow.shl(flagV))
}

// condition returns whether the condition code in operand i holds.
func condition(x *Exec, i int) Word {
	code, flags := x.field(i, 16), x.status(false).Word()
	n, z, c, v := flags.shr(flagN), flags.shr(flagZ), flags.shr(flagC), flags.shr(flagV)
	greaterOrEqual := n.xor(v).not()
	holds := [...]Word{z, c, n, v, c.and(z.not()), greaterOrEqual, greaterOrEqual.and(z.not()), known(1)}[code>>1]
	if code&1 != 0 && code != 15 {
		holds = holds.not()
	}
	return holds.zext(1)
}

// addOrSubtract returns a + b + carry or, with b inverted, their difference, and the flags.
func addOrSubtract(a, b, carry Word, subtract bool, n int) (result, flags Word) {
	if subtract {
		b = b.not()
	}
	result, c, v := addWithCarry(a, b, carry, n)
	return result, nzcv(result, c, v, n)
}

// In the shapes, flags come from setFlags or an asm, and readFlags makes a value of them.
const (
	setFlags  = ", implicit-def $nzcv"
	useFlags  = ", implicit $nzcv"
	anyFlags  = "$nzcv = OPAQUE\n"
	readFlags = "\n%e:w = CSINCWr $wzr, $wzr, range(0, 13)" + useFlags
)

func addAArch64Flags(isa *instructionSet) {
	def := func(name, text string, eval func(*Exec)) {
		isa.def("compares", name, text, Opcode{Eval: eval, Compares: true})
	}
	for _, r := range gprSizes {
		for _, subtract := range []bool{false, true} {
			name, withCarry, conditional := "ADDS", "ADC", "CCMN"
			if subtract {
				name, withCarry, conditional = "SUBS", "SBC", "CCMP"
			}
			carryIn := truth(subtract)
			for _, o := range r.arithmeticOperands() {
				def(name+r.letter+o.suffix, r.text("%d:R = # %a:"+o.class()+", "+o.text+setFlags+readFlags), func(x *Exec) {
					result, flags := addOrSubtract(x.get(1), o.value(x, r.bits), carryIn, subtract, r.bits)
					x.set(0, result)
					x.status(true).SetWord(flags)
				})
			}
			carried := func(x *Exec) (result, flags Word) {
				return addOrSubtract(x.get(1), x.get(2), x.status(false).Word().shr(flagC), subtract, r.bits)
			}
			isa.real("compares", withCarry+r.letter+"r", r.text(anyFlags+"%d:R = # %a:R, %b:R"+useFlags), func(x *Exec) {
				result, _ := carried(x)
				x.set(0, result)
			})
			def(withCarry+"S"+r.letter+"r", r.text(anyFlags+"%d:R = # %a:R, %b:R"+setFlags+useFlags+readFlags), func(x *Exec) {
				result, flags := carried(x)
				x.set(0, result)
				x.status(true).SetWord(flags)
			})
			for _, o := range [][2]string{{"r", "%b:R"}, {"i", "range(0, 31)"}} {
				def(conditional+r.letter+o[0], r.text(anyFlags+"# %a:R, "+o[1]+", range(0, 15), range(0, 13)"+setFlags+useFlags+readFlags), func(x *Exec) {
					_, flags := addOrSubtract(x.get(0), x.get(1), carryIn, subtract, r.bits)
					x.status(true).SetWord(choose(condition(x, 3), flags, x.get(2)))
				})
			}
		}
		for _, o := range r.logicalOperands() {
			for _, op := range []namedOp{{"ANDS", bitAnd}, {"BICS", andNot}} {
				if op.name == "BICS" && o.suffix == "ri" {
					continue
				}
				def(op.name+r.letter+o.suffix, r.text("%d:R = # %a:R, "+o.text+setFlags+readFlags), func(x *Exec) {
					result := op.f(x.get(1), o.value(x, r.bits), r.bits)
					x.set(0, result)
					x.status(true).SetWord(nzcv(result, known(0), known(0), r.bits))
				})
			}
		}
		addAArch64Selects(isa, r)
	}
	for _, letter := range []string{"S", "D"} {
		text := strings.ReplaceAll(anyFlags+"%d:R = # %a:R, %b:R, range(0, 13)"+useFlags, ":R", ":"+strings.ToLower(letter))
		isa.real("compares", "FCSEL"+letter+"rrr", text, func(x *Exec) { x.set(0, choose(condition(x, 3), x.get(1), x.get(2))) })
	}
}

func addAArch64Selects(isa *instructionSet, r gprSize) {
	for _, op := range []namedUnary{
		{"CSEL", func(a Word, _ int) Word { return a }},
		{"CSINC", func(a Word, _ int) Word { return a.add(known(1)) }},
		{"CSINV", complement},
		{"CSNEG", negate},
	} {
		isa.real("compares", op.name+r.letter+"r", r.text(anyFlags+"%d:R = # %a:R, %b:R, range(0, 13)"+useFlags), func(x *Exec) {
			x.set(0, choose(condition(x, 3), x.get(1), op.f(x.get(2), r.bits)))
		})
	}
	// A compare with zero is what the peephole pass folds into the instruction before.
	isa.use("compares",
		r.text("%t:R = SUBS"+r.letter+"ri %a:Rsp, 0, 0"+setFlags+readFlags),
		r.text("%t:R = SUBS"+r.letter+"rr %a:R, %b:R"+setFlags+"\n%d:R = CSEL"+r.letter+"r %a, %c:R, range(0, 13)"+useFlags))
}
