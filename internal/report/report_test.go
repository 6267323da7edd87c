package report

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reportOn stores findings, each with its title for a signature, and reports on them.
func reportOn(t *testing.T, known corpus.Known, test string, findings ...corpus.Finding) *Report {
	c := &corpus.Campaign{Dir: t.TempDir(), State: &corpus.State{Series: map[string]*corpus.Series{}}, Findings: map[string]*corpus.Finding{}}
	series := &corpus.Series{Seconds: 36000, Pipelines: map[string]*corpus.Counts{}}
	c.State.Series["only"] = series
	series.Pipelines["amdgpu/greedy"] = &corpus.Counts{Functions: 1000, Rejected: 5, Discarded: 15, Failed: 90, Died: 80, Compared: 855, Inconclusive: 45, Seconds: 2}
	for _, f := range findings {
		f.ID, f.Signature = corpus.ID(f.Title), f.Title
		c.Findings[f.ID] = &f
		must(t, os.MkdirAll(c.FindingDir(f.ID), 0o777))
		must(t, os.WriteFile(filepath.Join(c.FindingDir(f.ID), corpus.Reduced), []byte(test), 0o666))
	}
	r, err := New(c, known)
	must(t, err)
	return r
}

func TestRank(t *testing.T) {
	findings := []corpus.Finding{
		{Title: "wrong code from SSA", Kind: verdict.Miscompile, Stock: true, Instructions: 20},
		{Title: "wrong code", Kind: verdict.Miscompile, Instructions: 3, Cause: "greedy, with a bundle"},
		{Title: "a wrong flag from SSA", Kind: verdict.Miscompile, FlagOnly: true, Stock: true},
		{Title: "a regression", Kind: verdict.Verifier, Regression: true},
		{Title: "bad code from SSA", Kind: verdict.Verifier, Stock: true},
		{Title: "a small crash", Kind: verdict.Crash, Instructions: 2},
		{Title: "a large crash", Kind: verdict.Crash, Instructions: 9},
		{Title: "a lint", Kind: verdict.Lint},
		{Title: "a crash like the wrong code", Kind: verdict.Crash, Cause: "greedy, with a bundle"},
		{Title: "known wrong code", Kind: verdict.Miscompile, Stock: true},
	}
	r := reportOn(t, corpus.Known{"known wrong code": true}, "test", findings...)
	for i, f := range r.Findings {
		if f.Title != findings[i].Title {
			t.Errorf("place %d has %q, want %q", i, f.Title, findings[i].Title)
		}
	}
	if like := r.Findings[8].Like; like != r.Findings[1].ID {
		t.Errorf("the crash is like %q", like)
	}
	if r.Unknown() != 9 {
		t.Errorf("%d findings are unknown, want 9", r.Unknown())
	}
}

func TestJSONHasTheFixedFields(t *testing.T) {
	r := reportOn(t, nil, "test", corpus.Finding{Title: "t", Kind: verdict.Crash, Pass: "greedy"})
	text, err := json.Marshal(r)
	must(t, err)
	for _, want := range []string{
		`"functions":1000,"rejected":5,"discarded":15,"failed":90,"compared":855`,
		fmt.Sprintf(`"findings":[{"id":%q,"kind":"crash","pass":"greedy","title":"t","count":1,"dir":%q`, corpus.ID("t"), r.Dir+"/findings/"+corpus.ID("t")),
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
	if text, _ := json.Marshal(reportOn(t, nil, "")); !strings.Contains(string(text), `"findings":[]`) {
		t.Errorf("no empty list in %s", text)
	}
	if table := r.PipelinesTable(); !strings.Contains(table, "855 (95.0%)") {
		t.Errorf("the compared share is not of the 900 that passed:\n%s", table)
	}
}

const hostile = "</pre><script>document.title='owned'</script>\x1b[2J```"

var kinds = []verdict.Kind{verdict.Miscompile, verdict.Crash, verdict.Assertion, verdict.Hang, verdict.Verifier, verdict.Fatal, verdict.Lint}

func hostileFinding(i int) corpus.Finding {
	listing := corpus.Listing{Lines: []string{hostile, "  INLINEASM 9, %1.sub0"}, Line: 2, Start: 15, End: 22, Note: hostile}
	return corpus.Finding{Title: fmt.Sprint(i, hostile), Kind: kinds[i%len(kinds)], Pass: hostile, Reason: hostile, Stderr: hostile,
		LLC: corpus.LLC{Version: hostile}, Others: []corpus.Outcome{{Verdict: hostile}}, Source: hostile,
		Args: []string{hostile}, Seconds: float64(i * i / 8), Input: listing, Output: listing,
		Cause: fmt.Sprint(hostile, i), Symptoms: []*corpus.Finding{{Kind: verdict.Lint, Title: hostile, Signature: hostile}}}
}

func TestPercentDoesNotRoundToAllOrNone(t *testing.T) {
	for part, want := range map[int]string{0: "0.0%", 1: "0.1%", 5000: "50.0%", 9999: "99.9%", 10000: "100.0%"} {
		if got := percent(part, 10000); got != want {
			t.Errorf("percent(%d, 10000) = %s, want %s", part, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	r := reportOn(t, nil, hostile, hostileFinding(0))
	path, err := r.SavePage()
	must(t, err)
	page, err := os.ReadFile(path)
	must(t, err)
	if strings.Count(string(page), "<script>") != 1 || strings.Count(string(page), "<mark>%1.sub0</mark>") != 2 {
		t.Errorf("the page has a second script, or lacks a mark:\n%s", page)
	}
	markdown, err := r.Markdown(r.Findings[0])
	must(t, err)
	if strings.Contains(r.FindingsTable()+r.Signatures()+markdown+string(page), "\x1b") {
		t.Error("an escape reaches the terminal")
	}
	prose := regexp.MustCompile("(?s)\n````[a-z]*\n.*?\n````\n|```` [^\n]*? ````").ReplaceAllString(markdown, "")
	if !strings.Contains(markdown, "````yaml\n</pre>") || strings.Contains(prose, "<") {
		t.Errorf("text gets out of its fence:\n%s", markdown)
	}
	path = filepath.Join(t.TempDir(), "known.txt")
	must(t, os.WriteFile(path, []byte(r.Signatures()), 0o666))
	if known, err := corpus.ReadKnown(path); err != nil || !known.Covers(r.Findings[0].stored) {
		t.Errorf("the list of signatures does not cover its own finding: %v", err)
	}
}

// TestPageInChromium loads a page of 500 findings, and has it filter them.
func TestPageInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	var findings []corpus.Finding
	for i := range 500 {
		findings = append(findings, hostileFinding(i))
	}
	r := reportOn(t, nil, hostile, findings...)
	path, err := r.SavePage()
	must(t, err)
	page, err := os.ReadFile(path)
	must(t, err)
	const user = `<script>
		kind.value = "hang"; kind.dispatchEvent(new Event("change"));
		document.body.dataset.overflow = document.documentElement.scrollWidth > innerWidth;
	</script></body>`
	must(t, os.WriteFile(path, []byte(strings.Replace(string(page), "</body>", user, 1)), 0o666))

	linked := r.Findings[slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == verdict.Hang })].ID
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+path+"#"+linked)...).Output()
	must(t, err)
	for _, want := range []string{"<title>mirfuzz: 500 findings", ">71 of 500<", `id="` + linked + `" data-kind="hang" open`, `data-overflow="false"`} {
		if !strings.Contains(string(dom), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}
