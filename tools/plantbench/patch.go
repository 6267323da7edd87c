package main

import (
	"fmt"
	"slices"
	"strings"
)

// A patch changes one line of LLVM 19's lib/CodeGen.
type patch struct {
	name string
	file string
	// old becomes new. It stands once in the file or, with after, is the first past that text, which stands once.
	after, old, new string
	// passes are right to blame, as -run-pass spells them. A harmless patch has none.
	passes []string
	// effect says what the patch breaks or changes.
	effect string
}

// A set is a list of patches with one score.
type set struct {
	name    string
	patches []patch
	// harmless is whether a campaign should pass them.
	harmless bool
}

var sets = []set{
	{name: "tuning", patches: tuning},
	{name: "held-out", patches: heldOut},
	{name: "harmless", patches: harmless, harmless: true},
	{name: "uncovering", patches: uncovering, harmless: true},
}

// base is the unpatched build.
var base = patch{name: "base", effect: "Nothing changes: the base runs against itself."}

func (p patch) apply(text string) (string, error) {
	unique := p.old
	if p.after != "" {
		unique = p.after
	}
	if n := strings.Count(text, unique); n != 1 {
		return "", fmt.Errorf("%q stands %d times, not once", unique, n)
	}
	start := strings.Index(text, unique)
	if !strings.Contains(text[start:], p.old) {
		return "", fmt.Errorf("there is no %q after %q", p.old, p.after)
	}
	return text[:start] + strings.Replace(text[start:], p.old, p.new, 1), nil
}

// choose returns the sets and patches that have one of the names or, given none, all.
func choose(names []string) ([]set, error) {
	if len(names) == 0 {
		return sets, nil
	}
	var chosen []set
	var known []string
	for _, s := range sets {
		all := s.patches
		s.patches = nil
		known = append(known, s.name)
		for _, p := range all {
			known = append(known, p.name)
			if slices.Contains(names, s.name) || slices.Contains(names, p.name) {
				s.patches = append(s.patches, p)
			}
		}
		if len(s.patches) > 0 {
			chosen = append(chosen, s)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no set or patch is named %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
