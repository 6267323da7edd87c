package aarch64

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The thread pointer is 0 here, so the offset of a thread-local variable is its address.

const (
	pageMask   = 0xFFF
	stackGuard = "__stack_chk_guard"
)

// symbolAddress returns the address that operand i names: a symbol's, or that of its entry in the GOT.
func symbolAddress(x *target.Exec, i int) uint64 {
	addr := x.Constant(i).Bits
	if x.HasTargetFlag(i, "aarch64-got") {
		return target.GOTEntry(addr)
	}
	return addr
}

// loadedAddress is symbolAddress for ADRP and a literal load, which reach a thread-local variable's
// offset only through the GOT.
func loadedAddress(x *target.Exec, i int) uint64 {
	if x.HasTargetFlag(i, "aarch64-tls") {
		return target.GOTEntry(x.Constant(i).Bits)
	}
	return symbolAddress(x, i)
}

// addressPart returns the page of the address in operand i, or the offset in it, as its target flags say.
func addressPart(x *target.Exec, i int) word.Word {
	addr := symbolAddress(x, i)
	switch {
	case x.HasTargetFlag(i, "aarch64-pageoff"):
		addr &= pageMask
	case x.HasTargetFlag(i, "aarch64-page"), x.HasTargetFlag(i, "aarch64-hi12"):
		addr &^= pageMask
	default:
		x.Unsupported(i)
	}
	return word.Known(addr)
}

// halfword returns operand i of a MOVZ or a MOVK: an immediate, or 16 bits of an address.
func halfword(x *target.Exec, i int) word.Word {
	if x.Instr.Ops[i].Kind == mir.Imm {
		return x.Get(i)
	}
	for k, flag := range [...]string{"aarch64-g0", "aarch64-g1", "aarch64-g2", "aarch64-g3"} {
		if x.HasTargetFlag(i, flag) {
			return word.Known(symbolAddress(x, i) >> (16 * k) & 0xFFFF)
		}
	}
	x.Unsupported(i)
	return word.Word{}
}

// addSymbols adds the opcodes that make addresses.
func addSymbols(isa *target.ISA) {
	def := func(operands int, value func(x *target.Exec) word.Word, names ...string) {
		isa.Define(target.Opcode{Operands: operands, Eval: func(x *target.Exec) { x.Set(0, value(x)) }}, names...)
	}
	def(2, func(x *target.Exec) word.Word { return word.Known(loadedAddress(x, 1) &^ pageMask) }, "ADRP")
	def(2, func(x *target.Exec) word.Word { return word.Known(symbolAddress(x, 1)) }, "ADR")
	def(2, func(x *target.Exec) word.Word { return x.Constant(1) }, "LOADgot")
	def(3, func(x *target.Exec) word.Word { return addressPart(x, 1).Add(addressPart(x, 2)) },
		"MOVaddr", "MOVaddrBA", "MOVaddrCP", "MOVaddrEXT", "MOVaddrJT", "MOVaddrTLS")
	def(3, func(x *target.Exec) word.Word { return x.Get(1).Add(addressPart(x, 2)) }, "ADDlowTLS", "G_ADD_LOW")
	def(1, func(*target.Exec) word.Word { return word.Known(0) }, "MOVbaseTLS")
	for _, class := range []string{"W", "X", "S", "D", "Q"} {
		isa.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Memory.Load(loadedAddress(x, 1), x.Values[0]) }}, "LDR"+class+"l")
	}
	isa.Define(target.Opcode{Operands: 1, Eval: func(x *target.Exec) {
		if !strings.Contains(x.Instr.Mem, "@"+stackGuard) {
			x.Fault = "no semantics for a stack guard other than " + stackGuard
			return
		}
		x.Memory.Load(x.Symbol(stackGuard), x.Values[0])
	}}, "LOAD_STACK_GUARD")
	// This call of the dynamic linker gives a thread-local variable's offset, or that of the module's variables.
	isa.Define(target.Opcode{Operands: 1, Writes: []string{"$x0", "$x1", "$lr"}, Eval: func(x *target.Exec) {
		offset := x.Constant(0)
		if strings.HasSuffix(x.Instr.Ops[0].Text, "_TLS_MODULE_BASE_") {
			offset = word.Known(0)
		}
		x.Fixed("$x0", true).SetWord(offset)
	}}, "TLSDESC_CALLSEQ")
}
