package mutate

import (
	"slices"
	"strings"

	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// An editor holds one mutant while it is being made.
type editor struct {
	*Mutator
	f    *mir.Func
	ch   gen.Choices
	regs map[string]mir.VirtReg
	next int // the number of the next virtual register
}

func (m *Mutator) edit(ch gen.Choices) *editor {
	e := &editor{Mutator: m, f: m.f.Clone(), ch: ch, regs: m.f.VirtRegs()}
	take := func(name string) {
		if n, ok := (&mir.Operand{Kind: mir.Virt, Text: name}).Number(); ok {
			e.next = max(e.next, n+1)
		}
	}
	for name := range e.regs {
		take(name)
	}
	for _, entry := range e.f.Entries("registers") {
		take("%" + entry.Get("id"))
	}
	return e
}

func (e *editor) finish() *mir.Func {
	// A copy out of a register and back splits its live range in two, and each part needs its own register.
	if e.form == target.Virtual {
		mir.SplitWebs(e.f, e.graph())
	}
	return e.f
}

func (e *editor) graph() mir.Graph { return mir.NewGraph(e.f, e.target.IsBarrier) }

func (e *editor) chance(oneIn int) bool { return e.ch.Intn(oneIn) == 0 }

// fresh returns a new virtual register.
func (e *editor) fresh(kind mir.VirtReg) string {
	name := mir.VirtName(e.next)
	e.next++
	e.regs[name] = kind
	return name
}

func use(reg, sub string) mir.Operand {
	if reg[0] == '$' {
		return mir.Operand{Kind: mir.Phys, Text: reg}
	}
	return mir.Operand{Kind: mir.Virt, Text: reg, Sub: sub}
}

// def returns a def that states its register's class, since it may be the only operand to do so.
func (e *editor) def(reg, sub string) mir.Operand {
	o := use(reg, sub)
	o.Flags, o.Class, o.Type = mir.Def, e.regs[reg].Class, e.regs[reg].Type
	return o
}

func instr(opcode string, def mir.Operand, uses ...mir.Operand) *mir.Instr {
	return &mir.Instr{Opcode: opcode, NumDefs: 1, Ops: append([]mir.Operand{def}, uses...)}
}

func (e *editor) copy(to, from string) *mir.Instr { return instr("COPY", e.def(to, ""), use(from, "")) }

func subIndex(index string) mir.Operand {
	return mir.Operand{Kind: mir.SubIndex, Text: "%subreg." + index}
}

// bounds returns the first and the last place in a block at which an instruction may be inserted:
// after its PHIs and labels, and before its terminators.
func (e *editor) bounds(b *mir.Block) (first, last int) {
	for first < len(b.Instrs) && (b.Instrs[first].IsPHI() || b.Instrs[first].Opcode == "EH_LABEL") {
		first++
	}
	last = len(b.Instrs)
	if i := slices.IndexFunc(b.Instrs[first:], e.target.IsTerminator); i >= 0 {
		last = first + i
	} else if last > first && !e.fallsThrough(b) {
		last-- // a return or an indirect branch whose name is not known
	}
	// What a landing pad reads must be in place before the call that may throw.
	if slices.ContainsFunc(b.Succs, e.isLandingPad) {
		for i := last - 1; i >= first; i-- {
			if hasMask(b.Instrs[i]) {
				last = i
				break
			}
		}
	}
	for last > first && last < len(b.Instrs) && b.Instrs[last].Bundled {
		last--
	}
	return first, last
}

func (e *editor) isLandingPad(s mir.Succ) bool {
	return slices.ContainsFunc(e.f.Blocks, func(b *mir.Block) bool { return b.ID == s.ID && strings.Contains(b.Attrs, "landing-pad") })
}

// fallsThrough reports whether a block that has no known terminator goes only to the next one.
func (e *editor) fallsThrough(b *mir.Block) bool {
	next := slices.Index(e.f.Blocks, b) + 1
	return next < len(e.f.Blocks) && (len(b.Succs) == 0 && !b.ListsSuccs || len(b.Succs) == 1 && b.Succs[0].ID == e.f.Blocks[next].ID)
}

// places returns n places from first to last in ascending order, none of them inside a bundle.
func (e *editor) places(b *mir.Block, first, last, n int) []int {
	places := make([]int, n)
	for i := range places {
		at := first + e.ch.Intn(last-first+1)
		for at < last && b.Instrs[at].Bundled {
			at++
		}
		places[i] = at
	}
	slices.Sort(places)
	return places
}

// spread inserts instructions in their order at places from first to last, often all at one.
func (e *editor) spread(b *mir.Block, first, last int, instrs ...*mir.Instr) {
	if e.chance(2) {
		first = e.places(b, first, last, 1)[0]
		last = first
	}
	for i, at := range slices.Backward(e.places(b, first, last, len(instrs))) {
		b.Instrs = slices.Insert(b.Instrs, at, instrs[i])
	}
}

// clearLiveFlags removes the killed and dead flags of a register whose life is to grow.
func (e *editor) clearLiveFlags(reg string) {
	for in := range e.f.Instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.IsReg() && o.Text == reg {
				o.Flags &^= mir.Killed | mir.Dead
			}
		}
	}
}

func names(in *mir.Instr, reg string, test func(*mir.Operand) bool) bool {
	for k := range in.Ops {
		if o := &in.Ops[k]; o.Text == reg && test(o) {
			return true
		}
	}
	return false
}

func hasMask(in *mir.Instr) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.RegMask })
}

// classOf returns the generator's class that is most like a virtual register's own, or nil.
func (e *editor) classOf(reg string) (best *target.Class) {
	kind := e.regs[reg]
	if len(e.classes) == 0 || kind.Type != "" {
		return nil
	}
	own, likeness := e.target.Class(kind.Class), -1
	for _, c := range e.classes {
		n := 0
		for n < min(len(c.Name), len(kind.Class)) && c.Name[n] == kind.Class[n] {
			n++
		}
		if own != nil && c.Bank == own.Bank && c.Bytes == own.Bytes && n > likeness {
			best, likeness = c, n
		}
	}
	return best
}
