package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A Range is the part of llc's pipeline that a verdict covers.
type Range struct {
	// After is the pass whose output was taken to be right. It is "" if the verdict starts at the IR, as
	// instruction selection receives it.
	After string
	// Through is the last pass that was judged. Final says that nothing but emission follows it.
	Through string
	Final   bool
}

func (r Range) String() string {
	from, to := "from the IR", "through "+r.Through
	if r.After != "" {
		from = "from after " + r.After
	}
	if r.Final {
		to = "to the final code"
	}
	return from + " " + to
}

// ProgramOptions say what [Checker.Program] is to judge. The zero value is the whole backend.
type ProgramOptions struct {
	// Passes, unless it is empty, are the only passes that count.
	Passes []string
	// Unchecked asks for Result.Unchecked, which costs one more compilation.
	Unchecked bool
	// Jobs is how many functions are judged at once. The results are the same for any number.
	Jobs int
	// Progress, unless it is nil, is called as each function starts.
	Progress func(name string, done, total int)
}

// Program compiles the IR of a case, whose File has nothing else, with llc's own pipeline, and judges each
// function from its first MIR to its last. For wrong code it finds the first pass whose output is
// wrong, always against the first MIR, since the verdicts of single passes do not add up to one of the whole.
func (ck *Checker) Program(ctx context.Context, c mir.Case, opts ProgramOptions) ([]Result, error) {
	translated, err := ck.LLC.Translate(ctx, mir.Case{File: &mir.File{IR: c.File.IR}, Args: c.Args})
	if err != nil {
		return nil, err
	}
	p := &program{compilation: compilation{ck: ck, c: mir.Case{File: c.File, Args: translated.Args}, dumps: map[int]*dump{}}, opts: opts}
	whole, err := ck.LLC.RunText(ctx, []byte(c.File.IR), backend.IR, p.c.Args, ck.Limits)
	if err != nil {
		return nil, err
	}
	failure := whole.Failure
	var results []Result
	if failure == nil || failure.Kind != verdict.Invalid {
		if results, err = p.judgeAll(ctx, failure != nil); err != nil {
			return nil, err
		}
	}
	if failure != nil {
		return withFailure(results, failure), nil
	}
	if len(results) == 0 {
		results = []Result{{Verdict: verdict.Inconclusive, Reason: "llc did not fail, and ran no machine pass on a function"}}
	}
	return results, nil
}

// withFailure adds to the results of a compilation that llc did not finish. Wrong code from an earlier
// pass comes first, and may be why llc fails.
func withFailure(results []Result, failure *backend.Failure) []Result {
	for i := range results {
		if r := &results[i]; r.Verdict == verdict.OK {
			r.Verdict, r.Reason = verdict.Inconclusive, "llc failed on another function before the end of its pipeline"
		}
	}
	r := failed(failure.Func, backend.Outcome{Failure: failure})
	switch i := slices.IndexFunc(results, func(r Result) bool { return r.Name == failure.Func }); {
	case i < 0:
		results = append(results, r)
	case !results[i].Verdict.Failed():
		results[i] = r
	}
	return results
}

// A program is one call of Checker.Program.
type program struct {
	compilation
	opts   ProgramOptions
	target *target.Target
	oracle oracle.Options
	// The dumps that most verdicts need, and how many passes have run before each. Meaning may be nil.
	meaning, first, last       *dump
	meaningAt, firstAt, lastAt int
	final                      bool
}

// A start is the MIR that a function's later forms are held to.
type start struct {
	f  *mir.Func
	at int // how many passes have run
	// after is the name of the last of them, or "" for the IR's meaning.
	after string
}

