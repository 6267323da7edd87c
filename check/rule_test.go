package check_test

import (
	"regexp"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

func checkerFor(t testing.TB, path string) *check.Checker {
	t.Helper()
	l, err := backend.Find(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return &check.Checker{LLC: l}
}

func parseText(t testing.TB, text string) *mir.File {
	t.Helper()
	file, err := mir.Parse("test.mir", text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func body(f *mir.Func) string {
	if f == nil {
		return ""
	}
	_, text, _ := strings.Cut(f.String(), "\nbody:")
	return text
}

// spelledOut indents a body as MIR does. In it, "DEF n" and "USE n" start an observer.
func spelledOut(body string) string {
	body = regexp.MustCompile(`DEF (\d+),`).ReplaceAllString(body, `INLINEASM &"; def $1", 1, 10,`)
	body = regexp.MustCompile(`USE (\d+),`).ReplaceAllString(body, `INLINEASM &"; use $1", 1, 9,`)
	return strings.ReplaceAll(body, "\n\t\t\t", "\n    ")
}

// returning makes a file of a body and a return.
func returning(t testing.TB, body, ret string) *mir.File {
	return parseText(t, "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:"+spelledOut(body)+"\n    "+ret+"\n...\n")
}

// An llcRule is a function whose output from llc must match shows, so that the rule is really
// needed, and must be judged ok. Where damage is given, replacing what its first pattern matches in
// that output by its second must be judged a miscompile.
type llcRule struct {
	rule, passes, body, shows string
	damage                    [2]string
	// llc is the release that shows it, or 0 for any recent one.
	llc int
}

func (test llcRule) run(t *testing.T, triple string, file func(testing.TB, string) *mir.File) {
	path := testenv.LLC(t)
	if test.llc != 0 {
		path = testenv.Version(t, test.llc)
	}
	c := mir.Case{File: file(t, test.body), Args: strings.Fields("-mtriple=" + triple + " -run-pass=" + test.passes)}
	r := judge(t, checkerFor(t, path), c)[0]
	if r.Verdict != verdict.OK {
		t.Fatalf("%s: %s\n%s", r.Verdict, r.Reason, body(r.Output))
	}
	output := r.Output.String()
	if !regexp.MustCompile(test.shows).MatchString(output) {
		t.Fatalf("llc's output does not match %s\n%s", test.shows, body(r.Output))
	}
	if test.damage[0] == "" {
		return
	}
	damaged := parseText(t, regexp.MustCompile(test.damage[0]).ReplaceAllString(output, test.damage[1])).Funcs[0]
	if r := check.Compare(backend.TargetOf(c), c.File.Funcs[0], damaged, check.OptionsFor(c)); r.Verdict != verdict.Miscompile {
		t.Errorf("damaged, it is %s: %s\n%s", r.Verdict, r.Reason, body(damaged))
	}
}
