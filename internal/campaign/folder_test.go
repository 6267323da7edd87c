package campaign_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/internal/report"
	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

// The findings in corpus/testdata/v1, a campaign that the first release wrote on llc 19.
const miscompileID, verifierID, unreducedID = "c91ac6b6b1", "9b4b66386e", "0f27427b1d"

var v1, _ = filepath.Abs("../../corpus/testdata/v1")

func copyOf(t *testing.T, from string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

func storedCampaign(t *testing.T) string { return copyOf(t, filepath.Join(v1, "campaign")) }

// reducedCampaign is storedCampaign without the finding that a run would go on to reduce.
func reducedCampaign(t *testing.T) string {
	dir := storedCampaign(t)
	must(t, os.RemoveAll(filepath.Join(dir, "findings", unreducedID)))
	return dir
}

func command(t *testing.T, args ...string) *process { return startProgram(t, mirfuzz, args...) }

func content(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func put(t *testing.T, text string, path ...string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o666))
}

func replaceIn(t *testing.T, old, replacement string, path ...string) {
	t.Helper()
	text := content(t, path...)
	if !strings.Contains(text, old) {
		t.Fatalf("%s lacks %q", path, old)
	}
	put(t, strings.ReplaceAll(text, old, replacement), path...)
}

// holds reports whether some file under dir contains text.
func holds(t *testing.T, dir, text string) (found bool) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		found = found || err == nil && entry.Type().IsRegular() && strings.Contains(content(t, path), text)
		return err
	}))
	return found
}

func TestACampaignOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	llc, dir, known := testenv.Version(t, 19), storedCampaign(t), filepath.Join(v1, "known.txt")
	before := read(t, dir)
	if f := before.Findings[0]; before.Functions != 975 || len(before.Findings) != 3 || len(before.Damaged) > 0 || f.Count != 26 || len(f.Symptoms) != 4 {
		t.Fatalf("it opens as %+v", before)
	}
	if got := command(t, "report", "--signatures", dir).ends(0).out.String(); got != content(t, known) {
		t.Errorf("its signatures are now:\n%s", got)
	}
	command(t, "report", dir).ends(0).says("HTML page: " + filepath.Join(dir, "report.html"))
	command(t, "report", "--markdown", miscompileID, dir).ends(0).says("gives wrong code")
	command(t, "replay", "--llc", llc, dir).ends(1).says("3 still fail")

	fuzz(t, llc, dir, tame, "--count=5", "--known", known).ends(0).says("seed: 1; resuming after 18s")
	merged := t.TempDir()
	command(t, "merge", "--out", merged, storedCampaign(t), dir, storedCampaign(t)).ends(0)
	after := read(t, merged)
	keeps(t, before, after)
	if after.Functions != 980 || len(after.Findings) != 3 || slices.ContainsFunc(after.Findings, func(f report.Finding) bool { return !f.Reduced }) {
		t.Errorf("resumed and merged, it has %d functions and %+v", after.Functions, after.Findings)
	}
	if state := content(t, dir, "campaign.json"); !strings.Contains(state, `"done":[[0,980]]`) || !strings.Contains(state, `"used":{`) {
		t.Errorf("the run did not go on from the stored state:\n%s", state)
	}

	// The same bug, found afresh, gets the ID and the lines that the list has.
	fresh := t.TempDir()
	test := content(t, dir, "findings", miscompileID, corpus.Reduced)
	state := map[string]any{"version": 1, "series": map[string]any{}, "suspects": []corpus.Suspect{{
		Draft: corpus.Finding{Kind: verdict.Miscompile}, Original: test, Text: test,
	}}}
	text, err := json.Marshal(state)
	must(t, err)
	put(t, string(text), fresh, "campaign.json")
	fuzz(t, llc, fresh, tame, "--seed=1", "--count=1", "--known", known).ends(0).says("known " + miscompileID)
}

