package oracle

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A program is a function made ready to run.
type program struct {
	code        *target.Code
	input       bool         // this is the function before the passes
	abstraction *abstraction // that code comes from, or nil
	blocks      []block
	observers   []*observer
	scratch     int  // the most bytes that the operands of a step, or the PHIs of a block, hold
	width       int  // the most operands of a step
	compares    bool // special values are worth trying
	numbered    bool // some asm has an id
	edges       int
	// digest is the same for two programs whose real instructions differ only in order and registers.
	digest         uint64
	tracksLiveness bool

	// The storage of the above, which the next compilation uses again.
	steps     []step
	accesses  []access
	spans     []target.Span
	observing []observer
	reads     []int
	index     map[int]int    // of a block, by its ID
	slots     map[uint64]int // of an observer, by its key
}

type block struct {
	id          int
	phis, steps []step
	poison      []target.Span // on entry
	falls       bool          // control may go on to the next block
	fallEdge    int
}

// A step is an instruction with all that its flags imply worked out.
type step struct {
	in     *target.Instr
	access []access        // for each operand
	blank  [][]target.Span // for each operand, what it reads as poison; usually nil
	// before is poisoned once the uses are read, zero is zeroed with the defs, and after is
	// poisoned last.
	before, zero, after []target.Span
	observer            *observer
	to, edge            int // of a branch
	// opaque is set for an uninterpreted instruction, and standIns for a branch that a walk steers.
	opaque   *opaque
	standIns []target.Value
	// plainCopy says that it copies one span to another of its size, and does nothing else.
	plainCopy bool
}

type access uint8

const (
	none access = iota
	read
	write
)

// compile makes p the program of code. The output is compiled against its input, which is nil for
// the input itself.
func (p *program) compile(code *target.Code, a *abstraction, input *program, opts Options) error {
	if len(code.Blocks) == 0 {
		return fmt.Errorf("the function has no body")
	}
	p.empty(code)
	p.input, p.tracksLiveness = input == nil, input == nil && code.Func.Get("tracksRegLiveness") == "true"
	p.abstraction = a
	c := compiler{program: p, opts: opts, other: input, access: p.accesses, unread: p.reads, spare: p.spans}
	steps := p.steps
	for bi := range code.Blocks {
		src, b := &code.Blocks[bi], &p.blocks[bi]
		first, phis, phiBytes := len(steps), 0, 0
		c.built = c.built[:0]
		for i := range src.Instrs {
			in := &src.Instrs[i]
			if in.Op != nil && in.Op.Kind == target.Ignored {
				continue
			}
			steps = append(steps, step{in: in})
			bundled := in.Bundled || i+1 < len(src.Instrs) && src.Instrs[i+1].Bundled
			size, err := c.step(&steps[len(steps)-1], bundled)
			if err != nil {
				return err
			}
			if in.Op.Kind == target.Phi {
				if phis, phiBytes = phis+1, phiBytes+size; first+phis != len(steps) {
					return fmt.Errorf("a PHI follows another instruction")
				}
			}
			p.scratch, p.width = max(p.scratch, size, phiBytes), max(p.width, len(in.Ops), phis)
		}
		if err := checkCopyBundles(src); err != nil {
			return err
		}
		*b = block{id: src.ID, phis: steps[first : first+phis], steps: steps[first+phis:], fallEdge: -1}
		b.falls = bi+1 < len(code.Blocks) && mayFall(src.Block, code.Blocks[bi+1].ID)
		if n := len(b.steps); b.falls && n > 0 && b.steps[n-1].in.Op.Kind == target.Branch && !b.steps[n-1].in.IsBarrier() {
			b.fallEdge = p.edges
			p.edges++
		}
	}
	if p.input {
		c.poisonNonLiveIns()
	} else if n, m := len(c.nops), len(input.nops()); n != m {
		return fmt.Errorf("the input has %d no-ops that observe, and the output %d", m, n)
	}
	return nil
}

// empty leaves p with no program, and with room for that of code.
func (p *program) empty(code *target.Code) {
	if p.index == nil {
		p.index, p.slots = map[int]int{}, map[uint64]int{}
	}
	clear(p.index)
	clear(p.slots)
	instrs, operands := 0, 0
	for i, b := range code.Blocks {
		p.index[b.ID] = i
		for _, in := range b.Instrs {
			instrs, operands = instrs+1, operands+len(in.Ops)
		}
	}
	*p = program{
		code: code, blocks: zeroed(p.blocks, len(code.Blocks)), observers: p.observers[:0],
		steps: slices.Grow(p.steps[:0], instrs), accesses: zeroed(p.accesses, operands), spans: slices.Grow(p.spans[:0], 4*instrs)[:4*instrs],
		observing: slices.Grow(p.observing[:0], instrs), reads: zeroed(p.reads, operands), index: p.index, slots: p.slots,
	}
}

func mayFall(b *mir.Block, next int) bool {
	for _, s := range b.Succs {
		if s.ID == next {
			return true
		}
	}
	return !b.ListsSuccs && len(b.Succs) == 0
}

// checkCopyBundles refuses a bundle of copies whose meaning depends on whether they run at once.
func checkCopyBundles(b *target.Block) error {
	written := make([]target.Span, 0, 8)
	for i := range b.Instrs {
		in := &b.Instrs[i]
		if !in.Bundled {
			written = written[:0]
		}
		if in.Op.Kind != target.Copy || in.Operands[1].Loc == nil || in.Operands[0].Loc == nil {
			continue
		}
		if src := &in.Operands[1]; !src.Has(mir.Internal|mir.Undef) && target.Overlap(written, src.Loc.Spans) {
			return fmt.Errorf("a bundle of copies reads what it writes")
		}
		written = append(written, in.Operands[0].Loc.Spans...)
	}
	return nil
}

