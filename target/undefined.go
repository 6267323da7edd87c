package target

import (
	"slices"

	"mirfuzz/mir"
)

const ruleUndefined = "read of a lane that nothing defines"

// Undefined returns the reads of lanes that are undefined on some path or, if always is set, on
// every path. IMPLICIT_DEF defines a lane, and a kill or a call's mask ends it. For the first question
// so does a list of live-ins that lacks it, and an implicit def that writes nothing. A copy, a move or a
// spill may read undefined lanes as long as it reads one that is defined, and hands them on.
// Registers that the tables lack are passed over.
func (c *Code) Undefined(always bool) []Problem {
	if always {
		return c.undefined(everyPath)
	}
	return c.undefined(somePath)
}

// A suspicion says how readily a lane is taken to be undefined.
type suspicion uint8

const (
	everyPath suspicion = iota // only if no path defines it, and an implicit def does
	somePath                   // if one path does not
	anyDoubt                   // also if it is in the Rest of a write that is no real instruction
)

// SurelyDefined reports whether every read is defined on every path, even if a write that is no
// real instruction leaves the Rest of its register undefined, as a pass may take it to.
func (c *Code) SurelyDefined() bool { return len(c.undefined(anyDoubt)) == 0 }

func (c *Code) undefined(mode suspicion) []Problem {
	if len(c.Blocks) == 0 {
		return nil
	}
	graph := c.Func.Graph()
	entries := make([]ByteSet, len(c.Blocks))
	entries[0] = c.liveIns(0)
	listed := mode != everyPath && c.Func.Get("tracksRegLiveness") == "true"
	state := NewByteSet(c.Size)
	for work := []int{0}; len(work) > 0; {
		bi := work[0]
		work = work[1:]
		copy(state, entries[bi])
		for i := range c.Blocks[bi].Instrs {
			c.transfer(&c.Blocks[bi].Instrs[i], state, mode)
		}
		for _, succ := range graph.Succs[bi] {
			if entries[succ] == nil {
				if entries[succ] = slices.Clone(state); listed {
					live := c.liveIns(succ)
					live.Put([]Span{{c.Target.FileSize(), c.Size - c.Target.FileSize()}}, true)
					entries[succ].Meet(live, false)
				}
			} else if !entries[succ].Meet(state, mode == everyPath) {
				continue
			}
			if !slices.Contains(work, succ) {
				work = append(work, succ)
			}
		}
	}
	var problems []Problem
	for bi, state := range entries {
		for i := 0; state != nil && i < len(c.Blocks[bi].Instrs); i++ {
			in := &c.Blocks[bi].Instrs[i]
			for k := range in.Operands {
				if in.readsUndefined(k, state, c.HasVirtual && mode != everyPath) {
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
		if r := c.Target.Phys(l.Reg); r != nil {
			state.Put(r.Spans, true)
		}
	}
	return state
}

// readsUndefined reports whether operand k is at fault. Before allocation, live intervals want a def
// of each part of a physical register that is read.
func (in *Instr) readsUndefined(k int, state ByteSet, beforeAllocation bool) bool {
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
	case in.Op != nil && in.Op.Kind != Real && in.Op.Kind != Asm, o.Has(mir.Implicit):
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

// transfer moves state past an instruction.
func (c *Code) transfer(in *Instr, state ByteSet, mode suspicion) {
	if in.IsDebug() || in.Opcode == "BUNDLE" {
		return
	}
	var copied []bool
	if in.Op != nil && (in.Op.Kind == Copy || in.Op.Kind == Move) && in.NumDefs == 1 && len(in.Ops) > 1 {
		if dst, src := &in.Operands[0], &in.Operands[1]; dst.Loc != nil && src.IsUse() && src.Loc != nil && src.Role == Data &&
			!src.Has(mir.Undef) && src.Loc.Size == dst.Loc.Size {
			if some, every := state.Has(src.Loc.Spans); some && !every {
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
		if o := &in.Operands[k]; o.IsDef() && o.Loc != nil && (mode == everyPath || !in.onlyDeclares(o) || in.readsImplicitly(o)) {
			state.Put(o.Loc.Spans, true)
			state.Put(o.Loc.Rest, mode != anyDoubt || in.Op == nil || in.Op.Kind <= Move)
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
