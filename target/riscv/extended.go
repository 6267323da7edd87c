package riscv

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// On RV64, an argument or a result that is signext or zeroext in the IR arrives sign-extended from 32
// bits. MIR does not say so, but riscv-opt-w-instrs knows it, and deletes sign extensions for it. So
// the input gets an instruction of our own that states the promise, after each copy of such a value.

// assumeExtended passes on the copy's virtual register. It also takes the number of the argument's register or 0 for a result.
const assumeExtended = "ASSUME_EXTENDED"

const firstArgument, argumentRegisters = 10, 8

func (i isa) addAssumptions() {
	i.Define(target.Opcode{Kind: target.Pseudo, Operands: 3, Compares: true, Eval: func(x *target.Exec) {
		a, n := x.Get(1), x.Field(2, 32)
		if x.Set(0, a); n != 0 && variantOf(x).extended>>n&1 == 0 {
			return
		}
		if x.Compare(a, a.Sext(32), 64); a != a.Sext(32) {
			x.Broken = "has a value that its attribute says is extended, and is not"
		}
	}}, assumeExtended)
}

// extendedArguments reads the parameters that start a function's attributes, and returns a bit for each
// register that holds an extended one. After a parameter whose registers depend on the ABI, any may.
func extendedArguments(attributes string) (registers uint32) {
	isExtended := func(text string) bool {
		return strings.Contains(text, " signext") || strings.Contains(text, " zeroext")
	}
	rest := strings.TrimPrefix(attributes, "(")
	for n := firstArgument; isExtended(rest); n++ {
		var parameter string
		parameter, rest = cutParameter(rest)
		typ, _, _ := strings.Cut(parameter, " ")
		bits, isInteger := target.Numbered(typ, "i", 65)
		switch {
		case !isInteger && typ != "ptr" || n >= firstArgument+argumentRegisters:
			return registers | ^uint32(0)<<n | (1<<firstArgument - 1) // fastcc goes on in lower registers
		case isInteger && (bits <= 32 && strings.Contains(parameter, " signext") || bits < 32 && isExtended(parameter)):
			registers |= 1 << n
		}
	}
	return registers
}

// cutParameter cuts a list at its first comma outside brackets.
func cutParameter(list string) (first, rest string) {
	depth := 0
	for at, c := range list {
		switch {
		case strings.ContainsRune("([{<", c):
			depth++
		case strings.ContainsRune(")]}>", c):
			depth--
		case c == ',' && depth == 0:
			return list[:at], strings.TrimSpace(list[at+1:])
		}
	}
	return list, ""
}

// withAssumptions states the promise for each argument, and each result of a direct call, that reaches
// a sign extension. A callee's attributes are not at hand, so each such result is taken to be extended.
func withAssumptions(f *mir.Func) *mir.Func {
	reaching := reachSignExtensions(f)
	if len(reaching) == 0 {
		return f
	}
	changed := f.Clone()
	added := false
	for bi, b := range changed.Blocks {
		var instrs []*mir.Instr
		var call *mir.Instr
		for _, in := range b.Instrs {
			if instrs = append(instrs, in); strings.HasPrefix(in.Opcode, "PseudoCALL") {
				call = in
			}
			if in.Opcode != "COPY" || len(in.Ops) < 2 || !reaching[in.Ops[0].Text] {
				continue
			}
			n, ok := target.Numbered(in.Ops[1].Text, "$x", 32)
			switch {
			case ok && n > 0 && call == nil && bi == 0:
			case ok && n == firstArgument && call != nil && len(call.Ops) > 0 && call.Ops[0].Kind == mir.Global:
				n = 0
			default:
				continue
			}
			ops := []mir.Operand{in.Ops[0], {Kind: mir.Virt, Text: in.Ops[0].Text}, {Kind: mir.Imm, Imm: int64(n)}}
			instrs, added = append(instrs, &mir.Instr{Opcode: assumeExtended, NumDefs: 1, Ops: ops, Line: in.Line}), true
		}
		b.Instrs = instrs
	}
	if !added {
		return f
	}
	return changed
}

// makesHighBits are common opcodes whose result is no more surely extended for their sources being so.
var makesHighBits = []string{"ADD", "ADDI", "SUB", "MUL", "SLL", "SLLI", "SRL", "SRLI"}

// reachSignExtensions returns the virtual registers whose being extended may make an "ADDIW reg, 0" needless.
func reachSignExtensions(f *mir.Func) map[string]bool {
	var work []string
	for in := range f.Instrs {
		if in.Opcode == "ADDIW" && len(in.Ops) > 2 && in.Ops[1].Kind == mir.Virt && in.Ops[2].Kind == mir.Imm && in.Ops[2].Imm == 0 {
			work = append(work, in.Ops[1].Text)
		}
	}
	if len(work) == 0 {
		return nil
	}
	sources := map[string][]string{}
	for in := range f.Instrs {
		isMove := in.Opcode == "ADDI" && len(in.Ops) > 2 && in.Ops[2].Imm == 0
		if in.NumDefs != 1 || in.Mem != "" || strings.HasSuffix(in.Opcode, "W") && !strings.HasPrefix(in.Opcode, "PseudoCC") || slices.Contains(makesHighBits, in.Opcode) && !isMove {
			continue
		}
		for _, o := range in.Ops[1:] {
			if o.Kind == mir.Virt {
				sources[in.Ops[0].Text] = append(sources[in.Ops[0].Text], o.Text)
			}
		}
	}
	reaching := map[string]bool{}
	for len(work) > 0 {
		reg := work[len(work)-1]
		if work = work[:len(work)-1]; !reaching[reg] {
			reaching[reg], work = true, append(work, sources[reg]...)
		}
	}
	return reaching
}
