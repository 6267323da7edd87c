package target

import (
	"strings"

	"mirfuzz/target/word"
)

func addGenericMemory(t *ISA) {
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { x.Set(0, word.Known(x.Address(1))) }}, "G_FRAME_INDEX")
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) {
		if strings.HasPrefix(x.Instr.Ops[1].Text, "target-flags") { // a part of an address, or one to load it from
			x.Unsupported(1)
		}
		x.Set(0, x.Constant(1))
	}}, "G_GLOBAL_VALUE", "G_JUMP_TABLE", "G_BLOCK_ADDR", "G_CONSTANT_POOL")
	addGenericBlocks(t)
	// indexed writes the new pointer to operand i, and returns the address to access.
	indexed := func(x *Exec, i int) uint64 {
		moved := x.Typed(2, 0).Add(x.Typed(3, 0))
		if x.Set(i, moved); x.Imm(4) != 0 {
			return x.Pointer(moved)
		}
		return x.Address(2)
	}
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { x.store(x.Address(1), 0) }}, "G_STORE")
	t.Generic(Opcode{Operands: 5, Eval: func(x *Exec) { x.store(indexed(x, 0), 1) }}, "G_INDEXED_STORE")
	for _, name := range []string{"LOAD", "ZEXTLOAD", "SEXTLOAD"} {
		load := func(x *Exec, addr uint64) {
			v, bits := x.accessed(0)
			if x.Memory.Load(addr, v); bits == 1 {
				x.assume(v.Word(), v.Word().Zext(1), 8)
			}
			if name != "LOAD" {
				w := v.Word().Extend(min(bits, 64), name == "SEXTLOAD")
				x.FillTyped(0, func(int) word.Word { return w })
			}
		}
		t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { load(x, x.Address(1)) }}, "G_"+name)
		t.Generic(Opcode{Operands: 5, Eval: func(x *Exec) { load(x, indexed(x, 1)) }}, "G_INDEXED_"+name)
	}
}

// store writes operand i to memory. One bit takes a byte, whose other bits are zero.
func (x *Exec) store(addr uint64, i int) {
	v, bits := x.accessed(i)
	if bits == 1 {
		v = booleanBytes[v.Bits[0]&1|v.Poison[0]&1<<1]
	}
	x.Memory.Store(addr, v)
}

// booleanBytes are 0 and 1, and the two with that bit undefined. They are never written.
var booleanBytes = [...]Value{{[]byte{0}, []byte{0}}, {[]byte{1}, []byte{0}}, {[]byte{0}, []byte{0xFF}}, {[]byte{1}, []byte{0xFF}}}

// accessed returns the bytes of operand i that its memory operand covers, and how many bits that is.
// Only a scalar may be wider than its access, and only a single bit may end within a byte.
func (x *Exec) accessed(i int) (v Value, bits int) {
	o := &x.Instr.Operands[i]
	bits = accessedBits(x.Instr.Mem, o.Bits)
	wholeBytes := bits > 0 && (bits|o.Bits)%8 == 0 && bits <= x.totalBits(i) && (o.Elems == 1 || bits == x.totalBits(i))
	if !wholeBytes && (bits != 1 || o.Elems != 1) {
		x.Fault = "no semantics for the memory operand of " + x.Instr.Opcode
		return Value{}, 0
	}
	return x.Values[i].Slice(0, (bits+7)/8), bits
}

