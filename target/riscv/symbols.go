package riscv

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// symbolPart returns what the target flag of operand k takes from its symbol's address.
func symbolPart(x *target.Exec, k int) word.Word {
	addr := x.Constant(k)
	switch flag(x, k) {
	case "riscv-hi", "riscv-tprel-hi":
		return addr.Add(word.Known(0x800)).Shr(12)
	case "riscv-lo", "riscv-tprel-lo":
		return addr.Sext(12)
	case "riscv-pcrel-lo": // it names the label of an AUIPC, which has given the whole address
		return word.Word{}
	}
	x.Unsupported(k)
	return word.Word{}
}

// flag returns the target flag of operand k, or "".
func flag(x *target.Exec, k int) string {
	if rest, ok := strings.CutPrefix(x.Instr.Ops[k].Text, "target-flags("); ok {
		name, _, _ := strings.Cut(rest, ")")
		return name
	}
	return ""
}

// addSymbols adds the opcodes that make addresses.
func (i isa) addSymbols() {
	def := func(operands int, value func(x *target.Exec) word.Word, names ...string) {
		i.Define(target.Opcode{Operands: operands, Eval: func(x *target.Exec) { x.Set(0, value(x)) }}, names...)
	}
	def(2, func(x *target.Exec) word.Word {
		switch flag(x, 1) {
		case "riscv-pcrel-hi", "riscv-tls-gd-hi":
			return x.Constant(1)
		case "riscv-got-hi", "riscv-tls-got-hi":
			return word.Known(target.GOTEntry(x.Constant(1).Bits))
		}
		x.Unsupported(1)
		return word.Word{}
	}, "AUIPC")
	def(2, func(x *target.Exec) word.Word { return x.Constant(1) }, "PseudoLLA", "PseudoLGA", "PseudoLA", "PseudoLA_TLS_IE", "PseudoLA_TLS_GD")
	def(3, func(x *target.Exec) word.Word { return get(x, 1).Shl(12).Sext(32).Add(get(x, 2)) }, "PseudoMovAddr")
	def(3, func(x *target.Exec) word.Word { return x.Get(1).Add(x.Get(2)) }, "PseudoAddTPRel")
}
