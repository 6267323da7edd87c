package x86

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addAtomics adds the locked operations, which to one thread are plain loads and stores, and the fences.
func addAtomics(isa *target.ISA) {
	isa.Define(target.Opcode{Kind: target.Fence}, "MFENCE", "SFENCE", "OR32mi8Locked", "Int_MemBarrier")
	r := opcodes(isa)
	for _, n := range widths {
		addLocked(r, n)
		r.def(ofBits("XCHG#rm", n), ofBits("r# = t m#", n), func(x exec) {
			x.put(x.arg(1))
			x.store(x.pointer(2), x.arg(0), n/8)
		})
		r.def(ofBits("LXADD#", n), ofBits("r# = t m#", n), func(x exec) {
			old := x.arg(1)
			sum, flags := add(x, old, x.arg(0), word.Known(0), n)
			x.put(old)
			x.store(x.pointer(2), sum, n/8)
			x.setFlags(flags)
		})
		ax := gpr("a", n)
		r.touching(ax, ax).def(ofBits("LCMPXCHG#", n), ofBits("m# = t r#", n), func(x exec) {
			old := x.arg(0)
			_, flags := subtract(x, x.Fixed(ax, false).Word(), old, word.Known(0), n)
			x.put(word.Choose(flags.Shr(zeroFlag), x.arg(1), old))
			x.Fixed(ax, true).SetWord(old)
			x.setFlags(flags)
		})
	}
	addPairExchange(r, "LCMPXCHG8B", 32)
	addPairExchange(r, "LCMPXCHG16B", 64)
}

func addLocked(r row, n int) {
	for _, op := range binaryOps {
		if op.carries || op.flagsOnly {
			continue
		}
		name := ofBits("LOCK_"+op.name+"#", n)
		r.def(name+"mr", ofBits("m# = t r#", n), op.eval(n))
		for suffix := range strings.FieldsSeq(map[int]string{8: "mi", 16: "mi mi8", 32: "mi mi8", 64: "mi32 mi8"}[n]) {
			r.def(name+suffix, ofBits("m# = t i", n), op.eval(n))
		}
	}
	r.def(ofBits("LOCK_INC#m", n), ofBits("m# = t", n), step(add, n))
	r.def(ofBits("LOCK_DEC#m", n), ofBits("m# = t", n), step(subtract, n))
	if n == 8 {
		return
	}
	for _, op := range bitChanges {
		r.def(ofBits("LOCK_"+op.Name+"#m", n), ofBits("m# = t i", n), testBit(op.F, n))
		// The index is signed, and may lead out of the word at the address.
		r.def(ofBits("LOCK_"+op.Name+"_RM#rm", n), ofBits("= m# r#", n), func(x exec) {
			index := x.arg(1).Sext(n)
			addr := x.pointer(0) + x.Pointer(index.Sar(3))&^uint64(n/8-1)
			old, at := x.load(addr, n/8).Word(), index.And(word.Known(uint64(n-1)))
			bit := word.ShiftLeft(word.Known(1), at, n)
			x.compare(old.And(bit), word.Known(0), n)
			x.store(addr, op.F(old, bit, n), n/8)
			x.setFlags(flagAt(word.ShiftRight(old, at, n), carryFlag), parityFlag, overflowFlag, zeroFlag, signFlag)
		})
	}
}

// addPairExchange adds the compare and exchange of two words of n bits.
func addPairExchange(r row, name string, n int) {
	ax, bx, cx, dx := gpr("a", n), gpr("b", n), gpr("c", n), gpr("d", n)
	r.touching(ax+" "+bx+" "+cx+" "+dx, ax+" "+dx).def(name, ofBits("m# = t", 2*n), func(x exec) {
		v := x.value(0)
		low, high, expected := element(v, 0, n), element(v, 1, n), x.Fixed(ax, false).Word()
		x.compare(expected, low, n)
		same := word.Equal(low, expected, n).And(word.Equal(high, x.Fixed(dx, false).Word(), n))
		setElement(v, 0, n, word.Choose(same, x.Fixed(bx, false).Word(), low))
		setElement(v, 1, n, word.Choose(same, x.Fixed(cx, false).Word(), high))
		x.putValue(v)
		x.Fixed(ax, true).SetWord(low)
		x.Fixed(dx, true).SetWord(high)
		x.setFlags(flagAt(same, zeroFlag), carryFlag, parityFlag, overflowFlag, signFlag)
	})
}
