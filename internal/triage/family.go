package triage

import (
	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/verdict"
)

// Family returns what two builds of llc agree on when they fail in the same way.
func Family(result check.Result) string {
	if result.Failure != nil {
		return result.Failure.Family
	}
	family := string(result.Verdict)
	if result.Pass != "" {
		family += ": " + backend.CommonName(result.Pass)
	}
	// One bug gives a wrong value in one function and an undefined one in the next.
	if result.Verdict != verdict.Miscompile {
		family += ": " + result.Title
	}
	return family
}
