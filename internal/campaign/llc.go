package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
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

func newLLC(found *backend.LLC) *llc {
	l := &llc{Checker: check.Checker{LLC: found, Limits: limits}}
	l.build.Store(aboutLLC(found))
	return l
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

// stopsRun reports whether an error says that llc cannot be run at all, whatever its input.
func stopsRun(err error) bool {
	return errors.Is(err, backend.ErrGone) || errors.Is(err, backend.ErrKilled)
}

// An llcSet holds the llcs under test. It is safe for concurrent use.
type llcSet struct {
	// all are in order of version, the newest first. Of two with one version, the one named last is the newer: a patch after its base.
	// With hasBase they are the patched one and its base, whatever their versions.
	all     []*llc
	hasBase bool
	note    func(string)

	mu sync.Mutex
	// seen describes each llc as it was at first, and again after each rebuild.
	seen []corpus.LLC
}

func newLLCSet(found []*backend.LLC, base *backend.LLC, note func(string)) *llcSet {
	s := &llcSet{note: note, hasBase: base != nil}
	for _, f := range slices.Backward(found) {
		s.all = append(s.all, newLLC(f))
	}
	slices.SortStableFunc(s.all, func(a, b *llc) int { return slices.Compare(versionOf(b.LLC), versionOf(a.LLC)) })
	if base != nil {
		s.all = append(s.all, newLLC(base))
	}
	for _, l := range s.all {
		s.seen = append(s.seen, l.about())
	}
	return s
}

func (s *llcSet) newest() *llc { return s.all[0] }

func (s *llcSet) oldestMajor() int {
	return slices.MinFunc(s.all, func(a, b *llc) int { return a.LLC.Major - b.LLC.Major }).LLC.Major
}

// trusted returns the llcs that must get through a function of the user's for it to be worth mutating.
// A patched one need not: its failure is what the run looks for.
func (s *llcSet) trusted() []*llc {
	if s.hasBase {
		return s.all[1:]
	}
	return s.all
}

// asked returns the llcs that are asked what they can read and run. A base speaks for a patched build of its version.
func (s *llcSet) asked() []*llc {
	if s.hasBase && s.all[0].LLC.Version == s.all[1].LLC.Version {
		return s.all[1:]
	}
	return s.all
}

// withPath returns the llc with this path, else the newest. The path comes from a stored finding, so
// it only chooses among the llcs that the user has named.
func (s *llcSet) withPath(path string) *llc {
	return s.all[max(0, slices.IndexFunc(s.all, func(l *llc) bool { return l.LLC.Path == path }))]
}

// builds describes every build that the run has used.
func (s *llcSet) builds() []corpus.LLC {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

// rebuilds counts the rebuilds that have been noticed.
func (s *llcSet) rebuilds() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.seen) - len(s.all)
}

// noticeRebuilds takes note of each llc whose files have changed, as when a developer runs ninja.
func (s *llcSet) noticeRebuilds(ctx context.Context) error {
	for _, l := range s.all {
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
		s.note("llc has changed; going on with " + l.about().Name())
		s.mu.Lock()
		s.seen = append(s.seen, l.about())
		s.mu.Unlock()
	}
	return nil
}

// missing returns an error if an llc has gone, and the run ended while it was waiting for it.
func (s *llcSet) missing(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, l := range s.all {
		if _, err := backend.Find(ctx, l.LLC.Path); err != nil && ctx.Err() == nil {
			return fmt.Errorf("%w: %w", backend.ErrGone, err)
		}
	}
	return nil
}
