package oracle

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// step fills in s, and returns how many bytes its operands hold.
func (c *compiler) step(s *step, bundled bool) (size int, err error) {
	in, kind := s.in, s.in.Op.Kind
	s.access, c.access = c.access[:len(in.Ops)], c.access[len(in.Ops):]
	s.effects.Dest, s.effects.Taken, s.to = undecided, word.Known(1), -1
	c.compares = c.compares || in.Op.Compares
	flagged := false
	for k := range in.Operands {
		o := &in.Operands[k]
		switch {
		case o.Kind == mir.BlockRef && kind == target.Branch:
			s.to = c.index[int(o.Imm)]
		case o.Kind == mir.Stack && c.input:
			s.objects = append(s.objects, c.frame.find(o.Operand))
		case !o.IsReg() || kind >= target.CallSetup:
			flagged = flagged || o.Kind == mir.RegMask
		default:
			if !o.Has(mir.Implicit) || c.code.Target.Touches(in, o) {
				s.access[k] = read
				if o.IsDef() {
					s.access[k] = write
				}
			}
			size += o.Loc.Size
			flagged = flagged || o.Has(mir.Undef|mir.Killed|mir.Dead|mir.EarlyClobber) || o.IsDef() && (o.Has(mir.Implicit) || len(o.Loc.Rest) > 0)
			if c.input && o.Kind == mir.Phys && o.IsDef() && o.Role <= target.Status {
				c.touch(o.Loc)
				s.before = c.add(s.before, o.Loc.Lost)
				if strings.Contains(in.Flags, "frame-setup") && o.Role == target.Data {
					c.framed = append(c.framed, o.Loc.Spans...)
				}
			}
		}
	}
	switch kind {
	case target.Branch:
		if s.to < 0 {
			return 0, fmt.Errorf("%s names no block", in.Opcode)
		}
	case target.Kill:
		clear(s.access)
		flagged = true
	case target.Jump:
		s.exits = c.successors(s)
	case target.Asm, target.Nop, target.Call, target.TailCall, target.Return, target.Trap, target.Fence:
		err = c.observe(s)
	}
	if s.observer != nil && s.observer.isCall() && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Has(mir.Undef) && !o.Has(mir.Implicit) }) {
		s.observer.hasDest = false // as in a test that does not care where it goes
	}
	if s.opaque != nil && s.opaque.event {
		c.observeOpaque(s)
	}
	if kind == target.Copy || kind == target.Pseudo {
		c.built = c.built[:0]
	}
	if err == nil && (flagged || in.Opcode == "SUBREG_TO_REG" || in.Opcode == "INSERT_SUBREG") {
		err = c.applyFlags(s, bundled)
	}
	if kind == target.Copy && !c.input {
		c.widenCopy(s)
	}
	if err == nil {
		err = c.applyPromises(s)
	}
	if c.input && c.passes == KeepingDeadValues && kind != target.Copy && kind != target.Pseudo {
		c.build(s)
	}
	if c.abi.Mask != nil {
		c.markThreads(s)
	}
	s.transfers = s.exits != nil || target.TailCall <= kind && kind <= target.Trap
	s.freezes = in.Opcode == "G_FREEZE"
	s.spreadsPoison = c.input && kind == target.Pseudo && strings.HasPrefix(in.Opcode, "G_") && !slices.Contains(elementMoves, in.Opcode)
	s.plainCopy = err == nil && isPlainCopy(s)
	if s.opaque == nil {
		s.digest = digestOf(in)
		if kind == target.Branch && s.digest != 0 { // two opposite branches may each have been reversed
			c.conditions++
			c.digest += mix(s.digest, c.conditions)
		} else {
			c.digest += s.digest
		}
		if kind == target.Move && !slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Stack }) {
			c.moves++
		}
	}
	return size, err
}

