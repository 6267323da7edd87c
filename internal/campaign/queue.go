package campaign

import (
	"cmp"
	"slices"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// A task is a reduction that is waiting or under way.
type task struct {
	corpus.Suspect
	// sample says that it is counted under a finding already, and may at best be another bug or a smaller test.
	sample bool
	// stream is the sort of hit that it is, if it is counted under a finding, and traits are those of a hit of this run.
	stream string
	traits []string
	// started is when its turn began, or zero if it is waiting, and spent the time of its earlier turns.
	started time.Time
	spent   time.Duration
	turns   int
}

// A queue holds the tasks, oldest first.
type queue struct {
	tasks []*task
	// taken is the run's busy time when the last sample was taken. That is queued only when its
	// batch ends, so no other is taken until some job has.
	taken time.Duration
	// lead is how much more time has gone to miscompiles than to other tasks.
	lead time.Duration
}

// maxWaiting bounds the tasks for one family of miscompiles that has no finding yet.
const maxWaiting = 3

// wantsFirst reports whether to reduce a hit that has no finding.
func (r *run) wantsFirst(h *hit) bool {
	n := 0
	for _, t := range r.queue.tasks {
		if t.CountedAs == "" && t.Draft.Signature == h.signature {
			n++
		}
	}
	return n == 0 || h.kind == verdict.Miscompile && (n < maxWaiting || r.exhaustive())
}

func (r *run) enqueue(t *task) {
	r.queue.tasks = append(r.queue.tasks, t)
	r.finished.Signal()
}

// best returns the task to start next, or nil. One waits while another of its signature is under way,
// since that may show it to be a duplicate, unless all are to be reduced anyway.
func (q *queue) best(all bool) *task {
	var best *task
	for _, t := range q.tasks {
		if best != nil && slices.Compare(q.rank(best), q.rank(t)) <= 0 {
			continue
		}
		if !slices.ContainsFunc(q.tasks, func(other *task) bool {
			return !other.started.IsZero() && (other == t || !all && other.Draft.Signature == t.Draft.Signature)
		}) {
			best = t
		}
	}
	return best
}

// rank is a task's sort key: samples go last, and otherwise those that have had fewer turns go first,
// then regressions. Wrong code, which is slower to reduce, shares the time evenly with the rest.
func (q *queue) rank(t *task) []int {
	rank := []int{0, t.turns, 2}
	if t.sample {
		rank[0] = 1
	}
	if (t.Draft.Kind == verdict.Miscompile) == (q.lead <= 0) {
		rank[2] = 1
	}
	if t.Draft.Regression {
		rank[2] = 0
	}
	return rank
}

// suspects returns the tasks that are no findings yet. The others need no saving: a finding says whether it is reduced.
func (q *queue) suspects() []*corpus.Suspect {
	var suspects []*corpus.Suspect
	for _, t := range q.tasks {
		if t.Draft.ID == "" {
			suspects = append(suspects, &t.Suspect)
		}
	}
	return suspects
}

// reduceShare is the share of the workers' time that reduction may have while there is searching to do.
const reduceShare = 0.5

// reductionDue reports whether a task is to start now, in place of a batch.
func (r *run) reductionDue(t *task) bool {
	// Tasks that are under way count as if they had had a second at least.
	var running time.Duration
	for _, other := range r.queue.tasks {
		if !other.started.IsZero() {
			running += max(time.Second, time.Since(other.started))
		}
	}
	tail := min(r.Time/5, time.Minute)
	inTail := r.Time > 0 && time.Since(r.start) > r.Time-tail
	switch {
	case t.sample && r.credit() < sampleCost:
		return false
	case !t.sample && (inTail || r.exhaustive()):
		return true
	}
	return (r.reducing + running).Seconds() <= reduceShare*(r.busy+running).Seconds()
}

// loadQueue queues what earlier runs left unreduced.
func (r *run) loadQueue() error {
	for _, f := range r.store.Findings {
		if f.Reduced {
			continue
		}
		original, err := r.store.Reproducer(f.ID, corpus.Original)
		if err != nil {
			return err
		}
		text, err := r.store.Reproducer(f.ID, corpus.Reduced)
		if err != nil {
			return err
		}
		r.enqueue(&task{Suspect: corpus.Suspect{Draft: *f, Original: original, Text: text, CountedAs: f.ID}})
	}
	slices.SortFunc(r.queue.tasks, func(a, b *task) int { return cmp.Compare(a.Draft.Seconds, b.Draft.Seconds) })
	for _, s := range r.store.State.Suspects {
		r.enqueue(&task{Suspect: *s, sample: s.CountedAs != ""})
	}
	return nil
}
