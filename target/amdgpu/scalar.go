package amdgpu

import (
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addMoves adds the copies that have no modifiers.
func addMoves(isa *target.ISA) {
	move := func(x *target.Exec) {
		if x.Instr.Operands[1].IsReg() {
			x.Values[0].Copy(x.Values[1])
		} else {
			x.Set(0, source(x, 1))
		}
	}
	isa.Define(target.Opcode{Kind: target.Move, Eval: move, Operands: 2}, strings.Fields(`
		S_MOV_B32 S_MOV_B64 S_MOV_B32_term S_MOV_B64_term S_MOV_B64_IMM_PSEUDO S_MOV_B32_sideeffects
		V_MOV_B32_e32 V_MOV_B32_e64 V_MOV_B64_e32 V_MOV_B64_e64 V_MOV_B64_PSEUDO AV_MOV_B32_IMM_PSEUDO AV_MOV_B64_IMM_PSEUDO
		V_ACCVGPR_WRITE_B32 V_ACCVGPR_WRITE_B32_e64 V_ACCVGPR_READ_B32 V_ACCVGPR_READ_B32_e64 V_ACCVGPR_MOV_B32`)...)
	isa.Define(target.Opcode{Kind: target.Move, Eval: move, Operands: 2, Threads: target.Once}, "V_READFIRSTLANE_B32")
	isa.Define(target.Opcode{Kind: target.Move, Operands: 2, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).Sext(16)) }}, "S_MOVK_I32")
	isa.Define(target.Opcode{Kind: target.Move, Operands: 4, Eval: func(x *target.Exec) {
		x.Set(0, x.Get(2))
		x.Set(1, x.Get(3))
	}}, "V_SWAP_B32", "V_SWAP_B16")
	isa.Define(target.Opcode{Operands: 1, Writes: []string{"$m0"}, Eval: func(x *target.Exec) { x.Fixed("$m0", true).SetWord(source(x, 0)) }}, "SI_INIT_M0")
	// It takes one half of each source.
	isa.Define(target.Opcode{Kind: target.Move, Operands: 5, Eval: func(x *target.Exec) {
		for half, i := range [...]int{2, 4} {
			w := x.Get(i)
			if x.Imm(i-1)&modHigh != 0 {
				w = w.Shr(32)
			}
			x.SetElem(0, half, 4, w)
		}
	}}, "V_PK_MOV_B32")
}

// A condition gives SCC from the sources and the result of a scalar operation.
type condition func(a, b, result word.Word) word.Word

func resultNonzero(_, _, result word.Word) word.Word { return nonzero(result) }

// scalar returns a SALU opcode that computes op and, unless scc is nil, sets SCC.
func scalar(op operation, scc condition) target.Opcode {
	return target.Opcode{Operands: 1 + len(op.sources), Eval: func(x *target.Exec) {
		var s [3]word.Word
		for k, t := range op.sources {
			s[k] = source(x, 1+k).Zext(t.bits)
		}
		w := op.f(s[0], s[1], s[2]).Zext(op.result.bits)
		if scc != nil {
			x.Status(true).SetWord(scc(s[0], s[1], w))
		}
		x.Set(0, w)
	}}
}

