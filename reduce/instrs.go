package reduce

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// changes are the edits of one function that finish has yet to complete.
type changes struct {
	// removed holds the instructions to delete, and whether to put stand-ins in their place.
	removed map[*mir.Instr]bool
	// standIns are IMPLICIT_DEFs for the defs that went. They stay only if repair finds them read.
	standIns map[*mir.Instr]bool
	// lost holds the units that have lost a def.
	lost map[string]bool
	// falls holds where each block goes if it does not branch, once an edit of the graph needs it.
	falls map[*mir.Block]int
	jump  *mir.Instr
}

func isImplicitDef(in *mir.Instr) bool {
	return in.Opcode == "IMPLICIT_DEF" || in.Opcode == "G_IMPLICIT_DEF"
}

// blankInstrs deletes instructions, and leaves an IMPLICIT_DEF for each value that is still read.
//
//	%1 = ADD %0, 1          %1 = IMPLICIT_DEF
//	%2 = ADD %1, 1    =>
//	STORE %1                STORE %1
func blankInstrs(d *draft) { d.deleteInstrs(true) }

// dropInstrs deletes instructions. What read their values reads an earlier def of the same
// register, a live-in or undef.
//
//	%1 = IMPLICIT_DEF
//	STORE %1          =>    STORE undef %1
func dropInstrs(d *draft) { d.deleteInstrs(false) }

// deleteInstrs offers each instruction but the branches. A bundle goes as one, and so do the two
// ends of a call's frame, which the verifier pairs.
func (d *draft) deleteInstrs(standIn bool) {
	var bundle []*mir.Instr
	var frameEnd *mir.Instr
	for b, in := range d.backward {
		if bundle = append(bundle, in); in.Bundled {
			continue
		}
		group := bundle
		bundle = bundle[:0]
		switch setup, destroy := target.GuessCallFrame(in); {
		case slices.ContainsFunc(group, (*mir.Instr).IsBranch), len(b.Succs) > 0 && target.IsBarrier(in):
			continue
		case destroy:
			frameEnd = in
			continue
		case setup && frameEnd != nil:
			group, frameEnd = append(group, frameEnd), nil
		}
		if d.take(in.Line, 0) {
			for _, in := range group {
				d.remove(in, standIn)
			}
		}
	}
}

func (d *draft) remove(in *mir.Instr, standIn bool) { put(&d.removed, in, standIn) }

// lose notes that a def is gone.
func (d *draft) lose(o *mir.Operand) {
	if o.Kind == mir.Virt {
		put(&d.lost, o.Text, true)
		return
	}
	for _, name := range target.UnitsOf(d.base.target, o.Text) {
		put(&d.lost, name, true)
	}
}

// standInsFor returns the stand-ins for the defs of an instruction that goes. A generic register
// always gets one, since it cannot be read as undef.
func (d *draft) standInsFor(in *mir.Instr, all bool) (list []*mir.Instr) {
	for k := range in.Ops {
		o := &in.Ops[k]
		if !o.IsDef() || in.Opcode == "BUNDLE" {
			continue
		}
		if d.lose(o); !all && o.Type == "" || o.Has(mir.Dead) && o.Kind == mir.Phys || d.coveredByAnother(in, k) {
			continue
		}
		def := mir.Operand{Kind: o.Kind, Flags: mir.Def | o.Flags&mir.Renamable, Text: o.Text, Class: o.Class, Type: o.Type}
		if !o.Has(mir.Undef) {
			def.Sub = o.Sub
		}
		blank := &mir.Instr{Opcode: "IMPLICIT_DEF", Ops: []mir.Operand{def}, NumDefs: 1, Line: in.Line}
		if len(in.Ops) > 1 { // the line stays unique, and stays the same from one candidate to the next
			blank.Line = -(in.Line<<8 + k)
		}
		if o.Type != "" && d.f.Get("selected") != "true" {
			blank.Opcode = "G_IMPLICIT_DEF"
		}
		put(&d.standIns, blank, false)
		list = append(list, blank)
	}
	return list
}

