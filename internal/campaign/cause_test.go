package campaign

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

func TestCause(t *testing.T) {
	t.Parallel()
	const identity = "register-coalescer, with an identity copy"
	const overlap = "livevars, with overlapping physical registers"
	checkCauses(t, 19, map[string]string{
		"identity-miscompile": identity,
		"identity-verifier":   identity,
		"stale-intervals":     identity, // the wrong value shows after the rewriter
		"undefined-lanes":     "register-coalescer, with IMPLICIT_DEF and subregisters",
		"spare-undefined":     "verifier: register-coalescer: Multiple connected components in live interval",
		"before-the-pass":     "verifier: twoaddressinstruction: No live subrange at use (before the pass)",
		"livevars-in-range":   overlap,
		"undef-without-def":   "machine-sink, with an undef operand that has no def",
		"allocator":           "greedy, with a partial def",
		"fresh-analysis":      "miscompile: twoaddressinstruction, with plain code",
		"rewriter":            "virtregrewriter, with a dead flag",
	})
	checkCauses(t, 22, map[string]string{
		"livevars-adds-def":  overlap, // the wrong value shows after the rewriter
		"livevars-on-demand": overlap,
	})
}

// checkCauses compares the cause of each named test on a release with the one wanted.
func checkCauses(t *testing.T, release int, causes map[string]string) {
	t.Helper()
	found, err := backend.Find(t.Context(), testenv.Version(t, release))
	if err != nil {
		t.Fatal(err)
	}
	l := newLLC(found)
	for name, want := range causes {
		text, err := os.ReadFile(filepath.Join("testdata", "cause", name+".mir"))
		if err != nil {
			t.Fatal(err)
		}
		c, err := parse(name, string(text))
		if err != nil {
			t.Fatal(err)
		}
		f, result, err := examiner{clock: new(clock)}.examine(t.Context(), l, string(text))
		if err == nil {
			err = l.addCause(t.Context(), f, c, result)
		}
		if err != nil {
			t.Fatal(err)
		}
		if f.Cause != want {
			t.Errorf("%s: the cause is %q, want %q", name, f.Cause, want)
		}
		if !strings.Contains(want, f.Pass) {
			t.Errorf("%s: the pass is %q, want that of %q", name, f.Pass, want)
		}
	}
}

func TestFindingFor(t *testing.T) {
	const identity = "an identity copy"
	findings := map[string]*corpus.Finding{
		corpus.ID("pass, identity"): {Cause: "pass, identity", Signature: "a", Trait: identity},
		"stored unreduced":          {Cause: "pass, partial", Signature: "b", Trait: "a partial def"},
	}
	for _, c := range []struct {
		f    corpus.Finding
		want string
	}{
		{corpus.Finding{Cause: "pass, identity", Signature: "new", Trait: identity}, corpus.ID("pass, identity")},
		{corpus.Finding{Cause: "pass, partial", Signature: "new", Trait: "a partial def"}, "stored unreduced"},
		{corpus.Finding{Cause: "a", Signature: "a"}, corpus.ID("a")},
		{corpus.Finding{Cause: "b", Signature: "b"}, "stored unreduced"},
		{corpus.Finding{Cause: "pass, identity", Signature: "new", Trait: identity, Regression: true}, corpus.ID("new")},
	} {
		if got := findingFor(&c.f, findings); got != c.want {
			t.Errorf("%q with the cause %q goes to %s, want %s", c.f.Signature, c.f.Cause, got, c.want)
		}
	}
}

func TestSamplesWaitForTheirCredit(t *testing.T) {
	known := &corpus.Finding{ID: "id", Kind: verdict.Miscompile, Family: "f", Signature: "f, with a call", Trait: "a call", Reduced: true}
	s, q := new(sampler), new(queue)
	must(t, s.resume(new(corpus.Series)))
	taken := func(traits ...string) *task {
		h := &hit{kind: verdict.Miscompile, family: "f", signature: "f", pipeline: &pipeline{}, traits: append(traits, plain)}
		q.searching++
		h.match(map[string]*corpus.Finding{known.ID: known})
		return s.taskFor(h, known, q)
	}
	if first, second := taken(), taken(); first == nil || first.sample || second != nil {
		t.Errorf("hits that lack the finding's trait gave %+v and %+v, want one reduction", first, second)
	}
	// A hit comes each second for an hour, and its reduction is as long as expected.
	for second := range 3600 {
		s.searching++
		if taken([]string{"a bundle", "a debug value", "a PHI"}[second%3], "a call") != nil {
			s.Seconds += sampleCost
		}
		if s.Seconds > 0.03*float64(second+1)+1e-6 {
			t.Fatalf("samples have had %v s of %d", s.Seconds, second+1)
		}
	}
	if s.Seconds < 60 {
		t.Errorf("samples had only %v s", s.Seconds)
	}
}
