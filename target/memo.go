package target

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
)

// A memo is a cache whose keys are names. It is read for each operand and seldom written, and reads
// several times faster than a sync.Map. It is safe for concurrent use.
type memo[V any] struct {
	published atomic.Pointer[map[string]V] // never changed in place

	mu     sync.Mutex
	all    map[string]V
	misses int // since published was last made
}

// get returns the zero V for a name that has not been put.
func (m *memo[V]) get(name string) V {
	if published := m.published.Load(); published != nil {
		if v, ok := (*published)[name]; ok {
			return v
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	v, ok := m.all[name]
	// A copy is made only once the slow reads have cost as much.
	if m.misses++; ok && m.misses >= len(m.all) {
		m.misses = 0
		m.published.Store(new(maps.Clone(m.all)))
	}
	return v
}

// put returns the value that name then has: the first that was put.
func (m *memo[V]) put(name string, v V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all == nil {
		m.all = map[string]V{}
	}
	if first, ok := m.all[name]; ok {
		return first
	}
	m.all[strings.Clone(name)] = v
	return v
}
