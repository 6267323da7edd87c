package reduce

import (
	"mirfuzz/mir"
)

// A problem is a way in which a function is malformed although llc reads it. A candidate may keep
// the problems of the best case and must add none, since llc often reports a malformed input with
// the very message of the bug that is being reduced.
type problem struct {
	rule string
	line int
}

// problems counts the operands that have each problem.
type problems map[problem]int

// The rules for reads. An input may well read a lane that only some paths define. A read that no
// path defines is worse, so it counts under both rules.
const (
	undefinedOnSomePath  = "undefined on some path"
	undefinedOnEveryPath = "undefined on every path"
)

// maxLaneCheck bounds the product of blocks and instructions, which the check's memory grows with.
const maxLaneCheck = 20_000_000

// problems returns the problems of f, or nil if f is too large to check.
func (b *base) problems(f *mir.Func) problems {
	if len(f.Blocks)*f.NumInstrs() > maxLaneCheck {
		return nil
	}
	found := problems{}
	if b.target == nil {
		found.addUndefinedSubregs(f)
		return found
	}
	code := b.target.Resolve(f)
	for _, p := range code.Undefined(false) {
		found[problem{undefinedOnSomePath, p.Instr.Line}]++
	}
	if len(found) > 0 {
		for _, p := range code.Undefined(true) {
			found[problem{undefinedOnEveryPath, p.Instr.Line}]++
		}
	}
	for _, p := range code.Lint() { // only the first breach of a rule is reported, so its place says nothing
		found[problem{rule: p.Rule}] = 1
	}
	return found
}

// addUndefinedSubregs checks the reads of virtual registers where the target's lanes are unknown.
// It takes a subregister to be defined only by a def of the same index or of the whole register.
// So it objects to some valid reads, which only keeps a candidate from adding them.
func (found problems) addUndefinedSubregs(f *mir.Func) {
	const defined, undefined = 1, 2 // on some path
	l := newLiveness(nil, f, &changes{})
	entry := make([]uint8, len(f.Blocks))
	for _, u := range l.units {
		if !u.virtual {
			continue
		}
		if l.compute(u); !l.isUndefined(u) && !u.isDefinedInParts() {
			continue
		}
		for _, sub := range u.readSubregs() {
			var state uint8
			walk := func(block int, read func(*ref)) {
				state = entry[block]
				for refs := range (&unit{refs: u.refsIn(block)}).instrs {
					for i := range refs {
						if r := &refs[i]; r.reads() && r.op.IsUse() && r.op.Sub == sub {
							read(r)
						}
					}
					if _, kills := effect(refs); kills {
						state = undefined
					}
					for _, r := range refs {
						if r.op.IsDef() && (sub == "" || r.op.Sub == "" || r.op.Sub == sub) {
							state = defined
						}
					}
				}
			}
			clear(entry)
			entry[0] = undefined
			l.solver.Solve(mir.Forward, []int{0}, func(block int) { walk(block, func(*ref) {}) }, func(_, succ int) bool {
				had := entry[succ]
				entry[succ] |= state
				return entry[succ] != had
			})
			for block := range f.Blocks {
				walk(block, func(r *ref) {
					if state&undefined != 0 {
						found[problem{undefinedOnSomePath, r.in.Line}]++
					}
					if state == undefined {
						found[problem{undefinedOnEveryPath, r.in.Line}]++
					}
				})
			}
		}
	}
}

func definedInParts(f *mir.Func) map[string]bool {
	regs := map[string]bool{}
	for in := range f.Instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.IsDef() && o.Sub != "" {
				regs[o.Text] = true
			}
		}
	}
	return regs
}

// staysWellFormed reports whether the edits have added no problem to the function.
func (d *draft) staysWellFormed() bool {
	if d.facts.problems == nil && d.next.stage.keepsLanes {
		return true
	}
	found := d.base.problems(d.f)
	for p, count := range found {
		if count > d.facts.problems[p] {
			return false
		}
	}
	// In a function too large to check, only registers that are always defined whole may lose a def.
	for reg := range d.lost {
		if found == nil && d.facts.definedInParts[reg] {
			return false
		}
	}
	return true
}
