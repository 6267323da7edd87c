package oracle

import (
	"fmt"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// applyFlags works out what the flags and the implicit operands of a step poison. The package's
// comment has the rules.
func (c *compiler) applyFlags(s *step, bundled bool) error {
	in := s.in
	// Inside a bundle, a kill or a dead def takes effect only at its end.
	liveness := c.input || !bundled
	for k := range in.Operands {
		o := &in.Operands[k]
		switch {
		case o.Kind == mir.RegMask:
			if err := c.clobber(s, o); err != nil {
				return err
			}
		case !o.IsReg():
		case c.literal:
			c.applyLiterally(s, k)
		case o.Role > target.Status, o.Kind == mir.Phys && target.Overlap(o.Loc.Spans, c.reserved):
			if c.input && o.IsUse() && o.Has(mir.Undef) {
				c.blank(s, k)
			}
		case o.IsUse():
			c.blank(s, k)
			if o.Has(mir.Killed) && liveness && (c.input || !o.Has(mir.Undef)) {
				s.before = c.add(s.before, target.Without(c.extent(o), c.kept(s)))
			}
		default:
			c.define(s, k)
			if o.Has(mir.Dead) && liveness {
				s.after = c.add(s.after, target.Without(c.deadExtent(o), liveDefs(in)))
			}
		}
	}
	if in.Opcode == "SUBREG_TO_REG" && in.Ops[0].IsReg() {
		c.subregToReg(s)
	}
	s.ignoresUses = s.blank != nil && c.ignoresUses(s)
	if in.Opcode == "INSERT_SUBREG" && !c.input && c.zeroesRest(in, 2) {
		// Selection long spelled SUBREG_TO_REG this way, and the machine does zero the rest.
		if base := c.onlyDef(in.Ops[1].Text); base != nil && base.Opcode == "IMPLICIT_DEF" {
			widened := *in
			widened.Op = target.Widen
			s.in = &widened
		}
	}
	return nil
}

// applyLiterally gives operand k only the effects that it has on the machine.
func (c *compiler) applyLiterally(s *step, k int) {
	switch o, kind := &s.in.Operands[k], s.in.Op.Kind; {
	case s.access[k] == write && kind <= target.Move && o.Role <= target.Status:
		s.zero = c.add(s.zero, o.Loc.Rest)
	case s.access[k] == read && kind == target.Asm:
		c.blankClobbered(s, k)
	}
}

// widenCopy has an output's copy of a real instruction's result to a wider register of its bank bring
// zeros with it. Passes count on that, since the two get one register and the instruction zeroes the rest.
func (c *compiler) widenCopy(s *step) {
	dst, src := &s.in.Operands[0], &s.in.Operands[1]
	if dst.Kind != mir.Virt || src.Kind != mir.Virt || dst.Loc.Size <= src.Loc.Size || dst.Bank != src.Bank || src.Sub != "" {
		return
	}
	if def := c.onlyDef(src.Text); def != nil && def.Op != nil && def.Op.Kind <= target.Move {
		widened := *s.in
		widened.Op = &target.Opcode{Kind: target.Pseudo, Eval: func(x *target.Exec) {
			x.Values[0].Zero()
			x.Values[0].Copy(x.Values[1])
		}}
		s.in = &widened
	}
}

// subregToReg decides what a SUBREG_TO_REG's claim about the other lanes is worth. It is true if it
// claims zeros, and its source comes straight from a real instruction.
func (c *compiler) subregToReg(s *step) {
	in := s.in
	src := in.SubregToRegSource()
	others := outside(&in.Operands[0], in.Operands[min(src+1, len(in.Ops)-1)].Loc)
	switch {
	case c.input && src == 2 && in.Ops[1].Imm != 0:
		s.after = append(s.after, others...)
	case c.zeroesRest(in, src):
	case c.input:
		s.unsure = &unsure{"a SUBREG_TO_REG claims zeros that no instruction is sure to have written", others}
	case c.other.generic && c.isPartOfWider(in.Ops[src].Text):
		s.after = append(s.after, others...)
	}
}

// isPartOfWider reports whether a virtual register is, through copies within its bank, a subregister of another.
func (c *compiler) isPartOfWider(reg string) bool {
	for range len(c.steps) {
		def := c.onlyDef(reg)
		if def == nil || def.Opcode != "COPY" || len(def.Ops) < 2 || def.Ops[1].Kind != mir.Virt || def.Operands[0].Bank != def.Operands[1].Bank {
			return false
		}
		reg = def.Ops[1].Text
		if def.Ops[1].Sub != "" {
			return true
		}
	}
	return false
}

// ignoresUses reports whether s reads one undefined register twice and nothing else, and gives the
// same whatever that holds, as XOR does. Two undef reads of a register in one instruction are equal.
func (c *compiler) ignoresUses(s *step) bool {
	in, first, uses := s.in, -1, 0
	for k, access := range s.access {
		if access != read {
			continue
		}
		uses++
		if first < 0 {
			first = k
		}
		if !in.Ops[k].Has(mir.Undef) || in.Ops[k].Text != in.Ops[first].Text || in.Ops[k].Sub != in.Ops[first].Sub {
			return false
		}
	}
	if uses < 2 || in.Op.Kind != target.Real || in.Op.Eval == nil || in.Mem != "" || in.NumDefs == 0 {
		return false
	}
	var results []uint64
	for sample := range uint64(16) {
		x := c.trial(in)
		for k, access := range s.access {
			if access == write {
				poison(x.Values[k], 0)
			} else if fill(x.Values[k], sample); sample < 2 {
				for i := range x.Values[k].Bits {
					x.Values[k].Bits[i] = byte(-sample)
				}
			}
		}
		in.Op.Eval(x)
		sum := uint64(0)
		for k, access := range s.access {
			if h, _ := hashValue(x.Values[k], 0); access == write {
				sum = mix(sum, h)
			}
		}
		results = append(results, sum)
	}
	return slices.Min(results) == slices.Max(results)
}

// add appends to one of a step's lists, which starts in storage that the program shares out.
func (c *compiler) add(list, spans []target.Span) []target.Span {
	const room = 4
	if list == nil && len(spans) > 0 && len(c.spare) >= room {
		list, c.spare = c.spare[:0:room], c.spare[room:]
	}
	return append(list, spans...)
}

// extent returns what a kill of o ends: all of a virtual register, whichever lanes o names.
// The result is valid until the next call.
func (c *compiler) extent(o *target.Operand) []target.Span {
	if o.Kind == mir.Virt {
		c.ended = append(c.ended[:0], o.Whole)
	} else if c.ended = append(c.ended[:0], o.Loc.Spans...); c.input {
		c.ended = append(c.ended, o.Loc.Rest...)
	}
	return c.ended
}

// deadExtent returns what a dead def ends. On a subregister, the flag may speak of its lanes alone.
func (c *compiler) deadExtent(o *target.Operand) []target.Span {
	if c.input {
		return c.extent(o)
	}
	c.ended = append(c.ended[:0], o.Loc.Spans...)
	return c.ended
}

// liveDefs returns the lanes that in defines without "dead".
func liveDefs(in *target.Instr) []target.Span {
	var spans []target.Span
	for k := range in.Operands {
		if o := &in.Operands[k]; o.IsDef() && !o.Has(mir.Dead) {
			spans = append(spans, o.Loc.Spans...)
		}
	}
	return spans
}

// kept returns the lanes that s declares defined and does not write, and so outlive a kill.
func (c *compiler) kept(s *step) []target.Span {
	var spans []target.Span
	for k, access := range s.access {
		if o := &s.in.Operands[k]; access == none && o.IsDef() && !o.Has(mir.Dead) {
			spans = append(spans, o.Loc.Spans...)
		}
	}
	return spans
}

// define applies the flags of def k.
func (c *compiler) define(s *step, k int) {
	in, o := s.in, &s.in.Operands[k]
	if o.Kind == mir.Virt && o.Sub != "" && o.Has(mir.Undef) && (c.input || !keepsOtherLanes(in, o.Text)) {
		s.before = append(s.before, target.Without([]target.Span{o.Whole}, o.Loc.Spans)...)
	}
	if s.access[k] == none {
		// Declared and not written. After allocation that only says which tuple is being built.
		if c.input || o.Kind == mir.Virt && in.Op.Kind != target.Kill {
			s.before = append(s.before, target.Without(target.Without(slices.Concat(o.Loc.Spans, o.Loc.Rest), carried(s)), c.built)...)
		}
		return
	}
	switch kind := in.Op.Kind; {
	case len(o.Loc.Rest) == 0:
	case kind != target.Real && kind != target.Move:
		if c.input || o.Kind == mir.Phys && !isIdentity(in) {
			s.before = c.add(s.before, o.Loc.Rest)
		}
	case c.input:
		// Without an implicit-def of the wide register, LLVM may take a move for a mere copy, and
		// the other lanes to be kept or undefined.
		undeclared := target.Without(slices.Clone(o.Loc.Rest), liveDefs(in))
		s.before = append(s.before, undeclared...)
		s.zero = append(s.zero, target.Without(slices.Clone(o.Loc.Rest), undeclared)...)
	default:
		s.zero = c.add(s.zero, o.Loc.Rest)
	}
}

// build notes the lanes that a real instruction writes. Where nothing is deleted for being dead, a later
// implicit-def ends them only if it is on a copy or follows one, whose expansion may take them as a temporary.
func (c *compiler) build(s *step) {
	for k, access := range s.access {
		if o := &s.in.Operands[k]; access == write {
			c.built = append(target.Without(c.built, o.Loc.Spans), o.Loc.Spans...)
		}
	}
}

// keepsOtherLanes reports whether in has a def of part of reg without "undef", which reads the rest.
func keepsOtherLanes(in *target.Instr, reg string) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Text == reg && o.IsDef() && o.Reads() })
}

// carried returns the lanes that s reads without using them: its implicit uses, and all of a KILL's.
func carried(s *step) []target.Span {
	var spans []target.Span
	for _, o := range s.in.Operands {
		if o.IsUse() && !o.Has(mir.Undef) && (o.Has(mir.Implicit) || s.in.Op.Kind == target.Kill) {
			spans = append(spans, o.Loc.Spans...)
		}
	}
	return spans
}

// blank finds the lanes that use k reads as poison, whatever the register holds.
func (c *compiler) blank(s *step, k int) {
	in, use := s.in, &s.in.Operands[k]
	var spans []target.Span
	if use.Has(mir.Undef) {
		spans = slices.Clone(use.Loc.Spans)
		for _, o := range in.Operands {
			if o.IsUse() && !o.Has(mir.Undef) && in.Op.Kind != target.Phi && (!c.input || o.Kind == mir.Phys && o.Has(mir.Implicit) && in.Op.Kind != target.Copy) {
				spans = target.Without(spans, o.Loc.Spans)
				if !c.input && o.Kind == mir.Phys && o.Has(mir.Implicit) {
					// A move of the wide register stands in for one of o, and brings the zeros that o's def left.
					spans = target.Without(spans, o.Loc.Rest)
				}
			}
		}
	}
	s.addBlank(k, spans)
	c.blankClobbered(s, k)
}

// blankClobbered has use k read as poison what an early-clobber def overwrites first.
func (c *compiler) blankClobbered(s *step, k int) {
	for j := range s.in.Operands {
		if def := &s.in.Operands[j]; def.Has(mir.EarlyClobber) && def.IsDef() && s.access[j] == write && !tied(s.in, j) {
			s.addBlank(k, def.Loc.Spans)
		}
	}
}

// tied reports whether a use is tied to def j. Only inline asm spells its ties out, so a real
// instruction that reads the very register that it clobbers is taken to have one.
func tied(in *target.Instr, j int) bool {
	def := &in.Ops[j]
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
		return int(o.Tied) == j+1 || in.Op.Kind != target.Asm && o.IsUse() && o.Text == def.Text && o.Sub == def.Sub
	})
}

// clobber poisons what a call's mask does not preserve.
func (c *compiler) clobber(s *step, o *target.Operand) error {
	t := c.code.Target
	mask, ok := t.Mask(o.Text)
	if !ok {
		return fmt.Errorf("register mask %.40s is not in the tables", o.Text)
	}
	preserved := mask.Ever
	if c.input {
		preserved = mask.Always
	}
	spans := target.Without([]target.Span{{Len: t.FileSize()}}, preserved)
	for _, r := range t.Fixed() {
		spans = target.Without(spans, r.Spans)
	}
	s.before = append(s.before, target.Without(spans, c.reserved)...)
	return nil
}

// zeroesRest reports whether operand src, which its subregister index follows, comes straight from
// a real instruction.
func (c *compiler) zeroesRest(in *target.Instr, src int) bool {
	if src+1 >= len(in.Ops) || in.Operands[src+1].Loc == nil || len(in.Operands[src+1].Loc.Rest) == 0 {
		return false
	}
	def := c.onlyDef(in.Ops[src].Text)
	return def != nil && def.Op != nil && (def.Op.Kind == target.Real || def.Op.Kind == target.Move) && in.Ops[src].Sub == ""
}

// onlyDef returns the instruction that defines a register, or nil unless there is just one.
func (c *compiler) onlyDef(reg string) *target.Instr {
	if c.defs == nil {
		c.defs = map[string]*target.Instr{}
		for _, b := range c.code.Blocks {
			for i := range b.Instrs {
				for _, o := range b.Instrs[i].Ops {
					if _, again := c.defs[o.Text]; o.IsDef() && again {
						c.defs[o.Text] = nil
					} else if o.IsDef() {
						c.defs[o.Text] = &b.Instrs[i]
					}
				}
			}
		}
	}
	return c.defs[reg]
}

// outside returns the lanes of o that are not in its subregister sub.
func outside(o *target.Operand, sub *target.Loc) []target.Span {
	spans := slices.Clone(o.Loc.Spans)
	if sub != nil && len(spans) == 1 {
		base := spans[0].Off
		for _, s := range sub.Spans {
			spans = target.Without(spans, []target.Span{{Off: base + s.Off, Len: s.Len}})
		}
	}
	return spans
}
