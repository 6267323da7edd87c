package campaign

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/catalogue"
	"mirfuzz/internal/cause"
	"mirfuzz/internal/triage"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A triager turns failures into findings: it counts each under the finding that it probably belongs
// to, and queues for reduction those that may be new. It is safe for concurrent use.
type triager struct {
	examiner
	storage    *storage
	exhaustive bool
	known      corpus.Known
	note       func(string)
	// reward credits a pipeline for something new. onSuspect is called, with no lock held, when a new failure has been queued.
	reward    func(pipeline string, amount float64)
	onSuspect func() error
	// trust is told of each reduced test and witness that comes from a function that this run has generated.
	trust func(text string)

	mu      sync.Mutex
	queue   queue
	sampler sampler
	hits    hitCounts
	// sketched counts the hits of each signature in this run.
	sketched map[string]int
}

// A hit is one failure of a function.
type hit struct {
	kind verdict.Kind
	// id and signature are those of its finding. Until it has one, id is "" and a miscompile's signature is its family.
	id, signature, family string
	pipeline              *pipeline
	llcs                  []string
	args                  []string
	sketch                corpus.Sketch
	// fits says that it has the trait of its finding, and not only the signature.
	fits bool
	// task is its reduction, if it is to have one, and queued says that this is in the queue already.
	task   *task
	queued bool
}

// uses reports whether the hit's command has all of some options.
func (h *hit) uses(options []string) bool {
	command := backend.ParseCommand(h.args)
	return !slices.ContainsFunc(backend.ParseCommand(options), func(o backend.Option) bool { return !command.Has(o.Name) })
}

// newTriager takes up the hits and the unfinished reductions in storage.
func newTriager(plan *Plan, c *clock, s *storage) (*triager, error) {
	tr := &triager{
		examiner: examiner{llcs: plan.llcs, clock: c}, storage: s, exhaustive: plan.exhaustive(), known: plan.Known,
		note: plan.Display.Note, reward: func(string, float64) {}, onSuspect: func() error { return nil },
		trust: func(string) {}, hits: hitCounts(s.series.Hits).clone(), sketched: map[string]int{},
	}
	for _, suspect := range s.unreduced() {
		tr.queue.add(&task{Suspect: suspect, sample: suspect.Draft.ID == "" && suspect.CountedAs != ""})
	}
	return tr, tr.sampler.resume(s.series)
}

// inspect adds a hit to a failure's trial, and queues the failure for reduction if it is new. It is an inspector.
func (tr *triager) inspect(ctx context.Context, f failure) (check.Result, error) {
	result, err := f.blame(ctx)
	if err != nil || !result.Verdict.Failed() {
		return result, err
	}
	f.failed = result
	h := &hit{kind: result.Verdict, signature: cause.Signature(result), family: triage.Family(result), pipeline: f.pipeline, args: f.reproducer.Args, llcs: []string{f.llc.about().Name()}}
	if i := slices.IndexFunc(f.hits, func(newer *hit) bool { return newer.family == h.family }); i >= 0 {
		f.hits[i].llcs = append(f.hits[i].llcs, h.llcs...)
		return result, nil
	}

	if h.sketch, err = cause.Sketch(ctx, &f.llc.Checker, f.reproducer, result, tr.candidates(h)); err != nil {
		return result, err
	}
	tr.mu.Lock()
	h.match(tr.storage.findings())
	h.task = tr.taskFor(h)
	tr.mu.Unlock()
	if h.task != nil {
		h.task.memo = new(backend.Memo)
		confirmed, suspect, err := tr.confirm(backend.WithMemo(ctx, h.task.memo), f)
		if err != nil || suspect == nil {
			return confirmed, err
		}
		if draft := suspect.Draft; draft.Family != h.family || h.kind != verdict.Miscompile && draft.Signature != h.signature {
			// Alone it fails in another way, and that is what its RUN line shows.
			h.kind, h.signature, h.family, h.id = confirmed.Verdict, draft.Signature, draft.Family, ""
		} else {
			suspect.Draft.Sketch = h.sketch
		}
		h.task.Suspect = *suspect
		// This does not wait for the batch to be counted, which may never happen.
		if err := tr.queueIfNew(h); err != nil {
			return result, err
		}
		if h.queued {
			if err := tr.onSuspect(); err != nil {
				return result, err
			}
		}
	}
	f.hits = append(f.hits, h)
	return result, nil
}

