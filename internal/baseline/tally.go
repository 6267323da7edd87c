package baseline

import (
	"maps"
	"slices"
	"strings"

	"mirfuzz/corpus"
)

// A Tally adds up how two builds have differed.
type Tally struct{ corpus.Patch }

// Count adds functions that were compared, and the first pass to differ on each of those that did.
// That is "" if it was not traced.
func (t *Tally) Count(functions int, firstToDiffer []string) {
	t.Functions, t.Differed = t.Functions+functions, t.Differed+len(firstToDiffer)
	for _, pass := range firstToDiffer {
		if pass == "" {
			continue
		}
		if t.Passes == nil {
			t.Passes = map[string]int{}
		}
		t.Passes[pass]++
	}
}

// Changed returns the passes that have been seen to behave differently.
func (t *Tally) Changed() (passes []string) {
	for _, names := range slices.Sorted(maps.Keys(t.Passes)) {
		passes = append(passes, strings.Split(names, ",")...)
	}
	return passes
}

// Family returns the counts of a family of failures, which it adds if they are new.
func (t *Tally) Family(family string) *corpus.PatchFailure {
	if t.Failures == nil {
		t.Failures = map[string]*corpus.PatchFailure{}
	}
	if t.Failures[family] == nil {
		t.Failures[family] = new(corpus.PatchFailure)
	}
	return t.Failures[family]
}

// Moved reports whether the base alone has failed in some way about as often as the patched build alone.
func Moved(f *corpus.PatchFailure) bool { return !outnumbers(f.OnlyPatched, f.OnlyBase) }

// Rampant reports whether a failure is too common to be an old bug that a harmless patch has uncovered: the patched build alone
// has it on a tenth of the unrelated functions whose output it changes, and the base seldom has it.
func Rampant(f *corpus.PatchFailure, failed, differed int) bool {
	const fewest = 8
	return failed >= fewest && 10*failed >= differed && outnumbers(f.OnlyPatched, f.OnlyBase+f.Both)
}

// Stray reports whether a failure is as rare as the base's own bugs are among the unrelated functions whose output a patch changes.
// A patch that drops a check changes few functions but those that it breaks.
func Stray(failed, differed int) bool { return 25*failed <= differed }

// MovedReason is the reason why a failure that has [Moved] is no regression.
const MovedReason = "the base alone fails in this way about as often"

// Snapshot returns a copy that shares nothing with t.
func (t *Tally) Snapshot() *corpus.Patch {
	p := t.Patch
	p.Passes, p.Failures = maps.Clone(p.Passes), maps.Clone(p.Failures)
	for family, f := range p.Failures {
		p.Failures[family] = new(*f)
	}
	return &p
}
