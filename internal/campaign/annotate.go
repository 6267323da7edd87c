package campaign

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/verdict"
)

const (
	// releaseShare is the share of the workers' time that may go to trying findings on the installed releases.
	releaseShare = 0.05
	// releaseCost is what one finding is expected to take on all of them, and releaseTime the most that it gets
	// unless a tenth of the run is less.
	releaseCost, releaseTime = time.Second, 15 * time.Second
)

// An annotator adds to stored findings: their traits where an earlier release has stored none, and which
// installed releases have them. It is safe for concurrent use.
type annotator struct {
	examiner
	plan    *Plan
	storage *storage
	// installed are the releases, once listing is done.
	listing   sync.Once
	installed []*backend.LLC

	mu sync.Mutex
	// undescribed are the failures that wait for their traits, and tried the digests of the tests that have had the releases.
	undescribed []storedFailure
	tried       map[string]bool
	// spent is the time that the releases have had, counting a job that is under way at its longest.
	spent time.Duration
}

// A storedFailure is one of the failures of a finding.
type storedFailure struct{ finding, failure *corpus.Finding }

func newAnnotator(plan *Plan, c *clock, s *storage) *annotator {
	a := &annotator{examiner: examiner{llcs: plan.llcs, clock: c}, plan: plan, storage: s, tried: map[string]bool{}}
	for _, f := range worstFirst(s.findings()) {
		for _, failure := range f.Failures() {
			if failure.Undescribed() && failure.Kind != verdict.Hang {
				a.undescribed = append(a.undescribed, storedFailure{f, failure})
			}
		}
	}
	return a
}

func worstFirst(findings map[string]*corpus.Finding) []*corpus.Finding {
	return slices.SortedFunc(maps.Values(findings), func(a, b *corpus.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity(), b.Severity()), cmp.Compare(a.Instructions, b.Instructions), cmp.Compare(a.ID, b.ID))
	})
}

// next returns a job that is due, or nil. Busy is the time that the workers have had for others.
func (a *annotator) next(busy time.Duration) job {
	a.mu.Lock()
	defer a.mu.Unlock()
	// Traits come before all else, since new failures are told from stored ones by them. A short run keeps half of its time.
	if len(a.undescribed) > 0 && !a.clock.endsWithin(a.clock.limit/2) {
		next := a.undescribed[0]
		a.undescribed = a.undescribed[1:]
		return a.job("describe", next, a.describe)
	}
	// A run with a count ends as soon as it can.
	if a.plan.Count > 0 || (a.spent+releaseCost).Seconds() > releaseShare*busy.Seconds() || a.clock.endsWithin(releaseCost) {
		return nil
	}
	for _, f := range worstFirst(a.storage.findings()) {
		if f.Reduced && f.Releases == nil && f.Kind != verdict.Hang && !a.tried[f.ID+f.Digest] {
			a.tried[f.ID+f.Digest] = true
			a.spent += releaseTime
			return a.job("try the releases on", storedFailure{f, f}, a.tryReleases)
		}
	}
	return nil
}

// job returns one that makes the change that work gives, if any, to a failure. What goes wrong with one ends no run.
func (a *annotator) job(what string, s storedFailure, work func(ctx context.Context, f *corpus.Finding, test string) (func(*corpus.Finding), error)) job {
	return func(ctx context.Context) error {
		test, _ := a.storage.test(s.finding, s.failure) // the store lists a missing one as damaged, and no llc runs ""
		var change func(*corpus.Finding)
		err := contain(func() (err error) {
			change, err = work(ctx, s.failure, test)
			return err
		})
		switch {
		case err != nil && (ctx.Err() != nil || stopsRun(err)):
			return err
		case err != nil:
			a.plan.Display.Note(fmt.Sprintf("cannot %s %s: %v", what, s.finding.ID, err))
		case change != nil:
			return a.storage.amend(s.finding.ID, s.failure, change)
		}
		return nil
	}
}

// describe gives a failure that an earlier release has stored the traits and the cause that it would get now. Its ID and
// its signature stay. One that this run's llc does not have stays as it is.
func (a *annotator) describe(ctx context.Context, old *corpus.Finding, test string) (func(*corpus.Finding), error) {
	l := a.llcs.withPath(old.LLC.Path)
	c, err := parse(corpus.Reduced, test)
	if err != nil {
		return nil, err
	}
	// The test may have been stored by someone else.
	if err := l.LLC.Vet(ctx, c); err != nil {
		return nil, err
	}
	now, result, err := a.examine(ctx, l, test)
	if err != nil || !result.Verdict.Failed() || now.Family != old.Family {
		return nil, err
	}
	if now.Kind != verdict.Miscompile {
		now.Signature = old.Signature
	}
	if err := cause.Assign(ctx, &l.Checker, now, c, result); err != nil {
		return nil, err
	}
	return func(f *corpus.Finding) {
		if f.Cause != now.Cause {
			f.FormerCause = f.Cause
		}
		f.Cause, f.Traits, f.Trait, f.Sketch, f.Pass, f.Title = now.Cause, now.Traits, now.Trait, nil, now.Pass, now.Title
		if f.KnownAs = now.KnownAs; now.Signature != f.Signature {
			f.KnownAs = now.Signature
		}
	}, nil
}

func (a *annotator) tryReleases(ctx context.Context, f *corpus.Finding, test string) (func(*corpus.Finding), error) {
	defer func(start time.Time) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.spent += time.Since(start) - releaseTime
	}(time.Now())
	a.listing.Do(func() { a.installed = backend.List(ctx) })
	limit := releaseTime
	if a.clock.limit > 0 {
		limit = min(limit, a.clock.limit/10)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	releases := OnReleases(limited, a.installed, f, test)
	if limited.Err() != nil {
		return nil, ctx.Err() // a part of the list would read as if the older releases lacked the bug
	}
	return func(f *corpus.Finding) { f.Releases = releases }, nil
}

// test returns the text of the reduced test of one of a finding's failures.
func (s *storage) test(f, failure *corpus.Finding) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.store.Findings[f.ID]; now != nil {
		f = now // another failure may have come to head it
	}
	return s.store.Reproducer(f.ID, f.TestOf(failure))
}

func (s *storage) amend(id string, failure *corpus.Finding, change func(*corpus.Finding)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.store.Amend(id, failure, change)
	s.stored = maps.Clone(s.store.Findings)
	return err
}
