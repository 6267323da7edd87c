package gen

import (
	"slices"

	"mirfuzz/mir"
)

// toSSA gives each def of a variable a register of its own, and adds PHIs. It drops most of the PHIs that have
// only one input. It also drops some copies, which leaves PHIs that read each other.
func (o *ordinary) toSSA(liveIn [][]uint8) {
	var same []int // for each value, an equal one that replaces it, or itself
	newValue := func() int {
		same = append(same, len(same))
		return len(same) - 1
	}
	find := func(v int) int {
		for same[v] != v {
			v = same[v]
		}
		return v
	}
	type phi struct {
		at              *node
		variable, value int
	}
	var phis []phi
	type operand struct {
		op    *mir.Operand
		value int
	}
	var operands []operand
	ends := make([][]int, len(o.nodes)) // the value of each variable at the end of each node
	for _, n := range o.nodes {
		current := make([]int, len(o.regs))
		if n.index > 0 {
			copy(current, ends[n.preds[0].index])
		}
		for variable, live := range liveIn[n.index][o.firstVirtual():] {
			if live > 0 && len(n.preds) > 1 {
				current[variable] = newValue()
				phis = append(phis, phi{n, variable, current[variable]})
			}
		}
		n.block.Instrs = slices.DeleteFunc(n.block.Instrs, func(in *mir.Instr) bool {
			if dst, src, ok := o.plainCopy(in); ok && !o.use(copies, 50) {
				current[dst] = current[src]
				return true
			}
			for _, a := range o.accesses(in) {
				if variable := a.place - o.firstVirtual(); variable >= 0 {
					if a.write {
						current[variable] = newValue()
					}
					operands = append(operands, operand{a.op, current[variable]})
				}
			}
			return false
		})
		ends[n.index] = current
	}
	kept := func(phi) bool { return false }
	if o.chance(25) {
		unlucky := o.ch.Intn(len(o.regs) + 1)
		kept = func(p phi) bool { return p.variable%4 == unlucky%4 }
	}
	for before := -1; before != len(phis); {
		before = len(phis)
		phis = slices.DeleteFunc(phis, func(p phi) bool {
			only := find(ends[p.at.preds[0].index][p.variable])
			if kept(p) || slices.ContainsFunc(p.at.preds, func(pred *node) bool { v := find(ends[pred.index][p.variable]); return v != only && v != p.value }) {
				return false
			}
			same[p.value] = only
			return true
		})
	}
	numbers := map[int]int{}
	name := func(value int) string {
		if _, ok := numbers[find(value)]; !ok {
			numbers[find(value)] = len(numbers)
		}
		return mir.VirtName(numbers[find(value)])
	}
	for _, use := range operands {
		use.op.Text = name(use.value)
	}
	for _, p := range phis {
		in := &mir.Instr{Opcode: "PHI", NumDefs: 1, Ops: []mir.Operand{{Kind: mir.Virt, Flags: mir.Def, Text: name(p.value), Class: o.regs[p.variable].spelling}}}
		for _, pred := range p.at.preds {
			// layOut turns the node's index into the block's number.
			in.Ops = append(in.Ops, mir.Operand{Kind: mir.Virt, Text: name(ends[pred.index][p.variable])}, mir.Operand{Kind: mir.BlockRef, Imm: int64(pred.index)})
		}
		p.at.block.Instrs = slices.Insert(p.at.block.Instrs, 0, in)
	}
}

// plainCopy returns the variables of a copy between whole registers of one class.
func (o *ordinary) plainCopy(in *mir.Instr) (dst, src int, ok bool) {
	if in.Opcode != "COPY" || in.Ops[1].Sub != "" {
		return 0, 0, false
	}
	dst, toVirtual := in.Ops[0].Number()
	src, fromVirtual := in.Ops[1].Number()
	return dst, src, toVirtual && fromVirtual && o.regs[dst].spelling == o.regs[src].spelling
}
