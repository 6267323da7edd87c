package campaign

import (
	"context"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/verdict"
)

// One bug can break the verifier's rules in a dozen ways, and to reduce each would take most of a short run. So
// a new message waits behind other work if it comes from the pass of such a finding, and needs the same construct.

// likelyFinding returns the ID of the finding of which a new failure is probably one more symptom, or "".
func (tr *triager) likelyFinding(ctx context.Context, t *task) (string, error) {
	d := &t.Draft
	// A list of known failures may have the finding's other messages, and not this one.
	if tr.exhaustive || len(tr.known) > 0 || t.turns > 0 || t.CountedAs != "" || d.Kind != verdict.Verifier || d.Regression || d.FromIR {
		return "", nil
	}
	inPass := backend.CommonName(d.Pass) + corpus.TraitSeparator
	id := findingWith(tr.storage.findings(), func(f, _ *corpus.Finding) bool {
		return len(f.Symptoms) > 0 && f.Cause == inPass+f.Trait && d.Sketch.Fits(f.Trait)
	})
	if id == "" {
		return "", nil
	}
	l := tr.llcs.withPath(d.LLC.Path)
	c, err := parse(corpus.Reduced, t.Text)
	if err != nil {
		return "", err
	}
	if needs, err := cause.Needs(backend.WithMemo(ctx, t.memo), &l.Checker, c, tr.storage.findings()[id].Trait); !needs {
		return "", err
	}
	return id, nil
}
