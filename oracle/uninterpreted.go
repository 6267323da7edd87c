package oracle

import (
	"fmt"
	"maps"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// whyUninterpreted says why in cannot be interpreted, or returns "".
func (c *compiler) whyUninterpreted(in *target.Instr) string {
	switch {
	case in.Op == nil:
		return "no semantics for opcode " + in.Opcode
	case len(in.Ops) < in.Op.Operands:
		return in.Opcode + " has too few operands"
	case in.Op.Eval == nil:
		return ""
	}
	for k := 0; len(c.modes) > 0 && in.Op.Kind == target.Real && k < len(in.Operands); k++ {
		if o := &in.Operands[k]; o.IsUse() && o.Has(mir.Implicit) && o.Role == target.Mode && target.Overlap(o.Loc.Spans, c.modes) && !slices.Contains(in.Op.Reads, o.Text) {
			return fmt.Sprintf("%s depends on %s, which the function writes", in.Opcode, o.Text)
		}
	}
	if !c.askFirst {
		return ""
	}
	x := c.trial(in)
	in.Op.Eval(x)
	return x.Fault
}

// trial returns an execution of in outside any run, with a zero in each register operand.
func (p *program) trial(in *target.Instr) *target.Exec {
	values := make([]target.Value, len(in.Ops))
	for k, o := range in.Operands {
		if o.IsReg() {
			values[k] = target.NewValue(o.Loc.Size)
		}
	}
	return &target.Exec{
		Instr: in, Values: values, Memory: nowhere{}, ABI: p.abi, Input: p.input,
		Symbol: func(string) uint64 { return 0 }, InThread: func(int, int) (target.Value, bool) { return target.Value{}, false },
	}
}

// nowhere is memory that holds nothing.
type nowhere struct{}

func (nowhere) Load(uint64, target.Value)              {}
func (nowhere) Store(uint64, target.Value)             {}
func (nowhere) JumpTarget(uint64, word.Word) word.Word { return word.Word{} }

// writtenModes returns the mode registers, such as a rounding mode, that code sets.
func (c *compiler) writtenModes() (modes []target.Span) {
	for _, b := range c.code.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			for k := range in.Operands {
				o := &in.Operands[k]
				if o.Role == target.Mode && o.IsDef() && (in.Op == nil || in.Op.Kind <= target.Copy && (!o.Has(mir.Implicit) || c.code.Target.Touches(in, o))) && !target.Overlap(o.Loc.Spans, c.reserved) {
					modes = append(modes, o.Loc.Spans...)
				}
			}
		}
	}
	return modes
}

// describe returns LLVM's description of in. An opcode that it lacks may do anything,
// and reaches the flags that it names.
func (c *compiler) describe(in *target.Instr) *target.InstrDesc {
	if d := c.code.Target.DescribeInstr(in.Instr); d != nil {
		return d
	}
	d := &target.InstrDesc{Properties: target.Properties{Loads: in.Mem != "", Stores: in.Mem != "", SideEffects: true, Terminator: true, Barrier: c.code.Target.IsBarrier(in.Instr)}}
	d.Return = d.Barrier
	for _, o := range in.Operands {
		d.Call = d.Call || o.Kind == mir.RegMask
		switch {
		case o.Role != target.Status || !o.Has(mir.Implicit):
		case o.IsDef():
			d.Defs = append(d.Defs, c.code.Target.Phys(o.Text))
		default:
			d.Uses = append(d.Uses, c.code.Target.Phys(o.Text))
		}
	}
	return d
}

// leaveUninterpreted gives s what meaning LLVM's description of its opcode allows.
func (c *compiler) leaveUninterpreted(s *step, reason string) {
	in := *s.in
	s.in = &in
	d := c.describe(&in)
	slot, _ := c.slotOf(&in)
	op := newOpaque(&in, d, slot)
	in.Op = asMove(&in, d, op)
	if in.Op != nil {
		return
	}
	in.Op = asSpill(&in, d, op, slot)
	if in.Op != nil {
		return
	}
	op.reason = reason
	if c.uninterpreted == "" {
		c.uninterpreted = reason
	}
	named := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.BlockRef })
	kind := target.Real
	switch {
	case d.Call && d.Barrier:
		kind = target.TailCall
	case d.Call:
		kind = target.Call
	case d.Indirect && !d.Return && len(c.successors(s)) > 0:
		kind, op.event, s.exits = target.Jump, true, c.successors(s)
	case named >= 0 && d.Barrier:
		in.Op = &target.Opcode{Kind: target.Branch, Eval: target.Always}
		return
	case named >= 0 && d.Terminator:
		op.event, s.exits = true, []int{c.index[int(in.Ops[named].Imm)]}
	case d.Barrier && d.Return:
		kind = target.Return
	case d.Barrier:
		kind = target.Trap
	case d.Return:
		op.event = true
	}
	in.Op = op.opcode(&in, kind)
	if c.shapes == nil {
		c.shapes = map[uint64]int{}
	}
	if kind == target.Call {
		c.shapes[keyOf(in.Opcode)]++
	}
	if kind != target.Real && kind != target.Jump {
		// Its operands say all that a call or a return does, unless it is a pseudo that stands for more.
		s.unsure = &unsure{reason: reason}
		return
	}
	s.opaque, c.opaqueLoads = op, c.opaqueLoads || op.loads
	c.shapes[op.shape]++
}

