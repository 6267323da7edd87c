package target

import (
	"slices"

	"mirfuzz/mir"
)

const ruleUndefined = "read of a lane that nothing defines"

// Undefined returns the reads of lanes that are undefined on some path or, if always is set, on
// every path.
//
// IMPLICIT_DEF defines a lane. A kill flag or a call's mask makes it undefined again. Unless always
// is set, so do a list of live-ins that lacks it and an implicit def that the instruction does not
// really write. A copy, a move or a spill may read undefined lanes as long as it also reads a defined
// one, and its result then has the same lanes undefined. Unknown registers are ignored.
func (c *Code) Undefined(always bool) []Problem {
	if always {
		return c.undefined(everyPath)
	}
	return c.undefined(somePath)
}

// A strictness says when a lane counts as undefined.
type strictness uint8

const (
	everyPath  strictness = iota // if no path defines it; any implicit def counts as a def
	somePath                     // if some path does not define it
	strictRest                   // also if only the Rest of a COPY or another pseudo instruction covers it, or a def has lost it
)

// SurelyDefined reports whether every read is defined on every path, even if a pseudo instruction
// such as COPY leaves the Rest of its register undefined, which a pass may assume.
func (c *Code) SurelyDefined() bool { return len(c.undefined(strictRest)) == 0 }

func (c *Code) undefined(mode strictness) []Problem {
	// A delay slot or a predicate changes which defs reach a use.
	if len(c.Blocks) == 0 || c.Target.learned != nil && needsSemantics(c) != nil {
		return nil
	}
	entries := make([]ByteSet, len(c.Blocks))
	entries[0] = c.liveIns(0)
	listed := mode != everyPath && c.Func.Get("tracksRegLiveness") == "true"
	state := NewByteSet(c.Size)
	transfer := func(block int) {
		copy(state, entries[block])
		for i := range c.Blocks[block].Instrs {
			c.transfer(&c.Blocks[block].Instrs[i], state, mode)
		}
	}
	merge := func(_, succ int) bool {
		if entries[succ] != nil {
			return entries[succ].Meet(state, mode == everyPath)
		}
		entries[succ] = slices.Clone(state)
		if listed {
			live, physical := c.liveIns(succ), c.Target.FileSize()
			live.Put([]Span{{physical, c.Size - physical}}, true)
			entries[succ].Meet(live, false)
		}
		return true
	}
	mir.NewGraph(c.Func, c.Target.IsBarrier).Solver().Solve(mir.Forward, []int{0}, transfer, merge)
	var problems []Problem
	for bi, state := range entries {
		for i := 0; state != nil && i < len(c.Blocks[bi].Instrs); i++ {
			in := &c.Blocks[bi].Instrs[i]
			moves := c.moves(in)
			for k := range in.Operands {
				if in.readsUndefined(k, state, moves, c.HasVirtual && mode != everyPath) {
					problems = append(problems, Problem{ruleUndefined, in.Instr, k})
				}
			}
			c.transfer(in, state, mode)
		}
	}
	return problems
}

// liveIns returns the registers that a block lists.
func (c *Code) liveIns(block int) ByteSet {
	state := NewByteSet(c.Size)
	for _, l := range c.Blocks[block].LiveIns {
		if loc := c.Target.LiveInLoc(l); loc != nil {
			state.Put(loc.Spans, true)
		} else if r := c.Target.Phys(l.Reg); r != nil {
			state.Put(r.Spans, true)
		}
	}
	return state
}

