package amdgpu

import (
	"strconv"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The side table holds the records of lanes, and above them the slots of SGPRs, which all threads share.
const (
	laneRecords = target.SideTable
	waveSlots   = target.SideTable + 1<<32
)

func addSpills(isa *target.ISA) {
	for _, row := range []struct {
		banks   []string
		base    uint64
		threads target.Threading
	}{
		{[]string{"V", "A", "AV"}, scratchBase, target.EachThread},
		{[]string{"WWM_V", "WWM_AV"}, scratchBase, target.AllThreads},
		{[]string{"S"}, waveSlots, target.Once},
	} {
		save := target.Opcode{Kind: target.Move, Operands: 2, Threads: row.threads, Eval: func(x *target.Exec) {
			x.Memory.Store(row.base|spillOffset(x), x.Values[0])
		}}
		restore := save
		restore.Eval = func(x *target.Exec) { x.Memory.Load(row.base|spillOffset(x), x.Values[0]) }
		for _, bank := range row.banks {
			for _, width := range []int{16, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 512, 1024} {
				name := "SI_SPILL_" + bank + strconv.Itoa(width)
				isa.Define(save, name+"_SAVE")
				isa.Define(restore, name+"_RESTORE")
			}
		}
	}
	isa.Define(target.Opcode{Kind: target.Copy, Eval: target.CopyValue, Operands: 2, Threads: target.AllThreads}, "WWM_COPY")
	isa.Define(target.Opcode{Kind: target.Move, Operands: 4, Threads: target.AllThreads, Eval: writeLane},
		"V_WRITELANE_B32", "V_WRITELANE_B32_vi", "V_WRITELANE_B32_gfx10", "SI_SPILL_S32_TO_VGPR")
	isa.Define(target.Opcode{Kind: target.Move, Operands: 3, Threads: target.Once, Eval: readLane},
		"V_READLANE_B32", "V_READLANE_B32_vi", "V_READLANE_B32_gfx10", "SI_RESTORE_S32_FROM_VGPR")
}

// spillOffset is that of the stack object of a spill pseudo, plus the immediate that a vector one has.
func spillOffset(x *target.Exec) uint64 {
	address := x.Address(1)
	for i := 2; i < explicit(x); i++ {
		if x.Instr.Ops[i].Kind == mir.Imm {
			address += uint64(x.Imm(i))
			break
		}
	}
	return address & 0xFFFF_FFFF
}

// SGPRs are spilled to single lanes of a VGPR, and far fewer than 64 threads run. So such a VGPR holds, in
// every thread, a handle that is copied and spilled like any value. It is poison, so nothing compares it.
// A handle names a record of eight handles, and each of those a record of eight lanes. Records never
// change. Where a handle is expected, any other value stands for a record that holds it eight times.
const (
	handleTag   = 0xA7 << 24
	handleIndex = 1<<24 - 1
	recordBytes = 8 * 4
)

// recordOf returns the address of the record that w names, if w is a handle.
func recordOf(w word.Word) (address uint64, ok bool) {
	return laneRecords + recordBytes*(w.Bits&handleIndex), w.Poison == 0xFFFF_FFFF && w.Bits&^handleIndex == handleTag
}

// entry returns entry k of what w stands for. It uses the def as a buffer.
func entry(x *target.Exec, w word.Word, k int) word.Word {
	address, ok := recordOf(w)
	if !ok {
		return w
	}
	x.Memory.Load(address+4*uint64(k), x.Values[0])
	return x.Get(0).Zext(32)
}

// withEntry returns the handle of a new record: what w stands for, with entry k replaced.
func withEntry(x *target.Exec, record target.Value, w word.Word, k int, value word.Word) word.Word {
	// Record 0 holds the index of the newest.
	counter := record.Slice(0, 4)
	x.Memory.Load(laneRecords, counter)
	index := uint64(1)
	if newest := counter.Word(); newest.Poison == 0 {
		index = newest.Bits%handleIndex + 1
	}
	counter.SetWord(word.Known(index))
	x.Memory.Store(laneRecords, counter)

	if address, ok := recordOf(w); ok {
		x.Memory.Load(address, record)
	} else {
		for i := range 8 {
			record.Slice(4*i, 4).SetWord(w)
		}
	}
	record.Slice(4*k, 4).SetWord(value)
	x.Memory.Store(laneRecords+recordBytes*index, record)
	return word.Word{Bits: handleTag | index, Poison: 0xFFFF_FFFF}
}

// writeLane takes a write to a constant lane for a spill. Any other is the program's own, and writes one thread.
func writeLane(x *target.Exec) {
	if x.Instr.Ops[2].IsReg() {
		x.Set(0, word.Choose(word.Equal(x.Get(2).Zext(6), word.Known(uint64(x.Thread)), 6), source(x, 1), x.Get(3)))
		return
	}
	if x.Instr.Ops[0].Kind == mir.Virt && x.Instr.Opcode != "SI_SPILL_S32_TO_VGPR" {
		x.Unsupported(2)
	}
	lane, before, record := x.Field(2, 64), x.Get(3).Zext(32), target.NewValue(recordBytes)
	if x.Instr.Ops[3].Has(mir.Undef) && x.InThread != nil { // a prologue says so on each of several writes
		held, _ := x.InThread(x.Thread, 3)
		before = held.Word()
	}
	group := withEntry(x, record, entry(x, before, lane/8), lane%8, source(x, 1))
	x.Set(0, withEntry(x, record, before, lane/8, group))
}

// readLane reads a spilled SGPR, or else a thread's value. The first thread that is on stands in for one that is not.
func readLane(x *target.Exec) {
	w, index := x.Get(1).Zext(32), x.Get(2).Zext(6)
	lane := int(index.Bits)
	if _, spilled := recordOf(w); spilled {
		w = entry(x, entry(x, w, lane/8), lane%8)
	} else if x.InThread != nil && !x.Instr.Ops[1].Has(mir.Undef) {
		if v, on := x.InThread(lane, 1); on {
			w = v.Word()
		}
	}
	w.Poison |= word.Derived(0, index).Poison
	x.Set(0, w)
}
