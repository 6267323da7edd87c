package gen

import (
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
	if p.Frame {
		g.usable &^= calls
	}
	for _, name := range p.Without {
		g.usable &^= g.rows[g.rowIndex(name)].bit
	}
	if p.NoKillFlags {
		g.usable &^= killFlags
	}
	return &g
}
