package corpus

import (
	"slices"
	"strings"
)

// Traits describe a reduced test and what the pass at fault does to it. They depend only on the test and on its llc.
type Traits struct {
	// Pass is the first pass at fault, by the name that it has in signatures, and Target the first word of the triple.
	Pass   string `json:"pass"`
	Target string `json:"target"`
	// Needs are the unusual things without which the test passes, such as "a kill flag", the rarest first.
	Needs []string `json:"needs,omitempty"`
	// Rewrites are the operations that the pass takes away, the most telling first, and Makes those that it adds.
	Rewrites []string `json:"rewrites,omitempty"`
	Makes    []string `json:"makes,omitempty"`
	// Has is all else that reduction has left: the test's operations, and such things as "a loop".
	Has []string `json:"has,omitempty"`
}

const (
	// TraitSeparator stands before the trait in a cause, a miscompile's signature or a line of a list of known failures.
	TraitSeparator = ", with "
	// PartSeparator stands between the parts of a trait.
	PartSeparator = " and "
	// IRTrait is the trait of a failure of llc's own on IR.
	IRTrait = "IR"
)

// A Sketch lists the parts of all the traits that reduction could leave of a test, the most telling first.
type Sketch []string

// Fits reports whether the sketch has each part of a trait. A nil one fits all traits.
func (s Sketch) Fits(trait string) bool {
	return s == nil || !slices.ContainsFunc(strings.Split(trait, PartSeparator), func(part string) bool { return !slices.Contains(s, part) })
}