// observeOpaque makes an observer of an uninterpreted instruction that stores, branches or has a side effect.
func (c *compiler) observeOpaque(s *step) {
	op, obs := s.opaque, c.newObserver(s.in)
	obs.name, obs.key, obs.bytes, obs.uninterpreted = s.in.Opcode, op.shape, []int{}, true
	if s.exits == nil {
		obs.barrier = mayOrder
	}
	for _, p := range op.uses {
		obs.reads, obs.bytes = append(obs.reads, p.k), append(obs.bytes, p.bytes)
	}
	s.observer, c.observers = obs, append(c.observers, obs)
}

// guessPasses tells from the two sides what the passes are, if the options do not.
func (c *comparison) guessPasses() Passes {
	in, out := c.in.program, c.out.program
	if c.opts.Passes != UnknownPasses {
		return c.opts.Passes
	}
	// In SSA form a pass may reassociate instructions, which leaves the same opcodes.
	if in.digest == out.digest && maps.Equal(in.shapes, out.shapes) && in.moves <= out.moves && !in.generic &&
		(!in.code.HasVirtual || len(in.shapes) == 0 || target.FormOf(in.code.Func) != target.SSA) {
		return OnlyMoving
	}
	return Rewriting
}

// keepsOpaques reports whether the output has the input's uninterpreted instructions, and no others.
func (c *comparison) keepsOpaques() bool {
	for shape, n := range c.in.shapes {
		if c.out.shapes[shape] < n {
			return false
		}
	}
	return len(c.in.shapes) == len(c.out.shapes)
}

// onlyDeletesValues reports whether the output has no new kind of uninterpreted instruction, and lacks
// only some that do nothing but compute registers.
func (c *comparison) onlyDeletesValues() bool {
	in, out := c.in.program, c.out.program
	computes := map[uint64]bool{}
	for i := range in.steps {
		if op := in.steps[i].opaque; op != nil {
			computes[op.shape] = !op.event && !op.stores
		}
	}
	for shape, n := range in.shapes {
		if out.shapes[shape] < n && !computes[shape] {
			return false
		}
	}
	for shape := range out.shapes {
		if in.shapes[shape] == 0 {
			return false
		}
	}
	return true
}

// lostStore reports whether the passes have deleted an uninterpreted store, and put nothing in its place.
// One to the stack may have been dead.
func (c *comparison) lostStore(obs *observer) bool {
	in, out := c.in.program, c.out.program
	for shape, n := range out.shapes {
		if n > in.shapes[shape] {
			return false
		}
	}
	d := in.code.Target.DescribeInstr(obs.in.Instr)
	return c.passes >= OnlyMoving && in.digest == out.digest && out.moves <= in.moves && out.shapes[obs.key] < in.shapes[obs.key] &&
		d != nil && d.Stores && !slices.ContainsFunc(obs.in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Stack })
}

// rewritten says how the passes changed the uninterpreted instructions, or returns "".
func (c *comparison) rewritten() string {
	first := func(p, other *program) string {
		for i := range p.steps {
			if op := p.steps[i].opaque; op != nil && (other.shapes[op.shape] == 0 || p.input && other.shapes[op.shape] < p.shapes[op.shape]) {
				return p.steps[i].in.Opcode
			}
		}
		return ""
	}
	switch gone, gained := first(c.in.program, c.out.program), first(c.out.program, c.in.program); {
	case gone == "" && gained == "":
		return ""
	case gone == "":
		return fmt.Sprintf("the output gains %s, which is uninterpreted", gained)
	case gained == "":
		return fmt.Sprintf("the output loses %s, which is uninterpreted", gone)
	case gone == gained:
		return fmt.Sprintf("an operand of %s, which is uninterpreted, has changed", gone)
	default:
		return fmt.Sprintf("the output loses %s and gains %s, which are uninterpreted", gone, gained)
	}
}
