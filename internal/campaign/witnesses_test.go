package campaign

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/witness"
)

// A run searches only after a minute of other work, so this test calls the witnesser itself.
func TestAFindingFromMIRGetsAWitness(t *testing.T) {
	found, err := backend.Find(t.Context(), testenv.Version(t, 22))
	must(t, err)
	plan, err := NewPlan(Config{LLCs: []*backend.LLC{found}, Target: "x86"})
	must(t, err)
	store, err := corpus.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	now, s := &clock{start: time.Now()}, newStorage(store, 1, plan.Shard)
	w, err := newWitnesser(plan, now, s)
	must(t, err)
	w.limits = witness.Options{Search: time.Hour, Functions: 400} // the same search on a busy machine, and no reduction

	data, err := os.ReadFile(filepath.Join("..", "..", "catalogue", "llc-22", "legalizer-x86-store-of-three-bytes.mir"))
	must(t, err)
	text := string(data)
	f, _, err := examiner{clock: now}.examine(t.Context(), plan.llcs.newest(), text)
	must(t, err)
	f.ID, f.Reduced = corpus.ID(f.Signature), true
	must(t, s.add(f, text, text))

	if w.next(time.Second) != nil {
		t.Fatal("a search is due that would take more than its share of the time")
	}
	search := w.next(time.Hour)
	if search == nil {
		t.Fatal("no search is due")
	}
	if w.next(time.Hour) != nil {
		t.Error("the finding gets a second search")
	}
	must(t, search(t.Context()))
	stored, err := os.ReadFile(filepath.Join(store.FindingDir(f.ID), corpus.WitnessFile))
	must(t, err)
	if ir := string(stored); !strings.HasPrefix(ir, "; RUN: ") || !strings.Contains(ir, "store i24") || strings.Contains(ir, "-run-pass") {
		t.Errorf("the witness is not IR that stores three bytes, for llc's own pipeline:\n%s", ir)
	}

	// The run did not generate the test, so its witness is run only on request.
	if w.next(time.Hour) != nil {
		t.Error("the witness is to be run without Execute")
	}
	plan.Execute = true
	if w.next(time.Hour) == nil {
		t.Error("the witness is not to be run with Execute")
	}
}
