package aarch64

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// Memory has no tags here. The stores of tags are modelled for what else they do: they move a
// pointer, zero memory and change the flags.

// granule is how many bytes one tag covers.
const granule = 16

// zeroGranule is never written.
var zeroGranule = target.NewValue(granule)

func addTagging(isa *target.ISA) {
	for _, op := range []struct {
		name   string
		zeroed int
	}{{"STG", 0}, {"ST2G", 0}, {"STZG", granule}, {"STZ2G", 2 * granule}} {
		offset := target.Opcode{Operands: 3, Eval: func(x *target.Exec) { zero(x, x.Address(1)+uint64(granule*x.Imm(2)), op.zeroed) }}
		isa.Define(offset, op.name+"i", op.name+"Offset") // the second is its name before LLVM 17
		for before, when := range []string{"PostIndex", "PreIndex"} {
			isa.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) {
				step := uint64(granule * x.Imm(3))
				zero(x, x.Address(2)+uint64(before)*step, op.zeroed)
				x.Set(0, x.Get(2).Add(word.Known(step)))
			}}, op.name+when)
		}
	}
	storePair := func(x *target.Exec, first int, addr uint64) {
		x.Memory.Store(addr, x.Values[first])
		x.Memory.Store(addr+8, x.Values[first+1])
	}
	isa.Define(target.Opcode{Operands: 4, Eval: func(x *target.Exec) { storePair(x, 0, x.Address(2)+uint64(granule*x.Imm(3))) }}, "STGPi")
	for before, when := range []string{"post", "pre"} {
		isa.Define(target.Opcode{Operands: 5, Eval: func(x *target.Exec) {
			step := uint64(granule * x.Imm(4))
			storePair(x, 1, x.Address(3)+uint64(before)*step)
			x.Set(0, x.Get(3).Add(word.Known(step)))
		}}, "STGP"+when)
	}
	// The loop counts its first result down to zero, and leaves the flags of that.
	const largest = 1 << 20
	for zeroes, name := range []string{"STGloop", "STZGloop"} {
		isa.Define(target.Opcode{Operands: 4, AllImplicit: true, Eval: func(x *target.Exec) {
			addr, size := x.Address(3), x.Field(2, largest)
			zero(x, addr, zeroes*size)
			x.Set(0, word.Known(0))
			x.Set(1, word.Known(addr+uint64(size)))
			if len(x.Values) > 4 { // old releases do not list the flags
				x.Status(true).SetWord(word.Known(1<<flagZ | 1<<flagC))
			}
		}}, name, name+"_wback")
	}
}

func zero(x *target.Exec, addr uint64, bytes int) {
	for at := 0; at < bytes; at += granule {
		x.Memory.Store(addr+uint64(at), zeroGranule)
	}
}
