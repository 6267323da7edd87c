package corpus

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"mirfuzz/verdict"
)

func TestSymptomsJoinInAnyOrder(t *testing.T) {
	failures := []Finding{
		{Signature: "value", Kind: verdict.Miscompile, Instructions: 9, Reduced: true},
		{Signature: "value", Kind: verdict.Miscompile, Instructions: 2, Reduced: true, FlagOnly: true},
		{Signature: "crash", Kind: verdict.Crash, Instructions: 5, Reduced: true},
		{Signature: "crash", Kind: verdict.Crash, Instructions: 3, Reduced: true},
		{Signature: "verifier", Kind: verdict.Verifier, Instructions: 1, Reduced: true},
		{Signature: "raw", Kind: verdict.Miscompile, Instructions: 40},
	}
	want := map[string]string{Original: "from value 9", Reduced: "value 9", "symptom-" + ID("crash") + ".mir": "crash 3", "symptom-" + ID("verifier") + ".mir": "verifier 1"}
	for seed := range 12 {
		order := rapid.Permutation(failures).Example(seed)
		// The first few go to one shard, and the rest to another.
		shards := []*Store{open(t, t.TempDir()), open(t, t.TempDir())}
		for i, f := range order {
			f.ID = "id"
			text := fmt.Sprint(f.Signature, " ", f.Instructions)
			must(t, shards[min(1, i/(1+seed%len(order)))].Add(&f, "from "+text, text))
		}
		merge(t, shards[0], shards[1].Campaign)
		merge(t, shards[0], shards[1].Campaign)

		got := map[string]string{}
		tests, err := filepath.Glob(filepath.Join(shards[0].FindingDir("id"), "*.mir"))
		must(t, err)
		for _, path := range tests {
			text, err := os.ReadFile(path)
			must(t, err)
			got[filepath.Base(path)] = string(text)
		}
		f := shards[0].Findings["id"]
		if diff := cmp.Diff(want, got); diff != "" || f.Instructions != 9 || len(f.Symptoms) != 2 || f.Symptoms[0].Instructions != 3 {
			t.Fatalf("in the order %+v:\n%+v\n%s", order, f, diff)
		}
	}
}

func TestAFindingIsKnownByItsCauseOrByEachSymptom(t *testing.T) {
	f := &Finding{ID: "id", Cause: "cause", Signature: "a", Family: "a", Reduced: true, Symptoms: []*Finding{{Signature: "b at +0x1", Family: "b", Reduced: true}}}
	for _, c := range []struct {
		known Known
		want  bool
	}{{Known{"id": true}, true}, {Known{"cause": true}, true}, {Known{"a": true, "b": true}, true}, {Known{"a": true}, false}, {Known{"b": true}, false}} {
		if got := c.known.Covers(f); got != c.want {
			t.Errorf("%v covers it: %v", c.known, got)
		}
	}
}
