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
	"mirfuzz/verdict"
)

// addCause gives the finding of a reduced test its trait and its cause, and blames the first pass at fault.
//
// Failures of one pass whose tests have the same trait have one cause, whatever llc says of them,
// if the trait is one that groups failures. Otherwise the cause is the signature of the first thing that goes wrong.
func (l *llc) addCause(ctx context.Context, f *corpus.Finding, c mir.Case, result check.Result) error {
	origin, err := triage.Origin(ctx, &l.Checker, c, result)
	if err != nil {
		return err
	}
	name, err := l.traitOfTest(ctx, c, origin)
	if err != nil {
		return err
	}
	groups := traitNamed(name).scope != groupsNothing
	if name != plain {
		f.Trait = name
	}
	f.Cause = f.Signature
	if origin.Pass != result.Pass {
		f.Cause, f.Pass, f.Title = signatureOf(origin), runPassName(c, origin.Pass), f.Title+" (shows in "+result.Pass+")"
		f.Cause = strings.Replace(f.Cause, ": "+backend.CommonName(result.Pass)+": ", ": "+backend.CommonName(origin.Pass)+": ", 1)
	}
	switch {
	case groups && origin.Pass != "":
		f.Cause = backend.CommonName(origin.Pass) + corpus.TraitSeparator + name
	case origin.Verdict == verdict.Miscompile:
		f.Cause += corpus.TraitSeparator + name
	}
	if f.Kind == verdict.Miscompile {
		f.Signature += corpus.TraitSeparator + name
	}
	if f.Trait != "" && (groups || f.Kind == verdict.Miscompile) {
		f.Title = strings.TrimSuffix(f.Title, ".") + corpus.TraitSeparator + name
	}
	return nil
}

// traitOfTest returns the first trait that counts in a reduced test, in which the first thing to go wrong is origin.
func (l *llc) traitOfTest(ctx context.Context, c mir.Case, origin check.Result) (string, error) {
	tables, input := backend.TargetOf(c), c.File.Func(origin.Name)
	if tables == nil || input == nil {
		return plain, nil
	}
	badCode := slices.Contains([]verdict.Kind{verdict.Miscompile, verdict.Lint, verdict.Verifier}, origin.Verdict)
	for _, name := range traitsOf(tables, origin.Pass, input, origin.Output) {
		t := traitNamed(name)
		if t.scope == groupsBadCode && !badCode {
			continue
		}
		if t.remove == nil {
			return name, nil
		}
		without := mir.Case{File: c.File.Clone(), Args: c.Args}
		t.remove(without.File.Func(origin.Name))
		if r, err := l.Blame(ctx, without); err != nil || !r.Verdict.Failed() && r.Verdict != verdict.Invalid {
			return name, err
		}
	}
	return plain, nil
}

// neededTrait returns the trait that a hit must have to share a failure's cause, or plain.
func neededTrait(f *corpus.Finding) string {
	if traitNamed(f.Trait).scope != groupsAll && f.Kind != verdict.Miscompile {
		return plain
	}
	return cmp.Or(f.Trait, plain)
}

// findingFor returns the ID of the finding that a reduced failure belongs to, or is to start.
func findingFor(f *corpus.Finding, findings map[string]*corpus.Finding) string {
	id := corpus.ID(f.Cause)
	if !f.Regression && findings[id] != nil {
		return id
	}
	seen := false
	for _, other := range slices.Sorted(maps.Keys(findings)) {
		g := findings[other]
		for _, s := range g.Failures() {
			if s.Signature != f.Signature {
				continue
			}
			seen = true
			// Two failures with one message of llc's share a finding, unless they differ in a trait that groups all failures.
			if neededTrait(s) == neededTrait(f) {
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
	if !backend.ParseCommand(c.Args).Has("passes") {
		return pass
	}
	return backend.CommonName(pass)
}
