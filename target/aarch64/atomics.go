package aarch64

import (
	"strconv"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// One thread runs, so an atomic access is a plain one and an exclusive store always succeeds.

// A width is how many bytes of a general register an opcode uses, with the letter that says so.
type width struct {
	letter, class string
	size          int
}

var widths = []width{{"B", "w", 1}, {"H", "w", 2}, {"W", "w", 4}, {"X", "x", 8}}

// orderings are the letters for relaxed, acquire, release and both.
var orderings = []string{"", "A", "L", "AL"}

func (w width) load() access  { return access{scaled: "LD", class: w.class, size: w.size} }
func (w width) store() access { return access{scaled: "ST", class: w.class, size: w.size} }

func addAtomics(isa *target.ISA) {
	for _, w := range widths {
		addOrdered(isa, w)
		addUpdates(isa, w)
		if w.size >= 4 {
			addAtomicPairs(isa, w)
		}
	}
	// The third result is a scratch register. The expansion stores the old value back if it differs.
	for _, ordering := range []string{"", "_ACQUIRE", "_RELEASE", "_MONOTONIC"} {
		const text = "early-clobber %d:x, early-clobber %e:x, early-clobber %t:w = # %p:xsp, %a:x, %b:x, %f:x, %g:x, implicit-def dead $nzcv"
		define(isa, "CMP_SWAP_128"+ordering, text, func(x *target.Exec) {
			addr, first := x.Address(3), 0
			x.Memory.Load(addr, x.Values[0])
			x.Memory.Load(addr+8, x.Values[1])
			if equalHalves(x, x.Get(0), x.Get(1), x.Get(4), x.Get(5), 64) {
				first = 6
			}
			x.Memory.Store(addr, x.Values[first])
			x.Memory.Store(addr+8, x.Values[first+1])
		})
	}
	isa.Define(target.Opcode{Kind: target.Fence}, "DMB", "DSB", "ISB")
	isa.Define(target.Opcode{Kind: target.Ignored}, "CLREX")
}

// equalHalves compares two values that have two halves each.
func equalHalves(x *target.Exec, low, high, otherLow, otherHigh word.Word, n int) bool {
	return equal(x, low, otherLow, n) && equal(x, high, otherHigh, n)
}

// equal decides whether a compare-and-swap stores.
func equal(x *target.Exec, old, expected word.Word, n int) bool {
	x.Compare(old, expected, n)
	same := isZero(old.Xor(expected).Zext(n))
	x.Require(word.Truth(same.Poison == 0 || !x.Input), "compares an undefined value in an atomic update")
	return same.Bits != 0
}

// addOrdered adds the loads and stores that acquire, release or are exclusive.
func addOrdered(isa *target.ISA, w width) {
	load, store := w.load(), w.store()
	for _, name := range []string{"LDAR", "LDAPR", "LDXR", "LDAXR"} {
		define(isa, name+w.letter, load.shape("%p:xsp", "d"), func(x *target.Exec) { load.transfer(x, 0, x.Address(1)) })
	}
	define(isa, "STLR"+w.letter, store.shape("%p:xsp", "d"), func(x *target.Exec) { store.transfer(x, 0, x.Address(1)) })
	for _, name := range []string{"STXR", "STLXR"} {
		text := "%t:" + w.class + " = LDXR" + w.letter + " %p:xsp\nearly-clobber %e:w = " + store.shape("%p", "d")
		define(isa, name+w.letter, text, func(x *target.Exec) {
			store.transfer(x, 1, x.Address(2))
			x.Set(0, word.Known(0))
		})
	}
	loadName := "LDAPUR" + w.letter + "i"
	if w.size == 4 {
		loadName = "LDAPURi"
	}
	for name, a := range map[string]access{loadName: load, "STLUR" + w.letter + "i": store} {
		define(isa, name, a.shape("%p:xsp, oneof(-8 | 16)", "d"), func(x *target.Exec) { a.transfer(x, 0, x.Address(1)+uint64(x.Imm(2))) })
	}
}

// addUpdates adds the opcodes that read, change and write memory. Their result is the old value.
func addUpdates(isa *target.ISA, w width) {
	load, store, n := w.load(), w.store(), 8*w.size
	result, value := "%d:"+w.class, "%a:"+w.class
	for _, op := range []word.NamedOp{
		{Name: "LDADD", F: word.Plus}, {Name: "LDCLR", F: word.AndNot}, {Name: "LDEOR", F: word.BitXor}, {Name: "LDSET", F: word.BitOr},
		{Name: "LDSMAX", F: word.SignedMax}, {Name: "LDSMIN", F: word.SignedMin}, {Name: "LDUMAX", F: word.UnsignedMax}, {Name: "LDUMIN", F: word.UnsignedMin},
		{Name: "SWP", F: func(_, b word.Word, _ int) word.Word { return b }},
	} {
		for _, ordering := range orderings {
			define(isa, op.Name+ordering+w.letter, result+" = # "+value+", %p:xsp", func(x *target.Exec) {
				addr := x.Address(2)
				load.transfer(x, 0, addr)
				old := x.Get(0)
				x.Set(0, op.F(old, x.Get(1).Zext(n), n))
				store.transfer(x, 0, addr)
				x.Set(0, old)
			})
		}
	}
	swap := func(pointer, expected, replacement int) func(*target.Exec) {
		return func(x *target.Exec) {
			addr := x.Address(pointer)
			load.transfer(x, 0, addr)
			if equal(x, x.Get(0), x.Get(expected), n) {
				store.transfer(x, replacement, addr)
			}
		}
	}
	for _, ordering := range orderings {
		define(isa, "CAS"+ordering+w.letter, result+" = # %d, "+value+", %p:xsp", swap(3, 1, 2))
	}
	text := "early-clobber " + result + ", early-clobber %t:w = # %p:xsp, " + value + ", %b:" + w.class + ", implicit-def dead $nzcv"
	define(isa, "CMP_SWAP_"+strconv.Itoa(n), text, swap(2, 3, 4))
}

func addAtomicPairs(isa *target.ISA, w width) {
	load, store := w.load(), w.store()
	for _, name := range []string{"LDXP", "LDAXP"} {
		define(isa, name+w.letter, load.shape("%p:xsp", "d", "e"), func(x *target.Exec) {
			load.transfer(x, 0, x.Address(2))
			load.transfer(x, 1, x.Address(2)+uint64(w.size))
		})
	}
	for _, name := range []string{"STXP", "STLXP"} {
		text := named("LDXP"+w.letter, load.shape("%p:xsp", "t1", "t2")) + "\nearly-clobber %f:w = " + store.shape("%p", "d", "e")
		define(isa, name+w.letter, text, func(x *target.Exec) {
			store.transfer(x, 1, x.Address(3))
			store.transfer(x, 2, x.Address(3)+uint64(w.size))
			x.Set(0, word.Known(0))
		})
	}
	pair := w.class + w.class
	for _, ordering := range orderings {
		define(isa, "CASP"+ordering+w.letter, "%d:"+pair+" = # %d, %a:"+pair+", %p:xsp", func(x *target.Exec) {
			addr := x.Address(3)
			x.Memory.Load(addr, x.Values[0])
			if equalHalves(x, x.Elem(0, 0, w.size), x.Elem(0, 1, w.size), x.Elem(1, 0, w.size), x.Elem(1, 1, w.size), 8*w.size) {
				x.Memory.Store(addr, x.Values[2])
			}
		})
	}
}
