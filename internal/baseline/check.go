package baseline

import (
	"context"
	"slices"
	"sync"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A Standing says what a patch has to do with a function's verdict.
type Standing string

// The standings.
const (
	Regression Standing = "regression" // it fails because of the patch
	Reached    Standing = "reached"    // it fails only on the patched build, because of a bug that the base has too
	Shared     Standing = "shared"     // the base gives it the same failure, or rejects it too
	Fixed      Standing = "fixed"      // only the base fails on it
)

// A Result is the verdict on a function under the patched build.
type Result struct {
	check.Result
	// Standing is "" if neither build fails. Why explains Reached.
	Standing Standing
	Why      string
}

// A Gate checks a user's files on a patched llc, and keeps the tally. It is safe for concurrent use.
type Gate struct {
	Pair
	mu    sync.Mutex
	tally Tally
	// regressions counts those of each family.
	regressions map[string]int
}

// Summary returns how the builds have differed so far.
func (g *Gate) Summary() *corpus.Patch {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tally.Base = corpus.LLC{Path: g.Base.LLC.Path, Version: g.Base.LLC.Version, Assertions: g.Base.LLC.Assertions}
	return g.tally.Snapshot()
}

// A Judge gives the verdict of one build on each function of a case, with the pass at fault.
type Judge func(*check.Checker, mir.Case) ([]check.Result, error)

// Check returns a result for each function of a case of MIR or IR. Only those on which the builds differ go to judge.
func (g *Gate) Check(ctx context.Context, c mir.Case, judge Judge) ([]Result, error) {
	m := moduleOf(c.File)
	if len(m.names) == 0 {
		m.names = []string{""} // llc can fail on a module that has only data
	}
	comparisons, err := g.compareWhole(ctx, m, c.Args)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(m.names))
	// A failure on IR ends the compilation, so each function that has one goes alone.
	groups, differing := [][]int{nil}, []int(nil)
	for i, one := range comparisons {
		results[i].Result = check.Result{Name: one.Name, Verdict: verdict.Unchanged}
		switch {
		case one.Differs && m.isIR() && (one.Patched != nil || one.Base != nil):
			groups, differing = append(groups, []int{i}), append(differing, i)
		case one.Differs:
			groups[0], differing = append(groups[0], i), append(differing, i)
		case one.Patched != nil:
			results[i] = Result{Result: check.Failed(one.Name, one.Patched), Standing: Shared}
			g.count(results[i].Result, func(f *corpus.PatchFailure) { f.Both++ })
		}
	}
	for _, set := range groups {
		if err := g.judgeSet(ctx, m, set, c.Args, judge, results); err != nil {
			return nil, err
		}
	}
	return results, g.trace(ctx, c, differing, results)
}

// compareWhole is Compare, after a look at all that the user's own command prints. If that is the
// same, no function differs. If only the assembly is not, any function may.
func (g *Gate) compareWhole(ctx context.Context, m module, args []string) ([]Comparison, error) {
	var runs [2]backend.Result
	for i, ck := range []check.Checker{g.Base, g.Patched} {
		c, err := ck.LLC.Translate(ctx, mir.Case{File: m.file, Args: args})
		if err != nil {
			return nil, err
		}
		if m.isIR() {
			runs[i], err = ck.LLC.RunText(ctx, []byte(c.File.IR), backend.IR, c.Args, ck.Limits)
		} else {
			runs[i], err = ck.LLC.Run(ctx, c, ck.Limits)
		}
		if err != nil {
			return nil, err
		}
	}
	was, is := runs[0].Failure, runs[1].Failure
	same := was == nil && is == nil && steady(string(runs[0].Output)) == steady(string(runs[1].Output))
	all := func(one Comparison) (comparisons []Comparison) {
		for _, one.Name = range m.names {
			comparisons = append(comparisons, one)
		}
		return comparisons
	}
	if same {
		return all(Comparison{}), nil
	}
	sameFailure := was != nil && is != nil && was.Family == is.Family
	if sameFailure && (is.Refused() || m.names[0] == "") {
		return all(Comparison{Patched: is, Base: was}), nil
	}
	comparisons, err := g.compare(ctx, m, m.all(), args)
	if err == nil && !sameFailure && !slices.ContainsFunc(comparisons, func(one Comparison) bool { return one.Differs }) {
		return all(Comparison{Differs: true}), nil
	}
	return comparisons, err
}

// judgeSet fills in the results of functions on which the builds differ.
func (g *Gate) judgeSet(ctx context.Context, m module, set []int, args []string, judge Judge, results []Result) error {
	if len(set) == 0 {
		return nil
	}
	c := mir.Case{File: m.subset(set), Args: args}
	onPatched, err := judge(&g.Patched, c)
	if err != nil {
		return err
	}
	onBase, err := judge(&g.Base, c)
	if err != nil {
		return err
	}
	for k, i := range set {
		is, was := resultFor(onPatched, k, m, i), resultFor(onBase, k, m, i)
		r := &results[i]
		switch r.Result = is; {
		case is.Verdict.Failed() && triage.Family(is) == triage.Family(was), is.Verdict == verdict.Invalid && was.Verdict == verdict.Invalid:
			r.Standing = Shared
			g.count(is, func(f *corpus.PatchFailure) { f.Both++ })
		case is.Verdict.Failed():
			if err := g.lookInto(ctx, mir.Case{File: m.subset([]int{i}), Args: args}, r, was); err != nil {
				return err
			}
		case was.Verdict.Failed() && is.Failure == nil && (was.Failure != nil || is.Verdict == verdict.OK):
			r.Standing = Fixed
			g.count(was, func(f *corpus.PatchFailure) { f.OnlyBase++ })
		}
	}
	return nil
}

// resultFor returns the result for function i of a module, which is number k of those that were judged.
// Of IR, llc may fail without naming a function, and compiles none that is only there to be inlined.
func resultFor(results []check.Result, k int, m module, i int) check.Result {
	if !m.isIR() {
		return results[k]
	}
	for _, wanted := range []func(check.Result) bool{
		func(r check.Result) bool { return r.Name == "" && r.Failure != nil },
		func(r check.Result) bool { return r.Name == m.names[i] },
	} {
		if at := slices.IndexFunc(results, wanted); at >= 0 {
			return results[at]
		}
	}
	return check.Result{Name: m.names[i], Verdict: verdict.Inconclusive, Reason: "llc printed no MIR"}
}

const (
	// reduceTime bounds the reduction of a function that may be a regression.
	reduceTime = 20 * time.Second
	// After enoughRegressions of one family, a function that only the patched build fails on in that way is taken to be one more.
	enoughRegressions = 3
)

// lookInto gives its standing to a failure that the base does not have on the function. There it has the result was.
func (g *Gate) lookInto(ctx context.Context, c mir.Case, r *Result, was check.Result) error {
	family := triage.Family(r.Result)
	g.mu.Lock()
	known := g.regressions[family] >= enoughRegressions && !was.Verdict.Failed()
	g.mu.Unlock()
	var j Judgement
	if !known {
		var err error
		if j, err = g.Judge(ctx, c, reduceTime, false); err != nil {
			return err
		}
	}
	r.Standing, r.Why = Regression, j.Old
	if j.Old != "" {
		r.Standing = Reached
	}
	g.count(r.Result, func(f *corpus.PatchFailure) {
		if f.OnlyPatched++; j.Old != "" {
			f.Old = j.Old
			return
		}
		if g.regressions == nil {
			g.regressions = map[string]int{}
		}
		g.regressions[family]++
		f.Regression = true
	})
	return nil
}

// count changes the counts of a result's family, if it is a failure.
func (g *Gate) count(r check.Result, change func(*corpus.PatchFailure)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r.Verdict.Failed() {
		change(g.tally.Family(triage.Family(r)))
	}
}

// trace counts the functions of a case, and the first pass to differ on each that does.
func (g *Gate) trace(ctx context.Context, c mir.Case, differing []int, results []Result) error {
	g.mu.Lock()
	likely := g.tally.Changed()
	g.mu.Unlock()
	first, err := g.Trace(ctx, c, differing, likely)
	g.mu.Lock()
	defer g.mu.Unlock()
	rejected := func(r Result) bool { return r.Verdict == verdict.Invalid && r.Standing == Shared }
	var passes []string
	for _, i := range differing {
		r := results[i]
		if rejected(r) {
			continue
		}
		passes = append(passes, first[i])
		if r.Verdict != verdict.OK && !r.Verdict.Failed() {
			g.tally.Unjudged++
		}
	}
	g.tally.Count(len(slices.DeleteFunc(slices.Clone(results), rejected)), passes)
	return err
}
