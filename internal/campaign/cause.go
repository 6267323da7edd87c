package campaign

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// addCause gives the finding of a reduced test its shape and its cause, and blames the first pass at fault.
//
// Failures of one pass whose tests have the same telling shape have one cause, whatever llc says of
// them. Without such a shape, the cause is the signature of the first thing that goes wrong.
func (l *llc) addCause(ctx context.Context, f *corpus.Finding, c mir.Case, result check.Result) error {
	origin, err := triage.Origin(ctx, &l.Checker, c, result)
	if err != nil {
		return err
	}
	shape, err := l.shapeOf(ctx, c, origin)
	if err != nil {
		return err
	}
	tells := traitOf(shape).weight != hint
	if shape != plain {
		f.Shape = shape
	}
	f.Cause = f.Signature
	if origin.Pass != result.Pass {
		f.Cause, f.Pass, f.Title = signatureOf(origin), runPassName(c, origin.Pass), f.Title+" (shows in "+result.Pass+")"
		f.Cause = strings.Replace(f.Cause, ": "+backend.CommonName(result.Pass)+": ", ": "+backend.CommonName(origin.Pass)+": ", 1)
	}
	switch {
	case tells && origin.Pass != "":
		f.Cause = backend.CommonName(origin.Pass) + corpus.ShapeSeparator + shape
	case origin.Verdict == verdict.Miscompile:
		f.Cause += corpus.ShapeSeparator + shape
	}
	if f.Kind == verdict.Miscompile {
		f.Signature += corpus.ShapeSeparator + shape
	}
	if f.Shape != "" && (tells || f.Kind == verdict.Miscompile) {
		f.Title = strings.TrimSuffix(f.Title, ".") + corpus.ShapeSeparator + shape
	}
	return nil
}

// shapeOf returns the shape of a reduced test, in which the first thing to go wrong is origin.
func (l *llc) shapeOf(ctx context.Context, c mir.Case, origin check.Result) (string, error) {
	tables, input := target.Of(c), c.File.Func(origin.Name)
	if tables == nil || input == nil {
		return plain, nil
	}
	badCode := slices.Contains([]verdict.Kind{verdict.Miscompile, verdict.Lint, verdict.Verifier}, origin.Verdict)
	for _, shape := range traitsOf(tables, origin.Pass, input, origin.Output) {
		t := traitOf(shape)
		if t.weight == sign && !badCode {
			continue
		}
		if t.cure == nil {
			return shape, nil
		}
		cured := mir.Case{File: c.File.Clone(), Args: c.Args}
		t.cure(cured.File.Func(origin.Name))
		if r, err := l.Blame(ctx, cured); err != nil || !r.Verdict.Failed() && r.Verdict != verdict.Invalid {
			return shape, err
		}
	}
	return plain, nil
}

// neededShape returns the trait that a hit must have to share a failure's cause, or plain.
func neededShape(f *corpus.Finding) string {
	if traitOf(f.Shape).weight != proof && f.Kind != verdict.Miscompile {
		return plain
	}
	return cmp.Or(f.Shape, plain)
}

// home returns the ID of the finding that a reduced failure belongs to, or is to start.
func (r *run) home(f *corpus.Finding) string {
	id := corpus.ID(f.Cause)
	if r.exhaustive() {
		return id
	}
	if !f.Regression && r.store.Findings[id] != nil {
		return id
	}
	seen := false
	for _, other := range slices.Sorted(maps.Keys(r.store.Findings)) {
		g := r.store.Findings[other]
		for _, s := range g.Failures() {
			// It takes a proof to give one of llc's messages a second cause.
			if seen = seen || s.Signature == f.Signature; s.Signature == f.Signature && neededShape(s) == neededShape(f) {
				return other
			}
		}
		// One that was stored before its cause was known has another ID.
		if g.Cause == f.Cause && !g.Regression && !f.Regression {
			return other
		}
	}
	if f.Regression && !seen { // not to be hidden under an old bug
		return corpus.ID(f.Signature)
	}
	return id
}

// runPassName returns the name that -run-pass takes for a pass of c, which may have it in -passes.
func runPassName(c mir.Case, pass string) string {
	if target.Flag(c.Args, "passes") == "" {
		return pass
	}
	return backend.CommonName(pass)
}
