package campaign

import (
	"regexp"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// traits are the things that can set one bug of a pass apart from another, the most telling first.
// Each names an instruction that has it, and gives "" for others. Reduction removes all that a bug
// does not need, so the first trait that is left is the reduced test's shape.
//
// They are coarse on purpose: one bug has many minimal tests, which differ in their blocks, classes
// and subregisters. Undefined values come late, since reduction itself puts them in place of others.
var traits = []func(s *subject, in *target.Instr) string{
	named("a debug value", (*mir.Instr).IsDebug),
	named("a bundle", func(in *mir.Instr) bool { return in.Bundled }),
	named("an identity copy", func(in *mir.Instr) bool {
		return in.Opcode == "COPY" && len(in.Ops) > 1 && in.Ops[0].Text == in.Ops[1].Text && in.Ops[0].Sub == in.Ops[1].Sub
	}),
	named("an early-clobber def", operand(func(o mir.Operand) bool { return o.Has(mir.EarlyClobber) })),
	named("a call", operand(func(o mir.Operand) bool { return o.Kind == mir.RegMask })),
	named("implicit operands on a copy", func(in *mir.Instr) bool { return in.Opcode == "COPY" && len(in.Ops) > 2 }),
	(*subject).overwritten,
	(*subject).rewritten,
	named("tied operands", operand(func(o mir.Operand) bool { return o.Tied != 0 })),
	named("SUBREG_TO_REG", opcode("SUBREG_TO_REG")),
	named("an undefined value", func(in *mir.Instr) bool {
		return opcode("IMPLICIT_DEF", "G_IMPLICIT_DEF")(in) || operand(func(o mir.Operand) bool { return o.IsUse() && o.Has(mir.Undef) })(in)
	}),
	(*subject).expanded,
	named("INSERT_SUBREG", opcode("INSERT_SUBREG")),
	named("REG_SEQUENCE", opcode("REG_SEQUENCE")),
	named("a PHI", (*mir.Instr).IsPHI),
}

// plain is the shape of a test that has none of the traits.
const plain = "plain code"

// A subject is a function whose traits are wanted.
type subject struct {
	*target.Code
	// change is, for each stem of an opcode, how many more the output has. It is nil if there is no output.
	change map[string]int
}

// traitsOf returns the traits of a function in order, and plain last. What the passes made of it may be nil.
func traitsOf(t *target.Target, f, output *mir.Func) []string {
	s := &subject{Code: t.Resolve(f)}
	if output != nil {
		s.change = map[string]int{}
		for in := range f.Instrs {
			s.change[stem(in.Opcode)]--
		}
		for in := range output.Instrs {
			s.change[stem(in.Opcode)]++
		}
	}
	var names []string
	for _, trait := range traits {
		// The last instruction is the one nearest to the observer.
		for _, b := range slices.Backward(s.Blocks) {
			for i := range slices.Backward(b.Instrs) {
				if name := trait(s, &b.Instrs[i]); name != "" && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return append(names, plain)
}

// overwritten names a copy from a physical register that is written again later in its block.
func (s *subject) overwritten(in *target.Instr) string {
	if in.Opcode != "COPY" || len(in.Ops) < 2 || in.Ops[0].Kind != mir.Virt || in.Ops[1].Kind != mir.Phys || in.Operands[1].Loc == nil {
		return ""
	}
	for _, b := range s.Blocks {
		at := slices.Index(b.Block.Instrs, in.Instr)
		for i := at + 1; at >= 0 && i < len(b.Instrs); i++ {
			if slices.ContainsFunc(b.Instrs[i].Operands, func(o target.Operand) bool {
				return o.IsDef() && o.Loc != nil && target.Overlap(o.Loc.Spans, in.Operands[1].Loc.Spans)
			}) {
				return "a physical register that is copied and then overwritten"
			}
		}
	}
	return ""
}

// rewritten names an operation on registers that the passes have replaced.
func (s *subject) rewritten(in *target.Instr) string {
	computes := in.Op != nil && (in.Op.Kind == target.Real || strings.HasPrefix(in.Opcode, "G_") && in.Op.Kind == target.Pseudo)
	reads := operand(func(o mir.Operand) bool { return o.IsUse() && !o.Has(mir.Implicit) })(in.Instr)
	if name := stem(in.Opcode); computes && reads && s.change[name] < 0 {
		return name
	}
	return ""
}

// expanded names the bank of a physical copy that has become real instructions.
func (s *subject) expanded(in *target.Instr) string {
	if in.Opcode != "COPY" || s.HasVirtual || len(in.Operands) == 0 || s.change["COPY"] >= 0 {
		return ""
	}
	for _, n := range s.change {
		if n > 0 {
			return "a copy to " + in.Operands[0].Bank
		}
	}
	return ""
}

// variant is what follows the operation in an opcode: "_F32_e64" in V_MAC_F32_e64, "Wrr" in ADDWrr.
var variant = regexp.MustCompile(`(_[A-Z]?\d|_?[WX]?[a-z]).*`)

func stem(opcode string) string { return variant.ReplaceAllString(opcode, "") }

func named(name string, has func(*mir.Instr) bool) func(*subject, *target.Instr) string {
	return func(_ *subject, in *target.Instr) string {
		if has(in.Instr) {
			return name
		}
		return ""
	}
}

func opcode(names ...string) func(*mir.Instr) bool {
	return func(in *mir.Instr) bool { return slices.Contains(names, in.Opcode) }
}

func operand(is func(mir.Operand) bool) func(*mir.Instr) bool {
	return func(in *mir.Instr) bool { return slices.ContainsFunc(in.Ops, is) }
}
