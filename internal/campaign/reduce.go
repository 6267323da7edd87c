package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/target"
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
	if r.reducing += spent; t.sample {
		r.queue.sampling += spent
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
	shape := plain
	if tables := target.Of(c); tables != nil {
		shape = traitsOf(tables, c.File.Func(result.Name), result.Output)[0]
	}
	if shape != plain {
		f.Shape = shape
	}
	if f.Kind == verdict.Miscompile {
		f.Signature += corpus.ShapeSeparator + shape
		if f.Shape != "" {
			f.Title += corpus.ShapeSeparator + shape
		}
	}
	return f, text, r.compareLLCs(ctx, l, f, text, t.Original)
}

// settle stores a task's result: as a new finding, or as a better reproducer of an old one.
func (r *run) settle(t *task, f *corpus.Finding, text string) error {
	// A finding that was stored unreduced keeps its ID, even if it only now gets its shape.
	if f.ID = t.Draft.ID; f.ID == "" {
		f.ID = r.stored[f.Signature]
	}
	old := r.store.Findings[f.ID]
	if old == nil {
		f.ID = corpus.ID(f.Signature)
	}
	r.recount(t, f.ID)
	if old == nil {
		return r.add(f, t.Original, text)
	}
	if !f.Better(old) {
		return nil
	}
	if old.Signature != f.Signature {
		delete(r.stored, old.Signature)
	}
	if r.stored[f.Signature] == "" {
		r.stored[f.Signature] = f.ID
	}
	f.Found, f.Seconds = old.Found, old.Seconds
	return r.store.SaveFinding(f, t.Original, text)
}

// recount moves a task's hit to the finding that it has turned out to belong to.
func (r *run) recount(t *task, id string) {
	if t.CountedAs == id {
		return
	}
	if hits := r.series.Hits[t.CountedAs]; hits != nil && hits.Count > 0 {
		hits.Count--
	}
	t.CountedAs = id
	r.addHits(id, corpus.Hits{Count: 1, Pipelines: []string{t.Draft.Pipeline}, LLCs: []string{t.Draft.LLC.Name()}})
}

// reconsider makes samples of the waiting miscompiles that a new finding may explain.
func (r *run) reconsider(f *corpus.Finding) {
	if r.exhaustive() {
		return
	}
	for _, t := range r.queue.tasks {
		if t.CountedAs == "" && t.Draft.Family == f.Family && slices.Contains(t.traits, cmp.Or(f.Shape, plain)) {
			r.recount(t, f.ID)
			t.sample = true
		}
	}
}

// keepUnreduced stores a miscompile that fits no finding and has no shape, under its family.
func (r *run) keepUnreduced(t *task) error {
	if t.CountedAs != "" {
		return nil
	}
	if id := r.stored[t.Draft.Signature]; r.store.Findings[id] != nil {
		r.recount(t, id)
		return nil
	}
	// The ID is not the family's, since in another shard that may come to name another shape.
	t.Draft.ID = corpus.ID(t.Original)
	r.recount(t, t.Draft.ID)
	f := t.Draft
	return r.add(&f, t.Original, t.Text)
}

// promoteSuspects makes findings of the new miscompiles that the run had no time to reduce.
func (r *run) promoteSuspects() error {
	for _, t := range r.queue.tasks {
		if err := r.keepUnreduced(t); err != nil {
			return err
		}
	}
	return nil
}
