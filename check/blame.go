package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// Blame judges the case, and returns its first failure, or else its first result. For a miscompile
// or a lint it finds the first pass after which the function is wrong, by running parts of the
// pipeline, and adds that pass to the signature.
func (ck *Checker) Blame(ctx context.Context, c mir.Case) (Result, error) {
	c, err := ck.LLC.Translate(ctx, c)
	if err != nil {
		return Result{}, err
	}
	results, err := ck.Case(ctx, c)
	if err != nil {
		return Result{}, err
	}
	if len(results) == 0 {
		return Result{}, errors.New("there is no function to check")
	}
	i := max(0, slices.IndexFunc(results, func(r Result) bool { return r.Verdict.Failed() }))
	return ck.BlameFunc(ctx, c, i, results[i])
}

// BlameFunc is Blame for function i of a case, whose result r is already known.
func (ck *Checker) BlameFunc(ctx context.Context, c mir.Case, i int, r Result) (Result, error) {
	if !r.unblamed() {
		return r, nil
	}
	if r.Pass == "" {
		var err error
		if r.Pass, err = ck.firstPass(ctx, c, i, r); err != nil {
			return r, err
		}
	}
	if r.Pass != "" {
		r.Signature = string(r.Verdict) + ": " + r.Pass + ": " + r.Title
	}
	return r, nil
}

// firstPass bisects the pipeline. A point at which llc cannot stop counts as not yet wrong.
func (ck *Checker) firstPass(ctx context.Context, c mir.Case, i int, r Result) (string, error) {
	c, err := ck.LLC.Translate(ctx, c)
	if err != nil {
		return "", err
	}
	passes, err := ck.LLC.Passes(ctx, c)
	if err != nil || len(passes) == 0 {
		return "", err
	}
	good, bad := 0, len(passes)
	for bad-good > 1 {
		k, wrong := (good+bad)/2, false
		if args, err := ck.LLC.Prefix(ctx, c, k); err == nil {
			results, err := ck.Case(ctx, mir.Case{File: c.File, Args: args})
			if err != nil {
				return "", err
			}
			wrong = results[i].Verdict == r.Verdict && (r.Mismatch != nil || results[i].Title == r.Title)
		}
		if wrong {
			bad = k
		} else {
			good = k
		}
	}
	pass, _, _ := strings.Cut(passes[bad-1], ",")
	return pass, ctx.Err()
}

// unblamed reports whether r is the fault of a pass that llc did not name.
func (r *Result) unblamed() bool {
	return r.Verdict.Failed() && r.Failure == nil && !r.InInput()
}

// InInput reports whether r is a lint that the function had before any pass ran.
func (r *Result) InInput() bool { return strings.HasPrefix(r.Title, inInput) }

// blameLonePass names the pass where only one ran.
func (ck *Checker) blameLonePass(ctx context.Context, c mir.Case, results []Result) error {
	if !backend.ParseCommand(c.Args).ListsPasses() {
		return nil
	}
	for i := range results {
		if !results[i].unblamed() {
			continue
		}
		passes, err := ck.LLC.Passes(ctx, c)
		if err != nil || len(passes) != 1 {
			return err
		}
		results[i].Pass = passes[0]
	}
	return nil
}
