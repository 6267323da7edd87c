package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// bundleStep puts a few real instructions under a BUNDLE, which repeats their operands.
func (b *builder) bundleStep() {
	var shapes []*shape
	for _, c := range b.choices {
		if c.row.bit&(moves|arithmetic) != 0 {
			shapes = append(shapes, c.shapes...)
		}
	}
	first := len(b.block.Instrs)
	for n := 2 + b.ch.Intn(2); n > 0 && len(shapes) > 0; n-- {
		b.instantiate(pick(b.ch, shapes))
	}
	for i := first; i < len(b.block.Instrs); i++ {
		if opcode := b.block.Instrs[i].Opcode; opcode == "INLINEASM" || opcode == "COPY" {
			first = i + 1 // it made a source
		}
	}
	b.bundle(first)
}

// bundle wraps the block's instructions from first on, if there are several.
func (b *builder) bundle(first int) {
	members := slices.Clone(b.block.Instrs[first:])
	if len(members) < 2 {
		return
	}
	var defs, uses []mir.Operand
	var written []target.Span
	for _, in := range members {
		for k := range in.Ops {
			o := &in.Ops[k]
			if !o.IsUse() {
				continue
			}
			outside := target.Without(slices.Clone(b.target.Phys(o.Text).Spans), written)
			switch {
			case len(outside) == 0 && !o.Has(mir.Undef):
				o.Flags |= mir.Internal
			case target.Overlap(b.target.Phys(o.Text).Spans, written):
				for _, in := range members { // it reads from both sides of the header, which no flag can say
					for k := range in.Ops {
						in.Ops[k].Flags &^= mir.Internal
					}
				}
				return
			default:
				uses = append(uses, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit | o.Flags&mir.Undef, Text: o.Text})
			}
		}
		for _, o := range in.Ops {
			if o.IsDef() {
				defs = append(defs, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit | mir.Def, Text: o.Text})
				written = append(written, b.target.Phys(o.Text).Spans...)
			}
		}
	}
	b.block.Instrs = b.block.Instrs[:first]
	b.emit("BUNDLE", 0, append(defs, uses...)...)
	for _, in := range members {
		in.Bundled = true
	}
	b.block.Instrs = append(b.block.Instrs, members...)
}
