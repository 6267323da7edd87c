package mir

// SplitWebs gives each connected web of a virtual register's defs and uses a register of its own,
// which the verifier demands of a function that has live intervals:
//
//	%0 = COPY $a          %0 = COPY $a
//	$b = COPY %0    =>    $b = COPY %0
//	%0 = COPY $c          %1 = COPY $c
//
// The web that appears first keeps the name. The function must have no PHI, and g is its graph.
func SplitWebs(f *Func, g Graph) {
	w := webs{index: make(map[string]int32, f.NumInstrs())}
	w.collect(f)
	w.join(g)
	w.rename(f)
}

// webs is a union-find over values: one for each def, and one for each register live into a block.
type webs struct {
	index   map[string]int32 // register name to number
	parent  []int32
	refs    []webRef
	in, out map[blockReg]int32 // the value that enters a block, and the last that it defines
	pending []blockReg         // entering values not yet joined to the predecessors'
}

type blockReg struct{ block, reg int32 }

// A webRef is an operand and its value.
type webRef struct {
	op         *Operand
	reg, value int32 // the value is -1 if the operand has none
	// idle marks an undef or debug use. It is renamed with its value, but joins no webs.
	idle bool
}

func (w *webs) newValue() int32 {
	w.parent = append(w.parent, int32(len(w.parent)))
	return int32(len(w.parent) - 1)
}

func (w *webs) find(v int32) int32 {
	for w.parent[v] != v {
		w.parent[v] = w.parent[w.parent[v]]
		v = w.parent[v]
	}
	return v
}

func (w *webs) union(a, b int32) { w.parent[w.find(a)] = w.find(b) }

// current returns the value that a register has after what has been seen of a block.
func (w *webs) current(at blockReg) int32 {
	if v, ok := w.out[at]; ok {
		return v
	}
	v, ok := w.in[at]
	if !ok {
		v = w.newValue()
		w.in[at], w.pending = v, append(w.pending, at)
	}
	return v
}

func (w *webs) collect(f *Func) {
	w.in, w.out = make(map[blockReg]int32, f.NumInstrs()), make(map[blockReg]int32, f.NumInstrs())
	w.refs = make([]webRef, 0, 2*f.NumInstrs())
	for bi, b := range f.Blocks {
		first := len(w.refs)
		for k, in := range b.Instrs {
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Kind != Virt {
					continue
				}
				reg, ok := w.index[o.Text]
				if !ok {
					reg = int32(len(w.index))
					w.index[o.Text] = reg
				}
				ref, at := webRef{op: o, reg: reg, value: -1}, blockReg{int32(bi), reg}
				if o.Reads() && !o.Has(Internal) && !in.IsDebug() {
					ref.value = w.current(at)
				} else if v, ok := w.out[at]; ok && !o.Has(Def) {
					ref.value, ref.idle = v, true
				}
				w.refs = append(w.refs, ref)
			}
			// A bundle is one instruction, whose head may repeat the operands within.
			if k+1 == len(b.Instrs) || !b.Instrs[k+1].Bundled {
				w.define(int32(bi), w.refs[first:])
				first = len(w.refs)
			}
		}
	}
}

// define makes a value for each register that one instruction defines. All of the instruction's
// operands on that register belong to it.
func (w *webs) define(block int32, refs []webRef) {
	for _, def := range refs {
		if !def.op.Has(Def) {
			continue
		}
		v := w.newValue()
		w.out[blockReg{block, def.reg}] = v
		for i := range refs {
			if r := &refs[i]; r.reg == def.reg {
				if r.value >= 0 && !r.idle {
					w.union(r.value, v)
				}
				r.value, r.idle = v, false
			}
		}
	}
}

func (w *webs) join(g Graph) {
	for len(w.pending) > 0 {
		at := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		for _, pred := range g.Preds[at.block] {
			w.union(w.in[at], w.current(blockReg{int32(pred), at.reg}))
		}
	}
}

func (w *webs) rename(f *Func) {
	next := 0
	for _, r := range w.refs {
		if n, ok := r.op.Number(); ok {
			next = max(next, n+1)
		}
	}
	var regs map[string]VirtReg
	names := make([]string, len(w.parent))
	kept := make([]string, len(w.index)) // the name of each register that a web has taken
	var moved []*Operand
	var newNames []string
	for _, r := range w.refs {
		if r.value == -1 {
			continue
		}
		web := w.find(r.value)
		switch {
		case names[web] != "":
		case kept[r.reg] == "":
			names[web], kept[r.reg] = r.op.Text, r.op.Text
		default:
			if regs == nil {
				regs = f.VirtRegs()
				for _, e := range f.Entries("registers") {
					if n, ok := (&Operand{Kind: Virt, Text: "%" + e.Get("id")}).Number(); ok {
						next = max(next, n+1)
					}
				}
			}
			names[web] = VirtName(next)
			next++
		}
		if names[web] != r.op.Text {
			moved, newNames = append(moved, r.op), append(newNames, names[web])
		}
	}
	if len(moved) == 0 {
		return
	}
	// The operand that gave a register its class may be one of those that leave.
	for _, r := range w.refs {
		if r.op.Has(Def | Undef) {
			r.op.Class, r.op.Type = regs[r.op.Text].Class, regs[r.op.Text].Type
		}
	}
	for i, o := range moved {
		o.Text = newNames[i]
	}
}