func TestTheUsersFilesAreKept(t *testing.T) {
	t.Parallel()
	llc, dir := testenv.LLC(t), t.TempDir()
	put(t, "my page", dir, "report.html")
	fuzz(t, llc, dir, tame, "--seed=1", "--count=1").ends(0).says("mirfuzz-report.html")
	if content(t, dir, "report.html") != "my page" {
		t.Error("run has replaced the user's report.html")
	}

	dir = t.TempDir()
	const mine = `{"version": 1, "budget": 7}`
	put(t, mine, dir, "campaign.json")
	fuzz(t, llc, dir, tame, "--count=1").ends(2).says("is not a campaign's")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || content(t, dir, "campaign.json") != mine {
		t.Errorf("run has changed a folder with a campaign.json of the user's: %v", entries)
	}
}

func TestAPageReplacesNothing(t *testing.T) {
	t.Parallel()
	dir, other := storedCampaign(t), t.TempDir()
	must(t, os.Symlink(filepath.Join(dir, "campaign.json"), filepath.Join(other, "link.html")))
	inputs, err := filepath.Glob(filepath.Join(dir, "corpus", "*"))
	must(t, err)
	finding := filepath.Join(dir, "findings", verifierID)
	for _, path := range []string{dir + "/campaign.json", other + "/link.html", finding + "/finding.json", finding + "/reduced.mir", inputs[0]} {
		before := content(t, path)
		command(t, "report", "--html", path, dir).ends(2).says("belongs to a campaign")
		if content(t, path) != before {
			t.Errorf("%s has changed", path)
		}
	}
	put(t, "my notes", other, "notes")
	for range 2 {
		command(t, "report", "--html", filepath.Join(other, "notes"), dir).ends(0)
	}
	if backups, _ := filepath.Glob(other + "/*.bak*"); len(backups) != 1 || content(t, backups[0]) != "my notes" {
		t.Errorf("the backups are %v", backups)
	}
	command(t, "report", dir).ends(0)
	replaceIn(t, "<h2>Findings</h2>", "<h2>My findings</h2>", dir, "report.html")
	if command(t, "report", dir).ends(0); !holds(t, dir, "My findings") {
		t.Error("an edited page is lost")
	}
}

func TestMergeKeepsAnEditedTest(t *testing.T) {
	t.Parallel()
	edited, smaller := storedCampaign(t), storedCampaign(t)
	replaceIn(t, "# Bad machine code", "# Mine. Bad machine code", edited, "findings", verifierID, corpus.Reduced)
	replaceIn(t, `"instructions": 5`, `"instructions": 4`, smaller, "findings", verifierID, "finding.json")
	p := command(t, "merge", "--out", edited, smaller).ends(0)
	if !holds(t, edited, "# Mine.") {
		t.Fatal("the edit is lost")
	}
	p.says("reduced.kept-")
}

func TestMergeCountsACopyOnce(t *testing.T) {
	t.Parallel()
	llc, a, merged := testenv.LLC(t), t.TempDir(), t.TempDir()
	fuzz(t, llc, a, tame, "--seed=1", "--count=3").ends(0)
	b := copyOf(t, a)
	fuzz(t, llc, a, tame, "--count=2").ends(0).says("5 functions")
	command(t, "run", "--llc", llc, "--out", b, "--target=amdgpu", "--pipeline=coalescer", "--mcpu=gfx90a", tame, "--count=4").ends(0).says("7 functions")
	command(t, "merge", "--out", merged, a, b, copyOf(t, a)).ends(0).says("9 functions")
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	llc, dir := testenv.Version(t, 19), storedCampaign(t)
	put(t, "{\n,", dir, "findings", verifierID, "finding.json")
	put(t, "", dir, "corpus", "input-0.json")
	must(t, os.Remove(filepath.Join(dir, "findings", unreducedID, "finding.json")))
	merged := t.TempDir()
	for _, p := range []*process{
		command(t, "report", dir).ends(0),
		command(t, "replay", "--llc", llc, dir).ends(1),
		command(t, "merge", "--out", merged, dir, dir).ends(0),
		fuzz(t, llc, dir, tame, "--count=1", "--known", filepath.Join(v1, "known.txt")).ends(0),
	} {
		p.says(miscompileID)
		p.says(verifierID + "/finding.json:2")
		p.says(unreducedID + "/finding.json")
		if p.Args[1] == "merge" {
			p.says("input-0.json")
		}
	}
	if content(t, dir, "findings", verifierID, "finding.json") != "{\n," || content(t, dir, "corpus", "input-0.json") != "" {
		t.Error("a damaged file has changed")
	}
	if !holds(t, merged, content(t, dir, "findings", unreducedID, corpus.Reduced)) {
		t.Error("merge has dropped the test of a finding that lacks its finding.json")
	}
	// What is damaged has not been shown to be fixed or known.
	must(t, os.RemoveAll(filepath.Join(dir, "findings", miscompileID)))
	command(t, "replay", "--llc", llc, dir).ends(2).says("2 unknown")
	fuzz(t, llc, dir, tame, "--count=1").ends(1)
}

