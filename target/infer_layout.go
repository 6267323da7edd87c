package target

import (
	"cmp"
	"slices"
	"strings"
)

// inferAliases settles the registers that share a unit and no subregister. Of each such pair, the one that
// is less likely to hold data gets no bytes, so that a function which names it is not judged.
func (l *layout) inferAliases() {
	owners := map[int][]int{}
	for reg := range l.Registers {
		for unit := range l.Registers[reg].ownUnits.All {
			owners[unit] = append(owners[unit], reg)
		}
	}
	ranks := make([]int, len(l.regs))
	var raise func(reg, rank int)
	raise = func(reg, rank int) {
		ranks[reg] = max(ranks[reg], rank)
		for _, part := range l.Parts(reg) {
			raise(part, rank)
		}
	}
	pointerBits := cmp.Or(pointerSizes(l.Description)[0], 64)
	for reg := range l.Registers {
		if l.Registers[reg].Bits == pointerBits {
			raise(reg, 1)
		}
	}
	raise(l.Register(l.ReturnAddress), 2)
	for _, class := range l.Usable {
		for reg := range l.Class(strings.ToLower(class.Name)).Members.All {
			raise(reg, 3)
		}
	}
	for _, regs := range owners {
		best := slices.MaxFunc(regs, func(a, b int) int { return ranks[a] - ranks[b] })
		for _, reg := range regs {
			l.regs[reg].aliased = l.regs[reg].aliased || reg != best
		}
	}
}

// inferExtensions finds the registers that are the only real part of a wider one. LLVM takes a write
// to such a part for a write to the whole, so the rest does not keep its value.
func (l *layout) inferExtensions() {
	// A register may be such a part of several, of which one that the subtarget uses comes first.
	var wholes []int
	for _, class := range l.Usable {
		if class.Typed {
			wholes = slices.AppendSeq(wholes, class.Order.All)
		}
	}
	for reg := range l.regs {
		wholes = append(wholes, reg)
	}
	for _, reg := range wholes {
		var allocatable []int
		for _, part := range l.Parts(reg) {
			if l.Registers[part].Allocatable {
				allocatable = append(allocatable, part)
			}
		}
		if len(allocatable) != 1 || l.Registers[reg].Tuple || !l.Registers[reg].Allocatable || l.regs[reg].aliased {
			continue
		}
		if p := &l.regs[allocatable[0]]; p.extendsInto == 0 && p.bytes < l.regs[reg].bytes {
			p.extendsInto = int32(reg)
		}
	}
}

// inferRole returns the role of the stack pointer, of a constant, and of flags: those are the registers
// that are neither reserved nor allocated, nor a part of one that is.
func (l *layout) inferRole(reg int) (role Role, ok bool) {
	desc, spans := &l.Registers[reg], l.spans(nil, reg)
	switch {
	case len(spans) == 0:
		return 0, false
	case desc.Name == l.StackPointer:
		return Frame, true
	case desc.Constant:
		return Zero, true
	}
	return Status, !desc.Allocatable && l.regs[reg].reservedIn == 0 && len(desc.subregs.entries) == 0 &&
		l.regs[reg].partBits == 0 && l.roles[spans[0].Off] == Mode
}