// mayBe reports whether a hit could be a stored failure, going by what llc says.
func (h *hit) mayBe(s *corpus.Finding) bool {
	return s.Signature == h.signature || h.kind == verdict.Miscompile && s.Family == h.family
}

// It takes a run of llc to see whether a hit needs a trait that it has. The first few hits of a signature
// get that, and then one in sketchEvery.
const firstSketches, sketchEvery = 2, 6

// candidates returns the traits of the stored failures that a hit is to be tried for. An exhaustive run has no use for them.
func (tr *triager) candidates(h *hit) (traits []string) {
	for _, f := range tr.storage.findings() {
		for _, s := range f.Failures() {
			if h.mayBe(s) && s.Traits != nil && !tr.exhaustive {
				traits = append(traits, s.Trait)
			}
		}
	}
	if len(traits) == 0 || h.pipeline.Form == target.IR {
		return traits
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.sketched[h.signature]++
	if n := tr.sketched[h.signature]; n > firstSketches && n%sketchEvery != 0 && len(tr.known) == 0 {
		return nil
	}
	return traits
}

// match finds the finding that a hit probably belongs to: of those that have its signature for a
// symptom, the one whose trait comes first in the hit's sketch.
func (h *hit) match(findings map[string]*corpus.Finding) {
	var best *corpus.Finding
	untold, misfit := len(h.sketch), len(h.sketch)+1
	place := misfit + 1
	h.id = ""
	for id, f := range findings {
		for _, s := range f.Failures() {
			if !h.mayBe(s) || f.StandsApart() {
				continue
			}
			i := misfit
			if first, _, _ := strings.Cut(s.Trait, corpus.PartSeparator); s.Traits != nil && h.sketch.Fits(s.Trait) {
				i = max(0, slices.Index(h.sketch, first))
			} else if s.Traits == nil && (s.Reduced || h.kind != verdict.Miscompile) {
				i = untold
			}
			if i < place || i == place && id < h.id {
				best, place, h.id = s, i, id
			}
		}
	}
	h.fits = place < misfit
	if h.fits {
		h.signature = best.Signature
	}
}

// taskFor returns the task, still without its test, of reducing a matched hit, or nil if it is only to be counted.
func (tr *triager) taskFor(h *hit) *task {
	switch {
	case h.kind == verdict.Miscompile && tr.exhaustive, h.id == "" && tr.queue.wants(h, tr.exhaustive):
		return &task{hit: h}
	case h.id == "" || h.kind == verdict.Hang || tr.exhaustive:
		return nil
	}
	return tr.sampler.taskFor(h, tr.storage.findings()[h.id], &tr.queue)
}

// queueIfNew queues the reduction of a confirmed hit that fits no finding.
//
// A failure is no finding until reduction has shown its cause, since a finding's ID never changes.
// There are two exceptions, which are stored at once under their signature: a hang, which is slow
// to reduce, and any failure of llc's in an exhaustive run, whose findings must not depend on which
// hit happens to be reduced.
func (tr *triager) queueIfNew(h *hit) error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	t := h.task
	if h.id != "" {
		return nil
	}
	h.match(tr.storage.findings())
	if h.id != "" || !tr.queue.wants(h, tr.exhaustive) { // another worker was quicker
		h.task = tr.taskFor(h)
		if h.task != nil {
			h.task.Suspect, h.task.memo = t.Suspect, t.memo
		}
		return nil
	}
	h.queued, t.sample, t.group = true, false, ""
	tr.queue.add(t)
	tr.reward(h.pipeline.key, signatureReward)
	if h.kind == verdict.Miscompile || h.kind != verdict.Hang && !tr.exhaustive {
		return nil
	}
	h.id = corpus.ID(h.signature)
	t.Draft.ID, t.CountedAs = h.id, h.id
	return tr.store(&t.Draft, t.Text, t.Text)
}

