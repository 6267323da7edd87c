package target

import (
	"strings"

	"mirfuzz/target/word"
)

func addGenericMemory(t *ISA) {
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { x.Set(0, word.Known(x.Address(1))) }}, "G_FRAME_INDEX")
	// indexed writes the new pointer to operand i, and returns the address to access.
	indexed := func(x *Exec, i int) uint64 {
		moved := x.Typed(2, 0).Add(x.Typed(3, 0))
		if x.Set(i, moved); x.Imm(4) != 0 {
			return x.Pointer(moved)
		}
		return x.Address(2)
	}
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { x.Memory.Store(x.Address(1), x.accessed(0)) }}, "G_STORE")
	t.Generic(Opcode{Operands: 5, Eval: func(x *Exec) { x.Memory.Store(indexed(x, 0), x.accessed(1)) }}, "G_INDEXED_STORE")
	for _, name := range []string{"LOAD", "ZEXTLOAD", "SEXTLOAD"} {
		load := func(x *Exec, addr uint64) {
			v := x.accessed(0)
			if x.Memory.Load(addr, v); name != "LOAD" {
				w := v.Word().Extend(min(8*len(v.Bits), 64), name == "SEXTLOAD")
				x.FillTyped(0, func(int) word.Word { return w })
			}
		}
		t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { load(x, x.Address(1)) }}, "G_"+name)
		t.Generic(Opcode{Operands: 5, Eval: func(x *Exec) { load(x, indexed(x, 1)) }}, "G_INDEXED_"+name)
	}
}

// accessed returns the bytes of operand i that its memory operand covers: "(load (s16))", or
// "(load 2)" before LLVM 13. Only a scalar may be wider than that, and nothing may end within a byte.
func (x *Exec) accessed(i int) Value {
	_, rest, _ := strings.Cut(strings.Replace(x.Instr.Mem, "store ", "load ", 1), "load ")
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "unordered "), "monotonic ") // to one thread these are plain
	bits := 0
	if typ, ok := strings.CutPrefix(rest, "("); ok {
		typ, _, _ = strings.Cut(typ, ")")
		elems, each := parseType(typ, func(int) int { return x.Instr.Operands[i].Bits })
		bits = elems * each
	} else if end := strings.IndexAny(rest, " ,)"); end > 0 {
		bytes, _ := Numbered(rest[:end], "", maxTypeBytes)
		bits = 8 * bytes
	}
	o := &x.Instr.Operands[i]
	if bits == 0 || (bits|o.Bits)%8 != 0 || bits > x.totalBits(i) || o.Elems > 1 && bits != x.totalBits(i) || strings.Contains(x.Instr.Mem, "!range") {
		x.Fault = "no semantics for the memory operand of " + x.Instr.Opcode
	}
	return x.Values[i].Slice(0, bits/8)
}
