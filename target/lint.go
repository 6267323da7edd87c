package target

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// A Problem is a breach of a rule that LLVM's verifier does not check.
type Problem struct {
	// Rule names the rule, and is the same wherever it is broken.
	Rule  string
	Instr *mir.Instr
	// Operand is the index of the operand at fault.
	Operand int
}

func (p Problem) String() string { return fmt.Sprintf("%s: %s", p.Rule, p.Instr) }

// RuleCopyWidth is the one rule that makes an input invalid. The others apply only to what a pass outputs.
const RuleCopyWidth = "COPY between unequal widths"

// lints look at one instruction each, and return the operand at fault or -1.
var lints = []struct {
	rule  string
	check func(*linter, *Instr) int
}{
	{RuleCopyWidth, lintCopyWidth},
	{"move from $noreg", lintNoRegMove},
	{"generic instruction reads $noreg", lintNoRegGeneric},
	{"explicit defs overlap", lintDefOverlap},
	{"early-clobber def overlaps a use", lintEarlyClobber},
	{"tied operands name different lanes", lintTiedLanes},
	{"access does not fit its spill slot", lintSpillSlot},
}

// A linter is a function that is being linted.
type linter struct {
	*Code
	// spillSlots is nil until a rule needs it.
	spillSlots map[int64]spillSlot
}

// Lint returns the first breach of each rule.
func (c *Code) Lint() []Problem {
	var problems []Problem
	l := &linter{Code: c}
	for _, lint := range lints {
	blocks:
		for _, b := range c.Blocks {
			for i := range b.Instrs {
				if k := lint.check(l, &b.Instrs[i]); k >= 0 {
					problems = append(problems, Problem{lint.rule, b.Instrs[i].Instr, k})
					break blocks
				}
			}
		}
	}
	return problems
}

func (in *Instr) is(kind OpKind) bool { return in.Op != nil && in.Op.Kind == kind }

// lintCopyWidth ignores typed registers, whose copies the verifier does check.
func lintCopyWidth(c *linter, in *Instr) int {
	if !in.is(Copy) || len(in.Ops) < 2 {
		return -1
	}
	dst, src := &in.Operands[0], &in.Operands[1]
	if dst.Loc == nil || src.Loc == nil || dst.Loc.Size == src.Loc.Size || dst.Bits+src.Bits > 0 ||
		c.Target.CopyOK != nil && c.Target.CopyOK(dst, src) {
		return -1
	}
	return 1
}

func lintNoRegMove(c *linter, in *Instr) int {
	if in.is(Move) && in.NumDefs == 1 && len(in.Ops) > 1 && in.Ops[1].Kind == mir.NoReg && !c.loads(in) {
		return 1
	}
	return -1
}

// loads reports whether in reads memory. The operand after a load's def is then an address, not its source.
func (c *Code) loads(in *Instr) bool {
	desc := c.Target.Describe(in.Opcode)
	return desc != nil && desc.Loads
}

func lintNoRegGeneric(_ *linter, in *Instr) int {
	if !strings.HasPrefix(in.Opcode, "G_") {
		return -1
	}
	return slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.NoReg })
}

func (o *Operand) isExplicitDef() bool {
	return o.IsDef() && !o.Has(mir.Implicit) && o.Loc != nil && o.Role != Zero
}

func lintDefOverlap(_ *linter, in *Instr) int {
	if in.is(Ignored) {
		return -1
	}
	for k := range in.Operands {
		for j := 0; j < k && in.Operands[k].isExplicitDef(); j++ {
			if in.Operands[j].isExplicitDef() && Overlap(in.Operands[j].Loc.Spans, in.Operands[k].Loc.Spans) {
				return k
			}
		}
	}
	return -1
}

// lintEarlyClobber reports only a use that lies wholly within the def. A wider use may be a tuple whose lanes
// there are undefined, which an allocator is free to reuse; the oracle sees it if they are not.
func lintEarlyClobber(_ *linter, in *Instr) int {
	for j := range in.Operands {
		def := &in.Operands[j]
		if !def.Has(mir.EarlyClobber) || !def.isExplicitDef() {
			continue
		}
		// Only inline asm spells its ties out.
		if !in.is(Asm) && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsUse() && o.Text == def.Text && o.Sub == def.Sub }) {
			continue
		}
		for k, use := range in.Operands {
			if use.IsUse() && use.Loc != nil && use.Tied == 0 && !use.Has(mir.Undef|mir.Implicit) &&
				len(Without(slices.Clone(use.Loc.Spans), def.Loc.Spans)) == 0 && !in.readsTied(&use) {
				return k
			}
		}
	}
	return -1
}

// readsTied reports whether a tied use overlaps this one.
func (in *Instr) readsTied(use *Operand) bool {
	return slices.ContainsFunc(in.Operands, func(o Operand) bool {
		return o.Tied > 0 && o.Loc != nil && Overlap(o.Loc.Spans, use.Loc.Spans)
	})
}

func lintTiedLanes(_ *linter, in *Instr) int {
	for k := range in.Ops {
		use := &in.Ops[k]
		if use.Tied == 0 || int(use.Tied) > len(in.Ops) || use.Has(mir.Undef) {
			continue
		}
		if def := &in.Ops[use.Tied-1]; def.Text == use.Text && def.Sub != use.Sub {
			return k
		}
	}
	return -1
}

type spillSlot struct{ size, alignment uint64 }

// lintSpillSlot holds a memory operand against the slot that it names. The oracle keeps stack objects
// apart until the frame is laid out, so it cannot see what an overrun would destroy.
func lintSpillSlot(c *linter, in *Instr) int {
	if in.Mem == "" {
		return -1
	}
	k := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Stack && strings.HasPrefix(o.Text, "%stack.") })
	if k < 0 {
		return -1
	}
	slot, ok := c.spillSlot(in.Ops[k].Imm)
	if !ok {
		return -1
	}
	accesses, _ := in.MemOperands() // none, if it has a word that is not known
	for _, m := range accesses {
		size := m.Size(c.Target.PointerBits)
		if m.Value == in.Ops[k].Text && size > 0 && (uint64(m.Offset)+size > slot.size || m.Alignment(c.Target.PointerBits) > slot.alignment) {
			return k
		}
	}
	return -1
}

func (c *linter) spillSlot(id int64) (spillSlot, bool) {
	if c.spillSlots == nil {
		c.spillSlots = map[int64]spillSlot{}
		for _, e := range c.Func.Entries("stack") {
			number := func(key string) uint64 {
				n, _ := strconv.ParseUint(e.Get(key), 10, 63) // 0 if it is not given
				return n
			}
			if slot := (spillSlot{number("size"), number("alignment")}); e.Get("type") == "spill-slot" && slot.size > 0 && slot.alignment > 0 {
				c.spillSlots[int64(number("id"))] = slot
			}
		}
	}
	slot, ok := c.spillSlots[id]
	return slot, ok
}
