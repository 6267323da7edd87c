package cause

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A construct is something that MIR can say and that most code does not. Passes go wrong where they forget one.
type construct struct {
	name string
	in   func(c *target.Code, in *target.Instr) bool
	// remove takes it out of a function. Without it, a construct counts as needed if reduction has left it.
	remove func(*mir.Func)
	// rare says that all the bad code that one pass makes of it has one cause, whatever llc says of that code.
	rare bool
}

// ImplicitDef is the name of the commonest construct.
const ImplicitDef = "an IMPLICIT_DEF"

// constructs are in the order in which they name a cause: the rarest first, and last one that a test may have by chance.
// Their names are part of IDs and of lists of known failures, and must not change.
var constructs = []construct{
	{"a debug value", func(_ *target.Code, in *target.Instr) bool { return in.IsDebug() }, (*mir.Func).DropDebugInfo, false},
	{"a bundle", func(_ *target.Code, in *target.Instr) bool { return in.Bundled }, nil, true},
	{"an identity copy", func(_ *target.Code, in *target.Instr) bool { return isIdentity(in.Instr) }, replaceIdentities, true},
	{"an early-clobber def", flagged(mir.EarlyClobber), clearEarlyClobbers, true},
	{"a dead flag", flagged(mir.Dead), clearing(mir.Dead), true},
	{"a kill flag", flagged(mir.Killed), clearing(mir.Killed), true},
	{"an extra implicit operand", hasExtraOperand, nil, true},
	{"tied operands", isTiedAsm, nil, true},
	{"an undef operand", operand(isUndefUse), defineUndefs, false},
	{ImplicitDef, func(_ *target.Code, in *target.Instr) bool { return in.Opcode == "IMPLICIT_DEF" }, defineOpaquely, false},
	{"overlapping physical registers", overlaps, nil, true},
}

// ordinary are the things that any code has. They tell tests apart only where nothing else does.
var ordinary = []construct{
	{name: "a partial def", in: operand(func(o mir.Operand) bool { return o.IsDef() && o.Sub != "" })},
	{name: "a subregister", in: operand(func(o mir.Operand) bool { return o.Sub != "" || o.Kind == mir.SubIndex })},
	{name: "a physical register", in: func(c *target.Code, in *target.Instr) bool {
		return c.HasVirtual && operand(func(o mir.Operand) bool { return o.Kind == mir.Phys && !o.Has(mir.Implicit) && o.Text != "$noreg" })(c, in)
	}},
	{name: "a call", in: operand(func(o mir.Operand) bool { return o.Kind == mir.RegMask })},
	{name: "several blocks", in: func(c *target.Code, _ *target.Instr) bool { return len(c.Blocks) > 1 }},
	{name: "a loop", in: func(c *target.Code, in *target.Instr) bool {
		return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
			return o.Kind == mir.BlockRef && !in.IsPHI() && goesBack(c.Func, in.Instr, int(o.Imm))
		})
	}},
	{name: "a register with no def", in: func(c *target.Code, in *target.Instr) bool {
		return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Virt && isUndefUse(o) && !defines(c.Func, o.Text) })
	}},
}

func constructNamed(name string) construct {
	if i := slices.IndexFunc(constructs, func(k construct) bool { return k.name == name }); i >= 0 {
		return constructs[i]
	}
	return construct{}
}

// found reports whether a function has the construct.
func (k construct) found(c *target.Code) bool {
	for _, b := range c.Blocks {
		for i := range b.Instrs {
			if k.in(c, &b.Instrs[i]) {
				return true
			}
		}
	}
	return false
}

func namesIn(c *target.Code, list []construct) (names []string) {
	for _, k := range list {
		if k.found(c) {
			names = append(names, k.name)
		}
	}
	return names
}

func operand(is func(mir.Operand) bool) func(*target.Code, *target.Instr) bool {
	return func(_ *target.Code, in *target.Instr) bool { return slices.ContainsFunc(in.Ops, is) }
}

func flagged(flag mir.Flags) func(*target.Code, *target.Instr) bool {
	return operand(func(o mir.Operand) bool { return o.Has(flag) })
}

func isIdentity(in *mir.Instr) bool {
	return in.Opcode == "COPY" && len(in.Ops) == 2 && in.Ops[0].Text == in.Ops[1].Text && in.Ops[0].Sub == in.Ops[1].Sub
}

func isTiedAsm(_ *target.Code, in *target.Instr) bool {
	return in.IsAsm() && slices.ContainsFunc(in.AsmGroups(nil), func(g mir.AsmGroup) bool { return g.Tied >= 0 })
}

func isUndefUse(o mir.Operand) bool { return o.IsUse() && o.Has(mir.Undef) }

// hasExtraOperand reports whether an instruction has an implicit operand that its opcode does not bring:
// one on a copy, a virtual one, or one that overlaps an explicit operand.
func hasExtraOperand(_ *target.Code, in *target.Instr) bool {
	return !in.IsAsm() && slices.ContainsFunc(in.Operands, func(o target.Operand) bool {
		return o.IsReg() && o.Has(mir.Implicit) && (in.Opcode == "COPY" || o.Kind == mir.Virt || o.IsDef() &&
			slices.ContainsFunc(in.Operands, func(p target.Operand) bool { return p.IsDef() && !p.Has(mir.Implicit) && overlap(o, p) }))
	})
}

func overlap(a, b target.Operand) bool {
	return a.Kind == mir.Phys && b.Kind == mir.Phys && a.Loc != nil && b.Loc != nil && target.Overlap(a.Loc.Spans, b.Loc.Spans)
}

// overlaps reports whether, before allocation, an operand is a physical register that overlaps another of the function's.
func overlaps(c *target.Code, in *target.Instr) bool {
	return c.HasVirtual && slices.ContainsFunc(in.Operands, func(o target.Operand) bool {
		clashes := operand(func(p mir.Operand) bool {
			if p.Kind != mir.Phys || p.Text == o.Text {
				return false
			}
			other := c.Target.Phys(p.Text)
			return other != nil && target.Overlap(other.Spans, o.Loc.Spans)
		})
		return o.Kind == mir.Phys && o.Loc != nil && construct{in: clashes}.found(c)
	})
}

// goesBack reports whether a block stands before an instruction, or holds it.
func goesBack(f *mir.Func, in *mir.Instr, block int) bool {
	return slices.IndexFunc(f.Blocks, func(b *mir.Block) bool { return b.ID == block }) <=
		slices.IndexFunc(f.Blocks, func(b *mir.Block) bool { return slices.Contains(b.Instrs, in) })
}

func defines(f *mir.Func, reg string) bool {
	for in := range f.Instrs {
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsDef() && o.Text == reg }) {
			return true
		}
	}
	return false
}
