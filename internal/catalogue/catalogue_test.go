package catalogue

import (
	"slices"
	"testing"

	"mirfuzz/corpus"
)

func TestMatch(t *testing.T) {
	index, err := Parse(stored)
	if err != nil {
		t.Fatal(err)
	}
	const entry = "machine-cp-forwards-undef-source"
	test := index[slices.IndexFunc(index, func(t *Test) bool { return t.Entry == entry })]
	for _, c := range []struct {
		name   string
		change func(f *corpus.Finding)
		want   string
	}{
		{"the entry's own test", func(*corpus.Finding) {}, entry},
		{"on another target", func(f *corpus.Finding) { f.Traits.Target = "x86" }, entry},
		{"with no need of an undef operand", func(f *corpus.Finding) { f.Cause, f.Traits.Needs = f.Signature, nil }, ""},
		{"gone from the entry's release", func(f *corpus.Finding) { f.Releases = map[string]string{"22.1.8": "fixed"} }, ""},
		{"not yet in an old release", func(f *corpus.Finding) { f.Releases = map[string]string{"8.0.1": "fixed", "22.1.8": "fails"} }, entry},
		{"a patch's regression", func(f *corpus.Finding) { f.Regression, f.ID = true, "its own" }, ""},
		{"unreduced, with one entry that fits", func(f *corpus.Finding) { f.Traits, f.Sketch = nil, corpus.Sketch{test.Trait} }, entry},
		{"unreduced, with several that fit", func(f *corpus.Finding) { f.Traits = nil }, ""},
	} {
		f := new(*test).Finding()
		c.change(f)
		if got := index.Match(f); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRanges(t *testing.T) {
	if got, want := Ranges([]int{8, 12, 13, 13, 14, 21, 22}), "8, 12-14, 21-22"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
