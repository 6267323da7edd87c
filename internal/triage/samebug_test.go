package triage_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestResultHasTheInputsBug reduces, on llc 19, inputs near which lies another cause of the same
// message. A release that passes the input must pass the result.
func TestResultHasTheInputsBug(t *testing.T) {
	for _, test := range []struct {
		name   string
		passes int
		told   bool // the reducer may run that release
	}{{"slides-to-undefined-lane.mir", 16, false}, {"slides-to-other-bug.mir", 22, true}} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			text := testdata(t, test.name)
			file, err := mir.Parse(test.name, text)
			if err != nil {
				t.Fatal(err)
			}
			opts, other := triage.Options{LLC: find(t, testenv.Version(t, 19))}, find(t, testenv.Version(t, test.passes))
			if test.told {
				opts.Others = func(context.Context) []*backend.LLC { return []*backend.LLC{other} }
			}
			r, err := triage.Reduce(t.Context(), opts, mir.Case{File: file, Args: lit.Commands(text)[0]})
			if err != nil || r.Kind != verdict.Verifier || r.Instrs() > 7 {
				t.Fatalf("got %v and\n%s", err, r.Text)
			}
			if f := rerun(t, other, r.Text, true); f != nil {
				t.Errorf("%v gives %v on\n%s", other, f, r.Text)
			}
		})
	}
}

// TestTwoFailingFunctions has a module whose second function fails in an earlier pass than its first.
func TestTwoFailingFunctions(t *testing.T) {
	t.Parallel()
	opts := triage.Options{LLC: find(t, testenv.Version(t, 19))}
	ir, args := testdata(t, "two-failing-functions.ll"), []string{"-global-isel", "-global-isel-abort=1"}
	r, err := triage.ReduceIR(t.Context(), opts, ir, args)
	if err != nil || r.Pass != "legalizer" || !strings.Contains(string(r.Text), "= G_FFLOOR") || r.Instrs() > 3 {
		t.Errorf("got %v and\n%s", err, r.Text)
	}
	opts.Match = regexp.MustCompile("unable to lower")
	r, err = triage.ReduceIR(t.Context(), opts, ir, args)
	if err != nil || r.Pass != "irtranslator" || strings.Contains(string(r.Text), "floor") {
		t.Errorf("with a pattern, got %v and\n%s", err, r.Text)
	}
}

// TestWrongCodeInIR would lose its pointer to null, or its load to poison, if undefined behaviour could be added.
func TestWrongCodeInIR(t *testing.T) {
	if os.Getenv("MIR_CASES_ALL") == "" {
		t.Skip("it is slow, and MIR_CASES_ALL is not set")
	}
	t.Parallel()
	r, err := triage.ReduceModule(t.Context(), triage.Options{LLC: find(t, testenv.Version(t, 22))}, `
define i64 @f(ptr %p) {
  %b = load i8, ptr %p
  %h = zext i8 %b to i16
  %w = zext i16 %h to i32
  store i32 %w, ptr %p
  %s = sext i16 %h to i64
  %spare = mul i64 %s, 3
  ret i64 %s
}`, []string{"-mtriple=aarch64", "-O0"})
	if err != nil || r.Kind != verdict.Miscompile || len(r.Notes) > 0 || regexp.MustCompile(`mul|null|poison|undef`).MatchString(r.Case.File.IR) {
		t.Errorf("got %v, %q and\n%s", err, r.Notes, r.Text)
	}
}
