package mutate

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// asm returns empty inline asm that reads or writes one register. It assembles on every target,
// no pass deletes it, and the oracle takes it for an observer.
func asm(o mir.Operand) *mir.Instr {
	kind := mir.AsmUse
	if o.IsDef() {
		kind = mir.AsmDef
	}
	const sideEffects, oneRegister = 1, 1 << 3
	return &mir.Instr{Opcode: "INLINEASM", Ops: []mir.Operand{
		{Kind: mir.Symbol, Text: `&""`}, {Kind: mir.Imm, Imm: sideEffects}, {Kind: mir.Imm, Imm: oneRegister | int64(kind)}, o,
	}}
}

// observable reports whether inline asm can be trusted to take a virtual register.
func (e *editor) observable(o *mir.Operand) bool {
	return e.form != target.Generic && (e.classed(o) || len(e.classes) == 0 && e.copyable(o))
}

// addPressure defines new values of a class that the function uses, and reads them later: in the
// same block or, from the entry, in any other.
//
//	                   INLINEASM &"", 1, 10, def %9
//	%0 = LOAD    =>    %0 = LOAD
//	                   INLINEASM &"", 1, 9, %9
func addPressure(e *editor) bool {
	if e.form == target.Physical {
		return e.occupy()
	}
	s, ok := e.site(mir.Virt, e.observable)
	if !ok {
		return false
	}
	kind, most := e.regs[s.op.Text], 4
	if c := e.classOf(s.op.Text); c != nil {
		kind.Class, most = c.Name, max(1, 2<<e.ch.Intn(5)/c.Lanes)
	}
	var defs, uses []*mir.Instr
	for range 1 + e.ch.Intn(most) {
		reg := e.fresh(kind)
		defs, uses = append(defs, asm(e.def(reg, ""))), slices.Insert(uses, e.ch.Intn(len(uses)+1), asm(use(reg, "")))
	}
	first, last := e.bounds(s.b)
	if entry := e.f.Blocks[0]; s.b != entry && e.chance(2) && e.connected() {
		e.spread(s.b, first, last, uses...)
		first, last = e.bounds(entry)
		e.spread(entry, first, last, defs...)
		return true
	}
	middle := min(max(first, s.at), last)
	e.spread(s.b, min(middle+1, last), last, uses...)
	e.spread(s.b, first, middle, defs...)
	return true
}

// occupy keeps a free physical register live across a stretch of a block that has no call.
func (e *editor) occupy() bool {
	if _, known := e.taken(); !known {
		return false
	}
	s, ok := e.site(mir.Phys, func(o *mir.Operand) bool { return e.target.Phys(o.Text).Role == target.Data })
	if !ok {
		return false
	}
	reg := e.free(e.like(s.op.Text))
	first, last := e.bounds(s.b)
	at := e.places(s.b, first, last, 2)
	if reg == "" || slices.ContainsFunc(s.b.Instrs[at[0]:at[1]], hasMask) {
		return false
	}
	s.b.Instrs = slices.Insert(s.b.Instrs, at[1], asm(use(reg, "")))
	s.b.Instrs = slices.Insert(s.b.Instrs, at[0], asm(e.def(reg, "")))
	return true
}

// lateUse reads a value again. That lengthens its life, and shows it to the oracle.
//
//	%0 = LOAD          %0 = LOAD
//	%1 = NEG %0   =>   %1 = NEG %0
//	                   INLINEASM &"", 1, 9, %0
func lateUse(e *editor) bool {
	s, ok := e.site(mir.Virt, e.observable)
	if !ok {
		return false
	}
	reg := s.op.Text
	first, last := e.bounds(s.b)
	if s.at >= last || s.at < first && !s.op.IsDef() {
		return false
	}
	e.clearLiveFlags(reg)
	e.spread(s.b, max(first, s.at+1), last, asm(use(reg, "")))
	return true
}

// connected reports whether a path leads from the entry to every block. Otherwise a value that is
// live into a block may have to come from one that nothing dominates.
func (e *editor) connected() bool { return !slices.Contains(e.graph().Reachable(0), false) }
