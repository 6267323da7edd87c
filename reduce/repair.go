package reduce

import (
	"math"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// exemptions are the rules of repair that a function breaks before any edit. The cause may be a
// reserved register, an alias that we do not know, or the very bug, so repair leaves these alone.
type exemptions struct {
	// undefined holds the units that are read where no def or live-in reaches.
	undefined map[string]bool
	// misflagged holds the units that are read after a kill or a dead def.
	misflagged map[string]bool
	// entryLiveInsOnly says that no other block has live-ins, and so none may get any. Passes before
	// allocation count on that, and the verifier checks it only in a function with PHIs.
	entryLiveInsOnly bool
}

// findExemptions returns the exemptions of f.
func findExemptions(t *target.Target, f *mir.Func) exemptions {
	found := exemptions{undefined: map[string]bool{}, misflagged: map[string]bool{}}
	found.entryLiveInsOnly = !slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool { return b != f.Blocks[0] && len(b.LiveIns) > 0 })
	l := newLiveness(t, f, &changes{})
	for _, u := range l.units {
		l.compute(u)
		if l.isUndefined(u) || l.lacksLiveIn(u, 0) {
			found.undefined[u.name] = true
		}
		if l.fixFlags(u, false) {
			found.misflagged[u.name] = true
		}
	}
	return found
}

// repair makes a function well-formed again after edits, following registers as wholes. It keeps
// the stand-in IMPLICIT_DEFs that are read, marks any other read that no def reaches as undef or makes
// its register a live-in, clears kill and dead flags that have become wrong, and updates the live-ins.
// It reports whether that was possible.
func repair(t *target.Target, f *mir.Func, c *changes, q *exemptions) bool {
	l := newLiveness(t, f, c)
	if len(c.standIns) > 0 {
		for _, u := range l.units {
			if u.standIn && (u.virtual || !q.undefined[u.name]) {
				l.compute(u)
				l.backward(u, func(refs []ref, live bool) {
					if _, ok := c.standIns[refs[0].in]; ok && live {
						c.standIns[refs[0].in] = true
					}
				})
			}
		}
		dropSpareStandIns(f, c.standIns)
		l = newLiveness(t, f, &changes{})
	}
	for _, u := range l.units {
		if q.undefined[u.name] && (!u.virtual || !c.lost[u.name] && u.defined) {
			continue
		}
		if l.compute(u); l.isUndefined(u) {
			if !l.define(u) {
				return false
			}
			l.compute(u)
		}
		if !q.misflagged[u.name] {
			l.fixFlags(u, true)
		}
		if u.virtual && !u.defined {
			forgetInDebugInfo(u)
		} else if !u.virtual {
			if (q.entryLiveInsOnly || l.hasPHI) && l.lacksLiveIn(u, 1) {
				return false
			}
			l.addLiveIns(u)
		}
	}
	l.dropLiveIns(c.lost, q)
	return true
}

// dropSpareStandIns removes the stand-ins that nothing reads, and those that only define a part of
// a register which an IMPLICIT_DEF before them has defined whole.
func dropSpareStandIns(f *mir.Func, needed map[*mir.Instr]bool) {
	for _, b := range f.Blocks {
		var blank map[string]bool
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *mir.Instr) bool {
			if keep, standIn := needed[in]; standIn && (!keep || in.Ops[0].Sub != "" && blank[in.Ops[0].Text]) {
				return true
			}
			for i := range in.Ops {
				if o := &in.Ops[i]; o.IsDef() && o.Sub == "" && isImplicitDef(in) {
					put(&blank, o.Text, true)
				} else if o.IsDef() {
					delete(blank, o.Text)
				}
			}
			return false
		})
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// A unit is a virtual register, or a part that physical registers have in common.
type unit struct {
	name                      string
	virtual, defined, standIn bool
	refs                      []ref // in layout order
}

// A ref is an operand on a unit. A PHI's reads stand at the end of its predecessors.
type ref struct {
	block, place int32
	in           *mir.Instr
	op           *mir.Operand
	standIn      bool
}

func (r *ref) reads() bool { return r.op.Reads() && !r.standIn && !r.in.IsDebug() }
func (r *ref) kills() bool { return r.op.Has(mir.Def) && (r.op.Sub == "" || r.op.Has(mir.Undef)) }

// liveness follows one unit at a time, so its cost is that of the live ranges and its memory that
// of the function.
type liveness struct {
	target  *target.Target // or nil
	f       *mir.Func
	graph   mir.Graph
	solver  *mir.Solver
	units   []*unit
	index   map[string]*unit
	tracked bool // the blocks list their live-ins
	hasPHI  bool

	// The current unit is live into a block, live out of it, or overwritten in it, if the block's entry
	// here equals stamp. A new stamp clears all three at no cost.
	in, out, kill []int32
	stamp         int32
	live          []int // the blocks that the unit is live into
	liveUnits     map[blockUnit]bool
}

