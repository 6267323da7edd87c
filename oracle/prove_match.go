package oracle

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// matchEvent requires that two events do the same.
func (p *prover) matchEvent(a, b *term) {
	want, got := a.step.observer, b.step.observer
	switch {
	case !p.require((want == nil) == (got == nil) && a.step.in.Op.Kind == b.step.in.Op.Kind && a.step.calleePops == b.step.calleePops):
	case a.step.in.Op.Kind == target.Jump:
		sameBlock := func(i, j int) bool { return i == j && p.c.in.blocks[i].address == p.c.out.blocks[j].address }
		p.require(slices.EqualFunc(a.step.exits, b.step.exits, sameBlock))
		p.matchTerms(a, b)
	case want == nil && a.step.in.Op.Kind == target.Branch && p.areOpposite(a.step, b.step):
		p.require(p.inverted == 0)
		p.inverted = p.matched + 1
		for k := range a.step.access {
			p.oblige(p.operand(a, k), p.operand(b, k))
		}
	case want == nil || want.uninterpreted:
		p.matchTerms(a, b)
	case !p.require(want.key == got.key && a.step.in.Opcode == b.step.in.Opcode):
	case a.step.in.Op.Kind == target.Asm:
		p.matchAsm(a, b)
	default:
		p.matchExplicit(a, b, nil)
		for _, k := range want.reads {
			if o := &want.in.Operands[k]; want.byConvention(k) {
				p.oblige(p.operand(a, k), p.readSpans(&p.sides[outputSide], o.Loc.Spans))
			} else if o.Has(mir.Implicit) && p.require(k < len(b.step.access)) {
				p.oblige(p.operand(a, k), p.operand(b, k))
			}
		}
	}
}

// areOpposite reports whether two branches read the same operands, and one is taken just when the other
// is not. A branch tests a few flags, one bit, or a register against a small number, and the samples cover those.
func (p *prover) areOpposite(a, b *step) bool {
	if a.digest == b.digest || a.in.Op.Eval == nil || b.in.Op.Eval == nil || a.perThread || b.perThread ||
		!slices.Equal(a.access, b.access) || slices.Contains(a.access, write) {
		return false
	}
	bits := 0
	for k, access := range a.access {
		x, y := &a.in.Operands[k], &b.in.Operands[k]
		if access != read {
			continue
		}
		if x.Role != target.Mode && bits > 0 || x.Loc.Size != y.Loc.Size || x.Has(mir.Implicit) && x.Text != y.Text {
			return false
		}
		bits = max(bits, 8*x.Loc.Size)
	}
	const small, random = 66, 64
	x, y := p.c.in.trial(a.in), p.c.out.trial(b.in)
	for sample := range bits + small + random {
		for k, v := range x.Values {
			v.Zero()
			switch {
			case sample >= bits+small:
				fill(v, mix(uint64(sample), uint64(k)))
			case sample >= bits:
				v.SetWord(word.Known(uint64(sample - bits)))
			case sample < 8*len(v.Bits):
				v.Bits[sample/8] = 1 << (sample % 8)
			}
			y.Values[k].Copy(v)
		}
		x.Effects, y.Effects = a.effects, b.effects
		a.in.Op.Eval(x)
		b.in.Op.Eval(y)
		if (x.Taken.Bits^y.Taken.Bits)&1 == 0 || (x.Taken.Poison|y.Taken.Poison)&1 != 0 || x.Fault+y.Fault != "" {
			return false
		}
	}
	return true
}

// matchAsm leaves out the flag words, in which allocation changes the classes.
func (p *prover) matchAsm(a, b *term) {
	x, y := a.step.in, b.step.in
	p.groups[0], p.groups[1] = x.AsmGroups(p.groups[0][:0]), y.AsmGroups(p.groups[1][:0])
	if !p.require(x.Ops[1].Imm == y.Ops[1].Imm && len(p.groups[0]) == len(p.groups[1])) {
		return
	}
	for i, g := range p.groups[0] {
		other := p.groups[1][i]
		p.require(g.Kind == other.Kind && g.First == other.First && g.End == other.End)
		for k := g.First; k < g.End && !p.failed; k++ {
			p.matchOperand(a, k, b, k)
		}
	}
}

