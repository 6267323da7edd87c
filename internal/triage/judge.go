package triage

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/verdict"
)

// judge is the reduce.Judge that runs llc.
func (s *reduction) judge(ctx context.Context, cases []mir.Case) ([]reduce.Outcome, error) {
	outcomes := make([]reduce.Outcome, len(cases))
	decide := s.judgeFailures
	if byOracle(s.want) {
		decide = s.judgeOutputs
	}
	err := decide(ctx, cases, outcomes)
	for _, o := range outcomes {
		if o != reduce.Untried && s.Judged != nil {
			s.Judged.Add(1)
		}
	}
	return outcomes, err
}

// candidateLimits use the quicker heap, unless the failure is a crash, which may depend on the heap's layout.
func (s *reduction) candidateLimits() backend.Limits {
	limits := s.limits
	limits.Roomy = s.want.Verdict != verdict.Crash
	return limits
}

func combine(cases []mir.Case) mir.Case {
	if len(cases) == 1 {
		return cases[0]
	}
	return mir.Case{File: reduce.Combine(cases), Args: cases[0].Args}
}

// judgeFailures runs the candidates in one process, which ends at the first that fails. Where llc
// does not say which that was, it tries again with the first half.
func (s *reduction) judgeFailures(ctx context.Context, cases []mir.Case, outcomes []reduce.Outcome) error {
	for n := len(cases); ; n /= 2 {
		c, err := s.LLC.Translate(ctx, combine(cases[:n]))
		if err != nil {
			return err
		}
		run, err := s.LLC.Run(ctx, c, s.candidateLimits())
		if err != nil {
			return err
		}
		passed := n
		if f := run.Failure; f != nil {
			if passed = 0; n > 1 {
				if passed = funcAt(c.File, f.Func, f.Line); passed < 0 {
					continue
				}
				f.Stderr = strings.ReplaceAll(f.Stderr, c.File.Funcs[passed].Name(), cases[0].File.Funcs[0].Name())
			}
			// llc reads all functions before it compiles the first.
			if outcomes[passed] = s.outcome(resultOf(f)); outcomes[passed] == reduce.Invalid {
				return nil
			}
		}
		for i := range passed {
			outcomes[i] = reduce.Gone
		}
		return nil
	}
}

// funcAt returns the place of the function that has this name or holds this line, or -1.
func funcAt(file *mir.File, name string, line int) int {
	if name != "" || line <= 1 { // llc says 1 of a place within a quoted string
		return slices.IndexFunc(file.Funcs, func(f *mir.Func) bool { return f.Name() == name })
	}
	at := -1
	for text := range bytes.Lines(file.Bytes()) {
		if string(text) == "---\n" {
			at++
		}
		if line--; line == 0 {
			break
		}
	}
	return at
}

func (s *reduction) outcome(r check.Result) reduce.Outcome {
	switch {
	case s.same(r):
		return reduce.Same
	case r.Verdict == verdict.Invalid:
		return reduce.Invalid
	}
	return reduce.Different
}

// judgeOutputs has the oracle compare each candidate with what llc makes of it.
//
// llc prints nothing if it fails, so each candidate on which it fails costs a process, and such
// candidates come in runs. So only those before the first are compared, and the reducer then bans
// the edit that caused it. If llc fails on none, the memo has its output.
func (s *reduction) judgeOutputs(ctx context.Context, cases []mir.Case, outcomes []reduce.Outcome) error {
	if len(cases) > 1 {
		ctx = backend.WithMemo(ctx, new(backend.Memo))
		if err := s.judgeFailures(ctx, cases, outcomes); err != nil {
			return err
		}
		n := slices.IndexFunc(outcomes, func(o reduce.Outcome) bool { return o != reduce.Gone })
		if n == 0 {
			return nil
		} else if n > 0 {
			cases = cases[:n]
		}
	}
	// Where several passes run, which of them is at fault is checked with the result.
	same := func(r check.Result) bool {
		return r.Verdict == s.want.Verdict && r.Title == s.want.Title && s.matches(r) && !s.onlyFlagIsWrong(r)
	}
	results, err := (&check.Checker{LLC: s.LLC, Limits: s.candidateLimits()}).Until(ctx, combine(cases), same)
	if 0 < len(results) && len(results) < len(cases) {
		clear(outcomes[len(results):])
	}
	for i, r := range results {
		switch i = min(i, len(cases)-1); {
		case same(r):
			outcomes[i] = reduce.Same
		case outcomes[i] == reduce.Same:
		case r.Verdict == verdict.Invalid:
			outcomes[i] = reduce.Invalid
		default:
			outcomes[i] = reduce.Gone
		}
	}
	return err
}
