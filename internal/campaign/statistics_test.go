package campaign

import (
	"fmt"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

func TestANewStatisticIsTracedToItsFunction(t *testing.T) {
	found, err := backend.Find(t.Context(), testenv.Asserts(t))
	if err != nil {
		t.Fatal(err)
	}
	// Function 2 has a dead copy, if any does.
	trialsWith := func(dead string) (trials []*trial) {
		for i, body := range []string{"", "", dead, "", ""} {
			file, err := mir.Parse("test", fmt.Sprintf("---\nname: f%d\nbody: |\n  bb.0:\n    %s\n    S_ENDPGM 0\n...\n", i, body))
			if err != nil {
				t.Fatal(err)
			}
			trials = append(trials, &trial{f: file.Funcs[0], result: check.Result{Verdict: verdict.OK}})
		}
		return trials
	}
	plan, err := NewPlan(Config{LLCs: []*backend.LLC{found}, Target: "amdgpu", CPU: "gfx900", Form: "physical", Args: []string{"-run-pass=machine-cp"}})
	must(t, err)
	f, err := newFeedback(true, plan.pipelines, new(corpus.Series), nil)
	must(t, err)
	b := &batch{track: plan.tracks()[0], turn: statsEvery / 2}
	for round, dead := range []string{"", "$vgpr0 = COPY $vgpr1", "$vgpr0 = COPY $vgpr1"} {
		trials := trialsWith(dead)
		if err := f.addStatistics(t.Context(), plan.llcs.newest(), b, trials); err != nil {
			t.Fatal(err)
		}
		for i, trial := range trials {
			if want := round == 1 && i == 2; (len(trial.effects) > 0) != want {
				t.Errorf("round %d: function %d has effects %v", round, i, trial.effects)
			}
		}
	}
}