// accessedBits reads the size in "(volatile load (s16) from %ir.p)", or in "(load 2)" as it was before
// LLVM 13. It runs at each access, so it reads no more of the text than that.
func accessedBits(mem string, pointerBits int) int {
	for i := 0; i+2 < len(mem); i++ {
		switch c := mem[i+1]; {
		case mem[i] != ' ':
		case c == '(' && !strings.HasPrefix(mem[i+2:], "load") && !strings.HasPrefix(mem[i+2:], "store"):
			typ, _, _ := strings.Cut(mem[i+2:], ")")
			elems, each := parseType(typ, func(int) int { return pointerBits })
			return elems * each
		case '0' <= c && c <= '9':
			digits := mem[i+1:]
			bytes, _ := Numbered(digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789"))], "", maxTypeBytes)
			return 8 * bytes
		}
	}
	return 0
}

// maxBlock is the most bytes that one instruction copies or sets. llc calls the C library for more.
const maxBlock = 1 << 12

// addGenericBlocks adds the opcodes that copy and fill memory.
func addGenericBlocks(t *ISA) {
	// block returns room for as many bytes as operand i says.
	block := func(x *Exec, i int) Value {
		size := x.Typed(i, 0)
		if strings.Contains(x.Instr.Mem, "volatile") {
			x.Fault = "no semantics for a volatile " + x.Instr.Opcode
		}
		x.Require(word.Truth(size.Bits <= maxBlock, size), "reaches more memory than is modelled")
		return NewValue(int(min(size.Bits, maxBlock)))
	}
	for _, name := range []string{"G_MEMCPY", "G_MEMCPY_INLINE", "G_MEMMOVE"} {
		t.Generic(Opcode{Operands: 3, Eval: func(x *Exec) {
			to, from, v := x.Address(0), x.Address(1), block(x, 2)
			if n := uint64(len(v.Bits)); name != "G_MEMMOVE" && to != from {
				x.demand(word.Truth(to-from >= n && from-to >= n), "copies between blocks that overlap")
			}
			x.Memory.Load(from, v)
			x.Memory.Store(to, v)
		}}, name)
	}
	t.Generic(Opcode{Operands: 3, Eval: func(x *Exec) {
		v, w := block(x, 2), x.Typed(1, 0)
		for i := range v.Bits {
			v.Bits[i], v.Poison[i] = byte(w.Bits), byte(w.Poison)
		}
		x.Memory.Store(x.Address(0), v)
	}}, "G_MEMSET")
	t.Generic(Opcode{Operands: 2, Eval: func(x *Exec) { x.Memory.Store(x.Address(0), block(x, 1)) }}, "G_BZERO")
}

// addGenericAtomics adds the opcodes that read, change and write memory. Their result is the old value.
func addGenericAtomics(t *ISA) {
	t.Define(Opcode{Kind: Fence}, "G_FENCE")
	// old loads the result, and returns its bytes and its value.
	old := func(x *Exec, addr uint64) (v Value, w word.Word, bits int) {
		if v, bits = x.accessed(0); bits > 64 || x.Instr.Operands[0].Elems > 1 {
			x.Unsupported(0)
		}
		x.Memory.Load(addr, v)
		return v, v.Word(), min(max(bits, 1), 64)
	}
	update := func(name string, f func(x *Exec, a, b word.Word, n int) word.Word) {
		t.Generic(Opcode{Operands: 3, Eval: func(x *Exec) {
			v, w, n := old(x, x.Address(1))
			v.SetWord(f(x, w, x.Typed(2, 0).Zext(n), n))
			x.Memory.Store(x.Address(1), v)
			v.SetWord(w)
		}}, "G_ATOMICRMW_"+name)
	}
	for name, f := range map[string]word.BinaryOp{
		"ADD": word.Plus, "SUB": word.Minus, "AND": word.BitAnd, "OR": word.BitOr, "XOR": word.BitXor,
		"MAX": word.SignedMax, "MIN": word.SignedMin, "UMAX": word.UnsignedMax, "UMIN": word.UnsignedMin,
		"XCHG": func(_, b word.Word, _ int) word.Word { return b },
		"NAND": func(a, b word.Word, _ int) word.Word { return a.And(b).Not() },
	} {
		update(name, func(_ *Exec, a, b word.Word, n int) word.Word { return f(a, b, n) })
	}
	for name, op := range Pairs("FADD", "FADD", "FSUB", "FSUB", "FMAX", "FMAXNUM", "FMIN", "FMINNUM") {
		update(name, floatOps[op])
	}
	for name, results := range map[string]int{"G_ATOMIC_CMPXCHG": 1, "G_ATOMIC_CMPXCHG_WITH_SUCCESS": 2} {
		t.Generic(Opcode{Operands: results + 3, Compares: true, Eval: func(x *Exec) {
			v, w, n := old(x, x.Address(results))
			expected := x.Typed(results+1, 0).Zext(n)
			same := word.Equal(w, expected, n)
			x.Compare(w, expected, n)
			x.demand(word.Truth(same.Poison == 0), "compares an undefined value in an atomic update")
			if same.Bits != 0 {
				x.Memory.Store(x.Address(results), x.Values[results+2].Slice(0, len(v.Bits)))
			}
			if results == 2 {
				x.Set(1, same)
			}
		}}, name)
	}
}
