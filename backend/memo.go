package backend

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// A Memo remembers the latest runs of llc, so that one with the same input and arguments costs no process.
// The steps that confirm, reduce and describe one failure often ask the same thing. The zero value is ready for use.
type Memo struct {
	mu   sync.Mutex
	runs []remembered
	size int
}

type remembered struct {
	build *build
	job   string
	exit  exit
}

// memoSize bounds the bytes of output that a Memo holds.
const memoSize = 2 << 20

func (r remembered) size() int { return 256 + len(r.exit.stdout) + len(r.exit.stderr) }

type memoKey struct{}

// WithMemo returns a context whose runs of llc go through m. It is not for a caller that repeats a run to see whether it varies.
func WithMemo(ctx context.Context, m *Memo) context.Context {
	return context.WithValue(ctx, memoKey{}, m)
}

// runOnce runs a job, unless the context's memo has it.
func (b *build) runOnce(ctx context.Context, j job) (*exit, error) {
	m, _ := ctx.Value(memoKey{}).(*Memo)
	if m == nil || len(j.input) == 0 || len(j.input) > memoSize {
		return b.runAwake(ctx, j)
	}
	key := digest(fmt.Sprintf("%q %q %s %t %t %t %s", j.args, j.env, j.lang, j.trace, j.headingsOnly, j.limits.Roomy, j.input))
	if e := m.find(b, key); e != nil {
		return e, ctx.Err()
	}
	e, err := b.runAwake(ctx, j)
	// A run that was stopped might end under another limit.
	if err == nil && e.over == "" {
		m.add(remembered{b, key, *e})
	}
	return e, err
}

func (m *Memo) find(b *build, job string) *exit {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.runs, func(r remembered) bool { return r.build == b && r.job == job }); i >= 0 {
		return new(m.runs[i].exit)
	}
	return nil
}

func (m *Memo) add(r remembered) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs, m.size = append(m.runs, r), m.size+r.size()
	for m.size > memoSize {
		m.size -= m.runs[0].size()
		m.runs = slices.Delete(m.runs, 0, 1)
	}
}