// matchTerms requires that two instructions compute the same.
func (p *prover) matchTerms(a, b *term) {
	x, y := a.step, b.step
	if !p.require(a.after == b.after && x.perThread == y.perThread && (!x.ignoresUses || y.ignoresUses) && addsNoFlag(x.in.Flags, y.in.Flags)) {
		return
	}
	swaps := p.swapsOf(a, b)
	p.matchExplicit(a, b, swaps)
	if p.failed || !p.require(keepsRepeats(x, y, swaps)) {
		return
	}
	// Of the implicit operands those count that are read or written. The others say what is live.
	next := func(t *term, k int) int {
		for k < len(t.step.access) && (!t.step.in.Ops[k].Has(mir.Implicit) || t.step.access[k] != write && p.operand(t, k).isEmpty()) {
			k++
		}
		return k
	}
	k, j := next(a, 0), next(b, 0)
	for ; k < len(x.access) && j < len(y.access); k, j = next(a, k+1), next(b, j+1) {
		o := &x.in.Ops[k]
		p.require(o.Text == y.in.Ops[j].Text || o.Tied > 0 && o.Tied == y.in.Ops[j].Tied)
		p.matchOperand(a, k, b, j)
	}
	p.require(k == len(x.access) && j == len(y.access))
}

// keepsRepeats reports whether the output reads one register wherever the input reads one twice. The
// result may then be defined although the register is not, as that of an XOR is.
func keepsRepeats(x, y *step, swaps [][2]int) bool {
	repeats := func(s *step, k, j int) bool {
		a, b := &s.in.Ops[k], &s.in.Ops[j]
		return a.Text == b.Text && a.Sub == b.Sub && a.Has(mir.Undef) == b.Has(mir.Undef)
	}
	for k := 0; isExplicit(x.in, k); k++ {
		for j := 0; j < k && x.access[k] == read; j++ {
			if x.access[j] == read && repeats(x, k, j) && !repeats(y, swapped(k, swaps), swapped(j, swaps)) {
				return false
			}
		}
	}
	return true
}

// addsNoFlag reports whether the output's flags, such as nsw, are among the input's.
func addsNoFlag(input, output string) bool {
	if output == "" || output == input {
		return true
	}
	had := strings.Fields(input)
	return !slices.ContainsFunc(strings.Fields(output), func(flag string) bool { return !slices.Contains(had, flag) })
}

func isExplicit(in *target.Instr, k int) bool {
	return k < len(in.Ops) && !in.Ops[k].Has(mir.Implicit) && in.Ops[k].Kind != mir.Attr
}

// matchExplicit matches the explicit operands, of which some pairs have changed places.
func (p *prover) matchExplicit(a, b *term, swaps [][2]int) {
	x, y := a.step.in, b.step.in
	for k := 0; k < max(len(x.Ops), len(y.Ops)) && !p.failed; k++ {
		if j := swapped(k, swaps); p.require(isExplicit(x, k) == isExplicit(y, j)) && isExplicit(x, k) {
			p.matchOperand(a, k, b, j)
		}
	}
}

func swapped(k int, swaps [][2]int) int {
	for _, swap := range swaps {
		if i := slices.Index(swap[:], k); i >= 0 {
			return swap[1-i]
		}
	}
	return k
}

// matchOperand requires that operand j of the output's term stands for operand k of the input's.
func (p *prover) matchOperand(a *term, k int, b *term, j int) {
	in, x, y := &p.sides[inputSide], &a.step.in.Operands[k], &b.step.in.Operands[j]
	switch access := a.step.access[k]; {
	case !p.require(access == b.step.access[j] && x.IsReg() == y.IsReg()):
	case !x.IsReg():
		p.require(x.Kind == y.Kind && sameConstant(x, y, a.step.transfers))
	case access == none && p.operand(a, k).isEmpty():
		p.require(x.Text == y.Text)
	case access == write && x.Kind == mir.Phys && (x.Role > target.Zero || p.isReserved(x.Loc.Spans)),
		access == write && y.Kind == mir.Phys && (y.Role > target.Zero || p.isReserved(y.Loc.Spans)):
		p.require(x.Text == y.Text)
	case p.readsIdle(in, a.step) && !p.require(in.perThreadOperand(x) == in.perThreadOperand(y) && x.Loc.Size == y.Loc.Size):
	case p.require(x.Loc.Size == y.Loc.Size || x.Loc.Size < y.Loc.Size && p.takesLowBytes(a.step, k)):
		p.oblige(p.operand(a, k), p.operand(b, j))
	}
}