func TestAClosedTerminalEndsTheRunInOrder(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGHUP) {
		// Under nohup the run would ignore it too. A signal that is caught here has its default action in a child.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, closed := range []bool{false, true} {
		dir := reducedCampaign(t)
		must(t, os.Remove(filepath.Join(dir, "report.html")))
		p := newProcess(t, mirfuzz, append(fuzzArgs(testenv.LLC(t), dir), tame, "-j1")...)
		if closed {
			reader, writer, err := os.Pipe()
			must(t, err)
			must(t, reader.Close())
			p.Stdout, p.Stderr = writer, writer
			defer writer.Close() //nolint:errcheck // nothing reads it
		}
		must(t, p.Start())
		before := content(t, v1, "campaign", "campaign.json")
		await(t, "the first save", func() bool { return content(t, dir, "campaign.json") != before })
		must(t, p.Process.Signal(syscall.SIGHUP))
		if p.ends(1); !closed {
			p.says(" functions in ")
		}
		content(t, dir, "report.html")
	}
}

func TestARequeuedSlurmTaskSubmitsNoSecondMerge(t *testing.T) {
	t.Parallel()
	bin, dir := t.TempDir(), t.TempDir()
	writeProgram(t, filepath.Join(bin, "sbatch"), "#!/bin/sh\necho \"$*\" >>'"+bin+"/log'\n")
	for restarts := range 2 {
		task := exec.Command("sh", "../../contrib/campaign.sbatch", dir)
		task.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "MIRFUZZ=true", fmt.Sprint("SLURM_RESTART_COUNT=", restarts),
			"SLURM_ARRAY_JOB_ID=7", "SLURM_ARRAY_TASK_ID=1", "SLURM_ARRAY_TASK_MIN=1", "SLURM_ARRAY_TASK_COUNT=2",
			"SLURM_JOB_PARTITION=main", "SLURM_JOB_QOS=long", "SLURM_JOB_RESERVATION=night"}
		if out, err := task.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	if log := content(t, bin, "log"); strings.Count(log, "\n") != 1 || !strings.Contains(log, "--qos=long --reservation=night") {
		t.Errorf("sbatch was given:\n%s", log)
	}
}

// onPass wraps llc so that it does something else when its command has a pass.
func onPass(t *testing.T, pass, shell string) string {
	return wrapper(t, `case "$*" in *-run-pass=*`+pass+`*) `+shell+`;; esac`)
}

func TestAPassThatAlwaysCrashesIsAFinding(t *testing.T) {
	t.Parallel()
	const crash = "kill -SEGV $$"
	for name, start := range map[string]func(*testing.T) *process{
		"beside a pass that works": func(t *testing.T) *process {
			return fuzz(t, onPass(t, "machine-cp", crash), t.TempDir(), tame, "--pipeline=machine-cp", "--seed=1", "--count=2")
		},
		"in the check of inputs": func(t *testing.T) *process {
			return fuzz(t, wrapper(t, `case "$*" in *-run-pass=register-coalescer*|*-run-pass=liveintervals*) `+crash+`;; esac`), t.TempDir(), tame, "--seed=1", "--count=1")
		},
		"on the user's files": func(t *testing.T) *process { return mutate(t, onPass(t, "coalesc", crash), t.TempDir(), "--count=1") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start(t).ends(1).says("SIGSEGV")
		})
	}
}

