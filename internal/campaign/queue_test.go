package campaign

import (
	"slices"
	"testing"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

func newTestTriager(t *testing.T) *triager {
	store, err := corpus.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	plan, err := NewPlan(Config{Target: "amdgpu", Feedback: true})
	must(t, err)
	tr, err := newTriager(plan, &clock{start: time.Now()}, newStorage(store, 1, plan.Shard))
	must(t, err)
	return tr
}

func TestTheOrderOfReductions(t *testing.T) {
	tr := newTestTriager(t)
	for _, f := range []corpus.Finding{
		{Title: "sample"}, {Title: "crash"}, {Title: "twin", Signature: "crash"},
		{Title: "wrong code", Kind: verdict.Miscompile}, {Title: "regression", Regression: true},
	} {
		if f.Signature == "" {
			f.Signature = f.Title
		}
		tr.queue.add(&task{Suspect: corpus.Suspect{Draft: f}, sample: f.Title == "sample"})
	}
	if tr.queue.reducing = time.Second; tr.take(true) != nil {
		t.Error("reduction goes past its share while there is searching to do")
	}
	var order []string
	for next := tr.take(false); next != nil; next = tr.take(false) {
		order = append(order, next.Draft.Title)
	}
	// The twin waits for the result of its signature, and a sample does not prolong a run.
	if want := []string{"regression", "wrong code", "crash"}; !slices.Equal(order, want) {
		t.Errorf("the order is %q, want %q", order, want)
	}
}

func TestHitsThatWaitForAReductionFollowItToItsFinding(t *testing.T) {
	tr := newTestTriager(t)
	newHit := func() *hit {
		return &hit{kind: verdict.Crash, signature: "crash", pipeline: &pipeline{key: "p"}}
	}
	first := newHit()
	first.task = &task{Suspect: corpus.Suspect{Draft: corpus.Finding{Kind: verdict.Crash, Signature: "crash"}}}
	must(t, tr.queueIfNew(first))
	tr.count([]*trial{{hits: []*hit{first}}, {hits: []*hit{newHit()}}})
	must(t, tr.settle(first.task, &corpus.Finding{Kind: verdict.Crash, Signature: "crash", Cause: "cause", Reduced: true}, "test"))
	tr.count([]*trial{{hits: []*hit{newHit()}}})
	if hits := tr.hits[corpus.ID("cause")]; hits == nil || hits.Count != 3 || len(tr.hits) != 1 || len(tr.storage.findings()) != 1 {
		t.Errorf("the finding has the hits %+v, of %v", hits, tr.hits)
	}
}

func TestAFailureWaitsForTheUnreducedFindingOfItsSignature(t *testing.T) {
	var q queue
	stored := &task{Suspect: corpus.Suspect{Draft: corpus.Finding{ID: "id", Signature: "same"}}, turns: 2}
	q.add(&task{Suspect: corpus.Suspect{Draft: corpus.Finding{Signature: "same"}}})
	if q.add(stored); q.best(false) != stored {
		t.Error("the new failure goes first, and would get a second ID for the same cause")
	}
}
