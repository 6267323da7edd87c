package campaign

import (
	"fmt"
	"slices"
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// simulate runs feedback against a bug that one in two of the functions with some features hit.
// It returns how many of the last 10,000 functions hit it, and how many used each of four features.
func simulate(f *feedback, p *pipeline, batches int, triggers func(gen.Set) bool) (hits int, uses [4]int) {
	ch := gen.Seeded(1, uint64(batches))
	for n := range batches {
		trials, m := make([]*trial, 100), avoiding
		if n%5 == 0 {
			m = exploring
		}
		b := &batch{track: &track{pipeline: p}, mode: m, advice: f.advise(p)}
		for i := range trials {
			t := &trial{used: b.backOff(gen.Set(ch.Intn(1<<20)), ch)}
			if trials[i] = t; triggers(t.used) && ch.Intn(2) == 0 {
				t.hits = []*hit{{kind: verdict.Crash, signature: "bug"}}
			}
			if n >= batches-100 {
				hits += len(t.hits)
				for bit := range uses {
					uses[bit] += int(t.used >> bit & 1)
				}
			}
		}
		f.learn(b, trials)
	}
	return hits, uses
}

func newLearner(t *testing.T) (*feedback, *pipeline) {
	p := &pipeline{target: &target.Target{Name: "t"}, key: "t/p"}
	for i := range 20 {
		p.features = append(p.features, gen.Feature{Name: fmt.Sprint(i)})
	}
	f, err := newFeedback(true, []*pipeline{p}, new(corpus.Series), nil)
	must(t, err)
	return f, p
}

func TestFeaturesAtFaultAreHeldBack(t *testing.T) {
	for name, c := range map[string]struct {
		triggers func(gen.Set) bool
		// least is how often features 0 and 1 must still be used, of 10,000.
		least int
	}{
		"one feature":  {func(s gen.Set) bool { return s&1 != 0 }, 5},
		"two together": {func(s gen.Set) bool { return s&3 == 3 }, 3000},
		"one of two":   {func(s gen.Set) bool { return s&3 != 0 }, 5},
	} {
		f, p := newLearner(t)
		hits, uses := simulate(f, p, 150, c.triggers)
		// Unchecked, there would be from 1,250 to 3,750 hits, and 5,000 uses of each feature.
		if hits == 0 || hits > 100 || min(uses[0], uses[1]) < c.least || min(uses[2], uses[3]) < 4500 {
			t.Errorf("%s: %d hits, and uses of %v", name, hits, uses)
		}
	}
}

func TestAFeatureComesBackOnceItsBugIsFixed(t *testing.T) {
	f, p := newLearner(t)
	simulate(f, p, 100, func(s gen.Set) bool { return s&1 != 0 })
	if _, uses := simulate(f, p, 800, func(gen.Set) bool { return false }); uses[0] < 4500 {
		t.Errorf("the feature is used by %d of 10,000 functions", uses[0])
	}
}

func TestANewSeriesStartsWithWhatAnotherHasLearned(t *testing.T) {
	f, p := newLearner(t)
	simulate(f, p, 20, func(s gen.Set) bool { return s&1 != 0 })
	var saved snapshot
	must(t, f.save(&saved))
	next, err := newFeedback(true, []*pipeline{p}, new(corpus.Series), []*corpus.Series{{Scheduler: saved.scheduler}})
	must(t, err)
	if got, want := next.advise(p).backoffs, f.advise(p).backoffs; len(want) != 1 || !slices.Equal(got, want) {
		t.Errorf("the backoffs are %v, want %v", got, want)
	}
}

func TestAVerifiersErrorHoldsNothingBackWithoutTheVerifiers(t *testing.T) {
	f, p := newLearner(t)
	ch := gen.Seeded(1, 0)
	// teach has feature bit fail in a batch, and returns how many of 1,000 functions then use it with and without the verifiers.
	teach := func(bit gen.Set, unverified bool) (uses [2]int) {
		trials := make([]*trial, 100)
		for i := range trials {
			if trials[i] = (&trial{used: gen.Set(ch.Intn(1 << 20))}); trials[i].used&bit != 0 {
				trials[i].hits = []*hit{{kind: verdict.Verifier, signature: fmt.Sprint("verifier: ", bit)}}
			}
		}
		f.learn(&batch{track: &track{pipeline: p}, unverified: unverified}, trials)
		for k := range uses {
			b := &batch{advice: f.advise(p), unverified: k == 1}
			for range 1000 {
				uses[k] += int(b.backOff(bit, ch) / bit)
			}
		}
		return uses
	}
	if uses := teach(1, false); uses[0] > 20 || uses[1] != 1000 {
		t.Errorf("after errors that only the verifier shows, the uses are %v", uses)
	}
	if uses := teach(2, true); uses[0] > 20 || uses[1] > 20 {
		t.Errorf("after errors that show without it too, the uses are %v", uses)
	}
}
