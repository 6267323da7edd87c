package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/verdict"
)

// byOracle reports whether a failure shows in llc's output, as opposed to llc failing.
func byOracle(r check.Result) bool { return r.Failure == nil }

func resultOf(f *backend.Failure) check.Result {
	return check.Result{Name: f.Func, Verdict: f.Kind, Reason: f.Title, Pass: f.Pass, Title: f.Title, Signature: f.Signature, Failure: f}
}

func stderrOf(r check.Result) string {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Stderr
}

// failureText returns the lines in which llc, or the oracle, says what is wrong.
func failureText(r check.Result) string {
	text := r.Reason
	if _, rest, ok := strings.Cut(stderrOf(r), "- instruction:"); ok {
		line, _, _ := strings.Cut(rest, "\n")
		text += "\n" + line
	}
	return text
}

// observe runs a case alone. With plain set, it only asks whether llc itself fails.
func (s *reduction) observe(ctx context.Context, c mir.Case, plain bool) (check.Result, error) {
	if !plain && isModule(c.File) {
		return s.observeModule(ctx, c)
	}
	if !plain {
		return (&check.Checker{LLC: s.LLC, Limits: s.Limits}).Blame(ctx, c)
	}
	run, err := runCase(ctx, s.LLC, c, s.limits)
	if err != nil || run.Failure == nil {
		return check.Result{Verdict: verdict.OK}, err
	}
	return resultOf(run.Failure), nil
}

// same reports whether r is the input's failure.
func (s *reduction) same(r check.Result) bool {
	switch {
	case r.Verdict != s.want.Verdict || !s.matches(r) || s.onlyFlagIsWrong(r):
		return false
	case s.byFamily:
		return r.Failure != nil && r.Failure.Family == s.want.Failure.Family
	case r.Failure != nil && s.want.Failure != nil && r.Failure.Frames != s.want.Failure.Frames:
		return false
	}
	return r.Signature == s.want.Signature
}

// onlyFlagIsWrong reports whether r has only a wrong killed or dead flag, where the input has a wrong value.
func (s *reduction) onlyFlagIsWrong(r check.Result) bool {
	return r.Mismatch != nil && r.Mismatch.FlagOnly && s.want.Mismatch != nil && !s.want.Mismatch.FlagOnly
}

func (s *reduction) matches(r check.Result) bool {
	return s.Match == nil || s.Match.MatchString(stderrOf(r)) || s.Match.MatchString(r.Reason)
}

// cheapCase is the most instructions of an input that is run again to see that it always fails.
// For a larger one, the result is.
const cheapCase = 300

// learn runs the input and records how it fails, or returns an *InputError.
func (s *reduction) learn(ctx context.Context, c mir.Case) error {
	s.limits = s.Limits
	run, err := runCase(ctx, s.LLC, c, s.Limits)
	if err != nil {
		return err
	}
	var r check.Result
	if run.Failure != nil {
		r = resultOf(run.Failure)
	} else if r, err = s.observe(ctx, c, false); err != nil {
		return err
	}
	if r.Verdict.Failed() && !s.matches(r) && len(c.File.Funcs) > 1 {
		if c, r, err = s.findMatch(ctx, c, r); err != nil {
			return err
		}
	}
	if run.Failure == nil && r.Failure != nil && r.Verdict.Failed() {
		return flaky(r, "in one run of two")
	}
	if err := s.refuse(ctx, c, r, run.Stderr); err != nil {
		return err
	}
	s.want, s.best, s.seen = r, c, r
	if r.Verdict == verdict.Hang {
		s.Repeats = 0
	} else if s.Limits.Time == 0 {
		s.limits.Time = 2*time.Second + 10*run.CPU
	}
	if s.repeated = (Result{Case: c}).Instrs() <= cheapCase; s.repeated {
		if err := s.repeat(ctx, c, s.Repeats); err != nil {
			return err
		}
	}
	if s.Fixed != nil {
		s.references = []*reference{{llc: s.Fixed, limits: s.Limits}}
	} else if s.Base != nil {
		s.references = []*reference{{llc: s.Base, limits: s.Limits, reads: true}}
	}
	if ok, err := s.referencesPass(ctx, c); err != nil {
		return err
	} else if !ok {
		return s.fixedFailsToo()
	}
	return nil
}

