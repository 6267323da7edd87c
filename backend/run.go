package backend

import (
	"context"
	"strings"
	"time"

	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A Language is what llc's input is written in.
type Language string

// The languages.
const (
	MIR Language = "mir"
	IR  Language = "ir"
)

// A Result is what one llc process did.
type Result struct {
	Output []byte
	// Stderr is what it printed, less the middle of a very long text.
	Stderr string
	// Failure is nil if it ended well.
	Failure *Failure
	CPU     time.Duration
}

// Run runs c as it is, in one process. The error is for an llc that cannot be started and for the end of ctx.
//
// If llc dies without naming its pass, as llc 7 does, Run asks it in a second process.
func (l *LLC) Run(ctx context.Context, c mir.Case, lim Limits) (Result, error) {
	return l.RunText(ctx, c.File.Bytes(), MIR, c.Args, lim)
}

// RunText is [LLC.Run] for a text.
func (l *LLC) RunText(ctx context.Context, input []byte, lang Language, args []string, lim Limits) (Result, error) {
	j := job{args: args, input: input, lang: lang, limits: lim}
	e, err := l.run(ctx, j)
	if err != nil {
		return Result{}, err
	}
	r := Result{Output: []byte(e.stdout), Stderr: abridge(e.stderr), Failure: diagnose(e), CPU: e.cpu}
	f := r.Failure
	if f == nil {
		return r, nil
	}
	if !f.hasPass(args) && f.Kind.Failed() && f.Kind != verdict.Hang && canTrace(args) {
		j.trace = true
		if e, err = l.run(ctx, j); err != nil {
			return Result{}, err
		}
		r.CPU += e.cpu
		if again := diagnoseTraced(e); len(again) > 0 && again[0].message == f.message {
			f.passTitle, f.Func, f.started = again[0].passTitle, again[0].Func, again[0].started
		}
	}
	return r, l.finish(ctx, f, j)
}

// hasPass reports whether it is known in which pass a run with args failed. If args list one pass, a
// fatal error is that pass's, but a crash may lie in an analysis that it needs.
func (f *Failure) hasPass(args []string) bool {
	passes := ParseCommand(args).ListedPasses()
	return f.passTitle != "" || f.Kind == verdict.Fatal && f.started && len(passes) == 1
}

// finish names the pass at fault in a failure of job j, and makes its signature.
func (l *LLC) finish(ctx context.Context, f *Failure, j job) (err error) {
	// If a listed pass gets a function in a form that it does not accept, the command is wrong, not llc.
	if ParseCommand(j.args).ListsPasses() && strings.Contains(f.Stderr, "MachineFunctionProperties required by") {
		f.Title, _ = lineWith(f.Stderr, "MachineFunctionProperties required by")
		f.Kind, f.message = verdict.Invalid, "wrong form for the pass"
	}
	if f.Kind != verdict.Invalid {
		// The triple may be in the input.
		head := string(j.input[:min(len(j.input), 64<<10)])
		f.Pass, err = l.passName(ctx, CommandOf(mir.Case{File: &mir.File{IR: head}, Args: j.args}), f.passTitle)
	}
	f.sign()
	return err
}
