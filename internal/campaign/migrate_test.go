package campaign_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/internal/report"
	"mirfuzz/internal/testenv"
)

// hitAgain has a campaign in dir reduce and store the tests of another's findings, as if it had hit them.
func hitAgain(t *testing.T, dir string, from *corpus.Campaign) {
	t.Helper()
	state := &corpus.State{Version: corpus.Version, Series: map[string]*corpus.Series{}}
	if c, err := corpus.Read(dir); err == nil {
		state = c.State
	}
	for id, f := range from.Findings {
		text, err := from.Reproducer(id, corpus.Reduced)
		must(t, err)
		draft := corpus.Finding{Kind: f.Kind, Family: f.Family, Signature: f.Signature}
		state.Suspects = append(state.Suspects, &corpus.Suspect{Draft: draft, Original: text, Text: text})
	}
	text, err := json.Marshal(state)
	must(t, err)
	put(t, string(text), dir, "campaign.json")
}

// The folder with-ir was written by the last release that had a rule for each bug. It has two findings whose traits are no longer given, and one from IR.
func TestAnEarlierReleasesCausesAreRenewed(t *testing.T) {
	t.Parallel()
	llc, stored, oldList := testenv.Version(t, 22), filepath.Join(v1, "with-ir"), filepath.Join(v1, "with-ir.txt")
	old, err := corpus.Read(stored)
	must(t, err)
	sameFindings := func(dir string, hits int) {
		t.Helper()
		c, err := corpus.Read(dir)
		must(t, err)
		r, err := report.New(c, nil)
		must(t, err)
		if len(r.Findings) != 3 || slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
			return old.Findings[f.ID] == nil || len(f.Symptoms) > 0 || f.Count != hits || f.Catalogue == ""
		}) {
			t.Fatalf("want the three old findings, each with %d hits and an entry:\n%s", hits, r.FindingsTable())
		}
	}
	sameFindings(stored, 1)

	resumed := copyOf(t, stored)
	command(t, "report", "--signatures", resumed).ends(0).says("3 of these findings still have an earlier release's causes")
	hitAgain(t, resumed, old)
	fuzz(t, llc, resumed, tame, "--count=1", "-j1", "--known", oldList).ends(0).
		says("covers no new finding: si-fold-operands, with part of a constant")
	sameFindings(resumed, 2)
	command(t, "replay", "--llc", llc, resumed).ends(1).says("3 still fail")

	// The renewed list covers what a new campaign makes of the same bugs, and the old list does not.
	renewed, fresh := filepath.Join(t.TempDir(), "known.txt"), t.TempDir()
	put(t, command(t, "report", "--signatures", resumed).ends(0).out.String(), renewed)
	hitAgain(t, fresh, old)
	fuzz(t, llc, fresh, tame, "--seed=1", "--count=1", "--known", renewed).ends(0).says("(in the catalogue as si-fold-commutes-halves-of-constant)")
	command(t, "report", "--known", oldList, fresh).ends(0).says("(2 known)")

	for _, c := range []struct {
		folders []string
		hits    int
	}{{[]string{fresh, stored}, 2}, {[]string{fresh, resumed}, 3}} {
		merged := t.TempDir()
		for range 2 {
			command(t, append([]string{"merge", "--out", merged}, c.folders...)...).ends(0)
			sameFindings(merged, c.hits)
		}
	}
}

func TestEachReportNamesTheEntryAndTheReleases(t *testing.T) {
	t.Parallel()
	testenv.Version(t, 22)
	const id, entry = "3265a2b9b7", "si-fold-commutes-halves-of-constant"
	dir := copyOf(t, filepath.Join(v1, "with-ir"))
	markdown := command(t, "report", "--releases", "--markdown", id, dir).ends(0)
	markdown.says("It resembles `" + entry + "`")

	// The answers are stored, and change no ID.
	var r report.Report
	must(t, json.Unmarshal(command(t, "report", "--json", dir).ends(0).out.Bytes(), &r))
	f := r.Findings[slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id })]
	if f.Catalogue != entry || !strings.Contains(f.FailsOn(), "22") {
		t.Fatalf("its entry is %q, and its releases are %v", f.Catalogue, f.Releases)
	}
	markdown.says("Releases on which the test fails: " + f.FailsOn())
	text := command(t, "report", dir).ends(0)
	text.says(entry + "  " + f.FailsOn())
	text.says("Not yet tried on the installed releases: 2 findings")
	if page := content(t, dir, "report.html"); !strings.Contains(page, "<code>"+entry) || !strings.Contains(page, "fails on "+f.FailsOn()) {
		t.Error("the page lacks the entry or the releases")
	}
}
