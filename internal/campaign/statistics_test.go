package campaign

import (
	"fmt"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

func TestANewStatisticIsTracedToItsFunction(t *testing.T) {
	found, err := backend.Find(t.Context(), testenv.Asserts(t))
	if err != nil {
		t.Fatal(err)
	}
	// Function 2 has a dead copy, if any does.
	batch := func(dead string) (trials []*trial) {
		for i, body := range []string{"", "", dead, "", ""} {
			file, err := mir.Parse("test", fmt.Sprintf("---\nname: f%d\nbody: |\n  bb.0:\n    %s\n    S_ENDPGM 0\n...\n", i, body))
			if err != nil {
				t.Fatal(err)
			}
			trials = append(trials, &trial{f: file.Funcs[0]})
		}
		return trials
	}
	r, p := &run{Plan: &Plan{llcs: newestFirst([]*backend.LLC{found})}}, new(pipeline)
	for round, dead := range []string{"", "$vgpr0 = COPY $vgpr1", "$vgpr0 = COPY $vgpr1"} {
		trials := batch(dead)
		if err := r.addStatistics(t.Context(), p, []string{"-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=machine-cp"}, trials); err != nil {
			t.Fatal(err)
		}
		for i, trial := range trials {
			if want := round == 1 && i == 2; (len(trial.effects) > 0) != want {
				t.Errorf("round %d: function %d has effects %v", round, i, trial.effects)
			}
		}
	}
}
