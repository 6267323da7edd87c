package oracle

import (
	"fmt"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A program is a function made ready to run.
type program struct {
	code      *target.Code
	input     bool // this is the function before the passes
	blocks    []block
	observers []*observer
	scratch   int  // the most bytes that the operands of a step, or the PHIs of a block, hold
	width     int  // the most operands of a step
	compares  bool // special values are worth trying
	edges     int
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
}

type access uint8

const (
	none access = iota
	read
	write
)

// compile prepares code. The output is compiled against its input, which is nil for the input itself.
func compile(code *target.Code, input *program) (*program, error) {
	p := &program{code: code, input: input == nil, blocks: make([]block, len(code.Blocks))}
	if len(code.Blocks) == 0 {
		return nil, fmt.Errorf("the function has no body")
	}
	index := make(map[int]int, len(code.Blocks))
	numOps := 0
	for i, b := range code.Blocks {
		index[b.ID] = i
		for _, in := range b.Instrs {
			numOps += len(in.Ops)
		}
	}
	c := compiler{program: p, other: input, index: index, access: make([]access, numOps)}
	steps := make([]step, 0, code.Func.NumInstrs())
	for bi := range code.Blocks {
		src, b := &code.Blocks[bi], &p.blocks[bi]
		first, phis, phiBytes := len(steps), 0, 0
		for i := range src.Instrs {
			in := &src.Instrs[i]
			if in.Op != nil && in.Op.Kind == target.Ignored {
				continue
			}
			steps = append(steps, step{in: in})
			bundled := in.Bundled || i+1 < len(src.Instrs) && src.Instrs[i+1].Bundled
			size, err := c.step(&steps[len(steps)-1], bundled)
			if err != nil {
				return nil, err
			}
			if in.Op.Kind == target.Phi {
				if phis, phiBytes = phis+1, phiBytes+size; first+phis != len(steps) {
					return nil, fmt.Errorf("a PHI follows another instruction")
				}
			}
			p.scratch, p.width = max(p.scratch, size, phiBytes), max(p.width, len(in.Ops), phis)
		}
		if err := checkCopyBundles(src); err != nil {
			return nil, err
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
		return nil, fmt.Errorf("the input has %d no-ops that observe, and the output %d", m, n)
	}
	return p, nil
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
	var written []target.Span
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
	other   *program
	index   map[int]int
	access  []access
	groups  []mir.AsmGroup
	nops    []*observer
	theirs  []*observer // the input's no-ops
	touched []target.Span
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
		case o.Role == target.Mode && o.IsDef():
			return 0, fmt.Errorf("a write of %s is not modelled", o.Text)
		case !o.Has(mir.Implicit) || o.Role == target.Status:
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
	return size, err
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
	if c.code.Func.Get("tracksRegLiveness") != "true" {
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
