package triage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

var keyword = regexp.MustCompile(`(RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|CHECK[-A-Z]*):|END\.|\x1b|\r`)

func TestRenderEscapesOptionsAndMessages(t *testing.T) {
	c := parse(t, "-mtriple=x86_64", "bb.0:")
	c.Args = append(c.Args, "-a=$(rm %s)", "-b=%(line)%{x}", "-c=RUN:CHECK-NOT:", "-d=it's; `x`")
	text := string(triage.Render(c, check.Result{
		Verdict: verdict.Fatal, Reason: "x\nRUN:: rm y UNSUPPORTED:EFINE: \x1b[2J END.", Failure: &backend.Failure{},
	}))
	if found := keyword.FindAllString(text, -1); len(found) != 1 {
		t.Errorf("found %q in\n%s", found, text)
	}
	if got := lit.Commands(text); len(got) != 1 || !slices.Equal(got[0], c.Args) {
		t.Errorf("the RUN line reads back as %q in\n%s", got, text)
	}
}

// TestNamesAddNoDirective has lit run the tests of a function whose names spell directives.
func TestNamesAddNoDirective(t *testing.T) {
	t.Parallel()
	l, marker := find(t, testenv.LLC(t)), filepath.Join(t.TempDir(), "ran")
	// Each test needs its head to say "END." only if a bare name, which cannot be escaped, holds a keyword.
	for label, bare := range map[string]bool{"entry": false, "XFAIL": true, "CHECK": false} {
		file, err := mir.Parse("test", fmt.Sprintf(`--- |
  ; REQUIRES: nothing
  define void @"RUN: touch %[1]s #\1B"() {
  %[2]s: ret void
  }
...
---
name: "RUN: touch %[1]s #\e"
body: |
  bb.0:
    ; UNSUPPORTED: true
    INLINEASM &"CHECK-NOT: body", 1
    RET64
...
`, marker, label))
		if err != nil {
			t.Fatal(err)
		}
		c := mir.Case{File: file, Args: []string{"-mtriple=x86_64", "-run-pass=none"}}
		run, err := l.Run(t.Context(), c, backend.Limits{})
		if err != nil || run.Failure != nil {
			t.Fatal(err, run.Stderr)
		}
		printed, err := mir.Parse("output", string(run.Output))
		if err != nil {
			t.Fatal(err)
		}
		wrong := check.Result{Verdict: verdict.Miscompile, Name: file.Funcs[0].Name(), Reason: file.Funcs[0].Name(), Output: printed.Funcs[0]}
		plain := triage.Render(c, wrong)
		if found := keyword.FindAll(plain, -1); label == "entry" && len(found) != 1 || strings.Contains(string(plain), "# END.\n") != bare {
			t.Errorf("found %q in\n%s", found, plain)
		}
		for _, text := range [][]byte{plain, triage.Pin(c, wrong, nil)} {
			if result, output := runLit(t, l, text); result != "PASS" {
				t.Errorf("%s\n%s", text, output)
			}
			if _, err := os.Stat(marker); err == nil {
				t.Fatalf("lit ran the function's name:\n%s", text)
			}
		}
	}
}
