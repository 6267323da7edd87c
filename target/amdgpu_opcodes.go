package target

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

func amdgpuOpcodes() opcodeTable {
	t := opcodeTable{}
	t.add(Opcode{Kind: Move, Eval: move, Operands: 2},
		"V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_PSEUDO", "S_MOV_B32", "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "S_MOVK_I32",
		"S_MOV_B32_term", "S_MOV_B64_term", "V_MOV_B64_e32", "V_MOV_B64_e64", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO",
		"V_ACCVGPR_WRITE_B32", "V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_READ_B32", "V_ACCVGPR_READ_B32_e64", "V_ACCVGPR_MOV_B32",
		"V_READFIRSTLANE_B32")
	t.add(Opcode{Kind: Copy, Eval: move, Operands: 2}, "WWM_COPY")
	t.add(Opcode{Kind: Move, Eval: packedMove, Operands: 5}, "V_PK_MOV_B32")
	t.add(Opcode{Kind: Nop}, "S_NOP")
	t.add(Opcode{Kind: Ignored}, "S_WAITCNT", "SCHED_BARRIER", "ADJCALLSTACKUP", "ADJCALLSTACKDOWN")
	t.add(Opcode{Kind: Call}, "SI_CALL")
	t.add(Opcode{Kind: Return}, "S_ENDPGM", "SI_RETURN", "SI_RETURN_TO_EPILOG", "S_SETPC_B64_return", "S_SETPC_B64")
	t.add(Opcode{Kind: Branch, Eval: always}, "S_BRANCH")
	t.add(Opcode{Kind: Branch, Eval: func(x *Exec) { x.Taken = x.status(false).Word() }}, "S_CBRANCH_SCC1")
	t.add(Opcode{Kind: Branch, Eval: func(x *Exec) { x.Taken = x.status(false).Word().not() }}, "S_CBRANCH_SCC0")
	addAMDGPUArithmetic(t)
	addAMDGPULaneMasks(t)
	addAMDGPUCompares(t)
	addAMDGPUMultiplyAdd(t)
	addAMDGPUMemory(t)
	return t
}

// The shifts use the low bits of their amount.
func shl32(a, n Word) Word { return a.by(n.zext(5), Word.shl) }
func shr32(a, n Word) Word { return a.zext(32).by(n.zext(5), Word.shr) }
func sar32(a, n Word) Word { return a.sext(32).by(n.zext(5), Word.sar) }
func shl64(a, n Word) Word { return a.by(n.zext(6), Word.shl) }

func reversed(f func(a, b Word) Word) func(a, b Word) Word {
	return func(a, b Word) Word { return f(b, a) }
}

// addAMDGPUArithmetic adds the integer operations. addAMDGPUCompares adds what they leave in SCC.
func addAMDGPUArithmetic(t opcodeTable) {
	for _, row := range []struct {
		f              func(a, b Word) Word
		vector, scalar []string
	}{
		{Word.add, []string{"V_ADD_U32"}, []string{"S_ADD_I32", "S_ADD_U32"}},
		{Word.sub, []string{"V_SUB_U32"}, []string{"S_SUB_I32", "S_SUB_U32"}},
		{reversed(Word.sub), []string{"V_SUBREV_U32"}, nil},
		{Word.mul, []string{"V_MUL_LO_U32"}, []string{"S_MUL_I32"}},
		{func(a, b Word) Word { return productHigh(false)(a, b, 32) }, []string{"V_MUL_HI_U32"}, nil},
		{Word.and, []string{"V_AND_B32"}, nil},
		{Word.or, []string{"V_OR_B32"}, nil},
		{Word.xor, []string{"V_XOR_B32"}, nil},
		{shl32, []string{"V_LSHL_B32"}, []string{"S_LSHL_B32"}},
		{shr32, []string{"V_LSHR_B32"}, []string{"S_LSHR_B32"}},
		{sar32, []string{"V_ASHR_I32"}, []string{"S_ASHR_I32"}},
		{reversed(shl32), []string{"V_LSHLREV_B32"}, nil},
		{reversed(shr32), []string{"V_LSHRREV_B32"}, nil},
		{reversed(sar32), []string{"V_ASHRREV_I32"}, nil},
		{reversed(shl64), []string{"V_LSHLREV_B64"}, nil},
	} {
		op := Opcode{Operands: 3, Eval: func(x *Exec) {
			x.plain(3)
			x.set(0, row.f(x.get(1), x.get(2)))
		}}
		t.add(op, row.scalar...)
		for _, name := range row.vector {
			t.add(op, name, name+"_e32", name+"_e64")
		}
	}
	t.add(Opcode{Operands: 4, Eval: func(x *Exec) { x.set(0, x.get(1).add(x.get(2)).add(x.get(3))) }}, "V_ADD3_U32_e64")
	t.add(Opcode{Operands: 4, Eval: func(x *Exec) { x.set(0, x.get(1).and(x.get(2)).or(x.get(3))) }}, "V_AND_OR_B32_e64")
	t.add(Opcode{Operands: 3, Eval: func(x *Exec) {
		x.plain(3)
		x.set(0, x.get(1).add(x.get(2)).zext(16))
	}}, "V_ADD_U16_e32", "V_ADD_U16_e64")
	t.add(Opcode{Operands: 2, Eval: func(x *Exec) { x.set(0, x.get(1).not()) }}, "V_NOT_B32_e32", "V_NOT_B32_e64", "S_NOT_B32", "S_NOT_B64")
	t.add(Opcode{Operands: 2, Eval: func(x *Exec) { x.set(0, x.get(1).reverse().shr(32)) }}, "V_BFREV_B32_e32", "S_BREV_B32")
}

