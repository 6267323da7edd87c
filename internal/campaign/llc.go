package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/target"
)

// An llc is one of those under test.
type llc struct {
	check.Checker
	// build is what it was when last looked at, and rebuilds how often it had changed by then.
	build    atomic.Pointer[corpus.LLC]
	rebuilds atomic.Int64
}

// limits let one process run several times as long as a batch should. A function that is
// blamed for going past them is tried alone before it is called a hang.
var limits = backend.Limits{Time: 4 * time.Second}

// newestFirst orders llcs by version. Of two with one version, the one named last is the newer: a patch after its base.
func newestFirst(found []*backend.LLC) []*llc {
	var llcs []*llc
	for _, f := range slices.Backward(found) {
		l := &llc{Checker: check.Checker{LLC: f, Limits: limits}}
		l.build.Store(aboutLLC(f))
		llcs = append(llcs, l)
	}
	slices.SortStableFunc(llcs, func(a, b *llc) int { return slices.Compare(versionOf(b.LLC), versionOf(a.LLC)) })
	return llcs
}

func versionOf(l *backend.LLC) []int {
	version := make([]int, 3)
	for i, part := range strings.FieldsFunc(l.Version, func(r rune) bool { return r < '0' || r > '9' }) {
		if i < len(version) {
			version[i], _ = strconv.Atoi(part) // digits
		}
	}
	return version
}

func aboutLLC(l *backend.LLC) *corpus.LLC {
	return &corpus.LLC{Path: l.Path, Version: l.Version, Assertions: l.Assertions}
}

func (l *llc) about() corpus.LLC { return *l.build.Load() }

// llcAt returns the run's llc with this path, else its newest.
func (r *run) llcAt(path string) *llc {
	return r.llcs[max(0, slices.IndexFunc(r.llcs, func(l *llc) bool { return l.LLC.Path == path }))]
}

func (r *run) noteLLC(about corpus.LLC) {
	if !slices.Contains(r.series.LLCs, about) {
		r.series.LLCs = append(r.series.LLCs, about)
	}
}

// noticeRebuilds starts afresh with each llc whose files have changed, as when a developer runs ninja.
func (r *run) noticeRebuilds(ctx context.Context) error {
	for _, l := range r.llcs {
		n := int64(l.LLC.Stats().Rebuilds)
		if l.rebuilds.Swap(n) == n {
			continue
		}
		now, err := backend.Find(ctx, l.LLC.Path)
		if err != nil {
			// It is being written again. The next batch waits for it, and this will be called once more.
			return ctx.Err()
		}
		l.build.Store(aboutLLC(now))
		r.display.Note("llc has changed; going on with " + l.about().Name())
		r.mu.Lock()
		r.noteLLC(l.about())
		clear(r.kits)
		for _, t := range r.tracks() {
			t.generator = nil
		}
		r.mu.Unlock()
	}
	return nil
}

// missingLLC returns an error if an llc has gone, and the run ended while it was waiting for it.
func (r *run) missingLLC(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, l := range r.llcs {
		if _, err := backend.Find(ctx, l.LLC.Path); err != nil && ctx.Err() == nil {
			return fmt.Errorf("%w: %w", backend.ErrGone, err)
		}
	}
	return nil
}

// generatorFor returns a track's generator, which uses only what every llc reads.
func (r *run) generatorFor(ctx context.Context, t *track) (*gen.Generator, error) {
	r.mu.Lock()
	key := t.target.Name + "/" + t.cpu
	g := t.generator
	kit := r.kits[key]
	r.mu.Unlock()
	if g != nil || t.source != nil {
		return g, nil
	}
	if kit == nil {
		var all target.Dialect
		for i, l := range r.llcs {
			d, err := l.Dialect(ctx, t.target, t.cpu)
			if err != nil {
				return nil, err
			}
			if i > 0 {
				d = all.Union(d)
			}
			all = d
		}
		kit = gen.NewKit(t.target, t.cpu, all)
	}
	g = kit.For(t.Pipeline)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kits[key] = kit
	t.generator = cmp.Or(t.generator, g)
	return t.generator, nil
}
