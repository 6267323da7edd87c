package mutate

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// physicalRegister routes a value through a register that the function does not name. The value of
// a physical register goes there and back.
//
//	                    $vgpr7 = COPY %0                        $x5 = COPY $x0
//	STORE %0      =>    %9 = COPY $vgpr7      STORE $x0   =>    $x0 = COPY $x5
//	                    STORE %9                                STORE $x0
func physicalRegister(e *editor) bool {
	if e.form == target.Physical {
		return e.roundTrip()
	}
	s, ok := e.site(mir.Virt, e.classed)
	if !ok {
		return false
	}
	reg := e.free(e.classOf(s.op.Text).Regs)
	var pair []*mir.Instr
	ok = reg != "" && e.reroute(s, func(to, from string) []*mir.Instr {
		pair = []*mir.Instr{e.copy(reg, from), e.copy(to, reg)}
		return pair
	})
	if ok {
		e.keepFromCalls(pair[0], pair[1])
	}
	return ok
}

// keepFromCalls moves the copy out of a physical register ahead of any call since the copy into it.
func (e *editor) keepFromCalls(into, out *mir.Instr) {
	for _, b := range e.f.Blocks {
		if i := slices.Index(b.Instrs, into); i >= 0 {
			if j := slices.Index(b.Instrs, out); slices.ContainsFunc(b.Instrs[i:j], hasMask) {
				b.Instrs = slices.Insert(slices.Delete(b.Instrs, j, j+1), i+1, out)
			}
		}
	}
}

// roundTrip copies a physical register away and back, next to an instruction that reads or writes it.
func (e *editor) roundTrip() bool {
	taken, known := e.taken()
	s, ok := e.site(mir.Phys, func(o *mir.Operand) bool {
		if !known || o.Has(mir.Dead) || o.Has(mir.Implicit) && o.IsDef() {
			return false
		}
		r := e.target.Phys(o.Text)
		return r.Role == target.Data && !target.Overlap(r.Rest, taken) // which the copy back would spoil
	})
	if !ok {
		return false
	}
	reg, at := s.op.Text, s.at
	if s.op.IsDef() {
		at++
	}
	if first, last := e.bounds(s.b); at < first || at > last {
		return false
	}
	var trip []*mir.Instr
	from := reg
	for hops := 1 + e.ch.Intn(2); hops > 0; hops-- {
		to := e.free(e.like(reg))
		if to == "" || from != reg && target.Overlap(e.target.Phys(to).Spans, e.target.Phys(from).Spans) {
			break
		}
		trip, from = append(trip, e.copy(to, from)), to
	}
	if len(trip) == 0 {
		return false
	}
	trip = append(trip, e.copy(reg, from))
	for _, in := range trip {
		if e.chance(2) {
			in.Ops[1].Flags |= mir.Killed
		}
		// Copy propagation renames only what is marked, and a reserved register must not be.
		for k := range in.Ops {
			in.Ops[k].Flags |= s.op.Flags & mir.Renamable
		}
	}
	s.b.Instrs = slices.Insert(s.b.Instrs, at, trip...)
	return true
}

// like returns the registers of the generator's classes that have the bank and the layout of another.
func (e *editor) like(name string) (regs []string) {
	r := e.target.Phys(name)
	for _, c := range e.classes {
		for _, other := range c.Regs {
			if o := e.target.Phys(other); o.Bank == r.Bank && o.Size == r.Size && o.Spans[0].Len == r.Spans[0].Len && !isHighByte(r) {
				regs = append(regs, other)
			}
		}
	}
	return regs
}

// isHighByte reports whether r is the second byte of a register, which cannot be copied to or from just any other.
func isHighByte(r *target.PhysReg) bool { return r.Spans[0].Off%2 == 1 }

// free picks one of some registers that the function does not name, if possible one that it need not preserve, or returns "".
func (e *editor) free(regs []string) string {
	taken, known := e.taken()
	regs = slices.DeleteFunc(slices.Clone(regs), func(name string) bool {
		r := e.target.Phys(name)
		return r.Role != target.Data || isHighByte(r) || target.Overlap(r.Spans, taken) || target.Overlap(r.Rest, taken)
	})
	if !known || len(regs) == 0 {
		return ""
	}
	// On some targets every register is saved under one convention or another.
	if scratch := slices.DeleteFunc(slices.Clone(regs), func(name string) bool { return e.target.CalleeSaved(e.target.Phys(name)) }); len(scratch) > 0 {
		regs = scratch
	}
	return pick(e.ch, regs)
}

// taken returns the physical registers that the function names. Known says that the target has them all.
func (e *editor) taken() (spans []target.Span, known bool) {
	if len(e.classes) == 0 {
		return nil, false
	}
	seen := map[string]bool{}
	add := func(name string) bool {
		r := e.target.Phys(name)
		if r != nil && !seen[name] {
			spans, seen[name] = append(spans, r.Spans...), true
		}
		return r != nil
	}
	known = true
	for _, b := range e.f.Blocks {
		for _, live := range b.LiveIns {
			known = add(live.Reg) && known
		}
		for _, in := range b.Instrs {
			for k := range in.Ops {
				known = (in.Ops[k].Kind != mir.Phys || add(in.Ops[k].Text)) && known
			}
		}
	}
	// The fields name the registers that are reserved for this function.
	for _, field := range e.f.Fields {
		for _, rest := range strings.Split(field.Text, "'$")[1:] {
			name, _, _ := strings.Cut(rest, "'")
			add("$" + name)
		}
	}
	return spans, known
}