// fastMath are the flags that let a pass change what floating-point arithmetic gives.
var fastMath = []string{"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}

// applyPromises reads what an instruction's flags and memory operands say of it.
func (c *compiler) applyPromises(s *step) error {
	in := s.in
	if in.Flags != "" && c.input && slices.ContainsFunc(fastMath, func(flag string) bool { return strings.Contains(in.Flags, flag) }) {
		s.unsure = &unsure{in.Opcode + " has fast-math flags", s.written()}
	}
	if c.input && c.fastMath && c.isFloat(in) {
		s.unsure = &unsure{"llc's options or the function's attributes allow fast math", s.written()}
	}
	s.float = !c.input && c.other.generic && in.NumDefs > 0 && c.isFloat(in)
	if c.input && in.Opcode == "G_LOAD" && len(in.Operands) > 0 && in.Operands[0].Bits%8 != 0 {
		s.unsure = &unsure{"G_LOAD promises that the rest of its last byte is zero", s.written()}
	}
	if !c.input || !slices.ContainsFunc(memoryWords, func(word string) bool { return strings.Contains(in.Mem, word) }) {
		return nil
	}
	accesses, err := in.MemOperands()
	for _, a := range accesses {
		s.ordered = s.ordered || a.Volatile || a.Ordering != "" && a.Ordering != "unordered"
		if a.Range != "" && c.generic {
			s.unsure = &unsure{in.Opcode + " promises the range of what it loads", s.written()}
		}
	}
	s.invariant = len(accesses) == 1 && accesses[0].Invariant && !accesses[0].Store
	return err
}

// memoryWords are those that make a memory operand worth parsing.
var memoryWords = []string{"volatile", "invariant", "monotonic", "acq", "release", "seq_cst", "!range"}

// written returns the spans that s writes.
func (s *step) written() (spans []target.Span) {
	for k, access := range s.access {
		if o := &s.in.Operands[k]; access == write && o.Role <= target.Status {
			spans = append(spans, o.Loc.Spans...)
		}
	}
	return spans
}

// numberGoals gives s an edge for each way that control may go from it, and near misses if it compares.
func (c *compiler) numberGoals(s *step) {
	kind := s.in.Op.Kind
	switch {
	case s.exits != nil:
		s.edge, c.goals = c.goals, c.goals+int32(len(s.exits))+1
	case kind == target.Branch && slices.Contains(s.access, read), kind == target.TailCall && s.readsFlags():
		s.edge, c.goals = c.goals, c.goals+2
	}
	if c.input && s.in.Op.Eval != nil && (s.in.Op.Compares || s.edge >= 0 || s.setsLiveFlags()) {
		s.near, c.goals = c.goals, c.goals+nearMisses
	}
}

func (s *step) readsFlags() bool {
	return slices.ContainsFunc(s.in.Operands, func(o target.Operand) bool { return o.IsUse() && o.Role == target.Status })
}

func (s *step) setsLiveFlags() bool {
	return slices.ContainsFunc(s.in.Operands, func(o target.Operand) bool { return o.IsDef() && o.Role == target.Status && !o.Has(mir.Dead) })
}

func isPlainCopy(s *step) bool {
	if s.in.Op.Kind != target.Copy || len(s.access) != 2 || s.access[0] != write || s.access[1] != read || s.writesMask {
		return false
	}
	dst, src := &s.in.Operands[0], &s.in.Operands[1]
	return len(dst.Loc.Spans) == 1 && len(src.Loc.Spans) == 1 && dst.Loc.Size == src.Loc.Size && dst.Role != target.Zero &&
		s.blank == nil && len(s.before)+len(s.zero)+len(s.after) == 0
}

// digestOf hashes what an instruction computes, whatever its registers and blocks. It is 0 for one
// that only moves a value, to or from the stack too, or that only jumps.
func digestOf(in *target.Instr) uint64 {
	if kind := in.Op.Kind; kind != target.Real && kind != target.Branch && !strings.HasPrefix(in.Opcode, "G_") || kind == target.Branch && len(in.Ops) == 1 {
		return 0
	}
	h := keyOf(in.Opcode)
	for k := range in.Ops {
		switch o := &in.Ops[k]; {
		case o.Kind == mir.Stack:
			return 0
		case !o.IsReg() && o.Kind != mir.BlockRef && o.Kind != mir.Attr:
			h = mix(h+keyOf(o.Text), uint64(o.Imm))
		}
	}
	return h
}