type blockUnit struct {
	block int
	unit  string
}

func newLiveness(t *target.Target, f *mir.Func, c *changes) *liveness {
	n := len(f.Blocks)
	l := &liveness{target: t, f: f, graph: graphOf(f), index: make(map[string]*unit, f.NumInstrs()), tracked: f.Get("tracksRegLiveness") == "true",
		in: make([]int32, n), out: make([]int32, n), kill: make([]int32, n)}
	l.solver = l.graph.Solver()
	phiReads := make([][]ref, n)
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			l.hasPHI = l.hasPHI || in.IsPHI()
			for k := 1; in.IsPHI() && k+1 < len(in.Ops); k += 2 {
				if pred, ok := l.graph.Index[int(in.Ops[k+1].Imm)]; ok {
					phiReads[pred] = append(phiReads[pred], ref{block: int32(pred), place: math.MaxInt32, in: in, op: &in.Ops[k]})
				}
			}
		}
	}
	for bi, b := range f.Blocks {
		for place, in := range b.Instrs {
			_, standIn := c.standIns[in]
			for k := range in.Ops {
				if k == 0 || !in.IsPHI() {
					l.add(ref{int32(bi), int32(place), in, &in.Ops[k], standIn})
				}
			}
		}
		for _, r := range phiReads[bi] {
			l.add(r)
		}
	}
	return l
}

func (l *liveness) add(r ref) {
	if !r.op.IsReg() {
		return
	}
	names := []string{r.op.Text}
	if r.op.Kind == mir.Phys {
		names = target.UnitsOf(l.target, r.op.Text)
	}
	for _, name := range names {
		u := l.index[name]
		if u == nil {
			u = &unit{name: name, virtual: r.op.Kind == mir.Virt, refs: make([]ref, 0, 3)}
			l.index[name], l.units = u, append(l.units, u)
		}
		u.refs, u.defined, u.standIn = append(u.refs, r), u.defined || r.op.Has(mir.Def), u.standIn || r.standIn
	}
}

// refsIn returns the unit's operands in one block.
func (u *unit) refsIn(block int) []ref {
	first := func(block int) int {
		i, _ := slices.BinarySearchFunc(u.refs, block, func(r ref, b int) int { return int(r.block) - b })
		return i
	}
	return u.refs[first(block):first(block+1)]
}

func (u *unit) isDefinedInParts() bool {
	return slices.ContainsFunc(u.refs, func(r ref) bool { return r.op.IsDef() && r.op.Sub != "" })
}

// readSubregs returns the indices through which the unit is read, with "" for the whole.
func (u *unit) readSubregs() (subs []string) {
	for _, r := range u.refs {
		if r.reads() && r.op.IsUse() && !slices.Contains(subs, r.op.Sub) {
			subs = append(subs, r.op.Sub)
		}
	}
	return subs
}

// instrs yields the unit's operands, one instruction at a time.
func (u *unit) instrs(yield func([]ref) bool) {
	for start, end := 0, 0; start < len(u.refs); start = end {
		for end < len(u.refs) && u.refs[end].block == u.refs[start].block && u.refs[end].place == u.refs[start].place {
			end++
		}
		if !yield(u.refs[start:end]) {
			return
		}
	}
}

func effect(refs []ref) (reads, kills bool) {
	for i := range refs {
		reads, kills = reads || refs[i].reads(), kills || refs[i].kills()
	}
	return reads, kills
}

// compute finds the blocks that u is live into and out of.
func (l *liveness) compute(u *unit) {
	l.stamp++
	l.live = l.live[:0]
	enter := func(b int) (changed bool) {
		if l.in[b] == l.stamp || l.kill[b] == l.stamp {
			return false
		}
		l.in[b], l.live = l.stamp, append(l.live, b)
		return true
	}
	for refs := range u.instrs {
		reads, kills := effect(refs)
		if reads {
			enter(int(refs[0].block))
		}
		if kills {
			l.kill[refs[0].block] = l.stamp
		}
	}
	l.solver.Solve(mir.Backward, l.live, nil, func(_, pred int) bool {
		l.out[pred] = l.stamp
		return enter(pred)
	})
}

// backward visits each instruction on u, last first, and says whether u is live after it.
func (l *liveness) backward(u *unit, visit func(refs []ref, live bool)) {
	block, live := int32(-1), false
	for end := len(u.refs); end > 0; {
		start := end - 1
		for start > 0 && u.refs[start-1].block == u.refs[start].block && u.refs[start-1].place == u.refs[start].place {
			start--
		}
		refs := u.refs[start:end]
		if refs[0].block != block {
			block, live = refs[0].block, l.out[refs[0].block] == l.stamp
		}
		visit(refs, live)
		reads, kills := effect(refs)
		live, end = reads || live && !kills, start
	}
}

