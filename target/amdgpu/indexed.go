package amdgpu

import (
	"slices"
	"strconv"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addIndexedMoves adds the reads and writes of a tuple's element by an index, which M0 holds in the end.
func addIndexedMoves(isa *target.ISA) {
	m0 := []string{"$m0"}
	for _, lanes := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32} {
		suffix := "_B32_V" + strconv.Itoa(lanes)
		isa.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) {
			fromFirstLane(x, 3)
			x.Set(0, element(x.Values[1], x.Get(2)))
		}}, "V_INDIRECT_REG_READ_GPR_IDX"+suffix)
		isa.Define(target.Opcode{Operands: 5, Eval: func(x *target.Exec) {
			fromFirstLane(x, 4)
			replaceElement(x, x.Values[0], x.Values[1], x.Get(3), source(x, 2))
		}}, "V_INDIRECT_REG_WRITE_GPR_IDX"+suffix)
		isa.Define(target.Opcode{Operands: 4, Reads: m0, Eval: func(x *target.Exec) {
			fromFirstLane(x, 3)
			replaceElement(x, x.Values[0], x.Values[1], x.Fixed("$m0", false).Word(), source(x, 2))
		}}, "V_INDIRECT_REG_WRITE_MOVREL"+suffix)
	}
	isa.Define(target.Opcode{Operands: 2, Writes: m0, Eval: func(x *target.Exec) { x.Fixed("$m0", true).SetWord(undefinedAbove(x.Get(0), 8)) }}, "S_SET_GPR_IDX_ON")
	isa.Define(target.Opcode{Kind: target.Ignored}, "S_SET_GPR_IDX_OFF")
	for _, row := range []struct {
		read, write string
		indexBits   int
	}{{"V_MOVRELS_B32_e32", "V_MOVRELD_B32_e32", 32}, {"V_MOV_B32_indirect_read", "V_MOV_B32_indirect_write", 8}} {
		// Operand i names the element that index 0 stands for, and an implicit operand the tuple.
		index := func(x *target.Exec, i, tuple int) word.Word {
			first := (x.Instr.Operands[i].Loc.Spans[0].Off - x.Instr.Operands[tuple].Loc.Spans[0].Off) / 4
			return x.Fixed("$m0", false).Word().Zext(row.indexBits).Add(word.Known(uint64(first)))
		}
		isa.Define(target.Opcode{Operands: 2, AllImplicit: true, Eval: func(x *target.Exec) {
			if from, ok := tupleAround(x, 1, false); ok {
				x.Set(0, element(x.Values[from], index(x, 1, from)))
			}
		}}, row.read)
		isa.Define(target.Opcode{Operands: 2, AllImplicit: true, Eval: func(x *target.Exec) {
			from, ok := tupleAround(x, 0, false)
			if to, okTo := tupleAround(x, 0, true); ok && okTo {
				replaceElement(x, x.Values[to], x.Values[from], index(x, 0, from), source(x, 1))
			}
		}}, row.write)
	}
}

// fromFirstLane demands that operand i is the number of the subregister index sub0. The other numbers change between releases.
func fromFirstLane(x *target.Exec, i int) {
	const sub0 = 3
	if x.Imm(i) != sub0 {
		x.Unsupported(i)
	}
}

// tupleAround returns the first implicit def or use that overlaps operand i.
func tupleAround(x *target.Exec, i int, def bool) (k int, ok bool) {
	operands := x.Instr.Operands
	k = slices.IndexFunc(operands, func(o target.Operand) bool {
		return o.Has(mir.Implicit) && o.IsDef() == def && operands[i].IsReg() && target.Overlap(o.Loc.Spans, operands[i].Loc.Spans)
	})
	if k < 0 {
		x.Unsupported(i)
	}
	return k, k >= 0
}

func inRange(tuple target.Value, index word.Word) bool {
	return index.Zext(32).Poison == 0 && index.Zext(32).Bits < uint64(len(tuple.Bits)/4)
}

func element(tuple target.Value, index word.Word) word.Word {
	if !inRange(tuple, index) {
		return word.Word{Poison: ^uint64(0)}
	}
	return tuple.Slice(4*int(index.Zext(32).Bits), 4).Word()
}

func replaceElement(x *target.Exec, to, from target.Value, index, w word.Word) {
	if !inRange(from, index) {
		x.Broken = "may write outside its tuple"
		return
	}
	to.Copy(from)
	to.Slice(4*int(index.Zext(32).Bits), 4).SetWord(w)
}
