package riscv

import (
	"slices"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// conditions are in the order of LLVM's condition codes, and named after the branch that tests each.
var conditions = []word.NamedOp{
	{Name: "BEQ", F: equal}, {Name: "BNE", F: notEqual},
	{Name: "BLT", F: word.Predicates["slt"]}, {Name: "BGE", F: word.Predicates["sge"]},
	{Name: "BLTU", F: word.Predicates["ult"]}, {Name: "BGEU", F: word.Predicates["uge"]},
}

// holds applies a condition to operands k and k+1.
func (i isa) holds(x *target.Exec, k int, condition word.BinaryOp) word.Word {
	a, b := x.Get(k).Zext(i.xlen), x.Get(k+1).Zext(i.xlen)
	x.Compare(a, b, i.xlen)
	return condition(a, b, i.xlen)
}

// selects is the condition of a pseudo: operands 1 and 2, compared as operand 3 says.
func (i isa) selects(x *target.Exec) word.Word {
	return i.holds(x, 1, conditions[x.Field(3, len(conditions))].F)
}

// predicable are the opcodes that have a pseudo for a short forward branch around them. The
// generator uses the first list, which LLVM 19 can expand.
var predicable = [2][]string{
	strings.Fields("ADD SUB AND OR XOR SLL SRL SRA ADDI ANDI ORI XORI SLLI SRLI SRAI ADDW SUBW SLLW SRLW SRAW ADDIW SLLIW SRLIW SRAIW ANDN ORN XNOR"),
	strings.Fields("MUL MIN MAX MINU MAXU"),
}

func (i isa) addConditional() {
	for name, zeroes := range map[string]word.BinaryOp{"CZERO_EQZ": equal, "CZERO_NEZ": notEqual} {
		i.Define(target.Opcode{Operands: 3, Compares: true, Eval: func(x *target.Exec) {
			x.Compare(x.Get(2), word.Word{}, i.xlen)
			x.Set(0, word.Choose(zeroes(x.Get(2), word.Word{}, i.xlen), word.Word{}, x.Get(1)))
		}}, name)
	}
	i.Use("compares", target.Each("%d:x = # %a:x, %b:x", "CZERO_EQZ CZERO_NEZ")...)
	i.Define(target.Opcode{Operands: 6, Compares: true, Eval: func(x *target.Exec) { x.Set(0, word.Choose(i.selects(x), x.Get(4), x.Get(5))) }},
		"Select_GPR_Using_CC_GPR", "Select_FPR16_Using_CC_GPR", "Select_FPR32_Using_CC_GPR", "Select_FPR64_Using_CC_GPR")

	// Operand 4 is the result if the condition fails.
	predicated := func(f computation) target.Opcode {
		return target.Opcode{Operands: 6, Compares: true, Eval: func(x *target.Exec) { x.Set(0, word.Choose(i.selects(x), f(x, 5), x.Get(4))) }}
	}
	const head = "%d:x = # %l:x, %r:x, range(0, 5), %d, "
	i.add(shortBranches, "PseudoCCMOVGPR", head+"%a:x", predicated(get))
	i.Define(predicated(get), "PseudoCCMOVGPRNoX0")
	i.Define(predicated(func(x *target.Exec, k int) word.Word { return get(x, k).Shl(12).Sext(32) }), "PseudoCCLUI")
	i.eachBinary(func(_, name, sources string, f computation) {
		switch op := predicated(f); {
		case slices.Contains(predicable[0], name):
			i.add(shortBranches, "PseudoCC"+name, head+sources, op)
		case slices.Contains(predicable[1], name):
			op.Operands++
			i.Define(op, "PseudoCC"+name)
		}
	})
}
