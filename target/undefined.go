package target

import (
	"slices"

	"mirfuzz/mir"
)

// Undefined returns the reads in f of lanes that some path leaves undefined. See Code.Undefined.
func (t *Target) Undefined(f *mir.Func) []Problem { return t.Resolve(f).Undefined(false) }

// Undefined returns the reads of lanes that are undefined on some path or, if always is set, on
// every path. IMPLICIT_DEF defines a lane, and a kill or a call's mask ends it. A copy, a move or a
// spill may read undefined lanes as long as it reads one that is defined, and hands them on.
// Registers that the tables lack are passed over.
func (c *Code) Undefined(always bool) []Problem {
	if len(c.Blocks) == 0 {
		return nil
	}
	graph := c.Func.Graph()
	entries := make([]byteSet, len(c.Blocks))
	entries[0] = c.definedAtEntry()
	state := newByteSet(c.Size)
	for work := []int{0}; len(work) > 0; {
		bi := work[0]
		work = work[1:]
		copy(state, entries[bi])
		for i := range c.Blocks[bi].Instrs {
			c.transfer(&c.Blocks[bi].Instrs[i], state)
		}
		for _, succ := range graph.Succs[bi] {
			if entries[succ] == nil {
				entries[succ] = slices.Clone(state)
			} else if !entries[succ].meet(state, always) {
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
				if in.readsUndefined(k, state) {
					problems = append(problems, Problem{RuleUndefined, in.Instr, k})
				}
			}
			c.transfer(in, state)
		}
	}
	return problems
}

// definedAtEntry returns the live-ins.
func (c *Code) definedAtEntry() byteSet {
	state := newByteSet(c.Size)
	for _, l := range c.Blocks[0].LiveIns {
		if r := c.Target.Phys(l.Reg); r != nil {
			state.put(r.Spans, true)
		}
	}
	return state
}

func (in *Instr) readsUndefined(k int, state byteSet) bool {
	o := &in.Operands[k]
	if !o.IsUse() || o.Loc == nil || o.Has(mir.Undef) || o.Role > Status || in.IsDebug() || in.IsPHI() {
		return false
	}
	some, every := state.has(o.Loc.Spans)
	switch {
	case every:
		return false
	case in.Op != nil && (in.Op.Kind == Ignored || in.Op.Kind == Kill):
		return false
	case in.Op != nil && in.Op.Kind != Real && in.Op.Kind != Asm, o.Has(mir.Implicit):
		// One move of a tuple's expanded copy reads the whole tuple implicitly.
		return !some && !slices.ContainsFunc(in.Operands, func(wide Operand) bool {
			if !wide.IsUse() || !wide.Has(mir.Implicit) || wide.Loc == nil || !Overlap(wide.Loc.Spans, o.Loc.Spans) {
				return false
			}
			some, _ := state.has(wide.Loc.Spans)
			return some
		})
	}
	return true
}

// transfer moves state past an instruction.
func (c *Code) transfer(in *Instr, state byteSet) {
	if in.IsDebug() || in.Opcode == "BUNDLE" {
		return
	}
	var copied []bool
	if in.Op != nil && (in.Op.Kind == Copy || in.Op.Kind == Move) && in.NumDefs == 1 && len(in.Ops) > 1 {
		if dst, src := &in.Operands[0], &in.Operands[1]; dst.Loc != nil && src.IsUse() && src.Loc != nil && src.Role == Data &&
			!src.Has(mir.Undef) && src.Loc.Size == dst.Loc.Size {
			if some, every := state.has(src.Loc.Spans); some && !every {
				copied = state.gather(src.Loc.Spans)
			}
		}
	}
	for _, o := range in.Operands {
		switch {
		case o.Kind == mir.RegMask:
			if mask, ok := c.Target.Mask(o.Text); ok {
				state.put(Without([]Span{{0, c.Target.FileSize}}, mask.Ever), false)
			}
		case o.Loc == nil:
		case o.Kind == mir.Virt && o.Has(mir.Def) && o.Has(mir.Undef):
			state.put([]Span{o.Whole}, false)
		case o.Kind == mir.Phys && o.Has(mir.Killed) && !in.Bundled:
			state.put(o.Loc.Spans, false)
		}
	}
	for _, o := range in.Operands {
		if o.IsDef() && o.Loc != nil {
			state.put(o.Loc.Spans, true)
			state.put(o.Loc.Rest, true)
		}
	}
	if copied != nil {
		state.scatter(in.Operands[0].Loc.Spans, copied)
	}
}

// A byteSet has a bit for each byte of the register array.
type byteSet []uint64

func newByteSet(size int) byteSet { return make(byteSet, (size+63)/64) }

// words yields each word that the spans touch, with the mask of their bits in it.
func (s byteSet) words(spans []Span, visit func(word *uint64, mask uint64)) {
	for _, span := range spans {
		for off := span.Off; off < span.end(); {
			n := min(64-off%64, span.end()-off)
			visit(&s[off/64], ones(n)<<(off%64))
			off += n
		}
	}
}

func (s byteSet) put(spans []Span, on bool) {
	s.words(spans, func(word *uint64, mask uint64) {
		if *word &^= mask; on {
			*word |= mask
		}
	})
}

func (s byteSet) has(spans []Span) (some, every bool) {
	every = true
	s.words(spans, func(word *uint64, mask uint64) {
		some, every = some || *word&mask != 0, every && *word&mask == mask
	})
	return some, every
}

func (s byteSet) gather(spans []Span) []bool {
	var bits []bool
	for _, span := range spans {
		for i := span.Off; i < span.end(); i++ {
			bits = append(bits, s[i/64]>>(i%64)&1 != 0)
		}
	}
	return bits
}

func (s byteSet) scatter(spans []Span, bits []bool) {
	for _, span := range spans {
		for i := range span.Len {
			s.put([]Span{{span.Off + i, 1}}, bits[i])
		}
		bits = bits[span.Len:]
	}
}

// meet joins other into s, by union or else by intersection, and reports whether s changed.
func (s byteSet) meet(other byteSet, union bool) (changed bool) {
	for i, word := range other {
		if union {
			word |= s[i]
		} else {
			word &= s[i]
		}
		changed, s[i] = changed || word != s[i], word
	}
	return changed
}
