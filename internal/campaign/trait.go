package campaign

import (
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A scope says which failures of one pass have the same cause if their reduced tests share a trait.
type scope int

const (
	// groupsNothing traits only tell one miscompile from another.
	groupsNothing scope = iota
	// groupsBadCode traits give one cause to miscompiles, lints and the verifier's errors.
	groupsBadCode
	// groupsAll traits give one cause to those, and to crashes and assertions too.
	groupsAll
)

// A trait is something in a test that can set one bug of a pass apart from another.
type trait struct {
	// name is "" if find gives it.
	name  string
	scope scope
	// passes are those for which it counts, or nil for all. In others it is as a rule only a means to an
	// end: a call is one of many ways to force a spill.
	passes []string
	// find returns "" for an instruction that does not have the trait.
	find func(s *subject, in *target.Instr) string
	// remove takes the trait out of a function. A trait that reduction brings in wherever it can has one,
	// and counts only if the failure then goes away.
	remove func(*mir.Func)
}

func (t trait) removedBy(remove func(*mir.Func)) trait {
	t.remove = remove
	return t
}

func is(name string, sc scope, passes string, has func(*subject, *target.Instr) bool) trait {
	return trait{name: name, scope: sc, passes: strings.Fields(passes), find: func(s *subject, in *target.Instr) string {
		if has(s, in) {
			return name
		}
		return ""
	}}
}

// traits are in order, the most specific first. Reduction removes all that a bug does not need, so the
// first trait that is left describes the bug. The names are part of findings' IDs and of --known lists, and must not change.
//
// They are coarse on purpose: one bug has many minimal tests, which differ in their blocks, classes
// and subregisters. Undefined values come late, since reduction itself puts them in place of others.
var traits = []trait{
	is("a debug value", groupsBadCode, "", func(_ *subject, in *target.Instr) bool { return in.IsDebug() }),
	is("a bundle", groupsBadCode, "", func(_ *subject, in *target.Instr) bool { return in.Bundled }),
	is("an identity copy", groupsAll, "register-coalescer", identityCopy),
	is("overlapping physical registers", groupsAll, "livevars", (*subject).overlaps),
	is("a physical register that is copied and then overwritten", groupsBadCode, "register-coalescer peephole-opt machine-sink", (*subject).overwritten),
	is("IMPLICIT_DEF and subregisters", groupsAll, "register-coalescer", func(s *subject, in *target.Instr) bool {
		return in.Opcode == "IMPLICIT_DEF" && s.has(operand(func(o mir.Operand) bool { return o.Sub != "" }))
	}).removedBy(defineOpaquely),
	is("a partial def from a physical register", groupsBadCode, "machine-scheduler", func(s *subject, in *target.Instr) bool {
		return partialDef(s, in) && in.Opcode == "COPY" && len(in.Ops) > 1 && in.Ops[1].Kind == mir.Phys
	}),
	is("a partial def", groupsBadCode, "machine-scheduler greedy", partialDef),
	is("part of a constant", groupsBadCode, "si-fold-operands twoaddressinstruction peephole-opt", (*subject).readsPartOfConstant),
	is("an early-clobber def", groupsBadCode, "", flagged(mir.EarlyClobber)),
	is("tied operands", groupsBadCode, "regallocfast twoaddressinstruction machine-cp", tied),
	is("a dead flag", groupsBadCode, "peephole-opt machine-cse machine-sink virtregrewriter", flagged(mir.Dead)),
	is("a kill flag", groupsBadCode, "peephole-opt machine-cse machine-sink si-fold-operands", flagged(mir.Killed)),
	is("implicit operands on a copy", groupsBadCode, "", func(_ *subject, in *target.Instr) bool { return in.Opcode == "COPY" && len(in.Ops) > 2 }),
	is("a copy of an undef operand", groupsBadCode, "peephole-opt machine-cse machine-sink si-fold-operands machine-cp", func(_ *subject, in *target.Instr) bool {
		return in.Opcode == "COPY" && len(in.Ops) > 1 && in.Ops[1].Has(mir.Undef)
	}),
	is("an undef operand that has no def", groupsAll, "peephole-opt machine-cse machine-sink early-machinelicm si-fold-operands", func(s *subject, in *target.Instr) bool {
		return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return lacksDef(s.Func, o) })
	}).removedBy(supplyDefs),
	is("a comparison of a subregister", groupsNothing, "peephole-opt", func(s *subject, in *target.Instr) bool {
		return in.Op != nil && in.Op.Kind == target.Real && in.NumDefs == 0 && operand(func(o mir.Operand) bool { return o.Sub != "" })(s, in)
	}),
	is("a partial IMPLICIT_DEF", groupsNothing, "regallocfast", func(s *subject, in *target.Instr) bool { return in.Opcode == "IMPLICIT_DEF" && partialDef(s, in) }),
	is("a call", groupsNothing, "", operand(func(o mir.Operand) bool { return o.Kind == mir.RegMask })),
	{find: func(s *subject, in *target.Instr) string { return s.rewritten(in, false) }},
	{find: func(s *subject, in *target.Instr) string { return s.rewritten(in, true) }},
	is("SUBREG_TO_REG", groupsNothing, "", opcode("SUBREG_TO_REG")),
	is("an undefined value", groupsNothing, "register-coalescer detect-dead-lanes rename-independent-subregs processimpdefs", func(s *subject, in *target.Instr) bool {
		return opcode("IMPLICIT_DEF")(s, in) || operand(func(o mir.Operand) bool { return o.IsUse() && o.Has(mir.Undef) })(s, in)
	}),
	{find: (*subject).expanded},
	is("a PHI", groupsNothing, "", opcode("PHI", "G_PHI")),
}

