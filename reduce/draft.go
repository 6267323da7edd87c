package reduce

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// prepare returns a copy of a case that is easy to edit and means the same to llc. Every operand
// states its class, every block lists its successors, and every instruction has a unique Line, which
// identifies it in edits.
func prepare(c mir.Case) mir.Case {
	file := c.File.Clone()
	file.DropComments()
	mir.DropDefaults(file, target.IsInfoDefault)
	line := 0
	for _, f := range file.Funcs {
		regs, graph := f.VirtRegs(), graphOf(f)
		for i, b := range f.Blocks {
			if !b.ListsSuccs && len(b.Succs) == 0 {
				for _, s := range graph.Succs[i] {
					b.Succs = append(b.Succs, mir.Succ{ID: f.Blocks[s].ID})
				}
			}
			for _, in := range b.Instrs {
				line++
				in.Line = line
				for k := range in.Ops {
					if o := &in.Ops[k]; o.Kind == mir.Virt {
						spell(o, regs[o.Text])
					}
				}
			}
		}
		listSuccessors(f)
	}
	return mir.Case{File: file, Args: c.Args}
}

// spell gives an operand its register's class and type.
func spell(o *mir.Operand, r mir.VirtReg) {
	if o.Class, o.Type = r.Class, r.Type; o.Class == "" && o.Type != "" {
		o.Class = "_"
	}
	if o.Tied > 0 { // llc reads a tie or a type, not both
		o.Type = ""
	}
}

// listSuccessors keeps llc from guessing that a block without successors falls through.
func listSuccessors(f *mir.Func) {
	for i, b := range f.Blocks {
		b.ListsSuccs = len(b.Succs) > 0 || i+1 < len(f.Blocks)
	}
}

// A base is the best case so far, and what is known of it.
type base struct {
	*candidate
	opts   *Options
	target *target.Target // or nil
	funcs  map[string]*facts
	lists  map[*stage]editList
}

// facts describe a function of the best case. A candidate must be as well-formed as they say it is.
type facts struct {
	exemptions
	// problems is nil if the function is too large to check lane by lane. Then definedInParts holds the
	// registers that are defined in parts.
	problems       problems
	definedInParts map[string]bool
	// unreachable holds the IDs of the blocks that the entry does not lead to.
	unreachable map[int]bool
	// oneWebEach says that the defs and uses of each virtual register are all connected, as live intervals demand.
	oneWebEach bool
	ssa        bool
}

func newBase(c *candidate, opts *Options) *base {
	b := &base{candidate: c, opts: opts, target: opts.Target, funcs: map[string]*facts{}, lists: map[*stage]editList{}}
	for _, f := range c.File.Funcs {
		known := &facts{unreachable: map[int]bool{}, ssa: target.FormOf(f) != target.Virtual}
		if known.problems = b.problems(f); known.problems == nil {
			known.definedInParts = definedInParts(f)
		}
		for i, reached := range reachable(f, nil) {
			if !reached {
				known.unreachable[f.Blocks[i].ID] = true
			}
		}
		known.exemptions = findExemptions(b.target, f)
		if !known.ssa && !hasPHI(f) {
			split := f.Clone()
			mir.SplitWebs(split, graphOf(split))
			known.oneWebEach = len(split.VirtRegs()) == len(f.VirtRegs())
		}
		b.funcs[f.Name()] = known
	}
	return b
}

func hasPHI(f *mir.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool { return len(b.Instrs) > 0 && b.Instrs[0].IsPHI() })
}

// An edit is one change that a pass can make. It keeps its identity as the case shrinks.
type edit struct {
	stage *stage
	pass  int
	fn    string
	// at and part say where, in the pass's own terms: mostly an instruction's line and an operand.
	at, part int
	name     string
}

type editList struct {
	edits  []edit
	banned int // how many edits were banned when the list was made
}

