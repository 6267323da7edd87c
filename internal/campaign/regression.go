package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/internal/baseline"
	"mirfuzz/internal/catalogue"
	"mirfuzz/internal/triage"
	"mirfuzz/verdict"
)

// This file decides which failures of a patched llc are regressions, and stores those.

const (
	// overtime is how long a run may go past its time to finish looking into a failure.
	overtime = 25 * time.Second
	// The reduction of a suspect gets from leastReduction to mostReduction, as the run has time.
	leastReduction, mostReduction = 8 * time.Second, 40 * time.Second
	// A regression that has been hit no more than plainCount times is held back for at most holdTime,
	// in case the base turns out to fail in the same way as often.
	plainCount, holdTime = 10, time.Minute
)

// A suspect is a family of failures that the patched build has had on functions that the base gets through.
type suspect struct {
	// waiting is the smallest of those that have not been looked into, or nil.
	waiting *failure
	running bool
	// due is the count at which to look again, after one has turned out to be an old bug.
	due int
	// unrelated counts those that are no mutant of another.
	unrelated int
	// held is a regression that is not stored yet.
	held *regression
}

type regression struct {
	finding           *corpus.Finding
	original, reduced string
	since             time.Time
	// precedent says what shows that the base may have its bug too, or is "".
	precedent string
}

// addSuspect counts a failure that only the patched build has. The caller holds pt.mu.
func (pt *patchTest) addSuspect(f failure) {
	family := triage.Family(f.failed)
	pt.tally.Family(family).OnlyPatched++
	if pt.suspects[family] == nil {
		pt.suspects[family] = new(suspect)
	}
	if !f.mutant {
		pt.suspects[family].unrelated++
	}
	// MIR is quicker to reduce than IR, and a few passes than many.
	cost := func(f *failure) int {
		if isProgram(f.reproducer) {
			return 1<<20 + len(f.reproducer.File.IR)
		}
		if f.pipeline.Passes() == nil {
			return 1<<10 + f.reproducer.File.NumInstrs()
		}
		return f.reproducer.File.NumInstrs()
	}
	if s := pt.suspects[family]; s.waiting == nil || cost(&f) < cost(s.waiting) {
		s.waiting = &f
	}
}

// next returns the job of looking into a suspect, the one with the most failures first, or nil.
func (pt *patchTest) next() job {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	var best string
	for _, family := range slices.Sorted(maps.Keys(pt.suspects)) {
		s, counts := pt.suspects[family], pt.tally.Family(family)
		if s.waiting == nil || s.running || s.held != nil || counts.Regression || counts.OnlyPatched < s.due {
			continue
		}
		if best == "" || counts.OnlyPatched > pt.tally.Family(best).OnlyPatched {
			best = family
		}
	}
	if best == "" {
		return nil
	}
	s := pt.suspects[best]
	f := *s.waiting
	s.waiting, s.running = nil, true
	rampant := baseline.Rampant(pt.tally.Family(best), s.unrelated, pt.unrelated)
	return func(ctx context.Context) error { return pt.lookInto(ctx, best, f, rampant) }
}

// lookInto judges one failure of a family.
func (pt *patchTest) lookInto(ctx context.Context, family string, f failure, rampant bool) error {
	var found *regression
	var old string
	err := contain(func() (err error) {
		found, old, err = pt.judge(ctx, f, rampant)
		return err
	})
	if err != nil && ctx.Err() == nil && !stopsRun(err) {
		pt.plan.Display.Note(fmt.Sprintf("cannot look into %s: %v", family, err))
		err = nil
	}
	pt.mu.Lock()
	defer pt.mu.Unlock()
	s, counts := pt.suspects[family], pt.tally.Family(family)
	s.running, s.held = false, found
	if old != "" {
		counts.Old, s.due = old, 2*counts.OnlyPatched
	}
	return err
}

// judge returns the regression that a failure is, or else why it is none.
func (pt *patchTest) judge(ctx context.Context, f failure, rampant bool) (_ *regression, old string, err error) {
	result, first, err := pt.confirm(ctx, f)
	if err != nil || first == nil {
		return nil, result.Reason, err
	}
	c, err := parse(corpus.Original, first.Original)
	if err != nil {
		return nil, "", err
	}
	limit := max(mostReduction, 1000*pt.clock.latency())
	if pt.clock.limit > 0 {
		limit = min(limit, max(leastReduction, pt.clock.limit-pt.clock.elapsed()))
	}
	pair := pt.pair
	if result.Verdict == verdict.Hang { // the result is run again under the full limit
		pair.Patched.Limits.Time = max(limits.Time/8, 20*pt.clock.latency())
	}
	j, err := pair.Judge(ctx, c, limit, rampant)
	if err != nil || j.Old != "" {
		return nil, j.Old, err
	}
	text := string(j.Test.Text)
	if isProgram(j.Test.Case) || text == "" {
		text = render(j.Test.Case, result)
	}
	finding, text, err := pt.describeReduced(ctx, f.llc, first, text, j.Reduced)
	if err != nil {
		return nil, "", err
	} else if finding == nil {
		return nil, "", errors.New("its reduced test fails in another way")
	}
	if finding.Witness == nil {
		finding.Witness = first.Draft.Witness
	}
	pt.mu.Lock()
	finding.Pass = j.Culprit(finding.Pass, &pt.tally)
	pt.mu.Unlock()
	precedent, err := pt.precedent(ctx, f, finding)
	if err != nil {
		return nil, "", err
	}
	finding.Regression = true
	return &regression{finding: finding, original: first.Original, reduced: text, since: time.Now(), precedent: precedent}, "", nil
}

