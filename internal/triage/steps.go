package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// Steps is what CheckIR found in a module.
type Steps struct {
	// Results has a verdict for each function: its first failure, else Inconclusive if any pass that
	// changed it could not be judged.
	Results []check.Result
	// Passes are the machine passes that llc runs, and Checked those whose output was compared with their input.
	Passes, Checked []string
}

// CheckIR compiles the IR of a case, whose File has nothing else, and compares each function before
// and after each supported pass, or each of those named. Both sides come from llc's own pipeline,
// stopped there, so a pass has the analyses and the state that it has in a real compilation.
func CheckIR(ctx context.Context, ck *check.Checker, c mir.Case, named []string) (Steps, error) {
	translated, err := ck.LLC.Translate(ctx, mir.Case{File: &mir.File{IR: c.File.IR}, Args: c.Args})
	if err != nil {
		return Steps{}, err
	}
	w := &stepper{ck: ck, c: translated, byName: map[string]*progress{}, at: -1}
	whole, err := ck.LLC.RunText(ctx, []byte(c.File.IR), backend.IR, w.c.Args, ck.Limits)
	if err != nil {
		return Steps{}, err
	}
	if f := whole.Failure; f == nil || f.Kind != verdict.Invalid {
		if err := w.walk(ctx, named); err != nil {
			return Steps{}, err
		}
	}
	// Wrong code from an earlier pass comes first, and may be why llc fails.
	if f := whole.Failure; f != nil {
		if p := w.progressOf(f.Func); !p.result.Verdict.Failed() {
			p.result = resultOf(f)
		}
	}
	for _, p := range w.functions {
		w.Results = append(w.Results, p.verdict(whole.Failure != nil))
	}
	if len(w.Results) == 0 {
		w.Results = []check.Result{{Verdict: verdict.Inconclusive, Reason: "llc did not fail, and ran no supported machine pass on a function"}}
	}
	return w.Steps, nil
}

// A stepper is one call of CheckIR.
type stepper struct {
	Steps
	ck *check.Checker
	c  mir.Case

	functions []*progress
	byName    map[string]*progress
	// last is the module after the first at passes, since one pass's output is often the next one's input.
	last *mir.File
	at   int
}

// progress is what is known of one function so far.
type progress struct {
	// result is the first failure, else the first that is inconclusive, else the latest.
	result check.Result
	// changes counts the passes that changed it, and ok those of them that were found right.
	changes, ok int
}

func (w *stepper) progressOf(name string) *progress {
	if w.byName[name] == nil {
		w.byName[name] = &progress{result: check.Result{Name: name}}
		w.functions = append(w.functions, w.byName[name])
	}
	return w.byName[name]
}

// supported returns the passes that the target's pipelines run, or any target's if it has no tables.
func supported(t *target.Target) []string {
	names := []string{"regallocbasic", "stack-slot-coloring"} // which only ranges and options reach
	for _, other := range target.All() {
		for i := 0; i < len(other.Pipelines) && (t == nil || t == other); i++ {
			names = append(names, strings.Split(target.Flag(other.Pipelines[i].Args, "run-pass"), ",")...)
		}
	}
	return names
}

// walk checks the passes in turn, for as long as llc gets through them.
func (w *stepper) walk(ctx context.Context, named []string) (err error) {
	if w.Passes, err = w.ck.LLC.Passes(ctx, w.c); err != nil {
		return err
	}
	t := target.Of(w.c)
	if len(named) == 0 {
		named = supported(t)
	}
	for k, pass := range w.Passes {
		name, _, _ := strings.Cut(pass, ",")
		if !slices.ContainsFunc(named, func(other string) bool { return backend.CommonName(other) == backend.CommonName(name) }) {
			continue
		}
		stop, err := w.ck.LLC.Prefix(ctx, w.c, k)
		next, nextErr := w.ck.LLC.Prefix(ctx, w.c, k+1)
		if err != nil || nextErr != nil {
			continue // llc cannot stop there
		}
		before, err := w.after(ctx, k, stop)
		if before == nil {
			return err
		}
		// With no triple, llc has chosen the host's, and says so in what it prints.
		if t = cmp.Or(t, target.Of(mir.Case{File: before, Args: w.c.Args})); t == nil {
			for _, f := range before.Funcs {
				w.progressOf(f.Name()).result = check.Compare(nil, f, nil, oracle.Options{})
			}
			return nil
		}
		after, err := w.after(ctx, k+1, next)
		if after == nil {
			return err
		}
		w.compare(t, name, stop[len(stop)-1], before, after)
		w.Checked = append(w.Checked, pass)
	}
	return ctx.Err()
}

// after returns the module after k passes, which args run, or nil if llc fails on the way.
func (w *stepper) after(ctx context.Context, k int, args []string) (*mir.File, error) {
	if k != w.at {
		run, err := w.ck.LLC.RunText(ctx, []byte(w.c.File.IR), backend.IR, args, w.ck.Limits)
		if err != nil || run.Failure != nil {
			return nil, err
		}
		if w.last, err = mir.Parse("llc's output", string(run.Output)); err != nil {
			return nil, err
		}
		w.at = k
	}
	return w.last, nil
}

// compare judges what a pass did to each function. Stop is the option that makes llc print its input.
func (w *stepper) compare(t *target.Target, pass, stop string, before, after *mir.File) {
	outputs := map[string]*mir.Func{}
	for _, f := range after.Funcs {
		outputs[f.Name()] = f
	}
	opts := oracle.OptionsFor(backend.WithPasses(w.c.Args, backend.CommonName(pass)))
	for _, f := range before.Funcs {
		p, output := w.progressOf(f.Name()), outputs[f.Name()]
		changed := output == nil || output.String() != f.String()
		if p.result.Verdict.Failed() || !changed && p.result.Verdict != "" {
			continue
		}
		r := check.Compare(t, f, output, opts)
		r.Output = nil
		switch {
		case !changed && r.Verdict.Failed():
			r.Reason = "before " + pass + ": " + r.Reason
		case r.Verdict.Failed():
			r.Pass, r.Reason = pass, r.Reason+"; llc "+stop+" prints the pass's input"
			r.Signature = string(r.Verdict) + ": " + pass + ": " + r.Title
			if m := r.Mismatch; m != nil && m.Before != nil {
				m.Before.Line = 0 // it is no line of the user's file
			}
		case r.Verdict == verdict.Inconclusive && changed:
			r.Reason = "in " + pass + ", " + r.Reason
		}
		if r.Verdict.Failed() || p.ok == p.changes {
			p.result = r
		}
		if changed {
			if p.changes++; r.Verdict == verdict.OK {
				p.ok++
			}
		}
	}
}

// verdict sums up a function. Stopped says that llc failed, perhaps on another.
func (p *progress) verdict(stopped bool) check.Result {
	r := p.result
	switch {
	case r.Verdict == verdict.OK && stopped:
		r.Verdict, r.Reason = verdict.Inconclusive, "llc failed on another function before the end of its pipeline"
	case r.Verdict == verdict.Inconclusive && r.Failure == nil && p.changes > 0:
		r.Reason += fmt.Sprintf("; ok in %d of the %d passes that change it", p.ok, p.changes)
	}
	return r
}
