package riscv

import (
	"fmt"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// address returns operand k plus an offset.
func (i isa) address(x *target.Exec, k int, offset word.Word) uint64 {
	addr := x.Pointer(plus(get(x, k), offset, i.xlen).Zext(i.xlen))
	if x.Instr.Ops[k].Text == shadowStackPointer && variantOf(x).shadowStack {
		return target.SideTable + addr&0xFFFF
	}
	return addr
}

// load reads size bytes into operand k, and extends them to its size.
func load(x *target.Exec, k int, addr uint64, size int, signed bool) word.Word {
	v := x.Values[k].Slice(0, size)
	x.Memory.Load(addr, v)
	w := v.Word().Extend(8*size, signed)
	x.Set(k, w)
	return w
}

// sizeLetters name the sizes of integers in memory.
var sizeLetters = []struct {
	letter string
	size   int
}{{"B", 1}, {"H", 2}, {"W", 4}, {"D", 8}}

func (i isa) addMemory() {
	offset := func(x *target.Exec) uint64 { return i.address(x, 1, get(x, 2)) }
	shape := func(head, verb string, size int) string {
		return fmt.Sprintf("%s%%p:x, oneof(0 | 0 | 4 | 8 | -8 | 3) :: (%s (s%d), align 1)", head, verb, 8*size)
	}
	// A size of 0 stands for the whole register.
	move := func(stores bool, size int) target.Opcode {
		return target.Opcode{Kind: target.Move, Operands: 3, Eval: func(x *target.Exec) {
			v := x.Values[0]
			if size > 0 {
				v = v.Slice(0, size)
			}
			if stores {
				x.Memory.Store(offset(x), v)
			} else {
				x.Memory.Load(offset(x), v)
			}
		}}
	}
	both := func(feature, loadName, storeName, class string, size int) {
		i.add(feature, loadName, shape("%d:"+class+" = # ", "load", size), move(false, size))
		i.add(feature, storeName, shape("# %a:"+class+", ", "store", size), move(true, size))
	}
	for _, s := range sizeLetters {
		if 8*s.size == i.xlen {
			both("memory", "L"+s.letter, "S"+s.letter, "x", s.size)
			break
		}
		i.add("memory", "S"+s.letter, shape("# %a:x, ", "store", s.size), move(true, s.size))
		for _, unsigned := range []string{"", "U"} {
			i.add("memory", "L"+s.letter+unsigned, shape("%d:x = # ", "load", s.size), target.Opcode{Eval: func(x *target.Exec) {
				load(x, 0, offset(x), s.size, unsigned == "")
			}})
		}
	}
	both("memory", "FLW", "FSW", "f", 4)
	both("memory", "FLD", "FSD", "d", 8)
	i.Define(move(false, 0), "FLH", "PseudoRV32ZdinxLD", "LD_RV32")
	i.Define(move(true, 0), "FSH", "PseudoRV32ZdinxSD", "SD_RV32")
	i.addWholeVectors()
}

// addWholeVectors adds what copies and spills vector registers, their groups and their tuples.
func (i isa) addWholeVectors() {
	var copies, loads, stores []string
	for _, group := range []int{1, 2, 4, 8} {
		copies, stores = append(copies, fmt.Sprintf("VMV%dR_V", group)), append(stores, fmt.Sprintf("VS%dR_V", group))
		for element := range strings.FieldsSeq("8 16 32 64") {
			loads = append(loads, fmt.Sprintf("VL%dRE%s_V", group, element))
		}
		// Older releases copy with a pseudo.
		copies = append(copies, fmt.Sprintf("PseudoVMV%dR_V", group))
		for count := 2; count*group <= 8; count++ {
			loads, stores = append(loads, fmt.Sprintf("PseudoVRELOAD%d_M%d", count, group)), append(stores, fmt.Sprintf("PseudoVSPILL%d_M%d", count, group))
		}
	}
	def := func(eval func(*target.Exec), names []string) {
		i.Define(target.Opcode{Kind: target.Move, Operands: 2, Eval: eval}, names...)
	}
	def(target.CopyValue, copies)
	def(func(x *target.Exec) { x.Memory.Load(i.address(x, 1, word.Word{}), x.Values[0]) }, loads)
	def(func(x *target.Exec) { x.Memory.Store(i.address(x, 1, word.Word{}), x.Values[0]) }, stores)
}
