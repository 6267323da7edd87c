package amdgpu

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addPacked adds VOP3P: the operations on two halves at once, and those that mix halves with floats.
func addPacked(v vectorISA) {
	for name := range strings.FieldsSeq(`ADD_U16 ADD_I16 SUB_U16 SUB_I16 MUL_LO_U16 MAD_U16 MAD_I16 MIN_U16 MIN_I16 MAX_U16 MAX_I16
		LSHLREV_B16 LSHRREV_B16 ASHRREV_I16 ADD_F16 MUL_F16 FMA_F16 MIN_F16 MAX_F16 MINIMUM_F16 MAXIMUM_F16 ADD_F32 MUL_F32 FMA_F32`) {
		op := v.operations["V_"+name]
		v.Define(target.Opcode{Operands: 2 + 2*len(op.sources), Eval: op.runPacked}, "V_PK_"+name)
	}
	for _, name := range []string{"V_FMA", "V_MAD"} {
		op := v.operations[name+"_F32"]
		v.Define(target.Opcode{Operands: 8, Eval: func(x *target.Exec) { x.Set(0, op.mix(x, 32)) }}, name+"_MIX_F32")
		v.Define(target.Opcode{Operands: 9, Eval: func(x *target.Exec) { x.Set(0, join(op.mix(x, 16), x.Get(8).Shr(16), 16)) }}, name+"_MIXLO_F16")
		v.Define(target.Opcode{Operands: 9, Eval: func(x *target.Exec) { x.Set(0, join(x.Get(8), op.mix(x, 16), 16)) }}, name+"_MIXHI_F16")
	}
}

func (op *operation) runPacked(x *target.Exec) {
	n, clamp := op.result.bits, 1+2*len(op.sources)
	var halves [2]word.Word
	for half, bits := range [2]struct{ high, neg int }{{modHigh, modNeg}, {modHighToo, modNegHigh}} {
		var s [3]word.Word
		for k, t := range op.sources {
			mods, w := x.Imm(1+2*k), x.Get(2+2*k)
			if mods&bits.high != 0 {
				w = w.Shr(n)
			}
			if mods&bits.neg != 0 {
				w = modify(x, 2+2*k, w, t, modNeg)
			}
			s[k] = w.Zext(n)
		}
		halves[half] = op.f(s[0], s[1], s[2])
		if x.Imm(clamp) != 0 {
			halves[half] = op.clamp(x, clamp, halves[half], s)
		}
	}
	x.Set(0, join(halves[0], halves[1], n))
}

// mix returns a result of n bits. Each source is a float, or with op_sel_hi the half that op_sel names.
func (op *operation) mix(x *target.Exec, n int) word.Word {
	var s [3]word.Word
	for k := range s {
		i := 2 + 2*k
		if mods := x.Imm(i - 1); mods&modHighToo != 0 {
			s[k] = word.FConvert(modify(x, i, x.Get(i), f16, mods&^modHighToo), 16, 32)
		} else {
			s[k] = modify(x, i, x.Get(i), f32, mods).Zext(32)
		}
	}
	w := word.FConvert(op.f(s[0], s[1], s[2]), 32, n)
	if x.Imm(7) != 0 {
		return clampFloat(w, n)
	}
	return w
}
