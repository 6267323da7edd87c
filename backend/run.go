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
	r := Result{Output: e.stdout, Stderr: abridge(e.stderr), Failure: diagnose(e), CPU: e.cpu}
	f := r.Failure
	if f == nil {
		return r, nil
	}
	if f.passTitle == "" && f.Kind.Failed() && f.Kind != verdict.Hang && canTrace(args) {
		j.trace = true
		if e, err = l.run(ctx, j); err != nil {
			return Result{}, err
		}
		r.CPU += e.cpu
		if again, _ := diagnoseTraced(e); len(again) > 0 && again[0].message == f.message {
			f.passTitle, f.Func, f.started = again[0].passTitle, again[0].Func, again[0].started
		}
	}
	return r, l.finish(ctx, f, j)
}

// finish names the pass at fault in a failure of job j, and signs it.
func (l *LLC) finish(ctx context.Context, f *Failure, j job) (err error) {
	// A list of passes is the user's, and so is the blame if one of them gets the wrong form.
	if hasOption(j.args, listOptions...) && strings.Contains(f.Stderr, "MachineFunctionProperties required by") {
		f.Title, _ = lineWith(f.Stderr, "MachineFunctionProperties required by")
		f.Kind, f.message = verdict.Invalid, "wrong form for the pass"
	}
	if f.Kind != verdict.Invalid {
		// The triple may be in the input.
		head := string(j.input[:min(len(j.input), 64<<10)])
		f.Pass, err = l.passName(ctx, withTriple(mir.Case{File: &mir.File{IR: head}, Args: j.args}), f.passTitle)
	}
	f.sign()
	return err
}

// canTrace reports whether -debug-pass, an option of the legacy pass manager, can be added to args.
func canTrace(args []string) bool { return !hasOption(args, "passes", "debug-pass", "enable-new-pm") }

// diagnoseTraced reads a run in which llc announced each pass and function. It returns a failure
// for each function that has one, and whether any pass ran. All but the last are errors after
// which llc went on.
func diagnoseTraced(e *exit) (failures []*Failure, started bool) {
	var (
		log              strings.Builder
		pass, function   string
		errorPass, first string // where the function's first error arose, and its first words
	)
	flush := func(end exit) {
		end.stderr = log.String()
		log.Reset()
		if f := diagnose(&end); f != nil {
			if f.survived && first != "" {
				f.passTitle = errorPass
			}
			if f.passTitle == "" {
				f.passTitle = pass
			}
			if f.Func == "" {
				f.Func = function
			}
			f.started = f.started || started
			failures = append(failures, f)
		}
		first = ""
	}
	// The passes are listed before the first one runs.
	text := e.stderr
	if before, list, ok := strings.Cut(text, "Pass Arguments:"); ok {
		text = before
		if i := strings.Index(list, "\n["); i >= 0 {
			text += list[i+1:]
		}
	}
	for line := range strings.Lines(text) {
		event, ok := traceEvent(line)
		if !ok {
			if first == "" && errorLine(line) != "" {
				errorPass, first = pass, line
			}
			log.WriteString(line)
			continue
		}
		rest, ok := strings.CutPrefix(event, "Executing Pass '")
		if !ok {
			continue
		}
		title, unit, _ := strings.Cut(rest, "' on ")
		name, _ := strings.CutPrefix(strings.TrimSuffix(unit, "'..."), "Function '")
		if !strings.HasPrefix(unit, "Function '") {
			name = ""
		}
		if name != function && log.Len() > 0 {
			flush(exit{})
		}
		function, started = name, true
		if title != verifierTitle && !strings.HasSuffix(title, "Pass Manager") {
			pass = title
		}
	}
	last := *e
	if len(failures) > 0 && last.signal == 0 && last.over == "" && !strings.Contains(log.String(), "LLVM ERROR") {
		last.status = 0 // the errors already read explain it
	}
	flush(last)
	return failures, started
}

// traceEvent returns what a line of -debug-pass=Executions says:
//
//	[2026-01-02 15:04:05.304410500] 0x55fbe0536550     Executing Pass 'P' on Function 'f'...
func traceEvent(line string) (string, bool) {
	_, rest, ok := strings.Cut(line, "] 0x")
	if !ok || line[0] != '[' {
		return "", false
	}
	_, rest, _ = strings.Cut(rest, " ")
	return strings.TrimSpace(rest), true
}
