package mutate

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// copyChain routes a value through copies within its class.
//
//	                    %8 = COPY %0
//	STORE %0      =>    %9 = COPY %8
//	                    STORE %9
func copyChain(e *editor) bool {
	s, ok := e.site(mir.Virt, e.copyable)
	return ok && e.reroute(s, func(to, from string) (chain []*mir.Instr) {
		for range e.ch.Intn(3) {
			link := e.fresh(e.regs[from])
			chain, from = append(chain, e.copy(link, from)), link
		}
		return append(chain, e.copy(to, from))
	})
}

// A slot is a subregister of a wider class.
type slot struct {
	wide *target.Class
	target.Sub
}

// maxGrowth is how many times wider than a value its tuple may be. One much wider only runs out of registers.
const maxGrowth = 4

// slots returns the subregisters that can hold a value of a class.
func (e *editor) slots(c *target.Class) (slots []slot) {
	for _, wide := range e.classes {
		for _, sub := range wide.Subs {
			if sub.Class == c && wide.Bytes <= maxGrowth*c.Bytes {
				slots = append(slots, slot{wide, sub})
			}
		}
	}
	return slots
}

// buildsTuples reports whether it is known how the passes want a register put together from parts.
func (e *editor) buildsTuples() bool { return e.form == target.SSA || e.form == target.Virtual }

// widerTuple routes a value through a subregister, and may put it in a second one too. In SSA the
// tuple comes from REG_SEQUENCE or INSERT_SUBREG.
//
//	                    undef %8.sub1:vreg_96 = COPY %0
//	STORE %0      =>    %9 = COPY %8.sub1
//	                    STORE %9
func widerTuple(e *editor) bool {
	s, ok := e.site(mir.Virt, func(o *mir.Operand) bool { return e.buildsTuples() && e.classed(o) })
	if !ok {
		return false
	}
	slots := e.slots(e.classOf(s.op.Text))
	return len(slots) > 0 && e.reroute(s, func(to, from string) []*mir.Instr {
		in := pick(e.ch, slots)
		parts := []part{{in.Index, use(from, "")}}
		// A write to a subregister that has a Rest spoils what lies above it.
		if other := pick(e.ch, slots); other.wide == in.wide && len(in.Loc.Rest)+len(other.Loc.Rest) == 0 && !target.Overlap(in.Loc.Spans, other.Loc.Spans) {
			parts = slices.Insert(parts, e.ch.Intn(2), part{other.Index, use(from, "")})
		}
		wide := e.fresh(mir.VirtReg{Class: in.wide.Name})
		instrs := e.assemble(wide, parts)
		if e.chance(3) {
			moved := e.fresh(e.regs[wide])
			instrs, wide = append(instrs, e.copy(moved, wide)), moved
		}
		return append(instrs, instr("COPY", e.def(to, ""), use(wide, in.Index)))
	})
}

// splitDef gives a register its value lane by lane, in any order.
//
//	                      %9 = LOAD
//	%0 = LOAD       =>    undef %0.sub1 = COPY %9.sub1
//	                      %0.sub0 = COPY %9.sub0
func splitDef(e *editor) bool {
	s, ok := e.site(mir.Virt, func(o *mir.Operand) bool {
		c := e.classOf(o.Text)
		return e.buildsTuples() && o.IsDef() && o.Sub == "" && c != nil && c.Lanes > 1
	})
	if !ok {
		return false
	}
	c := e.classOf(s.op.Text)
	var indexes []string
	for end := 0; end < c.Bytes; {
		next := slices.DeleteFunc(slices.Clone(c.Subs), func(sub target.Sub) bool {
			return len(sub.Loc.Spans) != 1 || sub.Loc.Spans[0].Off != end || len(sub.Loc.Rest) > 0
		})
		if len(next) == 0 {
			return false
		}
		sub := pick(e.ch, next)
		indexes, end = slices.Insert(indexes, e.ch.Intn(len(indexes)+1), sub.Index), end+sub.Loc.Size
	}
	return e.reroute(s, func(to, from string) []*mir.Instr {
		parts := make([]part, len(indexes))
		for i, index := range indexes {
			parts[i] = part{index, use(from, index)}
		}
		return e.assemble(to, parts)
	})
}

// A part is the value of one subregister.
type part struct {
	index string
	value mir.Operand
}

// assemble returns instructions that define a register from parts, and leave its other lanes undefined.
func (e *editor) assemble(reg string, parts []part) (instrs []*mir.Instr) {
	switch {
	case e.form == target.Virtual:
		for _, p := range parts {
			instrs = append(instrs, instr("COPY", e.def(reg, p.index), p.value))
		}
		instrs[0].Ops[0].Flags |= mir.Undef
	case len(parts) > 1 && !e.chance(3):
		instrs = append(instrs, instr("REG_SEQUENCE", e.def(reg, "")))
		for _, p := range parts {
			instrs[0].Ops = append(instrs[0].Ops, p.value, subIndex(p.index))
		}
	default:
		base := e.fresh(e.regs[reg])
		instrs = append(instrs, instr("IMPLICIT_DEF", e.def(base, "")))
		for i, p := range parts {
			next := reg
			if i+1 < len(parts) {
				next = e.fresh(e.regs[reg])
			}
			instrs, base = append(instrs, instr("INSERT_SUBREG", e.def(next, ""), use(base, ""), p.value, subIndex(p.index))), next
		}
	}
	return instrs
}
