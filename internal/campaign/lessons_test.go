package campaign

import (
	"fmt"
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// simulate runs the lessons against a bug that one in two of the functions with some features hit.
// It returns how many of the last 10,000 functions hit it, and how many used each of four features.
func simulate(r *run, p *pipeline, batches int, triggers func(gen.Set) bool) (hits int, uses [4]int) {
	ch := gen.Seeded(1, uint64(batches))
	for batch := range batches {
		trials, m := make([]*trial, 100), careful
		if batch%5 == 0 {
			m = bold
		}
		for i := range trials {
			t := &trial{used: turnDown(gen.Set(ch.Intn(1<<20)), p.rules, m, ch)}
			if trials[i] = t; triggers(t.used) && ch.Intn(2) == 0 {
				t.hits = []*hit{{kind: verdict.Crash, signature: "bug"}}
			}
			if batch >= batches-100 {
				hits += len(t.hits)
				for bit := range uses {
					uses[bit] += int(t.used >> bit & 1)
				}
			}
		}
		r.learn(p, m, trials)
	}
	return hits, uses
}

func newLearner() (*run, *pipeline) {
	p := &pipeline{target: &target.Target{Name: "t"}, key: "t/p"}
	for i := range 20 {
		p.features = append(p.features, gen.Feature{Name: fmt.Sprint(i)})
	}
	return &run{series: &corpus.Series{Lessons: map[string]*corpus.Lesson{}}}, p
}

func TestFeaturesAtFaultAreTurnedDown(t *testing.T) {
	for name, c := range map[string]struct {
		triggers func(gen.Set) bool
		// least is how often features 0 and 1 must still be used, of 10,000.
		least int
	}{
		"one feature":  {func(s gen.Set) bool { return s&1 != 0 }, 5},
		"two together": {func(s gen.Set) bool { return s&3 == 3 }, 3000},
		"one of two":   {func(s gen.Set) bool { return s&3 != 0 }, 5},
	} {
		r, p := newLearner()
		hits, uses := simulate(r, p, 150, c.triggers)
		// Unchecked, there would be from 1,250 to 3,750 hits, and 5,000 uses of each feature.
		if hits == 0 || hits > 100 || min(uses[0], uses[1]) < c.least || min(uses[2], uses[3]) < 4500 {
			t.Errorf("%s: %d hits, and uses of %v", name, hits, uses)
		}
	}
}

func TestAFeatureComesBackOnceItsBugIsFixed(t *testing.T) {
	r, p := newLearner()
	simulate(r, p, 100, func(s gen.Set) bool { return s&1 != 0 })
	if _, uses := simulate(r, p, 800, func(gen.Set) bool { return false }); uses[0] < 4500 {
		t.Errorf("the feature is used by %d of 10,000 functions", uses[0])
	}
}
