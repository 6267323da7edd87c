package cause

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// plain is the trait of a failure of llc's own that needs no unusual construct.
const plain = "plain code"

// Signature returns the signature of a failure that is not reduced. That of a miscompile lacks its trait.
func Signature(r check.Result) string {
	if r.Failure != nil {
		return r.Signature
	}
	return triage.Family(r)
}

// Of runs a reduced test of MIR or IR, and returns the finding that a campaign would make of it, or nil if it does not fail.
// A shorter command may move a crash, so a crash takes the signature that it had before reduction, unless that is "".
func Of(ctx context.Context, ck *check.Checker, c mir.Case, signature string) (*corpus.Finding, error) {
	blame := ck.Blame
	if isProgram(c) {
		blame = ck.BlameProgram
	}
	r, err := blame(ctx, c)
	if err != nil || !r.Verdict.Failed() {
		return nil, err
	}
	f := &corpus.Finding{Kind: r.Verdict, Signature: Signature(r), Family: triage.Family(r), Pass: RunPassName(c, r.Pass), FromIR: isProgram(c), Reduced: true}
	if f.Kind == verdict.Crash && strings.HasPrefix(signature, f.Family) {
		f.Signature = signature
	}
	return f, Assign(ctx, ck, f, c, r)
}

// Assign gives the finding of a reduced test, which fails as in r, its traits and its cause, and blames the first
// pass at fault. It runs llc a few times. The finding must have its kind, family, signature and title.
// A case with no machine function is one of IR.
func Assign(ctx context.Context, ck *check.Checker, f *corpus.Finding, c mir.Case, r check.Result) error {
	describe := describeFunc
	if isProgram(c) {
		describe = describeProgram
	}
	d, err := describe(ctx, ck, c, r)
	if err != nil {
		return err
	}
	f.Traits, f.Trait, f.Sketch = &d.Traits, d.trait(), nil
	with := corpus.TraitSeparator + f.Trait

	// first is the signature of the first thing to go wrong.
	first := f.Signature
	if d.origin.Pass != r.Pass {
		first = strings.Replace(Signature(d.origin), ": "+backend.CommonName(r.Pass)+": ", ": "+d.Pass+": ", 1)
		if d.origin.Verdict == verdict.Miscompile {
			first = string(verdict.Miscompile) + ": " + d.Pass
		}
		f.Pass, f.Title = RunPassName(c, d.origin.Pass), f.Title+" (shows in "+r.Pass+")"
	}
	f.KnownAs = f.Signature + with
	switch {
	case r.Verdict == verdict.Hang:
		f.Cause, f.KnownAs = first, ""
	case d.need().rare && d.isBadCode() && d.Pass != "":
		f.Cause = d.Pass + with
	case d.origin.Verdict != verdict.Miscompile && d.need().name == "":
		f.Cause = first
	case r.Verdict == verdict.Crash && d.origin.Pass == r.Pass:
		// One bad pointer is followed in many places, and their addresses change with each build.
		f.Cause, f.KnownAs = f.Family+with, f.Family+with
	default:
		f.Cause = first + with
	}
	if f.Kind == verdict.Miscompile {
		f.Signature, f.KnownAs = f.KnownAs, ""
	}
	if strings.HasSuffix(f.Cause, with) {
		f.Title = strings.TrimSuffix(f.Title, ".") + with
	}
	return nil
}

func (d *description) isBadCode() bool {
	return slices.Contains([]verdict.Kind{verdict.Miscompile, verdict.Lint, verdict.Verifier}, d.origin.Verdict)
}

// need returns the first construct of MIR that the failure needs, or the zero one.
func (d *description) need() construct {
	if len(d.Needs) == 0 || d.arch != "" {
		return construct{}
	}
	return constructNamed(d.Needs[0])
}

// trait names what stands out most. Where llc says what is wrong, that tells much already, and the trait says less.
func (d *description) trait() string {
	computed := d.before.ofRank(d.Rewrites, computes)
	wrongCode := d.origin.Verdict == verdict.Miscompile || d.kind == verdict.Miscompile
	switch need := d.need(); {
	case d.arch != "" && !wrongCode:
		return corpus.IRTrait
	case d.arch != "":
		// A pass that rewrites several generic operations is selecting them all, so no one of them stands out.
		if len(computed) == 1 || len(computed) > 1 && !strings.HasPrefix(computed[0], "G_") {
			return computed[0]
		}
		return inIR(cmp.Or(firstOf(d.Needs), plain), d.arch)
	case need.rare && d.isBadCode():
		return joinParts(need.name, firstOf(computed))
	case need.name != "":
		return need.name
	case !wrongCode:
		return plain
	}
	// Wrong code that needs nothing unusual is the likeliest to be a new bug, so it gets two parts.
	rewritten := firstOf(d.before.ofRank(d.Rewrites, computes, converts, moves))
	others := slices.DeleteFunc(d.before.ofRank(d.Has, computes), func(name string) bool {
		return name == rewritten || name == "G_LOAD" || name == "G_STORE" // these may only supply or observe a value
	})
	beside := some(firstOf(others))
	if len(computed) == 0 {
		beside = cmp.Or(beside, firstOf(d.ordinary))
	}
	return cmp.Or(joinParts(rewritten, beside), nothing)
}

// nothing is the trait of wrong code in a test that has nothing to name.
const nothing = "no operation"

func firstOf(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), corpus.PartSeparator)
}

// some names an operation that a test has, whether or not the pass rewrites it.
func some(operation string) string {
	if operation == "" {
		return ""
	}
	return "some " + operation
}

// inIR names a trait of IR with its target, since a pass such as the legalizer runs other code for each.
func inIR(trait, arch string) string { return trait + " in IR for " + arch }

// RunPassName returns the name that -run-pass takes for a pass of c, which may have it in -passes.
func RunPassName(c mir.Case, pass string) string {
	if !backend.ParseCommand(c.Args).Has("passes") {
		return pass
	}
	return backend.CommonName(pass)
}