// precedent returns a sign that a finding is an old bug, or "". That is too weak to excuse one that is common.
func (pt *patchTest) precedent(ctx context.Context, f failure, finding *corpus.Finding) (string, error) {
	asOld := *finding
	asOld.Regression = false // the catalogue matches no regression
	if entry := catalogue.Shipped().Match(&asOld); entry != "" {
		return "its test matches " + entry + " in the catalogue", nil
	}
	if shows, err := pt.baseShows(ctx, f, finding); err != nil || !shows {
		return "", err
	}
	return "the base has it on similar ones", nil
}

// release stores the regressions that have been held for long enough, and at the end of the run all.
func (pt *patchTest) release(end bool) error {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	for _, family := range slices.Sorted(maps.Keys(pt.suspects)) {
		s, counts := pt.suspects[family], pt.tally.Family(family)
		switch {
		case counts.Regression:
		case baseline.Moved(counts):
			if end && counts.Old == "" {
				counts.Old = baseline.MovedReason
			}
		case s.held != nil && s.held.precedent != "" && baseline.Stray(s.unrelated, pt.unrelated):
			counts.Old = "few of the changed functions have it, and " + s.held.precedent
			s.held, s.due = nil, 2*counts.OnlyPatched
		case s.held != nil && s.held.precedent != "" && !end && !baseline.Rampant(counts, s.unrelated, pt.unrelated):
		case s.held != nil && (end || counts.OnlyPatched > plainCount*(1+counts.OnlyBase) || time.Since(s.held.since) > holdTime):
			f := s.held.finding
			// An ID that no ordinary finding has keeps it apart from an old bug with the same cause.
			if f.ID = corpus.ID("regression: " + f.Signature + f.Cause); pt.storage.findings()[f.ID] != nil {
				f.ID = corpus.ID(f.ID + s.held.reduced)
			}
			if err := pt.storage.add(f, s.held.original, s.held.reduced); err != nil {
				return err
			}
			s.held = nil
			pt.announce(counts, f)
		}
		if end && counts.Finding != "" && counts.OnlyPatched > 0 {
			f := pt.storage.findings()[counts.Finding]
			pt.countHits(f.ID, corpus.Hits{Count: counts.OnlyPatched, Pipelines: []string{f.Pipeline}, LLCs: []string{f.LLC.Name()}})
		}
	}
	return nil
}

func (pt *patchTest) announce(counts *corpus.PatchFailure, f *corpus.Finding) {
	counts.Regression, counts.Old, counts.Finding = true, "", f.ID
	pt.plan.Display.Note(fmt.Sprintf("regression %s  %s  %s  %s", f.ID, f.Kind, f.Pass, f.Title))
}

// retry runs the regressions that the folder already has. Only those count that are still regressions.
func (pt *patchTest) retry(ctx context.Context) error {
	findings := pt.storage.findings()
	for _, id := range slices.Sorted(maps.Keys(findings)) {
		f := findings[id]
		if !f.Regression {
			continue
		}
		reduced, err := pt.storage.reproducer(id)
		if err != nil {
			continue // the store lists it as damaged
		}
		var replayed [2]Replayed
		for i, l := range pt.llcs.all {
			if replayed[i], err = l.replay(ctx, f, reduced, "", nil); err != nil {
				return err
			}
		}
		switch onPatched, onBase := replayed[0], replayed[1]; {
		case onPatched.Status == Fails && !onBase.Verdict.Failed() && onBase.Verdict != verdict.Invalid:
			pt.tally.Count(1, []string{""})
			pt.tally.Family(f.Family).OnlyPatched++
			pt.suspects[f.Family] = new(suspect)
			pt.announce(pt.tally.Family(f.Family), f)
		case !onPatched.Verdict.Failed():
			pt.plan.Display.Note(fmt.Sprintf("%s, a regression of an earlier run, no longer fails", id))
		}
	}
	return nil
}
