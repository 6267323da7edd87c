package campaign

import (
	"maps"
	"slices"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// findingFor returns the ID of the finding that a reduced failure belongs to, or is to start.
func findingFor(f *corpus.Finding, findings map[string]*corpus.Finding) string {
	id := corpus.ID(f.Cause)
	if !f.Regression && findings[id] != nil {
		return id
	}
	// A finding has another ID if it was stored before its cause was known, or by an earlier release.
	if other := findingWith(findings, func(g, s *corpus.Finding) bool {
		return s.Cause == f.Cause && (s.Signature == f.Signature || !g.Regression && !f.Regression)
	}); other != "" {
		return other
	}
	if other := findingWith(findings, func(_, s *corpus.Finding) bool { return s.Signature == f.Signature && signatureDecides(s, f) }); other != "" {
		return other
	}
	if f.Regression && findingWith(findings, func(_, s *corpus.Finding) bool { return s.Signature == f.Signature }) == "" {
		return corpus.ID(f.Signature) // not to be hidden under an old bug
	}
	return id
}

// signatureDecides reports whether a stored failure and a new one with its signature share a finding, whatever their
// causes. They do if the stored one has no traits, or if one is IR and the other MIR, whose traits cannot be compared.
func signatureDecides(stored, f *corpus.Finding) bool {
	return stored.Traits == nil || f.Kind != verdict.Miscompile && (stored.FromIR || f.FromIR)
}

// findingWith returns the least ID of a finding that has a failure for which holds is true, or "".
func findingWith(findings map[string]*corpus.Finding, holds func(finding, failure *corpus.Finding) bool) string {
	for _, id := range slices.Sorted(maps.Keys(findings)) {
		f := findings[id]
		if !f.StandsApart() && slices.ContainsFunc(f.Failures(), func(s *corpus.Finding) bool { return holds(f, s) }) {
			return id
		}
	}
	return ""
}
