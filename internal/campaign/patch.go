package campaign

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/baseline"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A patchTest is the part of a run against a base that finds where the two builds differ, and steers the
// run there. It takes the place of the triager. It is safe for concurrent use.
type patchTest struct {
	examiner
	pair     baseline.Pair
	plan     *Plan
	schedule *schedule
	storage  *storage
	// countHits adds hits to a finding.
	countHits func(id string, hits corpus.Hits)

	mu        sync.Mutex
	tally     baseline.Tally
	pipelines map[*pipeline]*differences
	// suspects are keyed by family; see regression.go.
	suspects map[string]*suspect
	// unrelated counts the functions on which the builds have differed, less the mutants of others.
	unrelated int
	// stalled holds the pipelines in which a comparison of the builds was given up after stallTime.
	stalled []string
	// tracing is the part of searching that has gone to finding the first pass to differ.
	searching, tracing time.Duration
}

func newPatchTest(r *run) *patchTest {
	patched, base := r.plan.llcs.newest(), r.plan.llcs.all[1]
	pt := &patchTest{
		examiner: examiner{llcs: r.plan.llcs, clock: r.clock}, pair: baseline.Pair{Patched: patched.Checker, Base: base.Checker},
		plan: r.plan, schedule: r.schedule, storage: r.storage, pipelines: map[*pipeline]*differences{}, suspects: map[string]*suspect{},
	}
	pt.countHits = func(id string, hits corpus.Hits) {
		r.triager.mu.Lock()
		defer r.triager.mu.Unlock()
		r.triager.hits.add(id, hits)
	}
	pt.tally.Base = base.about()
	guess := baseline.GuessPatch(patched.LLC.Path, base.LLC.Path)
	pt.schedule.focusOn(func(p *pipeline) float64 { return shareOnAGuess(p, guess) })
	return pt
}

const (
	// One batch in verifyEvery is compared with the verifiers on. They show a broken analysis even if the
	// output is the same, but they take much of llc's time, and lose batches to the base's own bugs.
	verifyEvery = 5
	// traceShare bounds the time that goes to tracing, once some pass is known to differ.
	traceShare = 0.1
	// firstTraced is how many functions are traced when no pass is known to differ. That takes a bisection.
	firstTraced = 6
)

// screen compares the builds on the trials of a case, and returns the indexes of those that need the oracle.
func (pt *patchTest) screen(ctx context.Context, b *batch, c mir.Case, trials []*trial) (differing []int, err error) {
	if b.turn%verifyEvery != verifyEvery-1 {
		c.Args = backend.WithoutVerifiers(c.Args)
	}
	bulk := pt.pair
	bulk.Hasty, bulk.Patched.Limits.Roomy, bulk.Base.Limits.Roomy = true, true, true
	bulk.Base.Limits.Time = pt.baseLimit(b, len(trials))
	start := time.Now()
	comparisons, err := bulk.Compare(ctx, c)
	if ctx.Err() != nil && time.Since(start) >= stallTime { // the base has a short limit, so the patch may hang
		pt.noteStall(b.pipeline)
	}
	if err == nil && !pt.hasDiffered() {
		err = bulk.Confirm(ctx, c, comparisons)
	}
	if err != nil {
		return nil, err
	}
	traced := map[int]*trial{} // by their place among the comparisons
	for i, t := range trials {
		k := i
		if t.f == nil { // a module of IR may define other functions too
			k = slices.IndexFunc(comparisons, func(one baseline.Comparison) bool { return one.Name == t.program.Name })
		}
		one := comparisons[k]
		t.differs, t.result = one.Differs, check.Result{Name: one.Name, Verdict: verdict.Unchanged}
		if one.Patched != nil {
			t.result = check.Failed(one.Name, one.Patched)
		}
		switch {
		case one.Skipped:
			t.result.Verdict, t.result.Reason = verdict.Inconclusive, "not run, since llc had hung or failed on others of its batch"
		case !one.Differs && t.result.Verdict.Failed():
			t.hits = []*hit{{kind: one.Patched.Kind, signature: one.Patched.Signature, family: one.Patched.Family, pipeline: b.pipeline}}
		case one.Differs:
			if differing = append(differing, i); t.result.Verdict != verdict.Hang {
				traced[k] = t
			}
		}
	}
	return differing, pt.trace(ctx, c, traced)
}

func (pt *patchTest) noteStall(p *pipeline) {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	if !slices.Contains(pt.stalled, p.key) {
		pt.stalled = append(pt.stalled, p.key)
	}
}

func (pt *patchTest) hasDiffered() bool {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	return pt.tally.Differed > 0
}

// baseLimit returns the time after which the base is taken to hang on n functions: a few times what others
// have taken, or 0 for the default. An old hang under the default limit would cost a short run most of its time.
func (pt *patchTest) baseLimit(b *batch, n int) time.Duration {
	const slowIR = 4
	pt.mu.Lock()
	defer pt.mu.Unlock()
	var each float64
	switch own := pt.pipelines[b.pipeline]; {
	case b.file != nil || pt.tally.Functions == 0:
		return 0
	case own != nil:
		each = own.seconds / float64(max(1, own.functions))
	case b.Form == target.IR:
		each = slowIR * pt.searching.Seconds() / float64(pt.tally.Functions)
	default:
		each = pt.searching.Seconds() / float64(pt.tally.Functions)
	}
	return min(time.Second/2+time.Duration(2*float64(n)*each*float64(time.Second)), pt.schedule.batchTimeout()/4)
}