func (p *program) judgeAll(ctx context.Context, crashes bool) (results []Result, err error) {
	if err := p.prepare(ctx, crashes); err != nil || p.first == nil {
		return nil, err
	}
	var unsure []string
	for _, v := range p.compareAll(ctx) {
		r, err := v.Result, error(nil)
		if len(p.opts.Passes) > 0 {
			r, err = p.judgeNamed(ctx, v.from.f)
		} else if r.Verdict.Failed() {
			r, err = p.blame(ctx, v.from, r)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		r.Output = nil
		if r.Mismatch != nil && r.Mismatch.Before != nil {
			r.Mismatch.Before = r.Mismatch.Before.Clone()
			r.Mismatch.Before.Line = 0 // it is no line of the user's file
		}
		results = append(results, r)
		if r.Verdict == verdict.Inconclusive && p.opts.Unchecked && r.Unchecked == nil {
			unsure = append(unsure, r.Name)
		}
	}
	changers, err := p.changers(ctx, unsure, p.firstAt, p.lastAt)
	for i := range results {
		if passes := changers[results[i].Name]; passes != nil {
			results[i].Unchecked = passes
		}
	}
	return results, err
}

// prepare gets the dumps that most verdicts need. It leaves first nil if llc does not get through selection.
func (p *program) prepare(ctx context.Context, crashes bool) (err error) {
	if p.passes, err = p.ck.LLC.Passes(ctx, p.c); err != nil {
		return err
	}
	p.meaningAt, p.firstAt = p.through("irtranslator"), p.through("finalize-isel")
	if p.firstAt == 0 {
		p.firstAt = p.meaningAt
	}
	if p.firstAt == 0 {
		return nil
	}
	if p.first, err = p.after(ctx, p.firstAt); p.first == nil {
		return err
	}
	if p.lastAt, p.last, err = p.latest(ctx, p.firstAt, crashes); err != nil {
		return err
	}
	p.last = cmp.Or(p.last, p.first)
	p.final = !crashes && !backend.ParseCommand(p.c.Args).Has("stop-before", "stop-after")
	// With no triple, llc has chosen the host's, and says so in what it prints.
	printed := mir.Case{File: p.first.file, Args: p.c.Args}
	p.target, p.oracle = p.ck.targetOf(printed), OptionsFor(printed).WithOutput(p.first.file, p.last.file)
	p.oracle.Passes = oracle.Rewriting
	if p.target != nil && slices.ContainsFunc(p.first.file.Funcs, func(f *mir.Func) bool { return !p.hasThreads(f) || len(f.Blocks) == 1 }) {
		p.meaning, err = p.generic(ctx)
	}
	return err
}

// starts returns what a function may be held to, earliest first.
func (p *program) starts(f *mir.Func) []start {
	starts := []start{{f, p.firstAt, p.name(p.firstAt - 1)}}
	if p.meaning == nil {
		return starts
	}
	if generic := p.meaning.funcs[f.Name()]; generic != nil && generic.Get("failedISel") != "true" && len(generic.Blocks) > 0 &&
		(!p.hasThreads(f) || isPlain(generic)) && !mayPassWideOnStack(generic) {
		return append([]start{{generic, p.meaningAt, ""}}, starts...)
	}
	return starts
}

func (p *program) hasThreads(f *mir.Func) bool {
	return p.target.ABI(target.Context{Func: f}).Mask != nil
}

// isPlain reports whether a GPU's function means to each thread what its generic MIR says. It must have no
// branch, on which threads could part, and only integer arithmetic and flat or global memory.
func isPlain(generic *mir.Func) bool {
	return len(generic.Blocks) == 1 && !slices.ContainsFunc(generic.Blocks[0].Instrs, func(in *mir.Instr) bool {
		has := func(part string) bool { return strings.Contains(in.Opcode, part) }
		isFloat := strings.HasPrefix(in.Opcode, "G_F") && !has("FREEZE") && !has("FSH") || has("TOFP")
		// A GPU divides integers with approximate floating point.
		return isFloat || slices.ContainsFunc([]string{"DIV", "REM", "INTRINSIC", "GLOBAL_VALUE", "ADDRSPACE"}, has) ||
			slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
				return o.Kind == mir.RegMask || strings.Contains(o.Type, "p") && o.Type != "p0" && o.Type != "p1"
			})
	})
}

// endToEnd judges a function's last MIR against the earliest start that gives an answer.
func (p *program) endToEnd(f *mir.Func) (v judged) {
	for _, from := range p.starts(f) {
		v = (judged{p.compare(from, p.last, p.lastAt), from})
		if v.Verdict != verdict.Inconclusive {
			break
		}
	}
	if v.Verdict == verdict.OK && p.final && !v.Range.Final {
		v.Verdict, v.Reason, v.Unchecked = verdict.Inconclusive, "llc cannot print the code after "+v.Range.Through, p.passes[p.lastAt:p.emission()]
	}
	return v
}

// A judged is the verdict on a function's last MIR, and what that was held to.
type judged struct {
	Result
	from start
}

// compareAll is endToEnd for each function. Under ProgramOptions.Passes it only lists the functions.
func (p *program) compareAll(ctx context.Context) []judged {
	funcs := p.first.file.Funcs
	verdicts := make([]judged, len(funcs))
	var group errgroup.Group
	group.SetLimit(max(1, p.opts.Jobs))
	for i, f := range funcs {
		verdicts[i].from.f = f
		if len(p.opts.Passes) > 0 || ctx.Err() != nil {
			continue
		}
		group.Go(func() error {
			verdicts[i] = p.endToEnd(f)
			return nil
		})
		if p.opts.Progress != nil {
			p.opts.Progress(f.Name(), i, len(funcs))
		}
	}
	_ = group.Wait() // none fails
	return verdicts
}

// compare judges a function in the dump after k passes against a start.
func (p *program) compare(from start, d *dump, k int) Result {
	opts := p.oracle
	prologue := p.through("prologepilog")
	opts.Final, opts.InsertsPrologue = p.final && k == p.lastAt, prologue > 0 && k >= prologue
	r := compare(p.target, from.f, d.funcs[from.f.Name()], opts, false)
	r.Range = Range{After: from.after, Through: p.name(k - 1), Final: opts.Final && k >= p.emission()}
	return r
}