// addScalars adds the SALU's integer operations, but for the logic that masks share.
func addScalars(isa *target.ISA) {
	define := func(names string, op operation, scc condition) { isa.Define(scalar(op, scc), strings.Fields(names)...) }
	of := func(f word.BinaryOp) condition { return func(a, b, _ word.Word) word.Word { return f(a, b, 32) } }
	for _, sign := range []string{"U", "I"} {
		signed := sign == "I"
		define("S_ADD_"+sign+"32", binary(b32, word.Plus), func(a, b, _ word.Word) word.Word { return target.SumOverflows(a, b, 32, signed) })
		define("S_SUB_"+sign+"32", binary(b32, word.Minus), func(a, b, _ word.Word) word.Word { return target.DifferenceOverflows(a, b, 32, signed) })
		define("S_MUL_HI_"+sign+"32", binary(b32, word.ProductHigh(signed)), nil)
		for _, t := range []format{b32, b64} {
			define("S_BFE_"+sign+strconv.Itoa(t.bits), binary(t, func(a, b word.Word, n int) word.Word {
				return extract(a, shiftAmount(b, n), b.Shr(16).Zext(7), n, signed)
			}), resultNonzero)
		}
	}
	isa.Define(withCarry(word.Word.Add, carryOut), "S_ADDC_U32")
	isa.Define(withCarry(word.Word.Sub, borrowOut), "S_SUBB_U32")
	define("S_ADDK_I32", binary(b32, func(a, b word.Word, _ int) word.Word { return a.Add(b.Sext(16)) }),
		func(a, b, _ word.Word) word.Word { return target.SumOverflows(a, b.Sext(16).Zext(32), 32, true) })
	define("S_MULK_I32", binary(b32, func(a, b word.Word, _ int) word.Word { return a.Mul(b.Sext(16)) }), nil)
	define("S_MUL_I32", binary(b32, word.Times), nil)
	define("S_ADD_U64", binary(b64, word.Plus), nil)
	define("S_SUB_U64", binary(b64, word.Minus), nil)
	define("S_MUL_U64 S_MUL_U64_U32_PSEUDO S_MUL_I64_I32_PSEUDO", binary(b64, word.Times), nil)
	for k := 1; k <= 4; k++ {
		sum := func(a, b word.Word, _ int) word.Word { return a.Shl(k).Add(b) }
		define("S_LSHL"+strconv.Itoa(k)+"_ADD_U32", binary(b32, sum), func(a, b, _ word.Word) word.Word { return nonzero(sum(a, b, 64).Shr(32)) })
	}
	define("S_MIN_I32", binary(b32, word.SignedMin), of(word.Predicates["slt"]))
	define("S_MIN_U32", binary(b32, word.UnsignedMin), of(word.Predicates["ult"]))
	define("S_MAX_I32", binary(b32, word.SignedMax), of(word.Predicates["sgt"]))
	define("S_MAX_U32", binary(b32, word.UnsignedMax), of(word.Predicates["ugt"]))
	define("S_ABS_I32", unary(b32, word.Absolute), resultNonzero)
	define("S_ABSDIFF_I32", binary(b32, func(a, b word.Word, n int) word.Word { return word.Absolute(a.Sub(b), n) }), resultNonzero)
	define("S_SEXT_I32_I8", conversion(b32, b32, func(a word.Word) word.Word { return a.Sext(8) }), nil)
	define("S_SEXT_I32_I16", conversion(b32, b32, func(a word.Word) word.Word { return a.Sext(16) }), nil)
	for i, low := range []string{"L", "H"} {
		for j, high := range []string{"L", "H"} {
			define("S_PACK_"+low+high+"_B32_B16", binary(b32, func(a, b word.Word, _ int) word.Word { return join(a.Shr(16*i), b.Shr(16*j), 16) }), nil)
		}
	}
	define("S_FLBIT_I32", unary(b32, firstChangeFromTop), nil)
	define("S_FLBIT_I32_I64", unary(b64, firstChangeFromTop), nil)
	for _, t := range []format{b32, b64} {
		width := strconv.Itoa(t.bits)
		define("S_LSHL_B"+width, binary(t, shiftLeft), resultNonzero)
		define("S_LSHR_B"+width, binary(t, shiftRight), resultNonzero)
		define("S_ASHR_I"+width, binary(t, shiftArithmetic), resultNonzero)
		define("S_NOT_B"+width, unary(t, word.Complement), resultNonzero)
		define("S_BFM_B"+width, binary(t, fieldMask), nil)
		define("S_BREV_B"+width, unary(t, word.ReverseBits), nil)
		define("S_BCNT1_I32_B"+width, unary(t, word.CountOnes), resultNonzero)
		define("S_BCNT0_I32_B"+width, unary(t, func(a word.Word, n int) word.Word { return word.CountOnes(a.Not().Zext(n), n) }), resultNonzero)
		define("S_FF1_I32_B"+width, unary(t, firstOne), nil)
		define("S_FF0_I32_B"+width, unary(t, func(a word.Word, n int) word.Word { return firstOne(a.Not().Zext(n), n) }), nil)
		define("S_FLBIT_I32_B"+width, unary(t, firstOneFromTop), nil)
		define("S_BITSET0_B"+width, binary(t, func(at, a word.Word, n int) word.Word { return a.And(shiftLeft(word.Known(1), at, n).Not()) }), nil)
		define("S_BITSET1_B"+width, binary(t, func(at, a word.Word, n int) word.Word { return a.Or(shiftLeft(word.Known(1), at, n)) }), nil)
	}
	isa.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
		x.Set(0, word.Choose(x.Status(false).Word(), source(x, 1), source(x, 2)))
	}}, "S_CSELECT_B32", "S_CSELECT_B64")
}

