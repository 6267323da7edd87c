package oracle

import (
	"fmt"
	"math"
	"slices"

	"mirfuzz/mir"
)

// explain adds to a mismatch the inputs that show it, and the instructions that it comes from.
func (c *comparison) explain(inputs []*input, m *Mismatch) *Mismatch {
	end := c.traceFully(inputs)
	m.Inputs = c.describeInputs(inputs[0])
	_ = c.traceOutput(inputs, end) // it ends in m again
	m.Trail = c.tracer.trail()
	return m
}

// describeInputs lists the arguments of the traced run, and the cells that the search has chosen.
func (c *comparison) describeInputs(in *input) (lines []string) {
	const maxLines = 12
	t, p := &c.tracer, c.in.program
	for n := int32(1); int(n) < len(t.nodes) && len(lines) < maxLines; n++ {
		for _, drawn := range t.cellsOf(n) {
			value := drawn.value & (math.MaxUint64 >> (64 - 8*drawn.size))
			if _, chosen := in.set[drawn.cell]; drawn.site < 0 {
				name := p.argumentName(int(-1 - drawn.site))
				if p.liveIns[-1-drawn.site].Len > 8 {
					name += fmt.Sprintf(" from byte %d", drawn.n)
				}
				lines = append(lines, fmt.Sprintf("%s = %#x", name, value))
			} else if s := &p.steps[drawn.site]; s.observer != nil && (chosen || len(p.liveIns) == 0) {
				lines = append(lines, fmt.Sprintf("%s gives %#x", s.observer.name, value))
			} else if chosen || len(t.cells) <= maxLines {
				lines = append(lines, fmt.Sprintf("%s gives %#x", sourceOf(s.in.Instr), value))
			}
		}
	}
	return lines[:min(len(lines), maxLines)]
}

// sourceOf names a load by its pointer in the IR, and any other instruction by its opcode.
func sourceOf(in *mir.Instr) string {
	if accesses, err := in.MemOperands(); err == nil && len(accesses) > 0 && accesses[0].Value != "" {
		return "the load from " + accesses[0].Value
	}
	return in.Opcode
}

// argumentName returns the live-in that has one of the spans in liveIns.
func (p *program) argumentName(i int) string {
	for _, l := range p.code.Blocks[0].LiveIns {
		if r := p.code.Target.Phys(l.Reg); r != nil && slices.Contains(r.Spans, p.liveIns[i]) {
			return l.Reg
		}
	}
	return "an argument"
}
