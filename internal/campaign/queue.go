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
	// traits are those of a miscompile from this run.
	traits []string
	// started is when its turn began, or zero if it is waiting, and spent the time of its earlier turns.
	started time.Time
	spent   time.Duration
	turns   int
}

// A queue holds the tasks, oldest first.
type queue struct {
	tasks []*task
	// hits counts the hits of each signature and stream, and next is the count at which one is sampled.
	hits, next map[[2]string]int
	// sampling is the time spent on samples.
	sampling time.Duration
	// lead is how much more time has gone to miscompiles than to other tasks.
	lead time.Duration
}

// maxWaiting bounds the tasks of one signature, and maxSamples the samples of all.
const maxWaiting, maxSamples = 3, 32

// waiting counts the tasks that have, or are counted under, a signature.
func (q *queue) waiting(signature string) int {
	n, id := 0, corpus.ID(signature)
	for _, t := range q.tasks {
		if t.CountedAs == id || t.CountedAs == "" && t.Draft.Signature == signature {
			n++
		}
	}
	return n
}

// takes counts a hit of a stored finding, and reports whether to reduce it. The gaps between samples
// grow with the count: slowly for miscompiles, which may hide another bug, and fast for the rest.
// The first is at that many hits.
func (q *queue) takes(signature, stream string, kind verdict.Kind, first int) bool {
	if q.hits == nil {
		q.hits, q.next = map[[2]string]int{}, map[[2]string]int{}
	}
	key := [2]string{signature, stream}
	q.hits[key]++
	n := q.hits[key]
	if n < q.next[key] || n < first || kind == verdict.Hang || q.waiting(signature) >= maxWaiting || len(q.tasks) >= maxSamples {
		return false
	}
	if q.next[key] = 4 * (n + 1); kind == verdict.Miscompile {
		q.next[key] = n + 1 + n/4
	}
	return true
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

// suspects returns the miscompiles in the queue. Other tasks need no saving: a finding says whether it is reduced.
func (q *queue) suspects() []*corpus.Suspect {
	var suspects []*corpus.Suspect
	for _, t := range q.tasks {
		if t.Draft.Kind == verdict.Miscompile && t.Draft.ID == "" {
			suspects = append(suspects, &t.Suspect)
		}
	}
	return suspects
}

// The shares of the workers' time that reduction may have while there is searching to do, and that samples may.
const reduceShare, sampleShare = 0.5, 0.08

// reductionDue reports whether a task is to start now, in place of a batch.
func (r *run) reductionDue(t *task) bool {
	// Tasks that are under way count as if they had had a second at least.
	var running, sampling time.Duration
	for _, other := range r.queue.tasks {
		if !other.started.IsZero() {
			spent := max(time.Second, time.Since(other.started))
			if running += spent; other.sample {
				sampling += spent
			}
		}
	}
	all := (r.busy + running).Seconds()
	tail := min(r.Time/5, time.Minute)
	inTail := r.Time > 0 && time.Since(r.start) > r.Time-tail
	switch {
	case t.sample && (r.queue.sampling+sampling).Seconds() > sampleShare*all:
		return false
	case !t.sample && (inTail || r.exhaustive()):
		return true
	}
	return (r.reducing + running).Seconds() <= reduceShare*all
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