// count adds the hits of a batch to their findings, and queues the samples among them.
func (tr *triager) count(trials []*trial) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, t := range trials {
		for _, h := range t.hits {
			one := corpus.Hits{Count: 1, Pipelines: []string{h.pipeline.key}, LLCs: h.llcs}
			if h.id == "" && !h.queued {
				h.match(tr.storage.findings())
			}
			switch {
			case h.id != "":
				tr.hits.add(h.id, one)
			case !h.queued: // one that is queued is counted when it has been reduced
				tr.hits.add(corpus.ID(h.signature), one)
			}
			if h.task != nil && !h.queued {
				h.task.CountedAs = h.id
				tr.queue.add(h.task)
			}
		}
	}
}

// searched notes the time that a worker has spent on a batch, which earns time for reduction.
func (tr *triager) searched(spent time.Duration) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.queue.searching += spent
	tr.sampler.searching += spent.Seconds()
}

// take starts a task's turn and returns the task, or nil. While there are batches to search, it
// returns one only if reduction has not had its share of the time.
func (tr *triager) take(searching bool) *task {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	t := tr.queue.best(tr.exhaustive)
	if t == nil {
		return nil
	}
	due := tr.queue.underShare(reduceShare(tr.clock.seconds()))
	switch {
	case t.sample:
		due = due && searching && tr.sampler.credit() >= sampleCost
	case t.symptomOf != "":
		due = !searching || tr.queue.underShare(symptomShare)
	default:
		due = due || !searching || tr.exhaustive || tr.clock.endsWithin(min(tr.clock.limit/7, time.Minute))
	}
	if !due {
		return nil
	}
	t.started = time.Now()
	return t
}

// busy is the workers' time on batches and reductions that have ended.
func (tr *triager) busy() time.Duration {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.queue.busy()
}

// waiting counts the tasks that may be new findings.
func (tr *triager) waiting() (n int) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, t := range tr.queue.tasks {
		if !t.sample && t.symptomOf == "" {
			n++
		}
	}
	return n
}

func (tr *triager) save(to *snapshot) error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	to.hits, to.suspects = tr.hits.clone(), tr.queue.suspects()
	return to.scheduler.Set(tr.sampler.samplerState)
}

// store adds a failure to the finding of its ID, and announces it if it is a new finding or a new symptom.
func (tr *triager) store(f *corpus.Finding, original, reduced string) error {
	old := tr.storage.findings()[f.ID]
	if err := tr.storage.add(f, original, reduced); err != nil {
		return err
	}
	word := "new"
	switch {
	case old != nil && (!old.Reduced || len(tr.storage.findings()[f.ID].Symptoms) == len(old.Symptoms)):
		return nil
	case old != nil:
		word = "also"
	case tr.known.Covers(f):
		word = "known"
	}
	if old == nil {
		tr.reward(f.Pipeline, findingReward)
	}
	note := fmt.Sprintf("%s %s  %s  %s  %s", word, f.ID, f.Kind, f.Pass, f.Title)
	if f.Source != "" {
		note += "  (a mutant of " + f.Source + ")"
	}
	if entry := catalogue.Shipped().Match(f); entry != "" {
		note += "  (in the catalogue as " + entry + ")"
	}
	tr.note(note)
	return nil
}

// hitCounts are keyed by a finding's ID or, while a signature waits for its first reduction, by that signature's.
type hitCounts map[string]*corpus.Hits

func (c hitCounts) add(id string, hits corpus.Hits) {
	if c[id] == nil {
		c[id] = new(corpus.Hits)
	}
	c[id].Add(hits)
}

func (c hitCounts) clone() hitCounts {
	clone := maps.Clone(c)
	for id, hits := range c {
		clone[id] = new(*hits) // Add replaces the slices, so they can be shared
	}
	return clone
}
