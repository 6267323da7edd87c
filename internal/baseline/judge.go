package baseline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/reduce"
)

// A Judgement says whose fault a failure of the patched build is.
type Judgement struct {
	// Old says why it is no fault of the patch. It is "" for a regression.
	Old string
	// Test is a regression's smallest case that fails on the patched build and passes on the base.
	// Reduced says that its reduction came to an end.
	Test    triage.Result
	Reduced bool

	firstToDiffer string
}

// Culprit returns the pass to blame for a regression that shows in another, or in the same: the first
// that the patch has changed of those that the test needs. Between an allocator and the rewriter, the tally decides.
func (j Judgement) Culprit(shows string, t *Tally) string {
	first, second, isPair := strings.Cut(j.firstToDiffer, ",")
	switch {
	case isPair && t.Passes[first] == 0:
		return second
	case first == "" || first == backend.CommonName(shows):
		return shows
	}
	return first
}

// Judge looks into a case of one function, on which the patched build fails and the base does not.
// It gives the base's pass the MIR that made the patched one fail. If the base gets through that, it
// reduces the case for at most limit, and tries both builds on variants of the result.
//
// Rampant says that the failure is [Rampant]. The MIR is then taken to break a rule that the verifier does not check.
func (p Pair) Judge(ctx context.Context, c mir.Case, limit time.Duration, rampant bool) (Judgement, error) {
	options := triage.Options{LLC: p.Patched.LLC, Limits: p.Patched.Limits, Jobs: 1}
	narrowed, err := triage.Narrow(ctx, options, c)
	if bad, ok := errors.AsType[*triage.InputError](err); ok {
		return Judgement{Old: "it did not recur: " + bad.Msg}, nil
	} else if err != nil {
		return Judgement{}, err
	}
	onBase, err := blame(ctx, p.Base, narrowed.Case)
	j := Judgement{Test: narrowed}
	// Reduction may take out what makes the base go the same way, so the function is also tried as it was.
	unreduced := []triage.Result{narrowed}
	switch {
	case err != nil:
		return Judgement{}, err
	case onBase.Verdict.Failed() && triage.Family(onBase) == narrowed.Family:
		first, err := p.firstToDiffer(ctx, c)
		if err != nil || !rampant && !backend.LookupPass(first).Plans {
			return Judgement{Old: "the base fails too on the MIR that the patched build gives " + narrowed.Pass}, err
		}
		// The test needs the passes before the one that fails.
		j.Test.Case, j.Test.Text, unreduced = c, nil, nil
	case onBase.Failure == nil && !onBase.Verdict.Failed():
		c = narrowed.Case
	}

	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	options.Base = p.Base.LLC
	test, err := triage.ReduceCase(limited, options, c)
	if bad, ok := errors.AsType[*triage.InputError](err); ok {
		return Judgement{Old: bad.Msg}, nil
	} else if err == nil {
		j.Test, j.Reduced = test, limited.Err() == nil
	} else if limited.Err() == nil || ctx.Err() != nil {
		return Judgement{}, err
	}

	for _, test := range append([]triage.Result{j.Test}, unreduced...) {
		patched, base, err := p.tryVariants(ctx, test)
		if base >= fewestOnBase && patched <= tailored*base {
			return Judgement{Old: fmt.Sprintf("the base fails in the same way on %d variants of its test, and the patched build on %d", base, patched)}, err
		} else if err != nil {
			return j, err
		}
	}
	j.firstToDiffer, err = p.firstToDiffer(ctx, j.Test.Case)
	return j, err
}

// firstToDiffer returns the first pass after which the builds differ on a case of one function, or "".
func (p Pair) firstToDiffer(ctx context.Context, c mir.Case) (string, error) {
	if len(moduleOf(c.File).names) != 1 {
		return "", nil
	}
	first, err := p.Trace(ctx, c, []int{0}, nil)
	return first[0], err
}

// variants is how many mutants of a test are tried, and fewestOnBase how many of them must fail on the base to excuse the patch.
// The test was reduced so as to fail only on the patched build, which may therefore fail on tailored times as many.
const variants, fewestOnBase, tailored = 200, 2, 15

// outnumbers reports whether one build fails so much more often than the other that a shift of heuristics does not explain it.
func outnumbers(failures, others int) bool { return failures > 5*others }

// tryVariants counts for each build the mutants of a test that fail as the test does. A patch to a
// heuristic can decide whether a function reaches an old bug, but so can a few more copies or live values.
func (p Pair) tryVariants(ctx context.Context, test triage.Result) (patched, base int, err error) {
	if len(test.Case.File.Funcs) != 1 {
		return 0, 0, nil
	}
	c, mutators, _, err := triage.Mutators(ctx, &p.Patched, test.Case, nil)
	if err != nil || mutators[0] == nil {
		return 0, 0, err
	}
	cases := make([]mir.Case, variants)
	for i := range cases {
		f, _ := mutators[0].Mutant(gen.Seeded(0, uint64(i)))
		cases[i].File = &mir.File{IR: c.File.IR, Funcs: []*mir.Func{f}}
	}
	if !reduce.CanCombine(cases[0]) {
		return 0, 0, nil
	}
	c.File = reduce.Combine(cases)
	count := func(ck check.Checker) (n int, err error) {
		ck.Limits.Roomy = true
		results, err := ck.Sift(ctx, c, func(int, *mir.Func) {})
		for _, r := range results {
			// It would take a bisection of each to name the pass that made wrong code.
			if r.Failure == nil {
				r.Pass = test.Pass
			}
			if r.Verdict.Failed() && triage.Family(r) == test.Family {
				n++
			}
		}
		return n, err
	}
	if base, err = count(p.Base); err != nil || base < fewestOnBase {
		return 0, base, err
	}
	patched, err = count(p.Patched)
	return patched, base, err
}

// blame returns the verdict on a case of MIR or of IR, with the pass at fault.
func blame(ctx context.Context, ck check.Checker, c mir.Case) (check.Result, error) {
	if len(c.File.Funcs) == 0 {
		return ck.BlameProgram(ctx, c)
	}
	return ck.Blame(ctx, c)
}