// coveredByAnother reports whether another def of in writes all that its def k does.
func (d *draft) coveredByAnother(in *mir.Instr, k int) bool {
	def := &in.Ops[k]
	for j := range in.Ops {
		other := &in.Ops[j]
		if j == k || !other.IsDef() || other.Kind != def.Kind || other.Has(mir.Dead) {
			continue
		}
		if def.Kind == mir.Virt {
			if other.Text == def.Text && !other.Reads() && (def.Reads() || j > k) {
				return true
			}
			continue
		}
		own, wider := target.UnitsOf(d.base.target, def.Text), target.UnitsOf(d.base.target, other.Text)
		if (len(wider) > len(own) || j > k) && !slices.ContainsFunc(own, func(u string) bool { return !slices.Contains(wider, u) }) {
			return true
		}
	}
	return false
}

// sweep deletes the removed instructions. Their stand-ins go after the PHIs and before the terminators.
func (d *draft) sweep() {
	if len(d.removed) == 0 {
		return
	}
	for _, b := range d.f.Blocks {
		kept := make([]*mir.Instr, 0, len(b.Instrs))
		var waiting []*mir.Instr
		terminators := 0
		for _, in := range b.Instrs {
			if !in.IsPHI() {
				kept, waiting = append(kept, waiting...), nil
			}
			standIn, gone := d.removed[in]
			switch {
			case !gone:
				if kept = append(kept, in); terminators > 0 || target.IsTerminator(in) && !in.Bundled {
					terminators++
				}
			case in.IsPHI():
				waiting = append(waiting, d.standInsFor(in, standIn)...)
			default:
				kept = slices.Insert(kept, len(kept)-terminators, d.standInsFor(in, standIn)...)
			}
		}
		b.Instrs = append(kept, waiting...)
	}
	clear(d.removed)
}

// bundles yields each bundle of the function, its head first.
func (d *draft) bundles(yield func([]*mir.Instr) bool) {
	for _, b := range d.f.Blocks {
		for start, end := 0, 0; start < len(b.Instrs); start = end {
			for end = start + 1; end < len(b.Instrs) && b.Instrs[end].Bundled; {
				end++
			}
			if end-start > 1 && !yield(b.Instrs[start:end]) {
				return
			}
		}
	}
}

// unbundle turns a bundle into plain instructions.
func unbundle(d *draft) {
	for bundle := range d.bundles {
		if !d.take(bundle[0].Line, 0) {
			continue
		}
		for _, in := range bundle {
			if in.Bundled = false; in.Opcode == "BUNDLE" {
				d.remove(in, false)
			}
			for k := range in.Ops {
				in.Ops[k].Flags &^= mir.Internal
			}
		}
	}
}

// dropBundled deletes instructions from a bundle, and from its head the operands that only they had.
func dropBundled(d *draft) {
	type access struct {
		unit string
		def  bool
	}
	for bundle := range d.bundles {
		left, took := map[access]bool{}, false
		for _, in := range slices.Backward(bundle[1:]) {
			if !in.IsBranch() && d.take(in.Line, 0) {
				d.remove(in, false)
				took = true
				continue
			}
			for k := range in.Ops {
				for _, name := range d.unitsOf(&in.Ops[k]) {
					left[access{name, in.Ops[k].Has(mir.Def)}] = true
				}
			}
		}
		if took && bundle[0].Opcode == "BUNDLE" {
			d.dropOperandsFunc(bundle[0], func(_ int, o *mir.Operand) bool {
				return o.IsReg() && !slices.ContainsFunc(d.unitsOf(o), func(name string) bool { return left[access{name, o.Has(mir.Def)}] })
			})
		}
	}
}

func (d *draft) unitsOf(o *mir.Operand) []string {
	if o.Kind == mir.Phys {
		return target.UnitsOf(d.base.target, o.Text)
	}
	return []string{o.Text}
}
