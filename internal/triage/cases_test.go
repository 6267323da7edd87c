package triage_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/paste"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
)

func find(t testing.TB, path string) *backend.LLC {
	t.Helper()
	l, err := backend.Find(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func read(t testing.TB, c testenv.Case) mir.Case {
	t.Helper()
	data, err := os.ReadFile(c.Input)
	if err != nil {
		t.Fatal(err)
	}
	file, err := paste.Read(c.Input, data)
	if err != nil {
		t.Fatal(err)
	}
	return mir.Case{File: file, Args: c.Args}
}

// rerun runs a finished file by its own RUN line, and returns how it fails, or nil.
func rerun(t testing.TB, l *backend.LLC, text []byte, translate bool) *backend.Failure {
	t.Helper()
	file, err := mir.Parse("result", string(text))
	commands := lit.Commands(string(text))
	if err != nil || len(commands) != 1 {
		t.Fatalf("%d commands, error %v, in\n%s", len(commands), err, text)
	}
	c := mir.Case{File: file, Args: commands[0]}
	if translate {
		if c, err = l.Translate(t.Context(), c); err != nil {
			t.Fatal(err)
		}
	}
	run, err := l.Run(t.Context(), c, backend.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return run.Failure
}

// quick are the cases that run unless MIR_CASES_ALL is set: several kinds of failure and targets.
var quick = regexp.MustCompile(`fold-vgpr-copy|large-x86|assert-overlap|aarch64st1|x86-twoaddr|systemz-twoaddr|spill-nor0`)

// TestCases reduces real failures. Each result must fail in the same way by its own RUN line, and
// nearly all must pass on the release that fixed the bug, of which the reducer is not told.
func TestCases(t *testing.T) {
	var instrs, lines []int
	fixed, survived, long := 0, 0, os.Getenv("MIR_CASES_ALL") != ""
	for _, c := range testenv.AllCases(t) {
		if !long && !quick.MatchString(c.Name) || c.Kind == "miscompile" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			l, input := find(t, c.Failing(t)), read(t, c)
			before := l.Stats()
			r, err := triage.Reduce(t.Context(), triage.Options{LLC: l}, input)
			if err != nil {
				t.Fatal(err)
			}
			used := l.Stats()
			t.Logf("%d to %d instructions, %d processes, %v in llc:\n%s", input.File.NumInstrs(), r.Case.File.NumInstrs(),
				used.Processes-before.Processes, used.CPU-before.CPU, r.Text)
			if string(r.Kind) != c.Kind {
				t.Fatalf("the result is a %s, not a %s", r.Kind, c.Kind)
			}
			if f := rerun(t, l, r.Text, false); f == nil || f.Signature != r.Signature || !strings.Contains(f.Stderr, c.Match) {
				t.Fatalf("by its RUN line it gives %v, not %s", f, r.Signature)
			}
			instrs, lines = append(instrs, r.Case.File.NumInstrs()), append(lines, strings.Count(string(r.Text), "\n"))
			if c.FixedBy != 0 && testenv.Has(c.FixedBy) {
				fixed++
				if f := rerun(t, find(t, testenv.Version(t, c.FixedBy)), r.Text, true); f == nil {
					survived++
				} else {
					t.Logf("llc %d does not pass it: %v", c.FixedBy, f)
				}
			}
		})
	}
	if len(instrs) == 0 {
		t.Fatal("no case's llc is installed")
	}
	slices.Sort(instrs)
	slices.Sort(lines)
	medianInstrs, medianLines := instrs[len(instrs)/2], lines[len(lines)/2]
	t.Logf("%d cases, median %d instructions and %d lines; %d of %d pass on the fixed release", len(instrs), medianInstrs, medianLines, survived, fixed)
	if medianInstrs > 5 || medianLines > 15 || survived*10 < fixed*9 {
		t.Error("want a median of at most 5 instructions and 15 lines, and 90% passing")
	}
}
