package triage

import (
	"context"

	"mirfuzz/check"
	"mirfuzz/mir"
)

// Steps gives way to the results of check.Checker.Program.
type Steps struct {
	Results         []check.Result
	Passes, Checked []string
}

// CheckIR gives way to check.Checker.Program.
func CheckIR(ctx context.Context, ck *check.Checker, c mir.Case, named []string) (Steps, error) {
	results, err := ck.Program(ctx, c, check.ProgramOptions{Passes: named})
	return Steps{Results: results}, err
}
