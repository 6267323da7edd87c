package corpus

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mirfuzz/verdict"
)

// Known is a set of signatures, causes and finding IDs that the user knows about.
type Known map[string]bool

// ReadKnown reads a file with a signature, a cause or a finding's ID on each line.
// Blank lines, and lines that start with "#", are skipped.
func ReadKnown(path string) (Known, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	known := Known{}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = squeeze(line); line != "" && line[0] != '#' {
			known[line] = true
		}
	}
	return known, nil
}

// has reports whether a signature is known, by its text or by its ID.
func (k Known) has(signature string) bool { return k[squeeze(signature)] || k[ID(signature)] }

// Covers reports whether a finding is known: by its ID, by its cause, or by a line for each symptom.
func (k Known) Covers(f *Finding) bool {
	if k[f.ID] || slices.ContainsFunc(f.OtherIDs, func(id string) bool { return k[id] }) {
		return true
	}
	if f.Cause != "" && k.has(f.Cause) || f.FormerCause != "" && k.has(f.FormerCause) {
		return true
	}
	return !slices.ContainsFunc(f.Failures(), func(failure *Finding) bool { return !k.lists(failure) })
}

// CoversID reports whether a finding of which nothing but the ID is left is known: by that, or by the text that it was made from.
func (k Known) CoversID(id string) bool {
	for line := range k {
		if line == id || ID(line) == id {
			return true
		}
	}
	return false
}

// lists reports whether one failure is known. One that is not reduced has no trait yet, and is
// covered by a line with any trait that fits its sketch.
func (k Known) lists(f *Finding) bool {
	if k.has(f.Signature) || k.has(f.Family) || f.KnownAs != "" && k.has(f.KnownAs) {
		return true
	}
	return !f.Reduced && slices.ContainsFunc(k.Traits(f.Signature, f.Family), f.Sketch.Fits)
}

// Traits returns the traits with which a failure's signature or its family is listed.
func (k Known) Traits(signature, family string) (traits []string) {
	prefixes := []string{squeeze(signature) + TraitSeparator, squeeze(family) + TraitSeparator}
	for line := range k {
		for _, prefix := range prefixes {
			if trait, ok := strings.CutPrefix(line, prefix); ok {
				traits = append(traits, trait)
			}
		}
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}

// Lines returns the lines that list a finding, and as little else as they can.
func (f *Finding) Lines() (lines []string) {
	for _, s := range f.Failures() {
		var own []string
		if s.Cause != "" && !f.Shows(s.Cause) {
			own = append(own, s.Cause)
		}
		own = append(own, cmp.Or(s.KnownAs, s.Signature))
		if s.KnownAs != "" && s.Witness != nil && s.Kind != verdict.Miscompile {
			own = append(own, s.Signature+TraitSeparator+IRTrait) // it may have been hit from IR too
		}
		for _, line := range own {
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// squeeze makes each run of white space one space, and trims the ends.
func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }
