package campaign

import (
	"context"
	"errors"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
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

// Replay runs a finding's reduced test on an llc, with args added to its command. Unless that still
// fails it runs those of the other symptoms too, since they may not have had the same cause after all.
func Replay(ctx context.Context, l *backend.LLC, c *corpus.Campaign, id string, args []string) (Replayed, error) {
	f, on := c.Findings[id], newLLC(l)
	reduced, err := c.Reproducer(id, corpus.Reduced)
	if err != nil {
		return Replayed{Unknown, verdict.Invalid, err.Error()}, nil
	}
	original, _ := c.Reproducer(id, corpus.Original) // without it there is no second opinion
	answer, err := on.replay(ctx, f, reduced, original, args)
	if err != nil || answer.Verdict.Failed() {
		return answer, err
	}
	for _, symptom := range f.Symptoms {
		text, err := c.Reproducer(id, f.TestOf(symptom))
		if err != nil {
			continue // the user has thrown it away
		}
		other, err := on.replay(ctx, symptom, text, "", args)
		if err != nil || other.Verdict.Failed() {
			return Replayed{Changed, other.Verdict, f.TestOf(symptom) + ": " + other.Reason}, err
		}
		if other.Verdict == verdict.Invalid && answer.Status == Fixed {
			answer = Replayed{Unknown, other.Verdict, f.TestOf(symptom) + ": " + other.Reason}
		}
	}
	return answer, nil
}

// replay runs a finding's reduced test. Reduction may have left it nothing to observe once the bug is
// gone, so if it gives no answer, the original may still show that the bug is fixed.
func (l *llc) replay(ctx context.Context, f *corpus.Finding, reduced, original string, args []string) (Replayed, error) {
	c, err := parse(corpus.Reduced, reduced)
	if err != nil {
		return Replayed{Unknown, verdict.Invalid, err.Error()}, nil
	}
	c.Args = backend.Override(c.Args, args)
	if err := l.LLC.Vet(ctx, c); errors.Is(err, backend.ErrUnsafe) {
		return Replayed{Unknown, verdict.Invalid, err.Error()}, nil
	}
	result, err := l.blame(ctx, c)
	if err != nil {
		return Replayed{}, err
	}
	answer := replayed(f, l.about(), result)
	if answer.Status == Unknown && gotThrough(f, result) && original != "" && original != reduced {
		if second, err := l.replay(ctx, f, original, "", args); err != nil || second.Status == Fixed {
			return second, err
		}
	}
	return answer, nil
}

// replayed says what a result on an llc means for a finding.
func replayed(f *corpus.Finding, l corpus.LLC, result check.Result) Replayed {
	switch {
	case result.Verdict.Failed() && triage.Family(result) == f.Family:
		return Replayed{Fails, result.Verdict, result.Reason}
	case result.Verdict.Failed():
		return Replayed{Changed, result.Verdict, result.Reason}
	case !gotThrough(f, result):
		return Replayed{Unknown, result.Verdict, result.Reason}
	case f.Kind == verdict.Assertion && f.LLC.Assertions && !l.Assertions:
		return Replayed{Unknown, verdict.Inconclusive, "this llc has no assertions"}
	case f.Kind == verdict.Miscompile && result.Verdict != verdict.OK:
		return Replayed{Unknown, result.Verdict, result.Reason}
	}
	// A failure of llc's is gone once llc gets through, even if the test leaves the oracle nothing to compare.
	return Replayed{Fixed, verdict.OK, ""}
}

// gotThrough reports whether llc compiled a finding's test. A result for IR has no Output.
func gotThrough(f *corpus.Finding, result check.Result) bool {
	return result.Output != nil || f.FromIR && result.Failure == nil
}
