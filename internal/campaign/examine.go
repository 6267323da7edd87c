package campaign

import (
	"context"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// An examiner does the part of triage that runs llc: it confirms, reduces and describes failures. It keeps no state.
type examiner struct {
	llcs  *llcSet
	clock *clock
}

// confirm checks that a failing case has valid live intervals, and that the file to be stored fails too.
// If so it returns the draft of a finding. If not, the result says why.
func (e examiner) confirm(ctx context.Context, f failure) (check.Result, *corpus.Suspect, error) {
	l, first := f.llc, f.failed
	c, err := l.LLC.Translate(ctx, f.reproducer)
	if err == nil { // llc may have been replaced as the batch started, and the finding must name the new one
		err = e.llcs.noticeRebuilds(ctx)
	}
	if err != nil {
		return first, nil, err
	}
	// llc has verified the input as it read it, but not its live intervals.
	if !isProgram(c) && f.pipeline.Form == target.Virtual {
		rejection, err := l.verifyIntervals(ctx, c)
		if err != nil {
			return first, nil, err
		}
		if rejection != nil {
			return check.Result{Name: first.Name, Verdict: verdict.Invalid, Reason: rejection.Title}, nil, nil
		}
	}

	draft, result := e.draft(l, c, first), first
	// A hang has been seen alone already, and would take as long again. So has wrong code from IR.
	if first.Verdict != verdict.Hang && (!isProgram(c) || first.Failure != nil) {
		if draft, result, err = e.rerun(ctx, l, render(c, first), first); err != nil {
			return first, nil, err
		}
		if !result.Verdict.Failed() {
			return check.Result{Name: first.Name, Verdict: verdict.Inconclusive, Reason: "a failure did not recur: " + first.Title}, nil, nil
		}
	}
	draft.Pipeline, draft.Stock, draft.Source, draft.OriginalInstructions = f.pipeline.key, f.pipeline.Stock, f.path, draft.Instructions
	draft.HiddenOptions = stillNeeded(f.options, c.Args)
	text := render(c, result)
	if err := e.compareLLCs(ctx, l, draft, text, text); err != nil {
		return first, nil, err
	}
	return result, &corpus.Suspect{Draft: *draft, Original: text, Text: text}, nil
}

// verifyIntervals returns how llc rejects the live intervals of a case's functions, or nil if they are well-formed.
func (l *llc) verifyIntervals(ctx context.Context, c mir.Case) (*backend.Failure, error) {
	c.Args = intervalArgs(c.Args)
	ran, err := l.LLC.Run(ctx, c, l.Limits)
	if err != nil || ran.Failure == nil {
		return nil, err
	}
	// Live intervals that fail on every function say nothing about this one.
	if broken, err := l.failsOnAnyFunction(ctx, c, ran.Failure); err != nil || broken {
		return nil, err
	}
	return ran.Failure, nil
}

// intervalArgs returns the arguments under which llc only computes and verifies live intervals.
func intervalArgs(args []string) []string {
	return backend.WithVerifiers(backend.WithPasses(args, "liveintervals"))
}

// failsOnAnyFunction reports whether the passes of c, and not llc's reading of a file, fail as in f on a function with no instructions.
func (l *llc) failsOnAnyFunction(ctx context.Context, c mir.Case, f *backend.Failure) (bool, error) {
	if f == nil || !f.Kind.Failed() {
		return false, nil
	}
	empty, err := mir.Parse("an empty function", "---\nname: f\nbody: |\n  bb.0:\n...\n")
	if err != nil {
		return false, err
	}
	args := backend.CommandOf(c).Args()
	ran, err := l.batch(ctx, mir.Case{File: empty, Args: args})
	if err != nil || ran[0].Failure == nil || ran[0].Failure.Family != f.Family {
		return false, err
	}
	read, err := l.batch(ctx, mir.Case{File: empty, Args: backend.WithPasses(args)})
	return err == nil && read[0].Failure == nil, err
}

// examine runs a test as a user would, from its text and its RUN line, and describes what it shows.
func (e examiner) examine(ctx context.Context, l *llc, text string) (*corpus.Finding, check.Result, error) {
	c, err := parse("the reproducer", text)
	if err != nil {
		return nil, check.Result{}, err
	}
	result, err := l.blame(ctx, c)
	if err != nil {
		return nil, result, err
	}
	return e.draft(l, c, result), result, nil
}

// rerun is examine for a test that has failed as in first. If it fails so again, the pass at fault is not looked for anew.
func (e examiner) rerun(ctx context.Context, l *llc, text string, first check.Result) (*corpus.Finding, check.Result, error) {
	c, err := parse("the reproducer", text)
	if err != nil || len(c.File.Funcs) != 1 {
		return e.examine(ctx, l, text)
	}
	start := time.Now()
	results, err := l.Case(ctx, c)
	if err != nil {
		return nil, first, err
	}
	e.clock.addLatency(time.Since(start))
	result := results[0]
	if result.Failure == nil && result.Verdict == first.Verdict && result.Title == first.Title {
		result.Pass = first.Pass
	}
	result, err = l.BlameFunc(ctx, c, 0, result)
	return e.draft(l, c, result), result, err
}

// draft describes a case's failure as a finding that has no ID yet.
func (e examiner) draft(l *llc, c mir.Case, result check.Result) *corpus.Finding {
	f := &corpus.Finding{
		Signature: cause.Signature(result), Family: triage.Family(result), Kind: result.Verdict, Pass: cause.RunPassName(c, result.Pass), Title: result.Title,
		Found: time.Now().UTC().Truncate(time.Second), Seconds: e.clock.seconds(),
		LLC: l.about(), Args: c.Args, Instructions: c.File.NumInstrs(), Reason: result.Reason,
		FlagOnly: result.Mismatch != nil && result.Mismatch.FlagOnly,
	}
	if isProgram(c) {
		describeProgram(f, c, result)
	} else {
		addEvidence(f, c, result)
	}
	return f
}

// A reduction gets turns of growing length, so that a slow one holds up no other. What it has after
// reduceTime counts as reduced. Both stretch for an llc that is slow to start.
const firstTurn, reduceTime = 3 * time.Second, 3 * time.Minute

// turn returns how long a task may run now, and whether that is its last turn.
func (e examiner) turn(t *task, exhaustive bool) (limit time.Duration, last bool) {
	spent, first, most := t.spent, max(firstTurn, 60*e.clock.latency()), max(reduceTime, 1000*e.clock.latency())
	if t.Draft.FromIR { // each step takes several processes
		first *= 3
	}
	limit = min(first+2*spent, most-spent)
	if exhaustive {
		limit = most // where a turn ends depends on the machine
	}
	if e.clock.limit > 0 {
		limit = min(limit, e.clock.limit-e.clock.elapsed())
	}
	return limit, spent+limit >= most
}

// shrink reduces a task's test for one turn, and returns the finding that the result shows, and its text.
// The finding is nil if this run's llc does not fail in the same way.
func (e examiner) shrink(ctx context.Context, t *task, exhaustive bool) (*corpus.Finding, string, error) {
	ctx = backend.WithMemo(ctx, t.memo)
	l := e.llcs.withPath(t.Draft.LLC.Path)
	c, err := parse(corpus.Reduced, t.Text)
	if err != nil {
		return nil, "", err
	}
	// The test may have been stored by someone else.
	if err := l.LLC.Vet(ctx, c); err != nil {
		return nil, "", err
	}
	// A candidate on which a verifier fails costs a process, and with wrong code many do.
	quick := (t.Draft.Kind == verdict.Miscompile || t.Draft.Kind == verdict.Lint) && !isProgram(c) && !t.careful
	if quick {
		c.Args = backend.WithoutVerifiers(c.Args)
	}
	limit, last := e.turn(t, exhaustive)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	text, err := l.reduceTest(limited, c, &t.Draft)
	finished := limited.Err() == nil || last
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case stopsRun(err):
		return nil, "", err
	case err != nil && !finished:
		return new(t.Draft), t.Text, nil
	case err != nil:
		return nil, "", err
	}
	f, text, err := e.describeReduced(ctx, l, &t.Suspect, text, finished)
	if err != nil || !quick || f != nil && !f.Reduced {
		return f, text, err
	}
	if same, err := l.keptItsBug(ctx, t.Original, text, f); same || err != nil {
		return f, text, err
	}
	t.careful, t.spent = true, 0
	return e.describeReduced(ctx, l, &t.Suspect, t.Original, false)
}

