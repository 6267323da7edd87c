package campaign

import (
	"context"
	"path/filepath"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// A Status is what has become of a finding on some llc.
type Status string

// The statuses.
const (
	Fails   Status = "fails"   // in the same way
	Changed Status = "changed" // it fails in another way
	Fixed   Status = "fixed"
	Unknown Status = "unknown" // this llc cannot show whether the bug is there
)

// A Replayed is a finding's reduced test, run again.
type Replayed struct {
	Status  Status       `json:"status"`
	Verdict verdict.Kind `json:"verdict"`
	Reason  string       `json:"reason"`
}

// Replay runs a finding's reduced test on an llc.
func Replay(ctx context.Context, l *backend.LLC, c *corpus.Campaign, id string) (Replayed, error) {
	text, err := c.Reproducer(id, corpus.Reduced)
	if err != nil {
		return Replayed{Unknown, verdict.Invalid, err.Error()}, nil
	}
	test, err := parse(filepath.Join(c.FindingDir(id), corpus.Reduced), text)
	if err != nil {
		return Replayed{Unknown, verdict.Invalid, err.Error()}, nil
	}
	result, err := (&check.Checker{LLC: l}).Blame(ctx, test)
	if err != nil {
		return Replayed{}, err
	}
	return replayed(c.Findings[id], *aboutLLC(l), result), nil
}

// replayed says what a result on an llc means for a finding.
func replayed(f *corpus.Finding, l corpus.LLC, result check.Result) Replayed {
	switch {
	case result.Verdict.Failed() && familyOf(result) == f.Family:
		return Replayed{Fails, result.Verdict, result.Reason}
	case result.Verdict.Failed():
		return Replayed{Changed, result.Verdict, result.Reason}
	case result.Output == nil:
		return Replayed{Unknown, result.Verdict, result.Reason}
	case f.Kind == verdict.Assertion && f.LLC.Assertions && !l.Assertions:
		return Replayed{Unknown, verdict.Inconclusive, "this llc has no assertions"}
	case f.Kind == verdict.Miscompile && result.Verdict != verdict.OK:
		return Replayed{Unknown, result.Verdict, result.Reason}
	}
	// A failure of llc's is gone once llc gets through, even if the test leaves the oracle nothing to compare.
	return Replayed{Fixed, verdict.OK, ""}
}

// worst returns the first failure among a case's results, or else the first result.
func worst(results []check.Result) check.Result {
	return results[max(0, slices.IndexFunc(results, func(r check.Result) bool { return r.Verdict.Failed() }))]
}
