package campaign

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRangesAgreeWithASet(t *testing.T) {
	spans := rapid.SliceOfN(rapid.IntRange(0, 499), 0, 10)
	for seed := range 200 {
		var r ranges
		var set [80]bool
		for _, n := range spans.Example(seed) {
			lo, hi := n%50, n%50+1+n/50
			r = r.with(lo, hi)
			for k := lo; k < hi; k++ {
				set[k] = true
			}
		}
		for k, want := range set {
			if r.has(k) != want {
				t.Fatalf("%v: has(%d) = %v", r, k, !want)
			}
		}
		lo, hi := r.gap(5)
		if lo != slices.Index(set[:], false) || hi <= lo || slices.Contains(set[lo:hi], true) || hi < lo+5 && !set[hi] {
			t.Fatalf("%v: gap = %d, %d", r, lo, hi)
		}
	}
}

func TestShardsSplitTheFunctions(t *testing.T) {
	for _, first := range []int{0, 1} {
		var numbers []int
		for i := first; i < first+4; i++ {
			s, err := ParseShard(fmt.Sprintf("%d/4", i))
			must(t, err)
			for k := range 3 {
				numbers = append(numbers, s.nth("amdgpu/greedy/gfx900", k))
			}
		}
		slices.Sort(numbers)
		if want := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}; !slices.Equal(numbers, want) {
			t.Errorf("shards from %d run %v", first, numbers)
		}
	}
	for _, bad := range []string{"", "1", "5/4", "-1/4", "0/0", "a/b", "1/2/3", "1/99999999999"} {
		if _, err := ParseShard(bad); err == nil {
			t.Errorf("ParseShard(%q) gave no error", bad)
		}
	}
}

// planOf returns a plan with one track for each pipeline, and no llc.
func planOf(cfg Config, pipelines ...string) *Plan {
	cfg.Shard.Of = max(1, cfg.Shard.Of)
	plan := &Plan{Config: cfg, llcs: &llcSet{all: make([]*llc, 1)}}
	for _, key := range pipelines {
		p := &pipeline{key: key}
		p.tracks = []*track{{pipeline: p, key: key + "/cpu"}}
		plan.pipelines = append(plan.pipelines, p)
	}
	return plan
}

func noAdvice(*pipeline) advice { return advice{} }

// drain finishes up to n batches of a schedule. It returns their functions, and a series with the state that is left.
func drain(t *testing.T, plan *Plan, n int, own *corpus.Series, others ...*corpus.Series) (numbers []int, left *corpus.Series) {
	s, err := newSchedule(plan, &clock{start: time.Now()}, own, others)
	must(t, err)
	for ; n > 0; n-- {
		b := s.next(noAdvice)
		if b == nil {
			break
		}
		numbers = append(numbers, b.numbers...)
		s.finish(b, slices.Repeat([]*trial{{}}, len(b.numbers)), time.Second, 1)
	}
	var saved snapshot
	must(t, s.save(&saved))
	return numbers, &corpus.Series{Seed: own.Seed, Scheduler: saved.scheduler}
}

func TestEachFunctionIsScheduledOnce(t *testing.T) {
	shard := planOf(Config{Count: 300, Shard: Shard{3, 3}}, "p")
	first, cut := drain(t, shard, 1, new(corpus.Series))
	rest, done := drain(t, shard, 100, cut)
	if len(first) != firstBatch || len(first)+len(rest) != 100 {
		t.Fatalf("a shard that was cut short ran %d and %d functions, want 100 in all", len(first), len(rest))
	}
	whole, _ := drain(t, planOf(Config{Count: 200}, "p"), 100, new(corpus.Series), done)
	all := slices.Sorted(slices.Values(slices.Concat(first, rest, whole)))
	if len(all) != 300 || all[299] != 299 || len(slices.Compact(all)) != 300 {
		t.Errorf("a shard and a whole run beside it ran %v", all)
	}
	if other, _ := drain(t, planOf(Config{Count: 200}, "p"), 100, &corpus.Series{Seed: 1}, done); other[199] != 199 {
		t.Errorf("a run with another seed skipped functions: %v", other)
	}
}

func TestTimeIsSharedByWeight(t *testing.T) {
	s, err := newSchedule(planOf(Config{}, "light", "heavy"), &clock{start: time.Now()}, new(corpus.Series), nil)
	must(t, err)
	turns := map[string]int{}
	for range 100 {
		b := s.next(noAdvice)
		turns[b.pipeline.key]++
		s.finish(b, nil, time.Second, map[string]float64{"light": 1, "heavy": 4}[b.pipeline.key])
	}
	if turns["light"] < 19 || turns["light"] > 21 {
		t.Errorf("the turns are %v, want 20 and 80", turns)
	}
}

func TestABatchThatTookTooLongIsRetriedAlone(t *testing.T) {
	s, err := newSchedule(planOf(Config{}, "p"), &clock{start: time.Now()}, new(corpus.Series), nil)
	must(t, err)
	s.retrySmaller(s.next(noAdvice), time.Minute, 1)
	b := s.next(noAdvice)
	if !slices.Equal(b.numbers, []int{0}) || !slices.Equal(s.stalled(), []string{"p"}) {
		t.Errorf("the next batch has %v, and the stalled pipelines are %q", b.numbers, s.stalled())
	}
	s.finish(b, []*trial{{}}, time.Second, 1)
	if stalled := s.stalled(); stalled != nil {
		t.Errorf("%q is stalled after a batch has ended", stalled)
	}
}

func TestSomeBatchesDropAVerifierThatKeepsFailing(t *testing.T) {
	for _, test := range []struct {
		name     string
		feedback bool
		failure  verdict.Kind
		args     []string
		// least and most bound the batches of 40 that run without the verifiers.
		least, most int
	}{
		{"verifier", true, verdict.Verifier, nil, 25, 32},
		{"crash", true, verdict.Crash, nil, 0, 0},
		{"no feedback", false, verdict.Verifier, nil, 0, 0},
		{"the user's own flag", true, verdict.Verifier, []string{"-verify-machineinstrs"}, 0, 0},
	} {
		plan := planOf(Config{}, "p")
		plan.pipelines[0].Args = test.args
		s, err := newSchedule(plan, &clock{start: time.Now()}, new(corpus.Series), nil)
		must(t, err)
		unverified := 0
		for range 40 {
			b := s.next(func(*pipeline) advice { return advice{withFeedback: test.feedback} })
			trials := slices.Repeat([]*trial{{}}, len(b.numbers))
			if b.unverified {
				unverified++
			} else {
				copy(trials, slices.Repeat([]*trial{{result: check.Result{Verdict: test.failure, Failure: new(backend.Failure)}}}, 5))
			}
			s.finish(b, trials, time.Second, 1)
		}
		if unverified < test.least || unverified > test.most {
			t.Errorf("%s: %d batches ran without the verifiers", test.name, unverified)
		}
	}
}
