package amdgpu

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

func opcodes() *target.ISA {
	t := new(target.ISA)
	t.Define(target.Opcode{Kind: target.Move, Eval: target.CopyValue, Operands: 2},
		"V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_PSEUDO", "S_MOV_B32", "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "S_MOVK_I32",
		"S_MOV_B32_term", "S_MOV_B64_term", "V_MOV_B64_e32", "V_MOV_B64_e64", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO",
		"V_ACCVGPR_WRITE_B32", "V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_READ_B32", "V_ACCVGPR_READ_B32_e64", "V_ACCVGPR_MOV_B32",
		"V_READFIRSTLANE_B32")
	t.Define(target.Opcode{Kind: target.Copy, Eval: target.CopyValue, Operands: 2}, "WWM_COPY")
	t.Define(target.Opcode{Kind: target.Move, Eval: packedMove, Operands: 5}, "V_PK_MOV_B32")
	t.Define(target.Opcode{Kind: target.Nop}, "S_NOP")
	t.Define(target.Opcode{Kind: target.Ignored}, "S_WAITCNT", "SCHED_BARRIER", "ADJCALLSTACKUP", "ADJCALLSTACKDOWN")
	t.Define(target.Opcode{Kind: target.Call}, "SI_CALL")
	t.Define(target.Opcode{Kind: target.Return}, "S_ENDPGM", "SI_RETURN", "SI_RETURN_TO_EPILOG", "S_SETPC_B64_return", "S_SETPC_B64")
	t.Define(target.Opcode{Kind: target.Branch, Eval: target.Always}, "S_BRANCH")
	t.Define(target.Opcode{Kind: target.Branch, Eval: func(x *target.Exec) { x.Taken = x.Status(false).Word() }}, "S_CBRANCH_SCC1")
	t.Define(target.Opcode{Kind: target.Branch, Eval: func(x *target.Exec) { x.Taken = x.Status(false).Word().Not() }}, "S_CBRANCH_SCC0")
	addArithmetic(t)
	addLaneMasks(t)
	addCompares(t)
	addMultiplyAdd(t)
	addMemory(t)
	return t
}

// The shifts use the low bits of their amount.
func shl32(a, n word.Word) word.Word { return a.By(n.Zext(5), word.Word.Shl) }
func shr32(a, n word.Word) word.Word { return a.Zext(32).By(n.Zext(5), word.Word.Shr) }
func sar32(a, n word.Word) word.Word { return a.Sext(32).By(n.Zext(5), word.Word.Sar) }
func shl64(a, n word.Word) word.Word { return a.By(n.Zext(6), word.Word.Shl) }

func reversed(f func(a, b word.Word) word.Word) func(a, b word.Word) word.Word {
	return func(a, b word.Word) word.Word { return f(b, a) }
}

// addArithmetic adds the integer operations. addAMDGPUCompares adds what they leave in SCC.
func addArithmetic(t *target.ISA) {
	for _, row := range []struct {
		f              func(a, b word.Word) word.Word
		vector, scalar []string
	}{
		{word.Word.Add, []string{"V_ADD_U32"}, []string{"S_ADD_I32", "S_ADD_U32"}},
		{word.Word.Sub, []string{"V_SUB_U32"}, []string{"S_SUB_I32", "S_SUB_U32"}},
		{reversed(word.Word.Sub), []string{"V_SUBREV_U32"}, nil},
		{word.Word.Mul, []string{"V_MUL_LO_U32"}, []string{"S_MUL_I32"}},
		{func(a, b word.Word) word.Word { return word.ProductHigh(false)(a, b, 32) }, []string{"V_MUL_HI_U32"}, nil},
		{word.Word.And, []string{"V_AND_B32"}, nil},
		{word.Word.Or, []string{"V_OR_B32"}, nil},
		{word.Word.Xor, []string{"V_XOR_B32"}, nil},
		{shl32, []string{"V_LSHL_B32"}, []string{"S_LSHL_B32"}},
		{shr32, []string{"V_LSHR_B32"}, []string{"S_LSHR_B32"}},
		{sar32, []string{"V_ASHR_I32"}, []string{"S_ASHR_I32"}},
		{reversed(shl32), []string{"V_LSHLREV_B32"}, nil},
		{reversed(shr32), []string{"V_LSHRREV_B32"}, nil},
		{reversed(sar32), []string{"V_ASHRREV_I32"}, nil},
		{reversed(shl64), []string{"V_LSHLREV_B64"}, nil},
	} {
		op := target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
			x.Plain(3)
			x.Set(0, row.f(x.Get(1), x.Get(2)))
		}}
		t.Define(op, row.scalar...)
		for _, name := range row.vector {
			t.Define(op, name, name+"_e32", name+"_e64")
		}
	}
	t.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).Add(x.Get(2)).Add(x.Get(3))) }}, "V_ADD3_U32_e64")
	t.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).And(x.Get(2)).Or(x.Get(3))) }}, "V_AND_OR_B32_e64")
	t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
		x.Plain(3)
		x.Set(0, x.Get(1).Add(x.Get(2)).Zext(16))
	}}, "V_ADD_U16_e32", "V_ADD_U16_e64")
	t.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).Not()) }}, "V_NOT_B32_e32", "V_NOT_B32_e64", "S_NOT_B32", "S_NOT_B64")
	t.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).Reverse().Shr(32)) }}, "V_BFREV_B32_e32", "S_BREV_B32")
}

