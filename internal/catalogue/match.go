package catalogue

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/verdict"
)

// Match returns the entry that a finding matches, or "". That is the entry of its worst symptom that has one.
func (x Index) Match(f *corpus.Finding) string {
	if f.StandsApart() {
		return ""
	}
	for _, s := range f.Failures() {
		// An entry's bug is there in its release, so one that is gone from that release is another.
		tests := slices.DeleteFunc(slices.Clone(x), func(t *Test) bool { return passesOn(s, t.Release) })
		entry := ""
		if s.Traits != nil {
			entry = tests.nearest(s)
		} else {
			entry = tests.onlyFit(s)
		}
		if entry != "" {
			return entry
		}
	}
	return ""
}

// passesOn reports whether a failure's test has passed on a release, and has failed on no build of it but its own.
func passesOn(f *corpus.Finding, release int) (passes bool) {
	for version, status := range f.Releases {
		if strings.HasPrefix(version, strconv.Itoa(release)+".") {
			if status != "fixed" {
				return false
			}
			passes = true
		}
	}
	return passes
}

// onlyFit returns the entry for a failure that has only a sketch, if just one fits. Wrong code that is not reduced could be any.
func (x Index) onlyFit(f *corpus.Finding) (entry string) {
	if f.Kind == verdict.Miscompile && !f.Reduced || f.Kind == verdict.Hang {
		return ""
	}
	for _, t := range x {
		if t.Family != f.Family || f.Kind != verdict.Miscompile && t.Signature != f.Signature || !f.Sketch.Fits(t.Trait) {
			continue
		}
		if entry != "" && entry != t.Entry {
			return ""
		}
		entry = t.Entry
	}
	return entry
}

// nearest returns the entry of the test that is most like a described failure, of those that are like it enough.
func (x Index) nearest(f *corpus.Finding) (entry string) {
	weights := x.weights()
	best := 0.0
	for _, t := range x {
		least, related := leastLikeness(f, t)
		if !related {
			continue
		}
		margin := likeness(f, t, weights) - least
		if margin > 0 && f.Family == t.Family {
			margin += 0.25 // of two tests with its cause, one with its symptom is the nearer
		}
		if margin > best {
			entry, best = t.Entry, margin
		}
	}
	return entry
}

// leastLikeness returns how alike a failure and a test must be to have one bug. The more their causes agree, the less that is.
func leastLikeness(f *corpus.Finding, t *Test) (least float64, related bool) {
	wrongCode := f.Kind == verdict.Miscompile
	sameSymptom := f.Family == t.Family && (!wrongCode || f.Traits.Pass == t.Traits.Pass)
	switch {
	case f.Kind == verdict.Crash && f.Signature == t.Signature, f.Kind == verdict.Assertion && sameSymptom:
		return -1, true // both fail at one place in llc's code
	case f.Cause == t.Cause && !f.FromIR && (len(f.Traits.Needs) > 0 || f.Kind == verdict.Verifier):
		return 0, true
	case f.Kind == verdict.Crash:
		return 0.8, sameSymptom && needsAgree(f, t)
	case f.Kind == verdict.Hang:
		return 0.5, sameSymptom
	case f.Cause == t.Cause && f.FromIR && t.FromIR && f.Kind == verdict.Fatal:
		return 0.6, true // a message such as "cannot widen this operator" says little, and only the IR is left to go by
	case f.Cause == t.Cause:
		return 0.25, true
	case wrongCode && sameSymptom && !f.FromIR && len(f.Traits.Needs) > 0 && strings.HasPrefix(t.Trait, f.Traits.Needs[0]):
		return 0.25, true // both need the same rare construct, beside other operations
	case !wrongCode:
		return 0.4, sameSymptom && needsAgree(f, t)
	}
	return 0.5, sameSymptom && f.FromIR == t.FromIR && needsAgree(f, t)
}

// needsAgree reports whether each of two tests of MIR needs what the other needs most. A test of IR does not show that.
func needsAgree(f *corpus.Finding, t *Test) bool {
	within := func(a, b []string) bool {
		// Many a failure of llc's needs only that a value is of no use, for which an IMPLICIT_DEF is one way of several.
		return len(a) == 0 || slices.Contains(b, a[0]) || a[0] == cause.ImplicitDef && f.Kind != verdict.Miscompile
	}
	return f.FromIR || t.FromIR || within(f.Traits.Needs, t.Traits.Needs) && within(t.Traits.Needs, f.Traits.Needs)
}

// features returns a test's traits as a set. Between IR and MIR, only what the pass does can be compared.
func features(t *corpus.Traits, all bool) []string {
	set := []string{"target " + t.Target}
	add := func(kind string, names []string) {
		for _, name := range names {
			set = append(set, kind+name)
		}
	}
	add("rewrites ", t.Rewrites)
	add("makes ", t.Makes)
	if all {
		add("needs ", t.Needs)
		add("has ", t.Has)
	}
	return set
}

// weights returns a function that says how much it tells that two tests share a feature: the more, the fewer tests have it.
func (x Index) weights() func(feature string) float64 {
	count := map[string]int{}
	for _, t := range x {
		for _, feature := range features(&t.Traits, true) {
			count[feature]++
		}
	}
	// One that is very rare is as likely to be left over from reduction as to matter.
	const rarest = 10
	return func(feature string) float64 {
		return math.Log(1 + float64(len(x))/float64(max(rarest, count[feature])))
	}
}

// likeness is the share, by weight, of the features of two tests that they have in common.
func likeness(f *corpus.Finding, t *Test, weight func(string) float64) float64 {
	a, b := features(f.Traits, f.FromIR == t.FromIR), features(&t.Traits, f.FromIR == t.FromIR)
	var shared, total float64
	for _, feature := range slices.Concat(a, b) {
		total += weight(feature)
		if slices.Contains(a, feature) && slices.Contains(b, feature) {
			shared += weight(feature)
		}
	}
	return shared / total
}