func TestAnLLCThatIsKilledIsNoFinding(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"kill -KILL $$", "exit 255"} {
		dir := t.TempDir()
		fuzz(t, faulty(t, fault), dir, tame, "--seed=1", "--count=1").ends(2).says("stopped from outside")
		if r := read(t, dir); len(r.Findings)+len(r.Waiting) > 0 {
			t.Errorf("%s gives %+v and %v", fault, r.Findings, r.Waiting)
		}
	}
}

func TestAResumedRunAnswersForItsOwnLLC(t *testing.T) {
	t.Parallel()
	llc := faulty(t, "echo 'error: <stdin>:1:1: no' >&2; exit 1")
	fuzz(t, llc, reducedCampaign(t), tame, "--seed=2", "--count=1", "--known", filepath.Join(v1, "known.txt")).ends(2).says("rejected every function")
}

func TestAStoredFileDoesNotAct(t *testing.T) {
	t.Parallel()
	llc, dir, outside := testenv.Version(t, 19), storedCampaign(t), t.TempDir()
	option := "-ir-dump-directory=" + filepath.Join(outside, "dump")
	for _, id := range []string{verifierID, unreducedID} {
		replaceIn(t, " llc ", " llc -print-after-all "+option+" ", dir, "findings", id, corpus.Reduced)
	}
	must(t, os.RemoveAll(filepath.Join(dir, "findings", miscompileID)))
	program := filepath.Join(t.TempDir(), "llc")
	writeProgram(t, program, "#!/bin/sh\ntouch '"+outside+"/ran'\n")
	replaceIn(t, `"llc-19"`, `"`+program+`"`, dir, "findings", unreducedID, "finding.json")

	command(t, "replay", "--llc", llc, dir).ends(2).says("ir-dump-directory")
	fuzz(t, llc, dir, tame, "--count=1").ends(1).says("ir-dump-directory")
	users := userFolder(t)
	put(t, content(t, dir, "findings", verifierID, corpus.Reduced), users, "acts.mir")
	replaceIn(t, "not --crash ", "", users, "acts.mir")
	command(t, "run", "--llc", llc, "--out", t.TempDir(), "--corpus", users, "--count=2", "--seed=1").ends(0).says("acts.mir")
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Fatalf("a stored file has made %v", entries)
	}
	command(t, "replay", "--llc", llc, dir, "--", option).ends(1).says("2 still fail")
}

func TestNoStoredPathLeadsOutOfTheFolder(t *testing.T) {
	t.Parallel()
	dir, outside := reducedCampaign(t), t.TempDir()
	test := content(t, dir, "findings", verifierID, corpus.Reduced)
	escape, err := filepath.Rel(filepath.Join(dir, "findings"), outside)
	must(t, err)
	suspects, err := json.Marshal([]corpus.Suspect{{Original: test, Text: test, Draft: corpus.Finding{
		ID: escape, Kind: verdict.Verifier, Family: "verifier: register-coalescer: Multiple connected components in live interval", Signature: "planted",
	}}})
	must(t, err)
	replaceIn(t, `"series":`, `"suspects":`+string(suspects)+`,"series":`, dir, "campaign.json")
	fuzz(t, testenv.Version(t, 19), dir, tame, "--count=1").ends(1)
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("a suspect's ID has led to %v", entries)
	}

	put(t, "a private text", outside, "private")
	link := filepath.Join(dir, "findings", miscompileID, corpus.Reduced)
	must(t, os.Remove(link))
	must(t, os.Symlink(filepath.Join(outside, "private"), link))
	merged := t.TempDir()
	command(t, "report", dir).ends(0).says(link)
	if command(t, "merge", "--out", merged, dir).ends(0); holds(t, dir, "a private text") || holds(t, merged, "a private text") {
		t.Error("a link has brought a file from outside into a campaign")
	}
}
