package campaign

import (
	"testing"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/internal/baseline"
	"mirfuzz/target"
)

// planOfTargets returns a plan in which each target has pipelines of these names.
func planOfTargets(targets []string, names ...string) *Plan {
	plan := planOf(Config{})
	for _, name := range targets {
		t := &target.Target{Name: name}
		for _, p := range planOf(Config{}, names...).pipelines {
			p.Name, p.Form, p.target = p.key, target.Virtual, t
			p.key = name + "/" + p.Name
			p.tracks[0].key = p.key
			plan.pipelines = append(plan.pipelines, p)
		}
	}
	return plan
}

// turns finishes n batches of a second each, and counts them by what name gives.
func turns(s *schedule, n int, name func(*batch) string) map[string]int {
	counts := map[string]int{}
	for range n {
		b := s.next(noAdvice)
		counts[name(b)]++
		s.finish(b, nil, time.Second, 1)
	}
	return counts
}

func TestAMinorTargetGetsASmallShare(t *testing.T) {
	plan := planOfTargets([]string{"major", "minor"}, "a", "b", "c", "d", "e", "f", "g", "h")
	for _, p := range plan.pipelines {
		p.minor = p.target.Name == "minor"
	}
	s, err := newSchedule(plan, &clock{start: time.Now()}, new(corpus.Series), nil)
	must(t, err)
	if got := turns(s, 100, func(b *batch) string { return b.target.Name }); got["minor"] < 10 || got["minor"] > 12 {
		t.Errorf("the turns are %v, want 89 and 11", got)
	}
}

func TestEveryTargetGetsToIRAsSoon(t *testing.T) {
	plan := planOfTargets([]string{"x", "y", "z"}, "a", "ir1", "ir2", "ir3", "ir4")
	for _, p := range plan.pipelines {
		if p.Name != "a" {
			p.Form = target.IR
		}
	}
	s, err := newSchedule(plan, &clock{start: time.Now()}, new(corpus.Series), nil)
	must(t, err)
	turns(s, len(plan.pipelines), func(*batch) string { return "" })
	if left := s.unreached(); left != "" {
		t.Errorf("one round leaves out %s", left)
	}
}

func TestTheFocusGetsMostOfTheTimeAndNotAll(t *testing.T) {
	s, err := newSchedule(planOfTargets([]string{"t"}, "a", "b", "c"), &clock{start: time.Now()}, new(corpus.Series), nil)
	must(t, err)
	s.focusOn(func(p *pipeline) float64 { return map[string]float64{"b": 1}[p.Name] })
	if got := turns(s, 100, func(b *batch) string { return b.Name }); got["b"] < 70 || got["a"] < 5 || got["c"] < 5 {
		t.Errorf("the turns are %v", got)
	}
}

func TestPipelinesThatNeverRanAreNamed(t *testing.T) {
	s, err := newSchedule(planOfTargets([]string{"x", "y", "z"}, "a", "b", "c"), &clock{start: time.Now()}, new(corpus.Series), nil)
	must(t, err)
	for _, step := range []struct {
		batches int
		want    string
	}{{0, "x, y, z: all"}, {1, "x: all but a; y, z: all"}, {5, "x, y, z: c"}, {3, ""}} {
		turns(s, step.batches, func(*batch) string { return "" })
		if got := s.unreached(); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func TestAGuessFavoursThePipelinesThatRunItsPasses(t *testing.T) {
	x86 := &target.Target{Name: "x86"}
	pipelines := []*pipeline{
		{target: x86, Pipeline: target.Pipeline{Form: target.SSA, Args: target.RunPass("machine-cse,machine-sink")}},
		{target: x86, Pipeline: target.Pipeline{Form: target.SSA, Args: []string{"-start-after=finalize-isel"}}},
		{target: x86, Pipeline: target.Pipeline{Form: target.Physical, Args: []string{"-start-before=machine-cp"}}},
		{target: x86, Pipeline: target.Pipeline{Form: target.IR, Args: []string{"-O2"}}},
	}
	for _, c := range []struct {
		guess baseline.Guess
		want  [4]float64
	}{
		{baseline.Guess{}, [4]float64{}},
		{baseline.Guess{Passes: []string{"machine-sink"}}, [4]float64{1, guessedRange, 0, guessedIR}},
		{baseline.Guess{Passes: []string{"isel"}}, [4]float64{0, 0, 0, guessedIR}},
		{baseline.Guess{Passes: []string{"machine-sink"}, Targets: []string{"aarch64"}}, [4]float64{}},
		{baseline.Guess{Targets: []string{"x86"}}, [4]float64{1, guessedRange, guessedRange, guessedIR}},
	} {
		for i, p := range pipelines {
			if got := shareOnAGuess(p, c.guess); got != c.want[i] {
				t.Errorf("%+v: %v gets %v, want %v", c.guess, p.Args, got, c.want[i])
			}
		}
	}
}
