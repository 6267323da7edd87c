package gen

import (
	"cmp"
	"sync"

	"mirfuzz/target"
)

// A Kit makes the generators of one CPU in one dialect. They share their classes and shapes, which
// come to a megabyte for each form. It is safe for concurrent use.
type Kit struct {
	target  *target.Target
	cpu     string
	dialect target.Dialect

	mu     sync.Mutex
	shared map[kitKey]*Generator
}

// A kitKey holds what decides a generator's classes and shapes.
type kitKey struct {
	form     target.Form
	maxLanes int
}

// NewKit returns a kit whose generators use only what the dialect has.
func NewKit(t *target.Target, cpu string, d target.Dialect) *Kit {
	return &Kit{target: t, cpu: cpu, dialect: d, shared: map[kitKey]*Generator{}}
}

// For returns the generator for a pipeline.
func (k *Kit) For(p target.Pipeline) *Generator {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := kitKey{p.Form, p.MaxLanes}
	if k.shared[key] == nil {
		k.shared[key] = newGenerator(k.target, key, k.cpu, k.dialect)
	}
	g := *k.shared[key]
	g.leavesSSA, g.frame, g.header = p.LeavesSSA, p.Frame, header(k.target, p)
	g.ordinaryShare = cmp.Or(p.Ordinary, 20)
	for _, name := range p.Without {
		g.onlyOrdinary |= g.rows[g.rowIndex(name)].bit
	}
	if p.Frame {
		g.onlyOrdinary |= calls
	}
	// Ordinary code has these three only as llc's own passes leave them.
	fair := subregs | implicitSuper | calls
	if g.vocabulary == nil {
		fair = 0
	} else if len(g.vocabulary.calls) == 0 {
		fair &^= calls
	}
	g.usable &^= g.onlyOrdinary &^ fair
	// The passes that come after the prologue take every address to be a register.
	if p.Form == target.Physical && !p.Frame {
		g.usable &^= stackObjects | largeFrames
	}
	if p.NoKillFlags {
		g.usable &^= killFlags
	}
	return &g
}