// keptItsBug reports whether a test that was reduced without verifiers, to the finding f, shows the bug of its original.
// One on which a verifier now fails may have slipped into a commoner bug, unless both need the same construct.
func (l *llc) keptItsBug(ctx context.Context, original, reduced string, f *corpus.Finding) (bool, error) {
	if f == nil {
		return false, nil
	}
	c, err := parse(corpus.Reduced, reduced)
	if err != nil {
		return false, err
	}
	ran, err := l.LLC.Run(ctx, mir.Case{File: c.File, Args: backend.WithVerifiers(c.Args)}, l.Limits)
	if err != nil || ran.Failure == nil {
		return err == nil, err
	}
	if c, err = parse(corpus.Original, original); err != nil {
		return false, err
	}
	return cause.Needs(ctx, &l.Checker, c, f.Trait)
}

// describeReduced returns the finding that a suspect's reduced test shows, and the text to store.
// The finding is nil if the test does not fail as the suspect did.
func (e examiner) describeReduced(ctx context.Context, l *llc, t *corpus.Suspect, text string, finished bool) (*corpus.Finding, string, error) {
	if t.Draft.Kind == verdict.Crash { // one that came by luck must not be taken from the memo
		ctx = backend.WithMemo(ctx, new(backend.Memo))
	}
	f, result, err := e.examine(ctx, l, text)
	if err != nil || result.Verdict != t.Draft.Kind || f.Kind != verdict.Miscompile && f.Family != t.Draft.Family {
		return nil, "", err
	}
	f.Found, f.Seconds, f.Reduced = t.Draft.Found, t.Draft.Seconds, finished
	f.Pipeline, f.Stock, f.Source, f.OriginalInstructions = t.Draft.Pipeline, t.Draft.Stock, t.Draft.Source, t.Draft.OriginalInstructions
	f.HiddenOptions = stillNeeded(t.Draft.HiddenOptions, f.Args)
	c, err := parse("the reduced test", text)
	if err != nil {
		return nil, "", err
	}
	if f.Kind != verdict.Miscompile {
		f.Signature = t.Draft.Signature // a shorter command may move a crash
	}
	if !finished {
		f.Others, f.Regression = t.Draft.Others, t.Draft.Regression
		return f, text, nil
	}
	f.Stock = f.Stock && len(f.HiddenOptions) == 0
	if isProgram(c) {
		text = render(c, result) // the reason has changed with the test
	}
	if err := cause.Assign(ctx, &l.Checker, f, c, result); err != nil {
		return nil, "", err
	}
	return f, text, e.compareLLCs(ctx, l, f, text, t.Original)
}

// compareLLCs runs a finding's test on the run's other llcs.
func (e examiner) compareLLCs(ctx context.Context, own *llc, f *corpus.Finding, reduced, original string) error {
	f.Regression = own == e.llcs.newest() && len(e.llcs.all) > 1
	for _, l := range e.llcs.all {
		if l == own {
			continue
		}
		there, err := l.replay(ctx, f, reduced, original, nil)
		if err != nil {
			return err
		}
		f.Others = append(f.Others, corpus.Outcome{LLC: l.about(), Verdict: there.Verdict})
		f.Regression = f.Regression && there.Status == Fixed
	}
	return nil
}

// parse reads a reproducer and its RUN line.
func parse(name, text string) (mir.Case, error) {
	c, err := cause.ReadTest(name, text)
	if err == nil {
		c.File.Head = "" // so that a memo knows the test, whatever its comments say
	}
	return c, err
}