// compiler holds what is needed only while a program is compiled.
type compiler struct {
	*program
	opts    Options
	other   *program
	access  []access      // what is left of accesses
	unread  []int         // what is left of reads
	spare   []target.Span // what is left of spans
	ended   []target.Span
	groups  []mir.AsmGroup
	nops    []*observer
	theirs  []*observer // the input's no-ops
	touched []target.Span
	built   []target.Span // what the block has written since its last COPY
	defs    map[string]*target.Instr
}

// step fills in s, and returns how many bytes its operands hold.
func (c *compiler) step(s *step, bundled bool) (size int, err error) {
	in := s.in
	switch {
	case in.Op == nil:
		return 0, fmt.Errorf("no semantics for opcode %s", in.Opcode)
	case len(in.Ops) < in.Op.Operands:
		return 0, fmt.Errorf("%s has too few operands", in.Opcode)
	}
	s.access, c.access = c.access[:len(in.Ops)], c.access[len(in.Ops):]
	c.compares = c.compares || in.Op.Compares
	flagged, jumps := false, false
	for k := range in.Operands {
		o := &in.Operands[k]
		switch {
		case o.Kind == mir.BlockRef && in.Op.Kind == target.Branch:
			if s.to, jumps = c.index[int(o.Imm)]; !jumps {
				return 0, fmt.Errorf("there is no block bb.%d", o.Imm)
			}
			s.edge = c.edges
			c.edges++
		case !o.IsReg():
			flagged = flagged || o.Kind == mir.RegMask
			continue
		case o.Loc == nil:
			return 0, fmt.Errorf("no lanes are known for register %s", c.describe(o))
		case o.Role == target.Mode && o.IsDef() && c.abstraction == nil:
			return 0, fmt.Errorf("a write of %s is not modelled", o.Text)
		case !o.Has(mir.Implicit) || c.code.Target.Touches(in, o):
			if s.access[k] = read; o.IsDef() {
				s.access[k] = write
			}
		}
		if o.IsReg() {
			size += o.Loc.Size
			flagged = flagged || o.Has(mir.Undef|mir.Killed|mir.Dead|mir.EarlyClobber) ||
				o.IsDef() && (o.Has(mir.Implicit) || len(o.Loc.Rest) > 0)
			if c.input && o.Kind == mir.Phys && o.IsDef() && o.Role <= target.Status {
				c.touch(o.Loc)
			}
		}
	}
	if c.abstraction != nil {
		s.opaque = c.abstraction.opaques[in.Instr]
		c.observeOpaque(s)
	}
	switch in.Op.Kind {
	case target.Branch:
		if !jumps {
			return 0, fmt.Errorf("%s names no block", in.Opcode)
		}
	case target.Kill:
		clear(s.access)
		flagged = true
	case target.Asm, target.Nop, target.Call, target.Return:
		err = c.observe(s)
	}
	if err == nil && (flagged || in.Opcode == "SUBREG_TO_REG" || in.Opcode == "INSERT_SUBREG") {
		err = c.applyFlags(s, bundled)
	}
	if c.input && c.opts.observeExit {
		c.build(s)
	}
	s.plainCopy = err == nil && isPlainCopy(s)
	c.digest += digestOf(in)
	return size, err
}

func isPlainCopy(s *step) bool {
	if s.in.Op.Kind != target.Copy || len(s.access) != 2 || s.access[0] != write || s.access[1] != read {
		return false
	}
	dst, src := &s.in.Operands[0], &s.in.Operands[1]
	return len(dst.Loc.Spans) == 1 && len(src.Loc.Spans) == 1 && dst.Loc.Size == src.Loc.Size && dst.Role != target.Zero &&
		s.blank == nil && len(s.before)+len(s.zero)+len(s.after) == 0
}

// digestOf hashes what an instruction computes, whatever its registers. It is 0 for one that only
// moves a value, to or from the stack too.
func digestOf(in *target.Instr) uint64 {
	if kind := in.Op.Kind; kind != target.Real && kind != target.Branch && !strings.HasPrefix(in.Opcode, "G_") {
		return 0
	}
	h := keyOf(in.Opcode)
	for k := range in.Ops {
		switch o := &in.Ops[k]; {
		case o.Kind == mir.Stack:
			return 0
		case !o.IsReg():
			h = mix(h+keyOf(o.Text), uint64(o.Imm))
		}
	}
	return h
}

func (c *compiler) describe(o *target.Operand) string {
	if o.Kind == mir.Phys {
		return o.Text
	}
	reg := c.code.Func.VirtRegs()[o.Text]
	return "of class " + mir.Operand{Kind: mir.Virt, Text: reg.Class, Sub: o.Sub, Type: reg.Type}.String()
}

func (c *compiler) touch(loc *target.Loc) {
	for _, spans := range [][]target.Span{loc.Spans, loc.Rest} {
		c.touched = append(target.Without(c.touched, spans), spans...)
	}
}

// poisonNonLiveIns ends, at each block, the physical registers that it does not list. A pass is
// free to believe the lists.
func (c *compiler) poisonNonLiveIns() {
	if !c.tracksLiveness {
		return
	}
	t := c.code.Target
	for _, l := range c.code.Blocks[0].LiveIns {
		if r := t.Phys(l.Reg); r != nil && r.Role <= target.Status {
			c.touch(&r.Loc)
		}
	}
	for bi, b := range c.code.Blocks {
		poison := append([]target.Span(nil), c.touched...)
		for _, l := range b.LiveIns {
			// Which lanes a mask keeps is not in the tables, so none counts.
			if r := t.Phys(l.Reg); r != nil && l.Mask == "" {
				poison = target.Without(poison, r.Spans)
			}
		}
		c.blocks[bi].poison = poison
	}
}