// withCarry returns the opcode that takes a carry from SCC and leaves one there.
func withCarry(f func(a, b word.Word) word.Word, out function) target.Opcode {
	return target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
		a, b, carry := source(x, 1), source(x, 2), x.Status(false).Word().Zext(1)
		x.Status(true).SetWord(out(a, b, carry))
		x.Set(0, f(f(a, b), carry))
	}}
}

// addScalarFloats adds the operations on floats that the SALU shares with the VALU from gfx1150 on.
func addScalarFloats(v vectorISA) {
	for _, suffix := range []string{"_F16", "_F32"} {
		for name := range strings.FieldsSeq("ADD SUB MUL MIN MAX MINIMUM MAXIMUM FMAC FMAAK FMAMK CEIL FLOOR TRUNC RNDNE") {
			v.Define(scalar(*v.operations["V_"+name+suffix], nil), "S_"+name+suffix)
		}
		for name := range strings.FieldsSeq("EXP LOG RCP RSQ SQRT") {
			opcode := v.operations["V_"+name+suffix].opcode(vop3)
			opcode.Threads = target.Once
			v.Define(opcode, "V_S_"+name+suffix+"_e64")
		}
	}
	for name := range strings.FieldsSeq("F32_I32 F32_U32 I32_F32 U32_F32 F16_F32 F32_F16") {
		v.Define(scalar(*v.operations["V_CVT_"+name], nil), "S_CVT_"+name)
	}
}

// addMaskLogic adds the SALU's logic, with the forms that save and set EXEC.
func addMaskLogic(isa *target.ISA) {
	not := func(f word.BinaryOp) word.BinaryOp {
		return func(a, b word.Word, n int) word.Word { return f(a, b, n).Not() }
	}
	for _, row := range []word.NamedOp{
		{Name: "AND", F: word.BitAnd}, {Name: "OR", F: word.BitOr}, {Name: "XOR", F: word.BitXor},
		{Name: "NAND", F: not(word.BitAnd)}, {Name: "NOR", F: not(word.BitOr)}, {Name: "XNOR", F: word.XorNot},
		{Name: "ANDN2", F: word.AndNot}, {Name: "ORN2", F: word.OrNot},
		{Name: "ANDN1", F: word.Swapped(word.AndNot)}, {Name: "ORN1", F: word.Swapped(word.OrNot)},
	} {
		for _, n := range []int{32, 64} {
			name, width := "S_"+row.Name, "_B"+strconv.Itoa(n)
			compute := func(x *target.Exec, a, b word.Word) word.Word {
				w := row.F(a, b, n).Zext(n)
				x.Status(true).SetWord(nonzero(w))
				return w
			}
			tests := row.Name == "AND"
			isa.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
				w := compute(x, source(x, 1), source(x, 2))
				if tests && x.Instr.Ops[2].Kind == mir.Imm {
					x.Compare(w, word.Known(0), n)
				}
				x.Set(0, w)
			}}, name+width, name+width+"_term")
			isa.Define(target.Opcode{Operands: 2, Reads: execNames, Writes: execNames, Eval: func(x *target.Exec) {
				old := exec(x)
				setExec(x, compute(x, x.Get(1), old))
				x.Set(0, old)
			}}, name+"_SAVEEXEC"+width, name+"_SAVEEXEC"+width+"_term")
		}
	}
}
