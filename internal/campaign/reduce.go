package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/verdict"
)

// A reduction gets turns of growing length, so that a slow one holds up no other. What it has after
// reduceTime counts as reduced. Both stretch for an llc that is slow to start.
const firstTurn, reduceTime = 10 * time.Second, 3 * time.Minute

// reduce gives a task a turn. One that is not done by the end of it stays in the queue.
func (r *run) reduce(ctx context.Context, t *task) error {
	var f *corpus.Finding
	var text string
	err := contain(func() (err error) {
		f, text, err = r.shrink(ctx, t)
		return err
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, backend.ErrGone) {
		r.display.Note(fmt.Sprintf("cannot reduce %s: %v", t.Draft.Signature, err))
		f, err = nil, nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	spent := time.Since(t.started)
	t.started, t.spent, t.turns = time.Time{}, t.spent+spent, t.turns+1
	if r.reducing += spent; t.CountedAs != "" && t.Draft.ID == "" {
		r.series.Sampling += spent.Seconds()
	} else if t.Draft.Kind == verdict.Miscompile {
		r.queue.lead += spent
	} else {
		r.queue.lead -= spent
	}
	if err != nil {
		return err
	}
	if f != nil && !f.Reduced {
		f.ID = t.Draft.ID
		t.Draft, t.Text = *f, text
		if f.ID == "" {
			return nil
		}
		return r.settle(t, f, text)
	}
	r.queue.tasks = slices.DeleteFunc(r.queue.tasks, func(other *task) bool { return other == t })
	if f == nil {
		return r.keepUnreduced(t)
	}
	if err := r.settle(t, f, text); err != nil {
		return err
	}
	r.reconsider(f)
	return nil
}

// shrink returns the finding that a task's reduced test shows, and that test.
// The finding is nil if this run's llc does not fail in the same way.
func (r *run) shrink(ctx context.Context, t *task) (*corpus.Finding, string, error) {
	l := r.llcAt(t.Draft.LLC.Path)
	c, err := parse(corpus.Reduced, t.Text)
	if err != nil {
		return nil, "", err
	}
	r.mu.Lock()
	most := max(reduceTime, 1000*r.latency)
	limit := min(max(firstTurn, 150*r.latency)+2*t.spent, most-t.spent)
	r.mu.Unlock()
	if r.exhaustive() {
		limit = most // where a turn ends depends on the machine
	}
	if r.Time > 0 {
		limit = min(limit, r.Time-time.Since(r.start))
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	best, err := triage.Reduce(limited, triage.Options{LLC: l.LLC, Jobs: 1}, c)
	text := string(best.Text)
	finished := limited.Err() == nil || t.spent+limit >= most
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case errors.Is(err, backend.ErrGone):
		return nil, "", err
	case err != nil && !finished:
		f := t.Draft
		return &f, t.Text, nil
	case err != nil:
		return nil, "", err
	}

	f, result, err := r.examine(ctx, l, text)
	if err != nil || result.Verdict != t.Draft.Kind || f.Kind != verdict.Miscompile && f.Family != t.Draft.Family {
		return nil, "", err
	}
	f.Found, f.Seconds, f.Reduced = t.Draft.Found, t.Draft.Seconds, finished
	f.Pipeline, f.Stock, f.OriginalInstructions = t.Draft.Pipeline, t.Draft.Stock, t.Draft.OriginalInstructions
	f.Source = t.Draft.Source
	if c, err = parse("the reduced test", text); err != nil {
		return nil, "", err
	}
	if f.Kind != verdict.Miscompile {
		f.Signature = t.Draft.Signature // a shorter command may move a crash
	}
	if !finished {
		f.Others, f.Regression = t.Draft.Others, t.Draft.Regression
		return f, text, nil
	}
	if err := l.addCause(ctx, f, c, result); err != nil {
		return nil, "", err
	}
	return f, text, r.compareLLCs(ctx, l, f, text, t.Original)
}

// settle stores a task's result: as a new finding, as a new symptom of an old one, or as a better test.
func (r *run) settle(t *task, f *corpus.Finding, text string) error {
	// A finding that was stored unreduced keeps its ID, even if it only now gets its cause.
	if f.ID = t.Draft.ID; f.ID == "" {
		f.ID = r.home(f)
	}
	if r.store.Findings[f.ID] == nil && t.stream != "" {
		delete(r.series.Sampled, t.stream) // there may be more where this came from
	}
	r.recount(t, f.ID)
	return r.add(f, t.Original, text)
}

// recount moves a task's hit, and those that have waited for it, to the finding that it has turned out to belong to.
func (r *run) recount(t *task, id string) {
	if from := corpus.ID(t.Draft.Signature); from != id && r.store.Findings[from] == nil && r.series.Hits[from] != nil {
		r.addHits(id, *r.series.Hits[from])
		delete(r.series.Hits, from)
	}
	if t.CountedAs == id {
		return
	}
	if hits := r.series.Hits[t.CountedAs]; hits != nil && hits.Count > 0 {
		hits.Count--
	}
	t.CountedAs = id
	r.addHits(id, corpus.Hits{Count: 1, Pipelines: []string{t.Draft.Pipeline}, LLCs: []string{t.Draft.LLC.Name()}})
}

// reconsider drops the waiting miscompiles that a new finding may explain, and counts them there.
func (r *run) reconsider(f *corpus.Finding) {
	if r.exhaustive() || f.Kind != verdict.Miscompile {
		return
	}
	r.queue.tasks = slices.DeleteFunc(r.queue.tasks, func(t *task) bool {
		if t.CountedAs != "" || !t.started.IsZero() || t.Draft.Family != f.Family || !slices.Contains(t.traits, neededShape(f)) {
			return false
		}
		r.recount(t, f.ID)
		return true
	})
}

// keepUnreduced stores a failure that fits no finding and has no cause, under its signature.
func (r *run) keepUnreduced(t *task) error {
	if t.CountedAs != "" {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(r.store.Findings)) {
		if shows(r.store.Findings[id], t.Draft.Signature) {
			r.recount(t, id)
			return nil
		}
	}
	// A miscompile's ID is not its family's, since in another shard that may come to name another shape.
	if t.Draft.ID = corpus.ID(t.Draft.Signature); t.Draft.Kind == verdict.Miscompile {
		t.Draft.ID = corpus.ID(t.Original)
	}
	r.recount(t, t.Draft.ID)
	f := t.Draft
	return r.add(&f, t.Original, t.Text)
}

// promoteSuspects makes findings of the new failures that the run had no time to reduce.
func (r *run) promoteSuspects() error {
	for _, t := range r.queue.tasks {
		if err := r.keepUnreduced(t); err != nil {
			return err
		}
	}
	return nil
}
