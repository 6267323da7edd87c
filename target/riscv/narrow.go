package riscv

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// Since LLVM 20 a general register has subregisters of 16 and 32 bits, with the same lane mask as the
// whole. So an allocator that splits a pair may name one of them where it means a half of the pair.
// That is harmless, since the copy becomes an ADDI, which moves the whole register.

// wholeHalves gives the half of a pair that holds each narrow subregister.
var wholeHalves = map[string]string{
	"sub_16": "sub_gpr_even", "sub_32": "sub_gpr_even",
	"sub_gpr_odd_then_sub_16": "sub_gpr_odd", "sub_gpr_odd_then_sub_32": "sub_gpr_odd",
}

func isNarrowCopy(in *mir.Instr) bool {
	isNarrow := func(o mir.Operand) bool {
		return wholeHalves[o.Sub] != "" || strings.HasPrefix(o.Text, "$x") && (strings.HasSuffix(o.Text, "_h") || strings.HasSuffix(o.Text, "_w"))
	}
	return (in.Opcode == "COPY" || in.Opcode == "PseudoMV_FPR16INX" || in.Opcode == "PseudoMV_FPR32INX") && len(in.Ops) > 1 && isNarrow(in.Ops[0]) && isNarrow(in.Ops[1])
}

// withWholeCopies returns an output whose copies between such subregisters name the whole registers.
func withWholeCopies(f *mir.Func) *mir.Func {
	if !slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool { return slices.ContainsFunc(b.Instrs, isNarrowCopy) }) {
		return f
	}
	f, regs := f.Clone(), f.VirtRegs()
	isOther := func(o mir.Operand) bool {
		return o.Kind == mir.Virt && !strings.HasPrefix(regs[o.Text].Class, "gprpair")
	}
	for in := range f.Instrs {
		if !isNarrowCopy(in) || slices.ContainsFunc(in.Ops[:2], isOther) {
			continue
		}
		for k := range 2 {
			if o := &in.Ops[k]; o.Kind == mir.Virt {
				o.Sub = wholeHalves[o.Sub]
			} else {
				o.Text, _, _ = strings.Cut(o.Text, "_")
			}
		}
	}
	return f
}