// plain stands for the trait of a test that has none.
const plain = "plain code"

// traitNamed returns a trait's row. One that is named after an opcode has the zero row, which groups nothing.
func traitNamed(name string) trait {
	if i := slices.IndexFunc(traits, func(t trait) bool { return t.name == name }); i >= 0 {
		return traits[i]
	}
	return trait{}
}

// A subject is a function whose traits are wanted.
type subject struct {
	*target.Code
	// change is, for each stem of an opcode, how many more the output has. It is nil if there is no output.
	change map[string]int
}

// traitsOf returns in order the traits of a function that a pass fails on, and plain last. The output may be nil.
func traitsOf(t *target.Target, pass string, f, output *mir.Func) []string {
	if t == nil { // a mutant of the user's, for a target with no tables
		return []string{plain}
	}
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
		if len(trait.passes) > 0 && !slices.Contains(trait.passes, backend.CommonName(pass)) {
			continue
		}
		// Reduction can put an opaque value in place of what comes before the instruction at fault,
		// more often than it can bypass what comes after.
		for in := range s.instrs {
			if name := trait.find(s, in); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return append(names, plain)
}

func (s *subject) instrs(yield func(*target.Instr) bool) {
	for _, b := range s.Blocks {
		for i := range b.Instrs {
			if !yield(&b.Instrs[i]) {
				return
			}
		}
	}
}

func (s *subject) has(is func(*subject, *target.Instr) bool) bool {
	for in := range s.instrs {
		if is(s, in) {
			return true
		}
	}
	return false
}

func identityCopy(_ *subject, in *target.Instr) bool {
	return in.Opcode == "COPY" && len(in.Ops) > 1 && in.Ops[0].Text == in.Ops[1].Text && in.Ops[0].Sub == in.Ops[1].Sub
}

var partialDef = operand(func(o mir.Operand) bool { return o.Kind == mir.Virt && o.IsDef() && o.Sub != "" })

// tied takes a real instruction, which does not spell its ties out, to have one if it reads the register that it defines.
func tied(s *subject, in *target.Instr) bool {
	return operand(func(o mir.Operand) bool {
		return o.Tied != 0 || in.Opcode != "COPY" && in.NumDefs > 0 && o.IsUse() && o.Kind == mir.Virt && o.Text == in.Ops[0].Text
	})(s, in)
}

// overlaps reports whether an operand is a physical register that overlaps another of the function's.
func (s *subject) overlaps(in *target.Instr) bool {
	return slices.ContainsFunc(in.Operands, func(o target.Operand) bool {
		if o.Kind != mir.Phys || o.Loc == nil {
			return false
		}
		clashes := func(name string) bool {
			other := s.Target.Phys(name)
			return name != o.Text && other != nil && target.Overlap(other.Spans, o.Loc.Spans)
		}
		return s.has(operand(func(p mir.Operand) bool { return p.Kind == mir.Phys && clashes(p.Text) })) ||
			slices.ContainsFunc(s.Blocks[0].LiveIns, func(l mir.LiveIn) bool { return clashes(l.Reg) })
	})
}

// readsPartOfConstant reports whether a subregister is read, in a function that moves an immediate.
// The two may be any number of copies apart.
func (s *subject) readsPartOfConstant(in *target.Instr) bool {
	part := func(o mir.Operand) bool {
		return o.IsUse() && o.Kind == mir.Virt && (o.Sub != "" || in.Opcode == "EXTRACT_SUBREG")
	}
	return slices.ContainsFunc(in.Ops, part) && s.has(func(_ *subject, def *target.Instr) bool {
		return def.Op != nil && def.Op.Kind == target.Move && len(def.Ops) > 1 && def.Ops[1].Kind == mir.Imm
	})
}

// overwritten reports whether a copy is from a physical register that is written again later in its block.
func (s *subject) overwritten(in *target.Instr) bool {
	if in.Opcode != "COPY" || len(in.Ops) < 2 || in.Ops[0].Kind != mir.Virt || in.Ops[1].Kind != mir.Phys || in.Operands[1].Loc == nil {
		return false
	}
	for _, b := range s.Blocks {
		at := slices.Index(b.Block.Instrs, in.Instr)
		for i := at + 1; at >= 0 && i < len(b.Instrs); i++ {
			if slices.ContainsFunc(b.Instrs[i].Operands, func(o target.Operand) bool {
				return o.IsDef() && o.Loc != nil && target.Overlap(o.Loc.Spans, in.Operands[1].Loc.Spans)
			}) {
				return true
			}
		}
	}
	return false
}

// glue are the operations that only give a value the type that another needs.
var glue = strings.Fields("G_TRUNC G_ZEXT G_SEXT G_ANYEXT G_BITCAST G_BUILD_VECTOR G_MERGE_VALUES G_UNMERGE_VALUES G_EXTRACT_VECTOR_ELT")

// rewritten names an operation on registers that the passes have replaced, and that is glue or is not.
func (s *subject) rewritten(in *target.Instr, isGlue bool) string {
	computes := in.Op != nil && (in.Op.Kind == target.Real || strings.HasPrefix(in.Opcode, "G_") && in.Op.Kind == target.Pseudo)
	reads := operand(func(o mir.Operand) bool { return o.IsUse() && !o.Has(mir.Implicit) })(s, in)
	if name := stem(in.Opcode); computes && reads && s.change[name] < 0 && slices.Contains(glue, name) == isGlue {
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

// mirrors are the operations that a pass treats as it does their mirror image.
var mirrors = strings.NewReplacer("G_ROTR", "G_ROTL", "G_FSHR", "G_FSHL")

func stem(opcode string) string { return mirrors.Replace(target.Operation(opcode)) }

func opcode(names ...string) func(*subject, *target.Instr) bool {
	return func(_ *subject, in *target.Instr) bool { return slices.Contains(names, in.Opcode) }
}

func operand(is func(mir.Operand) bool) func(*subject, *target.Instr) bool {
	return func(_ *subject, in *target.Instr) bool { return slices.ContainsFunc(in.Ops, is) }
}

func flagged(flag mir.Flags) func(*subject, *target.Instr) bool {
	return operand(func(o mir.Operand) bool { return o.Has(flag) })
}
