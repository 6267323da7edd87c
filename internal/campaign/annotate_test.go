package campaign

import (
	"os"
	"slices"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/report"
	"mirfuzz/internal/testenv"
)

func TestFindingsAreTriedOnTheReleasesWithinAShareOfTheTime(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../corpus/testdata/v1/with-ir")))
	store, err := corpus.Open(dir)
	must(t, err)
	defer func() { must(t, store.Close()) }()
	plan, err := NewPlan(Config{Target: "amdgpu"})
	must(t, err)
	a := newAnnotator(plan, &clock{start: time.Now()}, newStorage(store, 1, plan.Shard))
	a.undescribed = nil
	l, err := backend.Find(t.Context(), testenv.Version(t, 22))
	must(t, err)
	a.listing.Do(func() { a.installed = []*backend.LLC{l} })
	if a.next(10*time.Second) != nil {
		t.Error("a run of ten seconds spends time on the releases")
	}
	for j := a.next(time.Hour); j != nil; j = a.next(time.Hour) {
		must(t, j(t.Context()))
	}
	c, err := corpus.Read(dir)
	must(t, err)
	r, err := report.New(c, nil)
	must(t, err)
	if len(r.Findings) != 3 || slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.FailsOn() != "22" }) {
		t.Errorf("want three that fail on 22:\n%s", r.FindingsTable())
	}
}