// edits returns the edits of a stage, less the banned ones.
func (b *base) edits(s *stage, banned map[edit]int) []edit {
	list, ok := b.lists[s]
	if ok && list.banned == len(banned) {
		return list.edits
	}
	// A pass changes nothing unless take lets it, so it can walk the case itself.
	d := &draft{base: b, file: b.File, args: b.Args}
	d.run(s)
	list = editList{slices.DeleteFunc(d.offered, func(e edit) bool { _, ok := banned[e]; return ok }), len(banned)}
	b.lists[s] = list
	return list.edits
}

// apply returns the candidate that some edits make, or nil if it is ill-formed or no smaller.
func (b *base) apply(s *stage, edits []edit) *candidate {
	d := &draft{base: b, file: b.File.Clone(), args: b.Args, chosen: make(map[edit]bool, len(edits))}
	for _, e := range edits {
		d.chosen[e] = true
	}
	if d.run(s); d.invalid || len(d.file.Funcs) == 0 {
		return nil
	}
	if c := measure(mir.Case{File: d.file, Args: d.args}); c.smaller(b.candidate) {
		return c
	}
	return nil
}

// A draft is a case being edited. Passes run on each of its functions in turn.
type draft struct {
	base *base
	file *mir.File
	args []string

	f       *mir.Func
	facts   *facts
	changes // to f, which finish completes

	next    edit // the stage, pass and function of the edits being offered
	chosen  map[edit]bool
	offered []edit
	taken   int
	// invalid says that the edits gave something that repair cannot mend.
	invalid bool
}

// option returns the value that the arguments give one of llc's options, or "".
func (d *draft) option(name string) string {
	if d.base.opts.OptionValue == nil {
		return ""
	}
	return d.base.opts.OptionValue(d.args, name)
}

// take offers an edit, and reports whether to make it.
func (d *draft) take(at, part int) bool { return d.takeNamed(at, part, "") }

func (d *draft) takeNamed(at, part int, name string) bool {
	e := d.next
	e.at, e.part, e.name = at, part, name
	if d.chosen == nil {
		d.offered = append(d.offered, e)
	} else if d.chosen[e] {
		d.taken++
		return true
	}
	return false
}

// first reports whether the pass is on the first function, where it offers its edits of the whole file.
func (d *draft) first() bool { return d.next.fn == d.base.File.Funcs[0].Name() }

func (d *draft) run(s *stage) {
	wanted := make([]bool, len(s.passes))
	for e := range d.chosen {
		wanted[e.pass] = true
	}
	for _, f := range slices.Clone(d.file.Funcs) {
		d.f, d.facts, d.changes, d.taken = f, d.base.funcs[f.Name()], changes{}, 0
		d.next = edit{stage: s, fn: f.Name()}
		for i, pass := range s.passes {
			if d.next.pass = i; d.chosen == nil || wanted[i] {
				pass(d)
			}
		}
		if d.taken > 0 && len(f.Blocks) > 0 && slices.Contains(d.file.Funcs, f) {
			d.finish()
		}
	}
}

// finish makes the function well-formed after its edits, or marks the draft as invalid.
func (d *draft) finish() {
	d.sweep()
	d.finishBlocks()
	if d.invalid = d.invalid || !repair(d.base.target, d.f, &d.changes, &d.facts.exemptions); d.invalid {
		return
	}
	if d.facts.oneWebEach {
		mir.SplitWebs(d.f, graphOf(d.f))
		d.respell()
	}
	d.finishFields()
	d.invalid = d.invalid || !d.staysWellFormed()
}

// respell gives renamed operands their class and type again.
func (d *draft) respell() {
	regs := d.f.VirtRegs()
	for in := range d.f.Instrs {
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == mir.Virt {
				spell(o, regs[o.Text])
			}
		}
	}
}

// backward yields the instructions that are still there from last to first, so that a def is
// offered after its uses.
func (d *draft) backward(yield func(*mir.Block, *mir.Instr) bool) {
	for _, b := range slices.Backward(d.f.Blocks) {
		for _, in := range slices.Backward(b.Instrs) {
			if _, gone := d.removed[in]; !gone && !yield(b, in) {
				return
			}
		}
	}
}
