package campaign_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/internal/cli"
	"mirfuzz/internal/report"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

// marker is set for the test binary to act as mirfuzz.
const marker = "MIRFUZZ_CAMPAIGN_TEST"

// mirfuzz is the program under test: this binary, unless -mirfuzz names another build.
var mirfuzz, _ = os.Executable()

func TestMain(m *testing.M) {
	if os.Getenv(marker) != "" {
		os.Exit(cli.Mirfuzz())
	}
	flag.StringVar(&mirfuzz, "mirfuzz", mirfuzz, "the `program` that the tests of commands run")
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A process is a running mirfuzz.
type process struct {
	*exec.Cmd
	t           *testing.T
	out, errOut bytes.Buffer
}

var workDirs sync.Map

// workDir is the folder in which a test's processes run.
func workDir(t *testing.T) string {
	dir, _ := workDirs.LoadOrStore(t, t.TempDir())
	resolved, err := filepath.EvalSymlinks(dir.(string))
	must(t, err)
	return resolved
}

func newProcess(t *testing.T, program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), program, args...), t: t}
	p.Dir, p.Env, p.Stdout, p.Stderr = workDir(t), append(os.Environ(), marker+"="+workDir(t)), &p.out, &p.errOut
	return p
}

func startProgram(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := newProcess(t, program, args...)
	must(t, p.Start())
	return p
}

// fuzz starts a campaign on the coalescer, in which every release has shallow bugs.
func fuzz(t *testing.T, llc, dir string, args ...string) *process {
	t.Helper()
	return startProgram(t, mirfuzz, slices.Concat(fuzzArgs(llc, dir), args)...)
}

func fuzzArgs(llc, dir string) []string {
	return []string{"run", "--llc", llc, "--out", dir, "--target", "amdgpu", "--pipeline", "coalescer", "--mcpu", "gfx900"}
}

// ends waits for the process, which must end with one of these statuses.
func (p *process) ends(statuses ...int) *process {
	p.t.Helper()
	_ = p.Wait() // the status says it all
	if !slices.Contains(statuses, p.ProcessState.ExitCode()) {
		p.t.Fatalf("%v: %v, want status %v\n%s%s", p.Args[1:], p.ProcessState, statuses, &p.errOut, &p.out)
	}
	return p
}

func (p *process) says(want string) {
	p.t.Helper()
	if all := p.out.String() + p.errOut.String(); !strings.Contains(all, want) {
		p.t.Errorf("%v does not say %q:\n%s", p.Args[1:], want, all)
	}
}

// read opens a campaign's folder, and checks that each finding is whole.
func read(t *testing.T, dir string) *report.Report {
	t.Helper()
	c, err := corpus.Read(dir)
	must(t, err)
	for id := range c.Findings {
		for _, name := range []string{corpus.Original, corpus.Reduced} {
			text, err := c.Reproducer(id, name)
			must(t, err)
			if file, err := mir.Parse(name, text); err != nil || len(file.Funcs) == 0 || !strings.HasPrefix(text, "# RUN: ") {
				t.Fatalf("%s of %s is damaged: %v\n%s", name, id, err, text)
			}
		}
	}
	r, err := report.New(c, nil)
	must(t, err)
	return r
}

// await polls until a condition holds.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitReport waits until the folder of a running campaign shows something.
func awaitReport(t *testing.T, dir, what string, holds func(*report.Report) bool) {
	t.Helper()
	await(t, what, func() bool {
		_, err := os.Stat(filepath.Join(dir, "campaign.json"))
		return err == nil && holds(read(t, dir))
	})
}

func hasFinding(r *report.Report) bool { return len(r.Findings) > 0 }

// keeps checks that a later report has all that an earlier one had.
func keeps(t *testing.T, before, after *report.Report) {
	t.Helper()
	for _, f := range before.Findings {
		if !slices.ContainsFunc(after.Findings, func(g report.Finding) bool { return g.ID == f.ID }) {
			t.Fatalf("finding %s is lost: %s", f.ID, f.Signature)
		}
	}
	if after.Functions < before.Functions {
		t.Fatalf("the count of functions fell from %d to %d", before.Functions, after.Functions)
	}
}

// wrapper writes a script that runs some shell before the real llc. That finds llc in $llc and its input in $file.
func wrapper(t *testing.T, shell string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "llc")
	writeProgram(t, path, fmt.Sprintf("#!/bin/sh\nllc='%s'\nfor file; do :; done\n%s\nexec \"$llc\" \"$@\"\n", testenv.LLC(t), shell))
	return path
}

// writeProgram has another process write the file. One that this process had open could not be run
// while a parallel test forks.
func writeProgram(t *testing.T, path, text string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", `cat >"$1.new" && chmod +x "$1.new" && mv "$1.new" "$1"`, "sh", path)
	cmd.Stdin = strings.NewReader(text)
	must(t, cmd.Run())
}

// faulty wraps llc so that it does something else when it is to run the coalescer on function f0.
func faulty(t *testing.T, fault string) string {
	return wrapper(t, `case "$*" in *-run-pass=*coalesc*) if grep -q '^name: *f0$' "$file"; then `+fault+`; fi;; esac`)
}