// starts returns the blocks at which u is live although nothing can have defined it.
func (l *liveness) starts(u *unit) (blocks []int) {
	for _, b := range l.live {
		if (b == 0 || len(l.graph.Preds[b]) == 0) && (u.virtual || !l.listsUnit(l.f.Blocks[b], u.name)) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (l *liveness) isUndefined(u *unit) bool { return len(l.starts(u)) > 0 }

// lacksLiveIn reports whether u is live into a block, from the one at first on, that does not list it.
func (l *liveness) lacksLiveIn(u *unit, first int) bool {
	return !u.virtual && l.tracked && slices.ContainsFunc(l.live, func(b int) bool { return b >= first && !l.listsUnit(l.f.Blocks[b], u.name) })
}

func (l *liveness) listsUnit(b *mir.Block, name string) bool {
	return slices.ContainsFunc(b.LiveIns, func(in mir.LiveIn) bool { return slices.Contains(target.UnitsOf(l.target, in.Reg), name) })
}

// define mends the reads of u that no def reaches. An ordinary physical register becomes a live-in
// of the function, and any other read becomes undef, which a generic register's cannot.
func (l *liveness) define(u *unit) bool {
	var reached []*ref
	starts, entered := l.starts(u), map[int]bool{}
	defAt := int32(-1) // the place of the first def in the block being visited
	l.solver.Solve(mir.Forward, starts, func(b int) {
		entered[b], defAt = true, -1
		refs := u.refsIn(b)
		for i := 0; i < len(refs) && (defAt < 0 || refs[i].place == defAt); i++ {
			if refs[i].reads() {
				reached = append(reached, &refs[i])
			}
			if refs[i].op.Has(mir.Def) {
				defAt = refs[i].place
			}
		}
	}, func(_, succ int) bool { return defAt < 0 && !entered[succ] && l.in[succ] == l.stamp })
	explicit := slices.IndexFunc(reached, func(r *ref) bool { return !r.op.Has(mir.Implicit) })
	if !u.virtual && explicit >= 0 && slices.Equal(starts, []int{0}) {
		entry := l.f.Blocks[0]
		entry.LiveIns = append(entry.LiveIns, mir.LiveIn{Reg: reached[explicit].op.Text})
		return true
	}
	for _, r := range reached {
		if r.op.Type != "" {
			return false
		}
		r.op.Flags = r.op.Flags&^mir.Killed | mir.Undef
	}
	return true
}

// fixFlags finds the kill and dead flags after which u is read, and clears them if asked to.
func (l *liveness) fixFlags(u *unit, fix bool) (found bool) {
	l.backward(u, func(refs []ref, live bool) {
		if !live || refs[0].in.IsPHI() && refs[0].place == math.MaxInt32 {
			return
		}
		wrong, redefines, liveDef := mir.Killed|mir.Dead, false, false
		for _, r := range refs {
			redefines, liveDef = redefines || r.op.Has(mir.Def), liveDef || r.op.Has(mir.Def) && !r.op.Has(mir.Dead)
		}
		if redefines {
			wrong &^= mir.Killed
		}
		if liveDef {
			wrong &^= mir.Dead
		}
		for _, r := range refs {
			if found = found || r.op.Has(wrong); fix {
				r.op.Flags &^= wrong
			}
		}
	})
	return found
}

func forgetInDebugInfo(u *unit) {
	for _, r := range u.refs {
		if r.in.IsDebug() {
			*r.op = mir.Operand{Kind: mir.NoReg, Text: "_"}
		}
	}
}

// addLiveIns lists a physical unit in each block that it is live into.
func (l *liveness) addLiveIns(u *unit) {
	for _, bi := range l.live {
		put(&l.liveUnits, blockUnit{bi, u.name}, true)
		if b := l.f.Blocks[bi]; l.tracked && !l.listsUnit(b, u.name) {
			narrowest := ""
			for _, r := range u.refs {
				if r.reads() && (narrowest == "" || len(target.UnitsOf(l.target, r.op.Text)) < len(target.UnitsOf(l.target, narrowest))) {
					narrowest = r.op.Text
				}
			}
			b.LiveIns = append(b.LiveIns, mir.LiveIn{Reg: narrowest})
		}
	}
}

// dropLiveIns removes the live-ins that have lost a def and are no longer read.
func (l *liveness) dropLiveIns(lost map[string]bool, q *exemptions) {
	for bi := 1; bi < len(l.f.Blocks) && len(lost) > 0; bi++ {
		b := l.f.Blocks[bi]
		b.LiveIns = slices.DeleteFunc(b.LiveIns, func(in mir.LiveIn) bool {
			return slices.ContainsFunc(target.UnitsOf(l.target, in.Reg), func(name string) bool { return lost[name] }) &&
				!slices.ContainsFunc(target.UnitsOf(l.target, in.Reg), func(name string) bool { return q.undefined[name] || l.liveUnits[blockUnit{bi, name}] })
		})
	}
}
