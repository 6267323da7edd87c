package campaign

import (
	"slices"

	"mirfuzz/mir"
)

// traits are the things that can set a miscompile apart, the most telling first. Reduction removes all
// that a bug does not need, so the first trait that is left is the reduced test's shape. It is coarse on
// purpose: one bug has many minimal tests, which differ in their blocks, classes and subregisters.
var traits = []struct {
	name string
	in   func(*mir.Instr) bool
}{
	{"a debug value", (*mir.Instr).IsDebug},
	{"a bundle", func(in *mir.Instr) bool { return in.Bundled }},
	{"an identity copy", func(in *mir.Instr) bool {
		return in.Opcode == "COPY" && len(in.Ops) > 1 && in.Ops[0].Text == in.Ops[1].Text && in.Ops[0].Sub == in.Ops[1].Sub
	}},
	{"an early-clobber def", operand(func(o *mir.Operand) bool { return o.Has(mir.EarlyClobber) })},
	{"an undef read", operand(func(o *mir.Operand) bool { return o.IsUse() && o.Has(mir.Undef) })},
	{"an IMPLICIT_DEF", opcode("IMPLICIT_DEF", "G_IMPLICIT_DEF")},
}

// plain is the shape of a test that has none of the traits.
const plain = "plain code"

// traitsOf returns the traits of f in order, and plain last.
func traitsOf(f *mir.Func) []string {
	var names []string
	for _, t := range traits {
		for in := range f.Instrs {
			if t.in(in) {
				names = append(names, t.name)
				break
			}
		}
	}
	return append(names, plain)
}

func opcode(names ...string) func(*mir.Instr) bool {
	return func(in *mir.Instr) bool { return slices.Contains(names, in.Opcode) }
}

func operand(is func(*mir.Operand) bool) func(*mir.Instr) bool {
	return func(in *mir.Instr) bool {
		for i := range in.Ops {
			if is(&in.Ops[i]) {
				return true
			}
		}
		return false
	}
}