// addLaneMasks adds the scalar logic and the branches of divergent control flow. EXEC is a
// plain value in them: it masks nothing.
func addLaneMasks(t *target.ISA) {
	for name, f := range map[string]func(a, b word.Word) word.Word{
		"AND": word.Word.And, "OR": word.Word.Or, "XOR": word.Word.Xor,
		"ANDN2": func(a, b word.Word) word.Word { return a.And(b.Not()) },
		"ORN2":  func(a, b word.Word) word.Word { return a.Or(b.Not()) },
	} {
		for _, n := range []int{32, 64} {
			width := "_B" + strconv.Itoa(n)
			compute := func(x *target.Exec, a, b word.Word) word.Word {
				w := f(a, b).Zext(n)
				x.Implicit("$scc", true).SetWord(word.Equal(w, word.Known(0), n).Not().Zext(1))
				return w
			}
			t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Set(0, compute(x, x.Get(1), x.Get(2))) }}, "S_"+name+width, "S_"+name+width+"_term")
			t.Define(target.Opcode{Operands: 2, Reads: []string{"$exec"}, Writes: []string{"$exec"}, Eval: func(x *target.Exec) {
				old := x.Implicit("$exec", false).Word()
				x.Set(0, old)
				x.Implicit("$exec", true).SetWord(compute(x, x.Get(1), old))
			}}, "S_"+name+"_SAVEEXEC"+width, "S_"+name+"_SAVEEXEC"+width+"_term")
		}
	}
	for _, name := range []string{"VCC", "EXEC"} {
		reg := "$" + strings.ToLower(name)
		isZero := func(x *target.Exec) word.Word { return word.Equal(x.Implicit(reg, false).Word(), word.Known(0), 64) }
		reads := []string{reg, reg + "_lo"}
		t.Define(target.Opcode{Kind: target.Branch, Reads: reads, Compares: true, Eval: func(x *target.Exec) { x.Taken = isZero(x) }}, "S_CBRANCH_"+name+"Z")
		t.Define(target.Opcode{Kind: target.Branch, Reads: reads, Compares: true, Eval: func(x *target.Exec) { x.Taken = isZero(x).Not() }}, "S_CBRANCH_"+name+"NZ")
	}
}

// addMultiplyAdd adds the spellings of a*b + c. No machine pass folds floating-point
// constants, so integer arithmetic stands in for the rounding. The fused ones differ by a
// constant, since one kind may not become the other.
func addMultiplyAdd(t *target.ISA) {
	for _, row := range []struct {
		fused       uint64
		short, long []string
	}{
		{0, []string{"V_MAC_F32_e32", "V_MADAK_F32", "V_MADMK_F32"}, []string{"V_MAC_F32_e64", "V_MAD_F32", "V_MAD_F32_e64"}},
		{1, []string{"V_FMAC_F32_e32", "V_FMAAK_F32", "V_FMAMK_F32"}, []string{"V_FMAC_F32_e64", "V_FMA_F32", "V_FMA_F32_e64"}},
	} {
		eval := func(x *target.Exec, i, j, k int) {
			a, b, c := x.Get(i).Zext(32), x.Get(j).Zext(32), x.Get(k).Zext(32)
			x.Set(0, word.Derived(a.Bits*b.Bits+c.Bits+row.fused, a, b, c))
		}
		t.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) { eval(x, 1, 2, 3) }}, row.short...)
		t.Define(target.Opcode{Operands: 7, Eval: func(x *target.Exec) {
			x.Plain(1, 3, 5, 7, 8, 9)
			eval(x, 2, 4, 6)
		}}, row.long...)
	}
}