// readsUndefined reports whether operand k is at fault. Before allocation, live intervals want a def
// of each part of a physical register that is read.
func (in *Instr) readsUndefined(k int, state ByteSet, moves, beforeAllocation bool) bool {
	o := &in.Operands[k]
	if !o.IsUse() || o.Loc == nil || o.Has(mir.Undef) || o.Role > Status || in.IsDebug() || in.IsPHI() {
		return false
	}
	some, every := state.Has(o.Loc.Spans)
	switch {
	case every:
		return false
	case in.Op != nil && (in.Op.Kind == Ignored || in.Op.Kind == Kill):
		return false
	case beforeAllocation && o.Kind == mir.Phys:
		return true
	case in.Op != nil && in.Op.Kind != Real && in.Op.Kind != Asm, moves, o.Has(mir.Implicit):
		// One move of a tuple's expanded copy reads the whole tuple implicitly.
		return !some && !slices.ContainsFunc(in.Operands, func(wide Operand) bool {
			if !wide.IsUse() || !wide.Has(mir.Implicit) || wide.Loc == nil || !Overlap(wide.Loc.Spans, o.Loc.Spans) {
				return false
			}
			some, _ := state.Has(wide.Loc.Spans)
			return some
		})
	}
	return true
}

// moves reports whether in passes a value on unchanged, undefined lanes and all.
func (c *Code) moves(in *Instr) bool {
	if in.Op == nil {
		desc := c.Target.Describe(in.Opcode)
		return desc != nil && desc.Move && !desc.Loads && countExplicit(in.Ops) == 2
	}
	return in.is(Copy) || in.is(Move) || in.is(Real) && in.Op.IsMove != nil && in.Op.IsMove(in)
}

// transfer moves state past an instruction.
func (c *Code) transfer(in *Instr, state ByteSet, mode strictness) {
	if in.IsDebug() || in.Opcode == "BUNDLE" {
		return
	}
	var copied []bool
	if c.moves(in) && in.NumDefs == 1 && len(in.Ops) > 1 {
		if dst, src := &in.Operands[0], &in.Operands[1]; dst.Loc != nil && src.IsUse() && src.Loc != nil && src.Role == Data &&
			!src.Has(mir.Undef) && src.Loc.Size == dst.Loc.Size {
			if some, every := state.Has(src.Loc.Spans); some && !every && !c.loads(in) {
				copied = state.gather(src.Loc.Spans)
			}
		}
	}
	for k := range in.Operands {
		switch o := &in.Operands[k]; {
		case o.Kind == mir.RegMask:
			if mask, ok := c.Target.Mask(o.Text); ok {
				state.Put(Without([]Span{{0, c.Target.FileSize()}}, mask.Ever), false)
			}
		case o.Loc == nil:
		case o.Kind == mir.Virt && o.Has(mir.Def) && o.Has(mir.Undef):
			state.Put([]Span{o.Whole}, false)
		case o.Kind == mir.Phys && o.Has(mir.Killed) && !in.Bundled:
			state.Put(o.Loc.Spans, false)
		case mode != everyPath && in.onlyDeclares(o) && !in.readsImplicitly(o):
			state.Put(o.Loc.Spans, false)
		}
	}
	for k := range in.Operands {
		if o := &in.Operands[k]; mode == strictRest && o.IsDef() && o.Loc != nil {
			state.Put(o.Loc.Lost, false)
		}
	}
	for k := range in.Operands {
		if o := &in.Operands[k]; o.IsDef() && o.Loc != nil && (mode == everyPath || !in.onlyDeclares(o) || in.readsImplicitly(o)) {
			state.Put(o.Loc.Spans, true)
			state.Put(o.Loc.Rest, mode != strictRest || in.Op == nil || in.Op.Kind <= Move)
		}
	}
	if copied != nil {
		state.scatter(in.Operands[0].Loc.Spans, copied)
	}
}

// onlyDeclares reports whether o is an implicit def that in is known not to write.
func (in *Instr) onlyDeclares(o *Operand) bool {
	return o.IsDef() && o.Has(mir.Implicit) && o.Role == Data && in.Op != nil && in.Op.Kind <= Copy && !slices.Contains(in.Op.Writes, o.Text)
}

func (in *Instr) readsImplicitly(def *Operand) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsUse() && o.Has(mir.Implicit) && o.Text == def.Text })
}