// addAMDGPULaneMasks adds the scalar logic and the branches of divergent control flow. EXEC is a
// plain value in them: it masks nothing.
func addAMDGPULaneMasks(t opcodeTable) {
	for name, f := range map[string]func(a, b Word) Word{
		"AND": Word.and, "OR": Word.or, "XOR": Word.xor,
		"ANDN2": func(a, b Word) Word { return a.and(b.not()) },
		"ORN2":  func(a, b Word) Word { return a.or(b.not()) },
	} {
		for _, n := range []int{32, 64} {
			width := "_B" + strconv.Itoa(n)
			compute := func(x *Exec, a, b Word) Word {
				w := f(a, b).zext(n)
				x.implicit("$scc", true).SetWord(equal(w, known(0), n).not().zext(1))
				return w
			}
			t.add(Opcode{Operands: 3, Eval: func(x *Exec) { x.set(0, compute(x, x.get(1), x.get(2))) }}, "S_"+name+width, "S_"+name+width+"_term")
			t.add(Opcode{Operands: 2, Reads: []string{"$exec"}, Writes: []string{"$exec"}, Eval: func(x *Exec) {
				old := x.implicit("$exec", false).Word()
				x.set(0, old)
				x.implicit("$exec", true).SetWord(compute(x, x.get(1), old))
			}}, "S_"+name+"_SAVEEXEC"+width, "S_"+name+"_SAVEEXEC"+width+"_term")
		}
	}
	for _, name := range []string{"VCC", "EXEC"} {
		reg := "$" + strings.ToLower(name)
		isZero := func(x *Exec) Word { return equal(x.implicit(reg, false).Word(), known(0), 64) }
		reads := []string{reg, reg + "_lo"}
		t.add(Opcode{Kind: Branch, Reads: reads, Compares: true, Eval: func(x *Exec) { x.Taken = isZero(x) }}, "S_CBRANCH_"+name+"Z")
		t.add(Opcode{Kind: Branch, Reads: reads, Compares: true, Eval: func(x *Exec) { x.Taken = isZero(x).not() }}, "S_CBRANCH_"+name+"NZ")
	}
}

// addAMDGPUMultiplyAdd adds the spellings of a*b + c. No machine pass folds floating-point
// constants, so integer arithmetic stands in for the rounding. The fused ones differ by a
// constant, since one kind may not become the other.
func addAMDGPUMultiplyAdd(t opcodeTable) {
	for _, row := range []struct {
		fused       uint64
		short, long []string
	}{
		{0, []string{"V_MAC_F32_e32", "V_MADAK_F32", "V_MADMK_F32"}, []string{"V_MAC_F32_e64", "V_MAD_F32", "V_MAD_F32_e64"}},
		{1, []string{"V_FMAC_F32_e32", "V_FMAAK_F32", "V_FMAMK_F32"}, []string{"V_FMAC_F32_e64", "V_FMA_F32", "V_FMA_F32_e64"}},
	} {
		eval := func(x *Exec, i, j, k int) {
			a, b, c := x.get(i).zext(32), x.get(j).zext(32), x.get(k).zext(32)
			x.set(0, all(a.Bits*b.Bits+c.Bits+row.fused, a, b, c))
		}
		t.add(Opcode{Operands: 4, Eval: func(x *Exec) { eval(x, 1, 2, 3) }}, row.short...)
		t.add(Opcode{Operands: 7, Eval: func(x *Exec) {
			x.plain(1, 3, 5, 7, 8, 9)
			eval(x, 2, 4, 6)
		}}, row.long...)
	}
}

