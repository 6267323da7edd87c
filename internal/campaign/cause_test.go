package campaign

import (
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

func TestFindingFor(t *testing.T) {
	traits := new(corpus.Traits)
	findings := map[string]*corpus.Finding{
		corpus.ID("pass, identity"): {Cause: "pass, identity", Signature: "a", Traits: traits},
		"stored unreduced":          {Cause: "pass, kill", Signature: "b", Traits: traits},
		"of an earlier release":     {Cause: "pass, shape", Signature: "c"},
		"a patch's":                 {ID: "a patch's", Cause: "pass, dead", Signature: "d", Traits: traits, Regression: true},
	}
	for _, c := range []struct {
		f    corpus.Finding
		want string
	}{
		{corpus.Finding{Cause: "pass, identity", Signature: "new"}, corpus.ID("pass, identity")},
		{corpus.Finding{Cause: "pass, kill", Signature: "new"}, "stored unreduced"},
		{corpus.Finding{Cause: "a", Signature: "a"}, corpus.ID("a")},
		{corpus.Finding{Cause: "b", Signature: "b", FromIR: true}, "stored unreduced"},
		{corpus.Finding{Cause: "c", Signature: "c"}, "of an earlier release"},
		{corpus.Finding{Cause: "pass, dead", Signature: "d"}, corpus.ID("pass, dead")},
		{corpus.Finding{Cause: "pass, identity", Signature: "new", Regression: true}, corpus.ID("new")},
	} {
		if got := findingFor(&c.f, findings); got != c.want {
			t.Errorf("%q with the cause %q goes to %s, want %s", c.f.Signature, c.f.Cause, got, c.want)
		}
	}
}

func TestSamplesWaitForTheirCredit(t *testing.T) {
	known := &corpus.Finding{ID: "id", Kind: verdict.Miscompile, Family: "f", Signature: "f, with a call", Trait: "a call", Traits: new(corpus.Traits), Reduced: true}
	s, q := new(sampler), new(queue)
	must(t, s.resume(new(corpus.Series)))
	taken := func(traits ...string) *task {
		h := &hit{kind: verdict.Miscompile, family: "f", signature: "f", pipeline: &pipeline{}, sketch: append(traits, "plain code")}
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