// sameConstant compares two operands of one kind that are no registers. Where a branch goes is left to the links.
func sameConstant(x, y *target.Operand, transfers bool) bool {
	switch x.Kind {
	case mir.BlockRef:
		return transfers
	case mir.Stack:
		return x.Address == y.Address
	case mir.Meta:
		return true
	}
	return x.Imm == y.Imm && x.Text == y.Text && x.Address == y.Address
}

// takesLowBytes reports whether a wider register may stand for operand k, as a vector register does for a scalar.
func (p *prover) takesLowBytes(s *step, k int) bool {
	if s.observer != nil && !s.observer.uninterpreted {
		return true
	}
	d := p.c.in.code.Target.Describe(s.in.Opcode)
	return d != nil && k < len(d.Bytes) && d.Bytes[k] == s.in.Operands[k].Loc.Size
}

// swapsOf returns the operands that have changed places between two terms, and fails the proof if their
// opcodes differ in any other way.
func (p *prover) swapsOf(a, b *term) [][2]int {
	t, x, y := p.c.in.code.Target, a.step.in, b.step.in
	d := t.Describe(x.Opcode)
	if x.Opcode != y.Opcode {
		other := t.Describe(y.Opcode)
		if p.require(d != nil && other != nil && (d.ReverseOf == y.Opcode || other.ReverseOf == x.Opcode) && p.agreeSwapped(a.step, b.step, d.Swaps)) {
			return d.Swaps
		}
		return nil
	}
	if d == nil || !d.Commutable || d.Ordered || len(d.Swaps) == 0 {
		return nil
	}
	// Either order would be sound. Take the one in which the operands seem to have the same origins.
	for _, swap := range d.Swaps {
		k, j := swap[0], swap[1]
		if !isExplicit(x, max(k, j)) || !isExplicit(y, max(k, j)) {
			return nil
		}
		if !x.Ops[k].IsReg() && !x.Ops[j].IsReg() {
			continue
		}
		const depth = 2
		xk, yk, xj, yj := p.sketch(inputSide, a, k, depth), p.sketch(outputSide, b, k, depth), p.sketch(inputSide, a, j, depth), p.sketch(outputSide, b, j, depth)
		if xk != yk && xj != yj && (xk == yj || xj == yk) && p.agreeSwapped(a.step, b.step, d.Swaps) {
			return d.Swaps
		}
	}
	return nil
}

// sketch hashes where operand k of a term comes from. It only guides a choice.
func (p *prover) sketch(side int, t *term, k, depth int) uint64 {
	v := p.operand(t, k)
	if v.isEmpty() {
		return uint64(t.step.in.Ops[k].Imm)
	}
	b := p.origin(side, t.pair, p.runs[v.from].first)
	from := &p.terms[b.term()]
	switch {
	case b.term() == poisonTerm:
		return 1
	case b.term() == constantTerm:
		return mix(2, uint64(p.constants.Bits[b.index()]))
	case b.term() == atStart, from.event:
		return mix(3, uint64(b))
	}
	h := mix(keyOf(from.step.in.Opcode), uint64(b.index()))
	for j := 0; depth > 1 && isExplicit(from.step.in, j); j++ {
		h += mix(4, p.sketch(side, from, j, depth-1))
	}
	return h
}

// agreeSwapped checks what LLVM says of commuting against the semantics, where there are some, on a few values.
func (p *prover) agreeSwapped(a, b *step, swaps [][2]int) bool {
	if a.in.Op.Eval == nil || b.in.Op.Eval == nil {
		return a.in.Op.Eval == nil && b.in.Op.Eval == nil
	}
	const samples = 4
	x, y := p.c.in.trial(a.in), p.c.out.trial(b.in)
	for sample := range uint64(samples) {
		for k, v := range x.Values {
			fill(v, mix(sample, uint64(k)))
		}
		for j, v := range y.Values {
			fill(v, mix(sample, uint64(swapped(j, swaps))))
		}
		a.in.Op.Eval(x)
		b.in.Op.Eval(y)
		for k, access := range a.access {
			if access == write && (k >= len(y.Values) || len(y.Values[k].Bits) < len(x.Values[k].Bits) || differ(x.Values[k], y.Values[k], false) != nil) {
				return false
			}
		}
	}
	return x.Fault == "" && y.Fault == ""
}
