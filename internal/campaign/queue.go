package campaign

import (
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// A task is a reduction that is waiting or under way.
type task struct {
	corpus.Suspect
	// sample says that it runs only on the sampler's credit, after all other tasks.
	sample bool
	// group is the sampler's name for hits like it, or "". hit is nil if an earlier run has queued it.
	group string
	hit   *hit
	// symptomOf is the finding that it probably belongs to, or ""; see symptom.go.
	symptomOf string
	// careful says that wrong code is reduced with the verifiers on, since without them it became another bug.
	careful bool
	// memo has llc's latest runs on it. It may be nil.
	memo *backend.Memo
	// started is when its turn began, or zero if it is waiting, and spent the time of its earlier turns.
	started time.Time
	spent   time.Duration
	turns   int
}

// secondLook reports whether a task is counted under a finding already, and may at best be another bug or a smaller test.
func (t *task) secondLook() bool { return t.CountedAs != "" && t.Draft.ID == "" }

// A queue holds the tasks, oldest first, and shares the workers' time out.
type queue struct {
	tasks []*task
	// searching and reducing are the workers' time in this run.
	searching, reducing time.Duration
	// lead is how much more time has gone to miscompiles than to other tasks.
	lead time.Duration
}

const (
	// maxWaiting bounds the tasks for one family of miscompiles that has no finding yet.
	maxWaiting = 3
	// While there is searching to do, reduction may have firstShare of the workers' time, which grows to lastShare
	// over shareGrowth seconds. At first, new failures come too quickly to keep up with.
	firstShare, lastShare, shareGrowth = 0.3, 0.6, 300
	// Likely symptoms wait until it has had less than symptomShare.
	symptomShare = 0.25
)

// reduceShare returns the share of the time that reduction may have once a series has run for some seconds.
func reduceShare(seconds float64) float64 {
	return firstShare + (lastShare-firstShare)*min(1, seconds/shareGrowth)
}

func (q *queue) add(t *task) { q.tasks = append(q.tasks, t) }

func (q *queue) remove(t *task) {
	q.tasks = slices.DeleteFunc(q.tasks, func(other *task) bool { return other == t })
}

// wants reports whether to reduce a hit that has no finding.
func (q *queue) wants(h *hit, exhaustive bool) bool {
	n := 0
	for _, t := range q.tasks {
		if t.CountedAs == "" && t.Draft.Signature == h.signature {
			n++
		}
	}
	return n == 0 || h.kind == verdict.Miscompile && (n < maxWaiting || exhaustive)
}

// best returns the task to start next, or nil. One waits while another of its signature is under way or is
// a finding already, since that may show it to be a duplicate, unless all are to be reduced anyway.
func (q *queue) best(all bool) *task {
	var best *task
	for _, t := range q.tasks {
		if best != nil && slices.Compare(q.rank(best), q.rank(t)) <= 0 {
			continue
		}
		if !slices.ContainsFunc(q.tasks, func(other *task) bool {
			ahead := !other.started.IsZero() || other.Draft.ID != "" && t.Draft.ID == ""
			return ahead && (other == t || !all && other.Draft.Signature == t.Draft.Signature)
		}) {
			best = t
		}
	}
	return best
}

// rank is a task's sort key: samples go last, after likely symptoms. Otherwise those that have had fewer turns go first,
// then regressions. Wrong code, which is slower to reduce, shares the time evenly with the rest.
func (q *queue) rank(t *task) []int {
	rank := []int{0, t.turns, 2}
	if t.sample {
		rank[0] = 2
	} else if t.symptomOf != "" {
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
			suspects = append(suspects, new(t.Suspect))
		}
	}
	return suspects
}

// busy is the workers' time on the jobs that have ended.
func (q *queue) busy() time.Duration { return q.searching + q.reducing }

// underShare reports whether reduction has had no more than a share of the time.
func (q *queue) underShare(share float64) bool {
	// Tasks that are under way count as if they had had a second at least.
	var running time.Duration
	for _, t := range q.tasks {
		if !t.started.IsZero() {
			running += max(time.Second, time.Since(t.started))
		}
	}
	return (q.reducing + running).Seconds() <= share*(q.busy()+running).Seconds()
}

// endTurn ends a task's turn, and returns how long that was.
func (q *queue) endTurn(t *task) time.Duration {
	spent := time.Since(t.started)
	t.started, t.spent, t.turns = time.Time{}, t.spent+spent, t.turns+1
	q.reducing += spent
	switch {
	case t.secondLook():
	case t.Draft.Kind == verdict.Miscompile:
		q.lead += spent
	default:
		q.lead -= spent
	}
	return spent
}
