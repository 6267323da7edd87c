package mutate

import (
	"slices"

	"mirfuzz/mir"
)

// A site is a register operand that reads or writes a value.
type site struct {
	b  *mir.Block
	at int // the instruction's place in the block
	op *mir.Operand
}

// site picks one of the operands of a kind that pass a test, outside bundles and debug instructions.
func (e *editor) site(kind mir.Kind, test func(*mir.Operand) bool) (site, bool) {
	// SUBREG_TO_REG relies on what the instruction that defines its operand does to the other lanes.
	pinned := map[string]bool{}
	for in := range e.f.Instrs {
		if in.Opcode == "SUBREG_TO_REG" && len(in.Ops) > 2 {
			pinned[in.Ops[2].Text] = true
		}
	}
	var sites []site
	for _, b := range e.f.Blocks {
		_, last := e.bounds(b)
		for i, in := range b.Instrs {
			if in.IsDebug() || in.Bundled || i+1 < len(b.Instrs) && b.Instrs[i+1].Bundled {
				continue
			}
			for k := range in.Ops {
				o := &in.Ops[k]
				if o.Kind == kind && (o.IsDef() || o.Reads()) && !pinned[o.Text] && (i < last || !defines(b.Instrs[last:], o.Text)) && test(o) {
					sites = append(sites, site{b, i, o})
				}
			}
		}
	}
	if len(sites) == 0 {
		return site{}, false
	}
	return pick(e.ch, sites), true
}

func defines(instrs []*mir.Instr, reg string) bool {
	return slices.ContainsFunc(instrs, func(in *mir.Instr) bool { return names(in, reg, (*mir.Operand).IsDef) })
}

// copyable reports whether a virtual register's class is known, to the target too.
func (e *editor) copyable(o *mir.Operand) bool {
	kind := e.regs[o.Text]
	return kind.Class != "" && (kind.Type != "" || e.target == nil || e.target.Class(kind.Class) != nil)
}

// classed reports whether the generator has a class like a virtual register's.
func (e *editor) classed(o *mir.Operand) bool { return e.classOf(o.Text) != nil }

// A route returns instructions that give one virtual register the value of another of its class.
type route func(to, from string) []*mir.Instr

// reroute has the instruction at a site work on a new register, and carries the value there or back
// along a route. All of its operands on the register change together, so tied ones stay tied.
//
//	                         %9 = COPY %0
//	%0 = ADD %0, %1    =>    %9 = ADD %9, %1
//	                         %0 = <route from %9>
func (e *editor) reroute(s site, via route) bool {
	in, reg := s.b.Instrs[s.at], s.op.Text
	if in.IsPHI() && !s.op.IsDef() {
		return e.reroutePHI(s, via)
	}
	writes, reads := names(in, reg, (*mir.Operand).IsDef), names(in, reg, (*mir.Operand).Reads) && !in.IsPHI()
	own := e.fresh(e.regs[reg])
	for k := range in.Ops {
		if o := &in.Ops[k]; o.IsReg() && o.Text == reg && (!in.IsPHI() || o == s.op) {
			if o.Text, o.Flags = own, o.Flags&^(mir.Killed|mir.Dead); o.IsDef() {
				o.Class, o.Type = e.regs[reg].Class, e.regs[reg].Type
			}
		}
	}
	if writes {
		first, last := e.bounds(s.b)
		first = max(first, s.at+1)
		if i := slices.IndexFunc(s.b.Instrs[first:last], func(next *mir.Instr) bool { return names(next, reg, (*mir.Operand).IsReg) }); i >= 0 {
			for last = first + i; last > first && s.b.Instrs[last].Bundled; {
				last--
			}
		}
		e.spread(s.b, first, last, via(reg, own)...)
	}
	switch {
	case reads && writes:
		e.before(s.b, s.at, reg, e.copy(own, reg))
	case reads:
		e.before(s.b, s.at, reg, via(own, reg)...)
	}
	return true
}

// reroutePHI routes an incoming value at the end of the block that it comes from.
func (e *editor) reroutePHI(s site, via route) bool {
	in, reg := s.b.Instrs[s.at], s.op.Text
	for k := 1; k+1 < len(in.Ops); k += 2 {
		i := slices.IndexFunc(e.f.Blocks, func(b *mir.Block) bool { return int64(b.ID) == in.Ops[k+1].Imm })
		if &in.Ops[k] != s.op || i < 0 {
			continue
		}
		pred := e.f.Blocks[i]
		// A PHI may name a block twice, and must then have one value for it.
		twice := slices.ContainsFunc(slices.Concat(in.Ops[:k], in.Ops[k+2:]), func(o mir.Operand) bool { return o.Kind == mir.BlockRef && o.Imm == int64(pred.ID) })
		if _, last := e.bounds(pred); !twice && !defines(pred.Instrs[last:], reg) {
			s.op.Text = e.fresh(e.regs[reg])
			e.before(pred, last, reg, via(s.op.Text, reg)...)
			return true
		}
	}
	return false
}

// before inserts instructions that read the value which a virtual register has at a place.
func (e *editor) before(b *mir.Block, at int, reg string, instrs ...*mir.Instr) {
	first, last := e.bounds(b)
	last = min(last, at)
	for i := first; i < last; i++ {
		if names(b.Instrs[i], reg, (*mir.Operand).IsDef) {
			first = i + 1
		}
	}
	e.clearLiveFlags(reg)
	e.spread(b, first, last, instrs...)
}