// packedMove takes one half of each source, which bit 2 of the source's modifiers selects.
func packedMove(x *Exec) {
	const opSel = 4
	for half, src := range []int{2, 4} {
		w := x.get(src)
		if x.imm(src-1)&opSel != 0 {
			w = w.shr(32)
		}
		x.setElem(0, half, 4, w)
	}
}

func addAMDGPUMemory(t opcodeTable) {
	for _, bank := range []string{"S", "V", "A", "AV", "WWM_V", "WWM_AV"} {
		for _, width := range []int{32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 512, 1024} {
			name := "SI_SPILL_" + bank + strconv.Itoa(width)
			t.add(Opcode{Kind: Move, Operands: 2, Eval: func(x *Exec) { x.Memory.Store(spillAddress(x), x.Values[0]) }}, name+"_SAVE")
			t.add(Opcode{Kind: Move, Operands: 2, Eval: func(x *Exec) { x.Memory.Load(spillAddress(x), x.Values[0]) }}, name+"_RESTORE")
		}
	}
	for _, width := range []string{"DWORD", "DWORDX2", "DWORDX3", "DWORDX4"} {
		t.add(Opcode{Operands: 3, Eval: func(x *Exec) { x.Memory.Load(x.address(1)+uint64(x.imm(2)), x.Values[0]) }},
			"GLOBAL_LOAD_"+width, "FLAT_LOAD_"+width)
		t.add(Opcode{Operands: 3, Eval: func(x *Exec) { x.Memory.Store(x.address(0)+uint64(x.imm(2)), x.Values[1]) }},
			"GLOBAL_STORE_"+width, "FLAT_STORE_"+width)
	}
	t.add(Opcode{Kind: Move, Operands: 4, Eval: writeLane}, "V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR")
	t.add(Opcode{Kind: Move, Operands: 3, Eval: readLane}, "V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR")
}

// spillAddress is the stack object of a spill pseudo, plus the offset that a vector one has.
func spillAddress(x *Exec) uint64 {
	addr := x.address(1)
	if i := slices.IndexFunc(x.Instr.Ops, func(o mir.Operand) bool { return o.Kind == mir.Imm }); i >= 0 {
		addr += uint64(x.imm(i))
	}
	return addr
}

// SGPRs are spilled to single threads of a VGPR. Such a VGPR holds a handle, which is copied and
// spilled like any value. The handle leads to a record in the side table: the thread, its value,
// and what the VGPR held before. The handle is poison, so nothing compares it.

func laneRecord(handle Word) uint64 { return sideTable + 16*handle.zext(32).Bits }

func writeLane(x *Exec) {
	var bits, poison [12]byte
	record := Value{bits[:], poison[:]}
	before := x.get(3).zext(32)
	record.Slice(0, 4).SetWord(x.get(2).zext(6))
	record.Slice(4, 4).SetWord(x.get(1))
	record.Slice(8, 4).SetWord(before)
	handle := (record.Word().Bits*0x9E3779B97F4A7C15 ^ before.Bits ^ x.get(1).Poison<<32) * 0xBF58476D1CE4E5B9 >> 32
	x.Memory.Store(laneRecord(known(handle)), record)
	x.set(0, Word{handle, ^uint64(0)})
}

func readLane(x *Exec) {
	var bits, poison [12]byte
	record, v := Value{bits[:], poison[:]}, x.get(1)
	for range 1 << 12 {
		x.Memory.Load(laneRecord(v), record)
		switch lane := record.Slice(0, 4).Word(); {
		case lane.Poison != 0: // no handle, so all threads hold v
			x.set(0, v)
			return
		case lane == x.get(2).zext(6):
			x.set(0, record.Slice(4, 4).Word())
			return
		}
		v = record.Slice(8, 4).Word()
	}
	x.Fault = "too many writes to the threads of one VGPR"
}
