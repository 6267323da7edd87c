package backend

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// An Outcome is what became of one function of a batch.
type Outcome struct {
	// Output is the function after the passes. It is nil if llc failed on it, and if llc prints assembly.
	Output *mir.Func
	// Failure is nil if llc got through the function.
	Failure *Failure
	// NeedsBatch says that llc crashed on the function among others, and does not on it alone.
	// Batch then holds the functions of that run, as indexes in the case.
	NeedsBatch bool
	Batch      []int
}

// Batch runs c as it is and returns an outcome for each of its functions. The limits are for each process.
//
// If llc fails, the function at fault is set aside and the rest run again. A failure is Invalid only
// if llc does not read the function at all. A hang is confirmed on the function alone, and so is the
// first crash of each signature. Functions may share a name.
func (l *LLC) Batch(ctx context.Context, c mir.Case, lim Limits) ([]Outcome, error) {
	outcomes := make([]Outcome, len(c.File.Funcs))
	if err := l.Each(ctx, c, lim, func(i int, o Outcome) { outcomes[i] = o }); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// Each is [LLC.Batch] for a caller that need not hold all outputs at once. When llc has ended, it
// parses them one at a time and calls visit with each function's index and outcome.
func (l *LLC) Each(ctx context.Context, c mir.Case, lim Limits, visit func(i int, o Outcome)) error {
	b := &batch{llc: l, c: c, limits: lim}
	outcomes, err := b.run(ctx)
	for i, o := range outcomes {
		if o.Failure == nil && b.printed[i] != "" {
			o = parseOutput(c.File.Funcs[i].Name(), b.printed[i])
		}
		visit(i, o)
	}
	return err
}

// Printed is an [Outcome] whose output has not been parsed.
type Printed struct {
	Text    string
	Failure *Failure
}

// Patience says when to give up on the rest of a batch. The zero value never does.
type Patience struct {
	// Failures is how many are enough. So is one hang.
	Failures int
	// SkipHang saves the two more runs that it takes to find the function on which llc hangs.
	SkipHang bool
}

// Print is [LLC.Batch] for a caller that only compares outputs. The functions that it has given up on
// have neither a text nor a failure.
func (l *LLC) Print(ctx context.Context, c mir.Case, lim Limits, patience Patience) ([]Printed, error) {
	b := &batch{llc: l, c: c, limits: lim, patience: patience}
	outcomes, err := b.run(ctx)
	printed := make([]Printed, len(outcomes))
	for i, o := range outcomes {
		if printed[i].Failure = o.Failure; o.Failure == nil {
			printed[i].Text = b.printed[i]
		}
	}
	return printed, err
}

// Rejects reports for each function of c whether l, after translation, refuses to read it or
// crashes in trying. Of c.Args only the target counts. The answer is cached on disk.
func (l *LLC) Rejects(ctx context.Context, c mir.Case) ([]bool, error) {
	c, err := l.Translate(ctx, mir.Case{File: c.File, Args: WithPasses(CommandOf(c).TargetOptions().Args())})
	if err != nil {
		return nil, err
	}
	current, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	question := "rejects " + digest(strings.Join(c.Args, "\x00")+"\x00"+c.File.String())
	rejects, err := ask(current.cache, question, func() ([]bool, bool, error) {
		b := &batch{llc: l, c: c, readOnly: true}
		outcomes, err := b.run(ctx)
		rejects := make([]bool, len(outcomes))
		for i, o := range outcomes {
			rejects[i] = o.Failure != nil && !o.NeedsBatch
		}
		// If llc read nothing at all, a wrapper may be broken for the moment, so the answer is not kept.
		return rejects, slices.Contains(rejects, false), err
	})
	return slices.Clone(rejects), err
}

// A batch is the state of one call of Batch. Functions are known by their index in the case.
//
// llc reads all functions, then runs the passes on one after another, and prints only at the end.
// So a failure at the k-th costs the reading of all and the running of k, and yields no output.
// The first k are put off to one last process, which is unlikely to fail, and the rest go on in
// windows sized by how often failures come.
type batch struct {
	llc      *LLC
	c        mir.Case
	limits   Limits
	readOnly bool // no pass runs and no output is wanted
	patience Patience
	hung     bool // llc has hung, and nobody asks where

	outcomes  []Outcome       // without their output
	printed   []string        // each function's document in llc's output
	trace     bool            // llc has died without naming the function
	confirmed map[string]bool // the signatures of crashes that have recurred alone
	baseline  *attempt        // the run with no functions, once it has been needed
}

// Window returns the best number of functions for one llc process, if llc fails on this share of them.
// Starting llc costs as much as some 70 functions, and a failure wastes about 70% of a process's other work.
func Window(failureRate float64) int {
	const fewest = 64
	return max(fewest, int(10/math.Sqrt(max(failureRate, 1e-12))))
}

func (b *batch) run(ctx context.Context) ([]Outcome, error) {
	b.outcomes, b.printed = make([]Outcome, len(b.c.File.Funcs)), make([]string, len(b.c.File.Funcs))
	b.confirmed = map[string]bool{}
	// Each round takes the next function of every name.
	var rounds [][]int
	seen := make(map[string]int, len(b.outcomes))
	for i, f := range b.c.File.Funcs {
		name := f.Name()
		if seen[name] == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[seen[name]] = append(rounds[seen[name]], i)
		seen[name]++
	}
	for _, round := range rounds {
		if err := b.runAll(ctx, round); err != nil {
			return nil, err
		}
	}
	return b.outcomes, nil
}

// runAll gives each of these functions its outcome.
func (b *batch) runAll(ctx context.Context, todo []int) error {
	window := len(todo)
	var passed []int // these ran before a failure, and only lack their output
	for tried, failed := 0, 0; len(todo)+len(passed) > 0 && !b.givesUp(); {
		n := min(window, len(todo))
		set, rest := todo[:n:n], todo[n:]
		if len(rest) == 0 && n*failed <= tried/2 { // so few are left that a failure among them is unlikely
			set, passed = slices.Sorted(slices.Values(slices.Concat(passed, set))), nil
		}
		ran, unrun, err := b.step(ctx, set)
		if err != nil {
			return err
		}
		passed, todo = append(passed, ran...), slices.Concat(unrun, rest)
		if tried += len(set) - len(unrun); len(ran)+len(unrun) > 0 {
			failed++
		}
		window = Window(float64(failed) / float64(max(1, tried)))
	}
	return nil
}

func (b *batch) givesUp() bool {
	if b.hung || b.patience.Failures == 0 {
		return b.hung
	}
	failures := 0
	for _, o := range b.outcomes {
		if f := o.Failure; f != nil && f.Kind == verdict.Hang {
			return true
		} else if f != nil && f.Kind.Failed() {
			failures++
		}
	}
	return failures >= b.patience.Failures
}

// step runs a set of functions and gives at least one its outcome. Of the others it returns those
// that got through the passes, and those that did not get as far.
func (b *batch) step(ctx context.Context, set []int) (ran, unrun []int, err error) {
	a, err := b.attempt(ctx, set)
	if err != nil {
		return nil, nil, err
	}
	if b.hung {
		return nil, nil, nil
	}
	if len(a.failures) == 0 {
		b.readOutput(set, a.output)
		return nil, nil, nil
	}
	last := a.failures[len(a.failures)-1]
	if last.usage {
		b.failAll(set, last)
		return nil, nil, nil
	}
	blamed := make([]bool, len(set))
	for _, f := range a.failures {
		if k := b.blame(a, f); k >= 0 && !blamed[k] {
			blamed[k] = true
			if err := b.record(ctx, a, k, f); err != nil {
				return nil, nil, err
			}
		}
	}
	if !slices.Contains(blamed, true) {
		return nil, nil, b.bisect(ctx, set, last)
	}
	stop := b.blame(a, last)
	if last.survived && a.finished {
		stop = len(set)
	}
	for k, i := range set {
		switch {
		case blamed[k]:
		case k < stop && b.readOnly:
		case k < stop && last.started:
			ran = append(ran, i)
		default:
			unrun = append(unrun, i)
		}
	}
	return ran, unrun, nil
}

// An attempt is one process on a set of functions.
type attempt struct {
	set      []int
	input    []byte
	output   string
	finished bool // llc went on to the end, and failures are all that there were
	failures []*Failure
}

// attempt runs a set of functions, a second time with a trace if llc does not say where it failed.
func (b *batch) attempt(ctx context.Context, set []int) (*attempt, error) {
	a := &attempt{set: set, input: Subset(b.c.File, set).Bytes()}
	j := job{args: b.c.Args, input: a.input, lang: MIR, limits: b.limits}
	for j.trace = b.trace; ; j.trace = true {
		e, err := b.llc.run(ctx, j)
		if err != nil {
			return nil, err
		}
		if b.patience.SkipHang && e.over != "" {
			b.hung = true
			return a, nil
		}
		a.output, a.finished = e.stdout, !e.died()
		if j.trace {
			a.failures = diagnoseTraced(e)
			break
		}
		f := diagnose(e)
		if f == nil {
			break
		}
		if f.Discard {
			if a.failures = namedDiscards(e); a.failures != nil {
				break
			}
		}
		a.failures, a.finished = []*Failure{f}, false
		placed := f.Kind == verdict.Invalid || f.Func != "" && f.hasPass(j.args) && !f.survived
		if placed || b.readOnly || !canTrace(j.args) || len(set) == 1 && (f.Discard || f.Kind == verdict.Hang) {
			break
		}
		b.trace = !f.survived // it will not name the function next time either
	}
	for _, f := range a.failures {
		if err := b.llc.finish(ctx, f, j); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// blame returns the place in the attempt's set of the function that f is about, or -1.
func (b *batch) blame(a *attempt, f *Failure) int {
	if len(a.set) == 1 {
		return 0
	}
	if f.Func != "" {
		return slices.IndexFunc(a.set, func(i int) bool { return b.c.File.Funcs[i].Name() == f.Func })
	}
	if f.Line <= 1 { // llc says 1 of a place within a quoted string
		return -1
	}
	_, later := splitAtLine(a.input, f.Line)
	return max(-1, len(a.set)-1-bytes.Count(later, documentStart))
}

var documentStart = []byte("\n---")

// splitAtLine splits a text at the end of a line, before its newline.
func splitAtLine(text []byte, line int) (before, after []byte) {
	end := 0
	for l := range bytes.Lines(text) {
		end += len(l)
		if line--; line == 0 {
			return text[:end-1], text[end-1:]
		}
	}
	return text, nil
}

// sourceLine returns the line in f's own file of a line in llc's input: that of the instruction
// there, else that of f.
func sourceLine(f *mir.Func, input []byte, line int) int {
	before, _ := splitAtLine(input, line)
	if f.Line == 0 {
		return 0
	}
	// f's document up to that line ends with the instruction.
	part, err := mir.Parse("", string(before[bytes.LastIndex(before, documentStart)+1:]))
	if err != nil || len(part.Funcs) != 1 {
		return f.Line
	}
	instrs := slices.Collect(f.Instrs)
	if n := part.NumInstrs(); n > 0 && n <= len(instrs) && instrs[n-1].Line > 0 {
		return instrs[n-1].Line
	}
	return f.Line
}

// record gives the k-th function of an attempt its outcome, after f was blamed on it.
func (b *batch) record(ctx context.Context, a *attempt, k int, f *Failure) error {
	set, i := a.set, a.set[k]
	doubtful := f.Kind == verdict.Hang || f.Kind == verdict.Crash && !b.confirmed[f.Signature]
	if doubtful && len(set) > 1 {
		if _, _, err := b.step(ctx, []int{i}); err != nil {
			return err
		}
		switch alone := b.outcomes[i].Failure; {
		case alone != nil:
			b.confirmed[f.Signature] = alone.Signature == f.Signature
		case f.Kind == verdict.Crash:
			f.Func = b.c.File.Funcs[i].Name()
			b.outcomes[i] = Outcome{Failure: f, NeedsBatch: true, Batch: set}
		}
		return nil
	}
	if f.Kind.Failed() && !f.started {
		if err := b.checkReadable(ctx, i, f); err != nil {
			return err
		}
	}
	function := b.c.File.Funcs[i]
	if f.Func = function.Name(); f.Line > 0 {
		f.Line = sourceLine(function, a.input, f.Line)
	}
	b.outcomes[i] = Outcome{Failure: f}
	return nil
}

// checkReadable makes f Invalid if it shows no sign of a pass, and llc fails on function i with no pass too.
func (b *batch) checkReadable(ctx context.Context, i int, f *Failure) error {
	if !b.readOnly {
		e, err := b.llc.run(ctx, job{args: WithPasses(b.c.Args), input: Subset(b.c.File, []int{i}).Bytes(), lang: MIR, limits: b.limits})
		if err != nil || e.ok() {
			return err
		}
	}
	f.Title = "llc fails as it reads the function: " + f.Title
	f.Kind, f.Pass = verdict.Invalid, ""
	f.sign()
	return nil
}

// bisect runs each half of a set of functions whose failure names none of them.
func (b *batch) bisect(ctx context.Context, set []int, f *Failure) error {
	// The fault may lie in the command or the IR section, and then every half fails.
	if b.baseline == nil {
		var err error
		if b.baseline, err = b.attempt(ctx, nil); err != nil {
			return err
		}
	}
	if base := b.baseline.failures; len(base) > 0 && base[0].Signature == f.Signature {
		b.failAll(set, f)
		return nil
	}
	for half := range slices.Chunk(set, (len(set)+1)/2) {
		if err := b.runAll(ctx, half); err != nil {
			return err
		}
	}
	vanished := !slices.ContainsFunc(set, func(i int) bool { return b.outcomes[i].Failure != nil })
	if vanished && f.Kind.Failed() && f.Kind != verdict.Hang {
		b.outcomes[set[len(set)-1]] = Outcome{Failure: f, NeedsBatch: true, Batch: set}
	}
	return nil
}

func (b *batch) failAll(set []int, f *Failure) {
	for _, i := range set {
		own := *f
		b.outcomes[i] = Outcome{Failure: &own}
	}
}
