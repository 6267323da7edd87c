package baseline

import (
	"testing"

	"mirfuzz/corpus"
)

func TestRampant(t *testing.T) {
	for _, c := range []struct {
		why              string
		counts           corpus.PatchFailure
		failed, differed int
		want             bool
	}{
		{"a third of the changed functions fail", corpus.PatchFailure{OnlyPatched: 40}, 30, 90, true},
		{"too few to tell", corpus.PatchFailure{OnlyPatched: 4}, 4, 4, false},
		{"most are mutants of one function", corpus.PatchFailure{OnlyPatched: 40}, 2, 10, false},
		{"a small part of the changed functions", corpus.PatchFailure{OnlyPatched: 40}, 40, 4000, false},
		{"the base often has it", corpus.PatchFailure{OnlyPatched: 40, Both: 20}, 30, 90, false},
	} {
		if got := Rampant(&c.counts, c.failed, c.differed); got != c.want {
			t.Errorf("%s: got %v", c.why, got)
		}
	}
}
