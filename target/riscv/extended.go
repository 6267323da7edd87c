package riscv

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// On RV64, an argument or a result that is signext or zeroext in the IR arrives sign-extended from 32
// bits. MIR does not say so, but riscv-opt-w-instrs knows it, and deletes sign extensions for it. So
// the input gets an instruction of our own that states the promise, after each copy of such a value.

// assumeExtended passes on the copy's virtual register.
const assumeExtended = "ASSUME_EXTENDED"

const firstArgument, argumentRegisters = 10, 8

func (i isa) addAssumptions() {
	i.Define(target.Opcode{Kind: target.Pseudo, Operands: 2, Compares: true, Eval: func(x *target.Exec) {
		a := x.Get(1)
		x.Set(0, a)
		if x.Compare(a, a.Sext(32), 64); a != a.Sext(32) {
			x.Broken = "has a value that its attribute says is extended, and is not"
		}
	}}, assumeExtended)
}

// isExtended reports whether a value of an IR type with these attributes is sign-extended from 32 bits.
func isExtended(typ, attributes string) bool {
	bits, isInteger := target.Numbered(typ, "i", 33)
	return isInteger && (strings.Contains(attributes, " signext") || bits < 32 && strings.Contains(attributes, " zeroext"))
}

// returnsExtended reports whether a call's callee promises an extended result.
func returnsExtended(call *mir.Instr, m *mir.Module) bool {
	if len(call.Ops) == 0 || call.Ops[0].Kind != mir.Global {
		return false
	}
	words := m.Results[mir.SymbolName(withoutFlag(call.Ops[0]).Text)]
	return isExtended(words[strings.LastIndexByte(words, ' ')+1:], words)
}

// extendedArguments returns a bit for each register that surely holds an extended argument, and for each that may.
func extendedArguments(f *mir.Func, source mir.IRFunc) (sure, possible uint32) {
	sure = ^uint32(0)
	for _, floatBits := range floatArgumentSizes(f, source) {
		extended, unknown := assignArguments(source.Attributes, floatBits)
		sure, possible = sure&extended, possible|extended|unknown
	}
	return sure, possible
}

// floatArgumentSizes returns the widest float that goes in a floating-point register, for each ABI that f may have.
func floatArgumentSizes(f *mir.Func, source mir.IRFunc) []int {
	if n := slices.Index(cMasks, maskOfCalls(f)); n > 0 && source.Convention == "" {
		return []int{32 * (n - 1)}
	}
	arrives := func(suffix string) bool {
		return slices.ContainsFunc(f.Blocks[0].LiveIns, func(l mir.LiveIn) bool {
			return strings.HasPrefix(l.Reg, "$f") && strings.HasSuffix(l.Reg, suffix)
		})
	}
	switch {
	case arrives("_d"):
		return []int{64}
	case arrives("_f"):
		return []int{32, 64}
	}
	return []int{0, 32, 64}
}

var floatSizes = map[string]int{"half": 16, "bfloat": 16, "float": 32, "double": 64}

// assignArguments reads the parameters that start a function's attributes, and returns a bit for each
// register that holds an extended one. It follows only scalars of up to 64 bits in the first eight
// registers. If an extended parameter comes after those, unknown has the registers that it may be in.
func assignArguments(attributes string, floatBits int) (extended, unknown uint32) {
	rest, n, floats := strings.TrimPrefix(attributes, "("), firstArgument, 0
	for strings.Contains(rest, " signext") || strings.Contains(rest, " zeroext") {
		var parameter string
		parameter, rest = cutParameter(rest)
		typ, _, _ := strings.Cut(parameter, " ")
		_, isInteger := target.Numbered(typ, "i", 65)
		size, isFloat := floatSizes[typ]
		switch {
		case isFloat && size <= floatBits && floats < argumentRegisters:
			floats++
			continue
		case !isInteger && !isFloat && typ != "ptr" || n >= firstArgument+argumentRegisters:
			return extended, ^uint32(0)<<n | (1<<firstArgument - 1) // fastcc goes on in lower registers
		case isExtended(typ, parameter):
			extended |= 1 << n
		}
		n++
	}
	return extended, 0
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

// unknownArgumentField marks an input whose output has lost a sign extension of a register that may
// hold an extended argument.
const unknownArgumentField = "mayBeExtended"

func refuse(c *target.Code) error {
	if reg := c.Func.Get(unknownArgumentField); reg != "" {
		return fmt.Errorf("a sign extension is gone, and it is not known whether %s holds a signext argument", reg)
	}
	return nil
}

// withAssumptions states the promise for each extended argument and result that reaches a sign extension.
func withAssumptions(f, output *mir.Func, m *mir.Module) *mir.Func {
	reaching := reachSignExtensions(f)
	if len(reaching) == 0 {
		return f
	}
	sure, possible := extendedArguments(f, m.Funcs[f.Name()])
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
			isArgument := ok && n > 0 && call == nil && bi == 0
			switch {
			case isArgument && sure>>n&1 == 1, n == firstArgument && call != nil && returnsExtended(call, m):
				ops := []mir.Operand{in.Ops[0], {Kind: mir.Virt, Text: in.Ops[0].Text}}
				instrs, added = append(instrs, &mir.Instr{Opcode: assumeExtended, NumDefs: 1, Ops: ops, Line: in.Line}), true
			case isArgument && possible>>n&1 == 1 && countSignExtensions(output) < countSignExtensions(f):
				changed.Set(unknownArgumentField, in.Ops[1].Text)
				added = true
			}
		}
		b.Instrs = instrs
	}
	if !added {
		return f
	}
	return changed
}

func isSignExtension(in *mir.Instr) bool {
	return in.Opcode == "ADDIW" && len(in.Ops) > 2 && in.Ops[2].Kind == mir.Imm && in.Ops[2].Imm == 0
}

func countSignExtensions(f *mir.Func) (n int) {
	for in := range f.Instrs {
		if isSignExtension(in) {
			n++
		}
	}
	return n
}

// makesHighBits are common opcodes whose result is no more surely extended for their sources being so.
var makesHighBits = []string{"ADD", "ADDI", "SUB", "MUL", "SLL", "SLLI", "SRL", "SRLI"}

// reachSignExtensions returns the virtual registers whose being extended may make an "ADDIW reg, 0" needless.
func reachSignExtensions(f *mir.Func) map[string]bool {
	var work []string
	for in := range f.Instrs {
		if isSignExtension(in) && in.Ops[1].Kind == mir.Virt {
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
