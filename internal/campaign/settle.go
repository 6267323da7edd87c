package campaign

import (
	"context"
	"fmt"
	"slices"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// reduce gives a task the turn that take has started. One that is not done by the end of it stays in the queue.
func (tr *triager) reduce(ctx context.Context, t *task) error {
	var f *corpus.Finding
	var text, symptomOf string
	err := contain(func() (err error) {
		if symptomOf, err = tr.likelyFinding(ctx, t); symptomOf == "" && err == nil {
			f, text, err = tr.shrink(ctx, t, tr.exhaustive)
		}
		return err
	})
	if err != nil && ctx.Err() == nil && !stopsRun(err) {
		tr.note(fmt.Sprintf("cannot reduce %s: %v", t.Draft.Signature, err))
		f, err = nil, nil
	}
	if f != nil && t.hit != nil && f.Source == "" {
		tr.trust(text)
		if f.Witness != nil {
			tr.trust(f.Witness.Text)
		}
	}

	tr.mu.Lock()
	defer tr.mu.Unlock()
	if spent := tr.queue.endTurn(t); t.secondLook() {
		tr.sampler.Seconds += spent.Seconds()
	}
	switch {
	case err != nil:
		return err
	case symptomOf != "":
		t.symptomOf = symptomOf
		return nil
	case f == nil:
		tr.queue.remove(t)
		return tr.storeAsItIs(t)
	case !f.Reduced:
		f.ID, f.Sketch = t.Draft.ID, t.Draft.Sketch
		t.Draft, t.Text = *f, text
		if f.ID == "" {
			return nil
		}
		return tr.settle(t, f, text)
	}
	tr.queue.remove(t)
	if err := tr.settle(t, f, text); err != nil {
		return err
	}
	tr.dropExplained(f)
	return nil
}

// settle stores a task's result: as a new finding, as a new symptom of an old one, or as a better test.
func (tr *triager) settle(t *task, f *corpus.Finding, text string) error {
	findings := tr.storage.findings()
	switch {
	case t.Draft.ID != "":
		f.ID = t.Draft.ID // a finding that was stored unreduced keeps its ID
		if tr.exhaustive {
			f.KnownAs = "" // it stands for every hit of its signature, of which only one is reduced
		}
	case tr.exhaustive:
		f.ID = corpus.ID(f.Cause)
	default:
		f.ID = findingFor(f, findings)
	}
	if findings[f.ID] == nil {
		delete(tr.sampler.Taken, t.group) // its group may hide more
	}
	tr.recount(t, f.ID)
	return tr.store(f, t.Original, text)
}

// recount moves a task's hit, and those that have waited for it, to the finding that it has turned out to belong to.
func (tr *triager) recount(t *task, id string) {
	if from := corpus.ID(t.Draft.Signature); from != id && tr.storage.findings()[from] == nil && tr.hits[from] != nil {
		tr.hits.add(id, *tr.hits[from])
		delete(tr.hits, from)
	}
	if t.CountedAs == id {
		return
	}
	if hits := tr.hits[t.CountedAs]; hits != nil && hits.Count > 0 {
		hits.Count--
	}
	t.CountedAs = id
	tr.hits.add(id, corpus.Hits{Count: 1, Pipelines: []string{t.Draft.Pipeline}, LLCs: []string{t.Draft.LLC.Name()}})
}

// dropExplained drops the waiting miscompiles that a new finding may explain, and counts them there.
func (tr *triager) dropExplained(f *corpus.Finding) {
	if tr.exhaustive || f.Kind != verdict.Miscompile {
		return
	}
	for _, t := range slices.Clone(tr.queue.tasks) {
		if t.CountedAs == "" && t.started.IsZero() && t.Draft.Family == f.Family && t.Draft.Sketch != nil && t.Draft.Sketch.Fits(f.Trait) {
			tr.recount(t, f.ID)
			tr.queue.remove(t)
		}
	}
}

// storeAsItIs stores a failure that fits no finding and has no cause, under its signature.
func (tr *triager) storeAsItIs(t *task) error {
	if t.CountedAs != "" {
		return nil
	}
	if id := findingWith(tr.storage.findings(), func(_, s *corpus.Finding) bool { return s.Signature == t.Draft.Signature }); id != "" {
		tr.recount(t, id)
		return nil
	}
	t.Draft.ID = corpus.ID(t.Draft.Signature)
	if t.Draft.Kind == verdict.Miscompile {
		// Its signature is only its family so far, which in another shard may stand for another cause.
		t.Draft.ID = corpus.ID(t.Original)
	}
	tr.recount(t, t.Draft.ID)
	return tr.store(&t.Draft, t.Original, t.Text)
}

// storeUnreduced makes findings of the new failures that the run had no time to reduce. A likely symptom stays waiting.
func (tr *triager) storeUnreduced() error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, t := range tr.queue.tasks {
		if t.symptomOf != "" {
			continue
		}
		if err := tr.storeAsItIs(t); err != nil {
			return err
		}
	}
	return nil
}
