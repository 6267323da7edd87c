package campaign

import (
	"math/bits"
	"slices"

	"mirfuzz/corpus"
	"mirfuzz/mir"
)

// A pool holds the inputs that made one pipeline do something new.
type pool struct {
	// inputs is replaced or appended to and never changed, so a batch may read it without a lock.
	inputs []*corpus.Input
	seen   [effectCount / 64]uint64
	// counters are the statistics that the pipeline has been seen to raise in this run.
	counters map[string]bool
}

const (
	// effectCount is the number of effects that are told apart.
	effectCount = 1 << 16
	// maxInputs bounds a pool. The oldest input makes room.
	maxInputs = 128
	// maxKept bounds what one batch adds, since at first nearly every function is new.
	maxKept = 4
)

// fresh returns the effects that the pool has not seen, and marks them.
func (p *pool) fresh(effects []uint32) []uint32 {
	var fresh []uint32
	for _, e := range effects {
		if word, bit := &p.seen[e%effectCount/64], uint64(1)<<(e%64); *word&bit == 0 {
			*word |= bit
			fresh = append(fresh, e)
		}
	}
	return fresh
}

// load adds an input that an earlier run has kept, if there is room.
func (p *pool) load(in *corpus.Input) {
	p.fresh(in.Effects)
	if len(p.inputs) < maxInputs {
		p.inputs = append(p.inputs, in)
	}
}

// keep adds the trials that had new effects, and returns the inputs that have entered and left the
// pool. Those late in a batch are preferred: what they were first to do is rarer.
func (p *pool) keep(from *pipeline, trials []*trial) (added, removed []*corpus.Input) {
	for _, t := range trials {
		if fresh := p.fresh(t.effects); len(fresh) > 0 {
			added = append(added, &corpus.Input{Pipeline: from.key, Features: from.names(t.allowed), Choices: t.choices, Effects: fresh})
		}
	}
	added = added[max(0, len(added)-maxKept):]
	p.inputs = append(p.inputs, added...)
	if excess := len(p.inputs) - maxInputs; excess > 0 {
		removed, p.inputs = p.inputs[:excess], slices.Clone(p.inputs[excess:])
	}
	return added, removed
}

// effects hashes what the passes did to a function: for each kind of instruction, whether there are
// more or fewer of them in the output, and roughly by how many.
func effects(in, out *mir.Func) []uint32 {
	// Each instruction is its kind, and in the lowest bit its side.
	instrs := make([]uint64, 0, 256)
	for side, f := range [...]*mir.Func{in, out} {
		for instr := range f.Instrs {
			instrs = append(instrs, uint64(kindOf(instr))<<1|uint64(side))
		}
	}
	slices.Sort(instrs)
	var effects []uint32
	change := 0
	for i, instr := range instrs {
		change += 2*int(instr&1) - 1
		if i+1 < len(instrs) && instrs[i+1]>>1 == instr>>1 {
			continue
		}
		switch kind := uint32(instr >> 1); {
		case change > 0:
			effects = append(effects, mix(kind, uint32(bits.Len(uint(change))/2))%effectCount)
		case change < 0:
			effects = append(effects, mix(kind, 64)%effectCount)
		}
		change = 0
	}
	slices.Sort(effects)
	return effects
}

// kindOf hashes an instruction's opcode and the sorts of operand that it has, in whatever order and number.
func kindOf(in *mir.Instr) uint32 {
	kind := uint32(2166136261)
	for i := range len(in.Opcode) {
		kind = mix(kind, uint32(in.Opcode[i]))
	}
	var sorts uint32
	for i := range in.Ops {
		op := &in.Ops[i]
		if !op.IsReg() {
			continue
		}
		sort := 0
		for bit, on := range [...]bool{op.IsDef(), op.Has(mir.Undef), op.Sub != "", op.Kind == mir.Phys, op.Has(mir.Implicit)} {
			if on {
				sort |= 1 << bit
			}
		}
		sorts |= 1 << sort
	}
	if in.Bundled {
		kind = mix(kind, 1)
	}
	return mix(kind, sorts)
}

func mix(h, v uint32) uint32 {
	h = (h ^ v) * 0x9E3779B1
	return h ^ h>>15
}
