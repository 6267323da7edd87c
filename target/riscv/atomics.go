package riscv

import (
	"fmt"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// One thread runs, so an atomic access is a plain one and a conditional store always succeeds.

// An update is what an atomic instruction makes of the value in memory and its operand.
type update struct {
	// amo is its name in the instruction, or "", and pseudo that in the pseudo which becomes a loop.
	amo, pseudo string
	f           word.BinaryOp
}

var (
	swap    = update{"SWAP", "Swap", func(_, b word.Word, _ int) word.Word { return b }}
	add     = update{"ADD", "LoadAdd", word.Plus}
	sub     = update{"", "LoadSub", word.Minus}
	nand    = update{"", "LoadNand", func(a, b word.Word, _ int) word.Word { return a.And(b).Not() }}
	updates = []update{
		swap, add, sub, nand, {"AND", "LoadAnd", word.BitAnd}, {"OR", "LoadOr", word.BitOr}, {"XOR", "LoadXor", word.BitXor},
		{"MIN", "LoadMin", word.SignedMin}, {"MAX", "LoadMax", word.SignedMax}, {"MINU", "LoadUMin", word.UnsignedMin}, {"MAXU", "LoadUMax", word.UnsignedMax},
	}
)

// orderings are the endings for relaxed, acquire, release and both. The last was renamed in LLVM 22.
var orderings = []string{"", "_AQ", "_RL", "_AQ_RL", "_AQRL"}

// A cell is a place in memory that an instruction has loaded into its first result.
type cell struct {
	x    *target.Exec
	addr uint64
	size int
	// old is the value, with its sign extended to a whole register.
	old word.Word
}

func (i isa) loadCell(x *target.Exec, pointer, size int) cell {
	addr := i.address(x, pointer, word.Word{})
	return cell{x, addr, size, load(x, 0, addr, size, true).Zext(i.xlen)}
}

func (c cell) store(w word.Word) {
	c.x.Set(0, w)
	c.x.Memory.Store(c.addr, c.x.Values[0].Slice(0, c.size))
	c.x.Set(0, c.old)
}

// matches decides whether a compare-and-swap stores.
func matches(x *target.Exec, old, expected word.Word, n int) bool {
	x.Compare(old, expected, n)
	same := equal(old.Zext(n), expected.Zext(n), n)
	x.Require(word.Truth(same.Poison == 0 || !x.Input), "compares an undefined value in an atomic update")
	return same.Bits != 0
}

// valueAndPointer returns which of operands k and k+1 is which.
func valueAndPointer(x *target.Exec, k int) (value, pointer int) {
	if variantOf(x).addressFirst {
		return k + 1, k
	}
	return k, k + 1
}

// The pseudos give the old value, and have one or two scratch registers. Their last operand is the ordering.
const (
	loopResults = "early-clobber %d:x, early-clobber %t:x = # %p:x, "
	loopEnd     = "oneof(2 | 4 | 7)"
)

func (i isa) addAtomics() {
	for _, s := range sizeLetters {
		if 8*s.size <= i.xlen {
			i.addAtomicsOfSize(s.letter, s.size)
		}
	}
	i.addMaskedAtomics()
	i.Define(target.Opcode{Kind: target.Fence}, "FENCE", "FENCE_TSO")
}

func (i isa) addAtomicsOfSize(letter string, size int) {
	n := 8 * size
	// Bytes and halves need Zabha, which the check against real execution lacks.
	def := func(name, text string, eval func(*target.Exec)) {
		for _, ordering := range orderings {
			if ordering == "" && size >= 4 && name != "SC" { // SC fails without its LR
				i.add(unselected, name+"_"+letter, text, target.Opcode{Eval: eval})
			} else {
				i.Define(target.Opcode{Operands: countOperands(text), Eval: eval}, name+"_"+letter+ordering)
			}
		}
	}
	for _, u := range updates {
		apply := func(x *target.Exec, value, pointer int) {
			c := i.loadCell(x, pointer, size)
			c.store(u.f(c.old.Zext(n), x.Get(value).Zext(n), n))
		}
		if u.amo != "" {
			def("AMO"+u.amo, "%d:x = # %a:x, %p:x", func(x *target.Exec) {
				value, pointer := valueAndPointer(x, 1)
				apply(x, value, pointer)
			})
		}
		if name, loop := fmt.Sprint("PseudoAtomic", u.pseudo, n), func(x *target.Exec) { apply(x, 3, 2) }; size >= 4 && u.pseudo == nand.pseudo {
			i.add(unselected, name, loopResults+"%a:x, "+loopEnd, target.Opcode{Eval: loop})
		} else if size >= 4 && !strings.Contains(u.pseudo, "M") { // a minimum's loop compares whole registers
			i.Define(target.Opcode{Operands: 5, Eval: loop}, name)
		}
	}
	if size < 4 {
		return
	}
	def("LR", "%d:x = # %p:x", func(x *target.Exec) { i.loadCell(x, 1, size) })
	def("SC", "%d:x = # %a:x, %p:x", func(x *target.Exec) {
		value, pointer := valueAndPointer(x, 1)
		x.Memory.Store(i.address(x, pointer, word.Word{}), x.Values[value].Slice(0, size))
		x.Set(0, word.Word{})
	})
	i.add(unselected, fmt.Sprint("PseudoCmpXchg", n), loopResults+"%a:x, %b:x, "+loopEnd, target.Opcode{Compares: true, Eval: func(x *target.Exec) {
		if c := i.loadCell(x, 2, size); matches(x, c.old, x.Get(3), i.xlen) {
			c.store(x.Get(4))
		}
	}})
}

// addMaskedAtomics adds the pseudos that update the bits of a 32-bit word which a mask selects.
func (i isa) addMaskedAtomics() {
	for _, u := range []update{swap, add, sub, nand} {
		i.add(unselected, "PseudoMaskedAtomic"+u.pseudo+"32", loopResults+"%a:x, %m:x, "+loopEnd, target.Opcode{Eval: func(x *target.Exec) {
			c := i.loadCell(x, 2, 4)
			c.store(word.Blend(x.Get(4), u.f(c.old, x.Get(3), i.xlen), c.old))
		}})
	}
	for name, predicate := range target.Pairs("Max", "sge", "Min", "sle", "UMax", "uge", "UMin", "ule") {
		keeps, signed, text := word.Predicates[predicate], predicate[0] == 's', "early-clobber %d:x, early-clobber %t1:x, early-clobber %t2:x = # %p:x, %a:x, %m:x, "
		if signed {
			text += "%s:x, " // a shift that extends the sign of the selected bits
		}
		i.add(unselected, "PseudoMaskedAtomicLoad"+name+"32", text+loopEnd, target.Opcode{Compares: true, Eval: func(x *target.Exec) {
			c, value, mask := i.loadCell(x, 3, 4), x.Get(4), x.Get(5)
			part := c.old.And(mask)
			if signed {
				shift := x.Get(6).And(word.Known(uint64(i.xlen - 1)))
				part = word.ShiftArithmetic(word.ShiftLeft(part, shift, i.xlen), shift, i.xlen).Zext(i.xlen)
			}
			x.Compare(part, value, i.xlen)
			c.store(word.Choose(keeps(part, value, i.xlen), c.old, word.Blend(mask, value, c.old)))
		}})
	}
	i.add(unselected, "PseudoMaskedCmpXchg32", loopResults+"%a:x, %b:x, %m:x, "+loopEnd, target.Opcode{Compares: true, Eval: func(x *target.Exec) {
		if c, mask := i.loadCell(x, 2, 4), x.Get(5); matches(x, c.old.And(mask), x.Get(3), i.xlen) {
			c.store(word.Blend(mask, x.Get(4), c.old))
		}
	}})
}
