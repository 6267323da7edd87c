package witness

import (
	"cmp"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A subject is a MIR function, with what all its liftings need to know. They do not change it.
type subject struct {
	target *target.Target
	code   *target.Code
	graph  mir.Graph
	// source is what the test's IR says of the function, if it has any.
	source mir.IRFunc
	// registers has each virtual register, and each run of physical ones that operands overlap in.
	registers []*register
	banks     []*bank
	// selections has the fragments that make each real opcode.
	selections map[string][]selection
}

// A register is a stretch of the target's register array that becomes one variable of IR.
type register struct {
	target.Span
	physical bool
	bank     string
	// generic is its type in generic MIR, if it has one.
	generic typ
	// readers are the blocks that read it.
	readers []int
}

// A bank is a kind of register that inline asm can ask for.
type bank struct {
	target.IRBank
	types []typ
	// holds is the target's name for the bank that llc then gives it.
	holds string
}

// isData reports whether an operand is a register that holds a program's value.
func isData(o *target.Operand) bool { return o.IsReg() && o.Loc != nil && o.Role == target.Data }

func newSubject(t *target.Target, c mir.Case, f *mir.Func) *subject {
	s := &subject{target: t, code: t.Resolve(f), graph: mir.NewGraph(f, t.IsBarrier), source: mir.ReadModule(c.File.IR).Funcs[f.Name()]}
	for _, b := range t.IR.Banks {
		if t.CPU(backend.CommandOf(c).CPU()).Can(b.Needs) {
			parsed := &bank{IRBank: b}
			for _, text := range b.Types {
				parsed.types = append(parsed.types, s.parseType(text))
			}
			s.banks = append(s.banks, parsed)
		}
	}
	virtuals := f.VirtRegs()
	var all []*register
	for i, b := range s.code.Blocks {
		for _, in := range b.Instrs {
			for k := range in.Operands {
				o := &in.Operands[k]
				if !isData(o) || in.IsDebug() {
					continue
				}
				spans := []target.Span{o.Whole}
				if o.Kind == mir.Phys {
					spans = o.Loc.Spans
				}
				for _, span := range spans {
					r := &register{Span: span, physical: o.Kind == mir.Phys, bank: o.Bank, generic: s.parseType(virtuals[o.Text].Type)}
					if o.IsUse() {
						r.readers = []int{i}
					}
					all = append(all, r)
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *register) int { return cmp.Compare(a.Off, b.Off) })
	for _, r := range all {
		if n := len(s.registers); n == 0 || s.registers[n-1].End() <= r.Off {
			s.registers = append(s.registers, r)
		} else {
			last := s.registers[n-1]
			last.Len, last.readers = max(last.End(), r.End())-last.Off, append(last.readers, r.readers...)
		}
	}
	return s
}

// registerAt returns the register that holds a span.
func (s *subject) registerAt(span target.Span) *register {
	i, _ := slices.BinarySearchFunc(s.registers, span.Off+1, func(r *register, end int) int { return cmp.Compare(r.End(), end) })
	return s.registers[i]
}