// blame finds the first pass whose output fails as the last dump does.
func (p *program) blame(ctx context.Context, from start, last Result) (Result, error) {
	// A killed or dead flag may be wrong and do no harm. So it counts only if it is still wrong when
	// the pass runs that does the harm.
	fails := func(r Result) bool { return r.Verdict == last.Verdict && (r.Mismatch != nil || r.Title == last.Title) }
	harms := func(r Result) bool { return fails(r) && (r.Mismatch == nil || !r.Mismatch.FlagOnly) }
	good, bad, r, err := p.bisect(ctx, from, p.lastAt, last, harms)
	if d, _ := p.after(ctx, good); err == nil && d != nil && good > from.at {
		if earlier := p.compare(from, d, good); fails(earlier) {
			good, bad, r, err = p.bisect(ctx, from, good, earlier, fails)
		}
	}
	if err != nil {
		return r, err
	}
	return p.accuse(ctx, r, good, bad)
}

// bisect returns the last place that is not known to be wrong, and the first that is, with its result.
func (p *program) bisect(ctx context.Context, from start, bad int, r Result, wrong func(Result) bool) (int, int, Result, error) {
	good := from.at
	// A function that SelectionDAG selects has no MIR before that, and one that GlobalISel gave up on has none of use.
	lowest := good + 1
	if from.after == "" && (p.meaningAt == 0 || p.first.funcs[from.f.Name()].Get("failedISel") == "true") {
		lowest = p.firstAt
	}
	var places []int
	for k := lowest; k < bad; k++ {
		places = append(places, k)
	}
	for len(places) > 0 {
		i := len(places) / 2
		d, err := p.after(ctx, places[i])
		if err != nil {
			return good, bad, r, err
		}
		var at Result
		if d != nil {
			at = p.compare(from, d, places[i])
		}
		switch {
		case wrong(at):
			bad, r, places = places[i], at, places[:i]
		case d == nil, at.Verdict == verdict.Inconclusive && len(places) <= maxSkipped:
			places = slices.Delete(places, i, i+1)
		default:
			good, places = places[i], places[i+1:]
		}
	}
	return good, bad, r, nil
}

// maxSkipped is how narrow a bisection must be for it to look on both sides of a dump that cannot be judged.
const maxSkipped = 8

// accuse names in r the pass that made the dump after bad passes, from that after good ones.
func (p *program) accuse(ctx context.Context, r Result, good, bad int) (Result, error) {
	r.Pass = p.name(bad - 1)
	if good < p.firstAt && bad == p.firstAt && r.Range.After == "" && (good == 0 || p.first.funcs[r.Name].Get("failedISel") == "true") {
		r.Pass = p.selector()
		r.Reason += "; the expected value is that of GlobalISel's translation of the IR, so the fault may be irtranslator's"
	} else if before, err := p.after(ctx, bad-1); err != nil {
		return r, err
	} else if before != nil && before.funcs[r.Name] != nil {
		r.Reason += "; llc " + before.stop + " prints the pass's input"
		if r.Mismatch != nil {
			r.Culprit = culprit(before.funcs[r.Name], r.Output, r.Mismatch.Trail)
			r.Source = cmp.Or(sourceOf(p.oracle.Module, r.Culprit), r.Source)
		}
	}
	r.Signature = string(r.Verdict) + ": " + backend.CommonName(r.Pass) + ": " + r.Title
	return r, nil
}

// selector returns the name of SelectionDAG's pass.
func (p *program) selector() string {
	for k := range p.firstAt - 1 {
		if name := p.name(k); strings.HasSuffix(name, "isel") {
			return name
		}
	}
	return "isel"
}

// judgeNamed gives the verdict on the passes that the options name. One is at fault if its output is wrong and
// its input is not, and right if its output is right or does what its input does.
func (p *program) judgeNamed(ctx context.Context, f *mir.Func) (Result, error) {
	from := p.starts(f)[len(p.starts(f))-1]
	total := Result{Name: f.Name(), Verdict: verdict.Inconclusive, Reason: "llc runs none of these passes after instruction selection"}
	for k := p.firstAt; k < p.lastAt; k++ {
		if !slices.ContainsFunc(p.opts.Passes, func(name string) bool { return backend.CommonName(name) == backend.CommonName(p.name(k)) }) {
			continue
		}
		before, errBefore := p.after(ctx, k)
		after, errAfter := p.after(ctx, k+1)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return total, err
		}
		r := Result{Name: f.Name(), Verdict: verdict.Inconclusive, Reason: "llc cannot stop there"}
		if before != nil && after != nil && before.funcs[f.Name()] != nil {
			r = p.compare(from, after, k+1)
			if r.Verdict.Failed() && !p.compare(from, before, k).Verdict.Failed() {
				return p.accuse(ctx, r, k, k+1)
			} else if r.Verdict != verdict.OK {
				r = p.compare(start{before.funcs[f.Name()], k, p.name(k - 1)}, after, k+1)
			}
		}
		switch {
		case r.Verdict == verdict.OK && total.Unchecked == nil:
			total = r
		case r.Verdict != verdict.OK:
			if r.Verdict.Failed() {
				r.Reason = "the output differs from the input, but perhaps only in what was undefined from the start"
			}
			total = Result{Name: f.Name(), Verdict: verdict.Inconclusive, Reason: "in " + p.name(k) + ", " + r.Reason, Unchecked: append(total.Unchecked, p.name(k))}
		}
	}
	return total, nil
}