// trace finds the first pass to differ on as many trials as there is time for.
func (pt *patchTest) trace(ctx context.Context, c mir.Case, trials map[int]*trial) error {
	pt.mu.Lock()
	likely, inTime := pt.tally.Changed(), pt.tracing.Seconds() <= traceShare*pt.searching.Seconds()
	pt.mu.Unlock()
	set := slices.Sorted(maps.Keys(trials))
	switch {
	case len(backend.ParseCommand(c.Args).ListedPasses()) == 1: // that costs nothing
	case len(likely) == 0:
		set = set[:min(len(set), firstTraced)]
	case !inTime:
		return nil
	}
	start := time.Now()
	first, err := pt.pair.Trace(ctx, c, set, likely)
	for k, pass := range first {
		trials[k].firstToDiffer = pass
	}
	pt.mu.Lock()
	defer pt.mu.Unlock()
	pt.tracing += time.Since(start)
	return err
}

// keep is the inspector of a run against a base. It only keeps a failure with its trial.
func keep(_ context.Context, f failure) (check.Result, error) {
	f.failures = append(f.failures, f)
	return f.failed, nil
}

// blame names the pass at fault in each failure that only one build has. That takes a bisection for
// wrong code, so once a few in a row on one build agree, the rest of the batch is taken to agree too.
func (pt *patchTest) blame(ctx context.Context, trials []*trial) error {
	const enough = 3
	blamed := map[*llc][]string{}
	for _, t := range trials {
		if len(t.failures) != 1 || t.failures[0].failed.Failure != nil {
			continue
		}
		f := &t.failures[0]
		if passes := blamed[f.llc]; len(passes) >= enough && len(slices.Compact(slices.Clone(passes[len(passes)-enough:]))) == 1 {
			f.failed.Pass = passes[len(passes)-1]
			continue
		}
		result, err := f.blame(ctx)
		if err != nil {
			return err
		}
		if f.failed = result; !result.Verdict.Failed() {
			t.failures = nil
		}
		blamed[f.llc] = append(blamed[f.llc], result.Pass)
	}
	return nil
}

// learn counts a batch that has been judged. It returns the weight that its pipeline has now.
func (pt *patchTest) learn(b *batch, trials []*trial, spent time.Duration) (weight float64) {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	var firstToDiffer []string
	functions := 0
	for _, t := range trials {
		if t.differs || t.result.Verdict == verdict.Unchanged || t.result.Verdict.Failed() {
			functions++
		}
		pt.countFailures(t)
		if t.differs {
			firstToDiffer = append(firstToDiffer, t.firstToDiffer)
		}
		if t.differs && !t.mutant {
			pt.unrelated++
		}
	}
	pt.searching += spent
	pt.tally.Count(functions, firstToDiffer)
	if pt.pipelines[b.pipeline] == nil {
		pt.pipelines[b.pipeline] = new(differences)
	}
	own := pt.pipelines[b.pipeline]
	own.functions += functions
	own.add(b, trials, spent)
	if own.differed == 0 {
		return 1
	}
	if len(firstToDiffer) > 0 {
		pt.focus(b.pipeline)
	}
	best := 0.0
	for _, d := range pt.pipelines {
		best = max(best, d.rate())
	}
	return 1 + (maxWeight-1)*math.Sqrt(own.rate()/best)
}

func (pt *patchTest) countFailures(t *trial) {
	if t.differs && len(t.failures) == 0 && t.result.Verdict != verdict.OK {
		pt.tally.Unjudged++
	}
	family := triage.Family(t.result)
	switch {
	case len(t.hits) > 0, len(t.failures) == 2 && t.result.Failure != nil && triage.Family(t.failures[1].failed) == family:
		pt.tally.Family(family).Both++
	case len(t.failures) != 1:
	case t.failures[0].llc == pt.llcs.newest():
		pt.addSuspect(t.failures[0])
	case t.result.Failure == nil:
		pt.tally.Family(triage.Family(t.failures[0].failed)).OnlyBase++
	}
}

// focus gives most of the time to a pipeline in which the builds differ, and to those that list a pass
// which has changed. Of the minor targets, it takes only the pipeline's own.
func (pt *patchTest) focus(differing *pipeline) {
	changed := pt.tally.Changed()
	pt.schedule.focusOn(func(p *pipeline) float64 {
		lists := slices.ContainsFunc(p.Passes(), func(pass string) bool { return slices.Contains(changed, backend.CommonName(pass)) })
		if p == differing || lists && (!p.minor || p.target == differing.target) {
			return 1
		}
		return 0
	})
}

// advise gives a batch the functions on which the builds have differed.
func (pt *patchTest) advise(b *batch) {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	if d := pt.pipelines[b.pipeline]; d != nil && pt.plan.Feedback {
		b.favourites, b.imitating = d.favourites, d.imitating()
	}
}

// summary returns how the builds have differed so far.
func (pt *patchTest) summary() *corpus.Patch {
	pt.mu.Lock()
	defer pt.mu.Unlock()
	return pt.tally.Snapshot()
}