// packedMove takes one half of each source, which bit 2 of the source's modifiers selects.
func packedMove(x *target.Exec) {
	const opSel = 4
	for half, src := range []int{2, 4} {
		w := x.Get(src)
		if x.Imm(src-1)&opSel != 0 {
			w = w.Shr(32)
		}
		x.SetElem(0, half, 4, w)
	}
}

func addMemory(t *target.ISA) {
	for _, bank := range []string{"S", "V", "A", "AV", "WWM_V", "WWM_AV"} {
		for _, width := range []int{32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 512, 1024} {
			name := "SI_SPILL_" + bank + strconv.Itoa(width)
			t.Define(target.Opcode{Kind: target.Move, Operands: 2, Eval: func(x *target.Exec) { x.Memory.Store(spillAddress(x), x.Values[0]) }}, name+"_SAVE")
			t.Define(target.Opcode{Kind: target.Move, Operands: 2, Eval: func(x *target.Exec) { x.Memory.Load(spillAddress(x), x.Values[0]) }}, name+"_RESTORE")
		}
	}
	for _, width := range []string{"DWORD", "DWORDX2", "DWORDX3", "DWORDX4"} {
		t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Memory.Load(x.Address(1)+uint64(x.Imm(2)), x.Values[0]) }},
			"GLOBAL_LOAD_"+width, "FLAT_LOAD_"+width)
		t.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Memory.Store(x.Address(0)+uint64(x.Imm(2)), x.Values[1]) }},
			"GLOBAL_STORE_"+width, "FLAT_STORE_"+width)
	}
	t.Define(target.Opcode{Kind: target.Move, Operands: 4, Eval: writeLane}, "V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR")
	t.Define(target.Opcode{Kind: target.Move, Operands: 3, Eval: readLane}, "V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR")
}

// spillAddress is the stack object of a spill pseudo, plus the offset that a vector one has.
func spillAddress(x *target.Exec) uint64 {
	addr := x.Address(1)
	if i := slices.IndexFunc(x.Instr.Ops, func(o mir.Operand) bool { return o.Kind == mir.Imm }); i >= 0 {
		addr += uint64(x.Imm(i))
	}
	return addr
}

// SGPRs are spilled to single threads of a VGPR. Such a VGPR holds a handle, which is copied and
// spilled like any value. The handle leads to a record in the side table: the thread, its value,
// and what the VGPR held before. The handle is poison, so nothing compares it.

func laneRecord(handle word.Word) uint64 { return target.SideTable + 16*handle.Zext(32).Bits }

func writeLane(x *target.Exec) {
	var bits, poison [12]byte
	record := target.Value{Bits: bits[:], Poison: poison[:]}
	before := x.Get(3).Zext(32)
	record.Slice(0, 4).SetWord(x.Get(2).Zext(6))
	record.Slice(4, 4).SetWord(x.Get(1))
	record.Slice(8, 4).SetWord(before)
	handle := (record.Word().Bits*0x9E3779B97F4A7C15 ^ before.Bits ^ x.Get(1).Poison<<32) * 0xBF58476D1CE4E5B9 >> 32
	x.Memory.Store(laneRecord(word.Known(handle)), record)
	x.Set(0, word.Word{Bits: handle, Poison: ^uint64(0)})
}

func readLane(x *target.Exec) {
	var bits, poison [12]byte
	record, v := target.Value{Bits: bits[:], Poison: poison[:]}, x.Get(1)
	for range 1 << 12 {
		x.Memory.Load(laneRecord(v), record)
		switch lane := record.Slice(0, 4).Word(); {
		case lane.Poison != 0: // no handle, so all threads hold v
			x.Set(0, v)
			return
		case lane == x.Get(2).Zext(6):
			x.Set(0, record.Slice(4, 4).Word())
			return
		}
		v = record.Slice(8, 4).Word()
	}
	x.Fault = "too many writes to the threads of one VGPR"
}