func (s *reduction) fixedFailsToo() error {
	if s.Fixed == nil {
		return &InputError{Kind: verdict.Inconclusive, Msg: "the base does not get through the function either"}
	}
	return &InputError{Kind: verdict.Inconclusive, Msg: fmt.Sprintf("the fixed llc, %v, fails on the input too", s.Fixed)}
}

// findMatch leaves out the functions that fail in a way that does not match, if another does match.
func (s *reduction) findMatch(ctx context.Context, c mir.Case, first check.Result) (mir.Case, check.Result, error) {
	results, err := (&check.Checker{LLC: s.LLC, Limits: s.Limits}).Case(ctx, c)
	i := slices.IndexFunc(results, func(r check.Result) bool { return r.Verdict.Failed() && s.matches(r) })
	if err != nil || i < 0 {
		return c, first, err
	}
	c.File = reduce.Extract(c.File, c.File.Funcs[i])
	r, err := s.observe(ctx, c, !byOracle(results[i]))
	return c, r, err
}

// refuse returns an *InputError if r is not a failure to reduce.
func (s *reduction) refuse(ctx context.Context, c mir.Case, r check.Result, stderr string) error {
	switch {
	case r.Verdict == verdict.Invalid:
		return &InputError{verdict.Invalid, fmt.Sprintf("%v rejects the input: %s", s.LLC, r.Reason), stderrOf(r)}
	case r.Failure != nil && !r.Verdict.Failed():
		return &InputError{verdict.Inconclusive, fmt.Sprintf("%v stops for a reason that is no bug of its own: %s", s.LLC, r.Reason), stderrOf(r)}
	case !r.Verdict.Failed():
		for range s.Repeats {
			if again, err := s.observe(ctx, c, true); err != nil {
				return err
			} else if again.Verdict.Failed() {
				return flaky(again, "in one run of several")
			}
		}
		msg := fmt.Sprintf("%v does not fail on the input", s.LLC)
		if reason := strings.TrimPrefix(r.Reason, "llc did not fail, and "); r.Verdict == verdict.Inconclusive {
			msg += ", and its output cannot be judged: " + reason
		}
		return &InputError{verdict.OK, msg, stderr}
	case !s.matches(r):
		return &InputError{verdict.Inconclusive, fmt.Sprintf("the failure does not match '%v': %s", s.Match, describe(r)), stderrOf(r)}
	case r.Verdict == verdict.Hang:
		return s.refuseSlowStart(ctx, c)
	}
	return nil
}

// refuseSlowStart returns an *InputError if llc passes the time limit even with nothing to compile.
// Every candidate would then "hang", down to the empty one.
func (s *reduction) refuseSlowStart(ctx context.Context, c mir.Case) error {
	args := backend.WithPasses(backend.CommandOf(c).TargetOptions().Args())
	run, err := s.LLC.Run(ctx, mir.Case{File: &mir.File{IR: "--- |\n...\n"}, Args: args}, s.Limits)
	if err != nil || run.Failure == nil || run.Failure.Kind != verdict.Hang {
		return err
	}
	return &InputError{verdict.Inconclusive, fmt.Sprintf("%v passes the time limit even on an empty file, "+
		"so this is no hang of a pass: raise --timeout", s.LLC), run.Stderr}
}

func flaky(r check.Result, how string) error {
	return &InputError{verdict.Inconclusive, fmt.Sprintf("the input fails only sometimes (%s): %s. "+
		"An llc with assertions or a sanitizer may fail every time", how, describe(r)), stderrOf(r)}
}

// repeat runs a case that has failed n more times, and returns an *InputError unless it fails each time.
func (s *reduction) repeat(ctx context.Context, c mir.Case, n int) error {
	results := make([]check.Result, n)
	var g errgroup.Group
	g.SetLimit(max(1, s.Jobs))
	for i := range results {
		g.Go(func() (err error) {
			results[i], err = s.observe(ctx, c, !byOracle(s.want))
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	failed := 1
	for _, r := range results {
		if !s.same(r) && r.Failure != nil && s.want.Failure != nil && r.Failure.Family == s.want.Failure.Family {
			s.byFamily = true
		}
		if s.same(r) {
			failed++
		}
	}
	if failed <= n {
		return flaky(s.want, fmt.Sprintf("in %d runs of %d", failed, n+1))
	}
	return nil
}
