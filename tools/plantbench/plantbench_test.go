package main

import (
	"slices"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	names, files := map[string]bool{}, map[string]string{}
	for _, s := range sets {
		if len(s.patches) == 0 || names[s.name] {
			t.Errorf("the set %s is empty, or its name is taken", s.name)
		}
		names[s.name] = true
		for _, p := range s.patches {
			if names[p.name] || p.name == "" || p.name == "runs" || p.name == "objects" {
				t.Errorf("the name %q is taken", p.name)
			}
			names[p.name] = true
			if p.name == base.name {
				continue
			}
			if p.old == "" || p.old == p.new || strings.Contains(p.old+p.new, "\n") {
				t.Errorf("%s does not change one line", p.name)
			}
			if !strings.HasSuffix(p.file, ".cpp") || !strings.HasSuffix(p.effect, ".") {
				t.Errorf("%s needs a .cpp file and a sentence on its effect", p.name)
			}
			if s.harmless != (len(p.passes) == 0) {
				t.Errorf("%s: bugs, and only bugs, have passes to blame", p.name)
			}
			if s.harmless {
				continue
			}
			if other := files[p.file]; other != "" {
				t.Errorf("%s and %s are both in %s", other, p.name, p.file)
			}
			files[p.file] = p.name
		}
	}
}

func TestApply(t *testing.T) {
	const text = "f() { x; } g() { x; x; }"
	for _, tc := range []struct{ after, old, want string }{
		{"", "f()", "y { x; } g() { x; x; }"},
		{"g()", "x", "f() { x; } g() { y; x; }"},
		{"", "x", ""},
		{"", "z", ""},
		{"()", "x", ""},
		{"g()", "f()", ""},
	} {
		got, err := patch{after: tc.after, old: tc.old, new: "y"}.apply(text)
		if got != tc.want || (err != nil) != (tc.want == "") {
			t.Errorf("%q after %q: got %q, %v, want %q", tc.old, tc.after, got, err, tc.want)
		}
	}
}

func TestChoose(t *testing.T) {
	got, err := choose([]string{"harmless", tuning[1].name})
	if err != nil || len(got) != 2 || len(got[0].patches) != 1 || len(got[1].patches) != len(harmless) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := choose([]string{"tuning", "typo"}); err == nil {
		t.Error("an unknown name is taken")
	}
}

func TestOnlyARegressionInTheRightPassCounts(t *testing.T) {
	o := outcome{Findings: []finding{
		{Pass: "greedy", Seconds: 1},
		{Pass: "machine-cp", Regression: true, Seconds: 2},
		{Pass: "greedy", Regression: true, Seconds: 9},
		{Pass: "greedy", Regression: true, Seconds: 5},
		{Pass: "machine-sink", Seconds: 3},
	}}
	if seconds, ok := o.first([]string{"greedy"}); !ok || seconds != 5 {
		t.Errorf("got %v, %v, want 5", seconds, ok)
	}
	if _, ok := o.first([]string{"machine-sink"}); ok {
		t.Error("an old bug counts")
	}
	if got := o.blamed(); !slices.Equal(got, []string{"greedy", "machine-cp"}) {
		t.Errorf("blamed %v", got)
	}
}
