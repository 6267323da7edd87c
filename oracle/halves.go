package oracle

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A half is a physical register of 4 bytes that holds an argument, or a result of a call.
type half struct {
	call *step // nil for an argument
	span target.Span
}

// joinHalves makes one cell of two registers that the input gets from outside and at once joins to a
// value of 8 bytes. The search changes one cell at a time, and so could never make such a pointer null.
func (p *program) joinHalves() {
	halves := map[string]half{}
	var joins []*target.Instr
	var call *step
	for i := range p.steps {
		s := &p.steps[i]
		switch in := s.in; {
		case in.Op.Kind == target.Call:
			call = s
		case in.Opcode == "REG_SEQUENCE" && len(in.Ops) == 5:
			joins = append(joins, in)
		case in.Op.Kind != target.Copy || in.Ops[0].Kind != mir.Virt || !in.Ops[1].IsReg() || in.Operands[1].Loc.Size != 4:
		case in.Ops[1].Kind == mir.Phys:
			halves[in.Ops[0].Text] = half{call, in.Operands[1].Loc.Spans[0]}
		default:
			if h, ok := halves[in.Ops[1].Text]; ok {
				halves[in.Ops[0].Text] = h
			}
		}
	}
	for _, in := range joins {
		low, high := halves[in.Ops[1].Text], halves[in.Ops[3].Text]
		switch {
		case low.span.Len == 0 || low.call != high.call || low.span.End() != high.span.Off:
		case low.call == nil:
			p.joinArguments(low.span, high.span)
		default:
			low.call.joinResults(low.span, high.span)
		}
	}
}

func (p *program) joinArguments(low, high target.Span) {
	if i, j := slices.Index(p.liveIns, low), slices.Index(p.liveIns, high); i >= 0 && j >= 0 {
		p.liveIns[i].Len += high.Len
		p.liveIns = slices.Delete(p.liveIns, j, j+1)
	}
}

// joinResults has the def of low write high too.
func (s *step) joinResults(low, high target.Span) {
	obs := s.observer
	find := func(span target.Span) int {
		return slices.IndexFunc(obs.defs, func(k int) bool { return slices.Equal(s.in.Operands[k].Loc.Spans, []target.Span{span}) })
	}
	i, j := find(low), find(high)
	if i < 0 || j < 0 {
		return
	}
	joined := *s.in
	joined.Operands = slices.Clone(joined.Operands)
	joined.Operands[obs.defs[i]].Loc = target.Run(low.Off, low.Len+high.Len)
	s.in, obs.in, s.access[obs.defs[j]] = &joined, &joined, none
	obs.defs = slices.Delete(obs.defs, j, j+1)
}
