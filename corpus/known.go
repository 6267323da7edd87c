package corpus

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Known is a set of signatures and finding IDs that the user knows about.
type Known map[string]bool

// ReadKnown reads a file with a signature or a finding's ID on each line.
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

// Covers reports whether a finding is known: by its ID, by its cause, or by the signature or family of each symptom.
func (k Known) Covers(f *Finding) bool {
	if k[f.ID] || f.Cause != "" && k.has(f.Cause) {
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

// lists reports whether one failure is known. A miscompile that is not reduced yet has only its
// family to go by, and is covered by any signature of that family.
func (k Known) lists(f *Finding) bool {
	if k.has(f.Signature) || k.has(f.Family) {
		return true
	}
	if !f.Reduced {
		for signature := range k {
			if strings.HasPrefix(signature, f.Signature+TraitSeparator) {
				return true
			}
		}
	}
	return false
}

// TraitSeparator stands in a miscompile's signature between its family and the trait of the reduced test.
const TraitSeparator = ", with "

// squeeze makes each run of white space one space, and trims the ends.
func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }
