package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// compiler holds what is needed only while a program is compiled.
type compiler struct {
	*program
	passes Passes
	other  *program // the input, if this is the output
	// askFirst says that each Eval is asked whether it covers its instruction. That is seldom needed.
	askFirst bool
	// fastMath says that all floating-point arithmetic is as if it had fast-math flags.
	fastMath bool
	// reserved are the registers that the ABI gives a value, and modes the mode registers that the function writes.
	reserved, modes []target.Span
	// conditions counts the conditional branches so far.
	conditions uint64

	access  []access      // what is left of accesses
	unread  []int         // what is left of reads
	spare   []target.Span // what is left of spans
	ended   []target.Span
	groups  []mir.AsmGroup
	touched []target.Span
	framed  []target.Span // what the prologue sets, such as a frame pointer
	built   []target.Span // what the block has written since its last COPY
	defs    map[string]*target.Instr
}

// compile makes the steps of an emptied program.
func (c *compiler) compile() error {
	c.access, c.unread, c.spare = c.accesses, c.reads, c.spans
	if err := c.checkRegisters(); err != nil {
		return err
	}
	c.modes = c.writtenModes()
	for bi := range c.code.Blocks {
		if err := c.compileBlock(bi); err != nil {
			return err
		}
	}
	for bi := range c.blocks {
		c.findPad(&c.blocks[bi], &c.code.Blocks[bi])
	}
	for i := range c.steps {
		c.numberGoals(&c.steps[i])
	}
	if c.calls {
		c.countSymbols()
	}
	if c.input {
		c.findLiveIns()
	} else if n, m := len(c.nops), len(c.other.nops); n != m {
		return fmt.Errorf("the input has %d no-ops that observe, and the output %d", m, n)
	}
	return nil
}

// checkRegisters sees that the target knows every register and block.
func (c *compiler) checkRegisters() error {
	for _, b := range c.code.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			for k := 0; k < len(in.Operands) && (in.Op == nil || in.Op.Kind != target.Ignored); k++ {
				o := &in.Operands[k]
				if _, ok := c.index[int(o.Imm)]; o.Kind == mir.BlockRef && !ok {
					return fmt.Errorf("there is no block bb.%d", o.Imm)
				}
				if o.Kind == mir.Phys && o.Loc == nil {
					return fmt.Errorf("no lanes are known for register %s", o.Text)
				}
				if o.Kind == mir.Virt && o.Loc == nil {
					reg := c.code.Func.VirtRegs()[o.Text]
					return fmt.Errorf("no lanes are known for register of class %s", mir.Operand{Kind: mir.Virt, Text: reg.Class, Sub: o.Sub, Type: reg.Type})
				}
			}
		}
	}
	return nil
}

func (c *compiler) compileBlock(bi int) error {
	src, b := &c.code.Blocks[bi], &c.blocks[bi]
	first, phis, phiBytes := len(c.steps), 0, 0
	c.built = c.built[:0]
	add := func(in *target.Instr, reason string, bundled bool) error {
		c.steps = append(c.steps, step{in: in, site: int32(len(c.steps)), block: int32(bi), edge: -1, near: -1})
		s := &c.steps[len(c.steps)-1]
		if reason != "" {
			c.leaveUninterpreted(s, reason)
		}
		size, err := c.step(s, bundled)
		if s.in.Op.Kind == target.Phi {
			phis, phiBytes = phis+1, phiBytes+size
			if first+phis != len(c.steps) {
				return errors.New("a PHI follows another instruction")
			}
		}
		c.scratch, c.width = max(c.scratch, size, phiBytes), max(c.width, len(in.Ops), phis)
		return err
	}
	for i := range src.Instrs {
		in := &src.Instrs[i]
		if in.Op != nil && in.Op.Kind == target.Ignored || c.literal && (in.Opcode == "IMPLICIT_DEF" || in.Opcode == "KILL") {
			continue
		}
		if isStackProbe(in) {
			if c.abi.PointerBytes < 8 {
				return errors.New("the prologue calls a function that may move the stack pointer")
			}
			continue
		}
		reason := c.whyUninterpreted(in)
		if reason != "" && in.Op == nil {
			if load, rest := c.unfold(in); load != nil {
				if err := add(load, "", false); err != nil {
					return err
				}
				in = rest
			}
		}
		if err := add(in, reason, in.Bundled || i+1 < len(src.Instrs) && src.Instrs[i+1].Bundled); err != nil {
			return err
		}
	}
	b.id, b.phis, b.steps = src.ID, c.steps[first:first+phis], c.steps[first+phis:]
	b.falls = bi+1 < len(c.code.Blocks) && mayFall(src.Block, c.code.Blocks[bi+1].ID)
	b.isPad = strings.Contains(src.Attrs, "landing-pad")
	c.linkSteps(b)
	return checkCopyBundles(b)
}

// isStackProbe reports whether in is a prologue's call of a function that only touches the new frame's pages.
func isStackProbe(in *target.Instr) bool {
	return in.Op != nil && in.Op.Kind == target.Call && strings.Contains(in.Flags, "frame-setup") &&
		!slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.RegMask })
}

// linkSteps notes what the steps of a block are to each other.
func (c *compiler) linkSteps(b *block) {
	var setup, call *step
	for i := range b.steps {
		s := &b.steps[i]
		kind := s.in.Op.Kind
		if s.observer != nil {
			b.endsInCall = kind == target.Call
		}
		switch {
		case kind == target.Call:
			call = s
		case kind == target.CallSetup && len(s.in.Ops) > 0:
			setup, s.callBytes = s, uint64(s.in.Ops[0].Imm)
		case kind == target.CallDestroy && setup != nil && len(s.in.Ops) > 1 && c.abi.GrowsUp:
			setup.callBytes, setup = max(setup.callBytes, uint64(s.in.Ops[1].Imm)), nil
		case kind == target.CallDestroy && call != nil && len(s.in.Ops) > 1:
			call.calleePops, call = uint64(s.in.Ops[1].Imm), nil
		case s.in.Op.Rejoins > 0 && s.in.Operands[s.in.Op.Rejoins-1].IsReg():
			b.rejoins = append(b.rejoins, s)
		}
		if i > 0 && !s.transfers && kind <= target.Copy && (b.steps[i-1].followsBranch || b.steps[i-1].transfers && b.steps[i-1].in.Op.Kind <= target.Branch) {
			s.followsBranch = c.code.Target.IsTerminator(s.in.Instr)
		}
	}
}

// findPad gives the call of a block that may unwind its landing pad. That is the last call between two labels, if it has labels.
func (c *compiler) findPad(b *block, src *target.Block) {
	isLabel := func(s step) bool { return s.in.Op.Kind == target.Label }
	if b.isPad {
		b.label = max(0, slices.IndexFunc(b.steps, isLabel))
	}
	at := slices.IndexFunc(src.Succs, func(succ mir.Succ) bool { bi, ok := c.index[succ.ID]; return ok && c.blocks[bi].isPad })
	if at < 0 {
		return
	}
	labelled, covered := slices.ContainsFunc(b.steps[min(b.label+1, len(b.steps)):], isLabel), false
	for i := len(b.steps) - 1; i >= 0; i-- {
		s := &b.steps[i]
		covered = covered || isLabel(*s)
		if s.in.Op.Kind != target.Call || labelled && !covered {
			continue
		}
		bi := c.index[src.Succs[at].ID]
		s.exits, s.transfers = []int{bi}, true
		if pad := &c.blocks[bi]; c.input && pad.unwound == nil {
			for _, l := range c.code.Blocks[bi].LiveIns {
				if r := c.code.Target.Phys(l.Reg); r != nil && target.Overlap(r.Spans, s.before) {
					pad.unwound = append(pad.unwound, r.Spans...)
				}
			}
		}
		return
	}
}

func mayFall(b *mir.Block, next int) bool {
	return slices.ContainsFunc(b.Succs, func(s mir.Succ) bool { return s.ID == next }) || !b.ListsSuccs && len(b.Succs) == 0
}

// checkCopyBundles refuses a bundle of copies whose meaning depends on whether they run at once.
func checkCopyBundles(b *block) error {
	written := make([]target.Span, 0, 8)
	for i := range b.steps {
		in := b.steps[i].in
		if !in.Bundled {
			written = written[:0]
		}
		if in.Op.Kind != target.Copy || in.Operands[1].Loc == nil || in.Operands[0].Loc == nil {
			continue
		}
		if src := &in.Operands[1]; !src.Has(mir.Internal|mir.Undef) && target.Overlap(written, src.Loc.Spans) {
			return errors.New("a bundle of copies reads what it writes")
		}
		written = append(written, in.Operands[0].Loc.Spans...)
	}
	return nil
}

func (c *compiler) countSymbols() {
	c.symbols = map[string]int{}
	for i := range c.steps {
		for _, o := range c.steps[i].in.Ops {
			if at := strings.IndexAny(o.Text, "@&$"); (o.Kind == mir.Global || o.Kind == mir.Symbol) && at >= 0 {
				c.symbols[mir.SymbolName(o.Text[at:])]++
			}
		}
	}
}

// findLiveIns notes the function's arguments, and ends at each block the physical registers that it
// does not list. A pass is free to believe the lists.
func (c *compiler) findLiveIns() {
	t := c.code.Target
	for _, l := range c.code.Blocks[0].LiveIns {
		if r := t.Phys(l.Reg); r != nil && r.Role <= target.Status {
			c.liveIns = append(c.liveIns, r.Spans...)
			c.touch(&r.Loc)
			if c.abi.Mask != nil && slices.Contains(c.abi.ThreadBanks, r.Bank) {
				c.markOwn(r.Spans)
			}
		}
	}
	if !c.tracksLiveness {
		return
	}
	c.touched = target.Without(target.Without(c.touched, c.reserved), c.framed)
	for bi, b := range c.code.Blocks {
		poison := slices.Clone(c.touched)
		for _, l := range b.LiveIns {
			if loc := t.LiveInLoc(l); loc != nil {
				poison = target.Without(poison, loc.Spans)
			}
		}
		c.blocks[bi].poison = poison
	}
}

func (c *compiler) touch(loc *target.Loc) {
	for _, spans := range [][]target.Span{loc.Spans, loc.Rest} {
		c.touched = append(target.Without(c.touched, spans), spans...)
	}
}
