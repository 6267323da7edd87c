package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// Mirreduce runs the mirreduce command and returns its exit status.
func Mirreduce() int {
	var r reduction
	cmd := &cobra.Command{
		Use:   "mirreduce [flags] FILE [-- ARGS]",
		Short: "Shrink a file on which llc fails to a test that is ready for review",
		Long: `Shrink a MIR file on which llc crashes, asserts, hangs or emits bad code, for any target.

llc's arguments come from after "--", else from the first RUN line that fails, else from a pasted
"Program arguments:" line.
` + argsHelp + `

FILE may also be LLVM IR that fails in a machine pass, or "-" for standard input. The result is
written to NAME.reduced.mir each time it improves, so it is safe to stop at any time. A file that is
already there is kept as NAME.reduced.mir.bak.`,
		Example: `  mirreduce crash.mir
  mirreduce --llc build/bin/llc crash.mir -- -mtriple=amdgcn -run-pass=register-coalescer
  mirreduce --llc old/bin/llc --fixed-llc build/bin/llc crash.mir
  mirreduce --test ./interesting.sh crash.mir`,
		Args: operands(1, 1, "one file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			own, llcArgs := splitArgs(cmd, args)
			r.path, r.llcArgs, r.stdout, r.stderr = own[0], llcArgs, cmd.OutOrStdout(), cmd.ErrOrStderr()
			return r.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.llc, "llc", "", llcHelp)
	flags.StringVar(&r.fixed, "fixed-llc", "", "an `llc` without the bug: write a regression test with CHECK lines from its output")
	flags.BoolVar(&r.noCrossCheck, "no-cross-check", false, "do not check the result on the other releases that are installed")
	flags.StringVar(&r.test, "test", "", "a program that exits with 0 for an interesting file, as for llvm-reduce or C-Vise")
	flags.StringArrayVar(&r.testArgs, "test-arg", nil, "an argument for that program, before the file (repeatable)")
	flags.StringVar(&r.match, "match", "", "a regular expression that the failure's output must match")
	flags.IntVarP(&r.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "how many processes to run at once")
	flags.StringVarP(&r.out, "output", "o", "", `the file to write, or "-" for standard output (default NAME.reduced.mir)`)
	flags.DurationVar(&r.timeout, "timeout", 0, "the time after which one run counts as a hang (default 4s, and more for a large file)")
	return execute(cmd)
}

// A reduction is one run of mirreduce.
type reduction struct {
	path, llc, fixed, test, match, out string
	llcArgs, testArgs                  []string
	jobs                               int
	timeout                            time.Duration
	noCrossCheck                       bool
	stdout, stderr                     io.Writer

	meter  *meter
	output *resultFile
}

func (r *reduction) run(ctx context.Context) error {
	opts, err := r.options(ctx)
	if err != nil {
		return err
	}
	data, err := readInput(r.path)
	if err != nil {
		return err
	}
	if len(data) > 2<<20 {
		debug.SetGCPercent(40) // each candidate is a copy of the input, so trade some time for memory
	}
	r.meter = startMeter(r.stderr, opts.Judged)
	work, cancel := context.WithCancel(ctx)
	defer cancel()
	r.output = newResultFile(r.out, r.path, r.stdout, r.meter.say)
	var writeErr error
	opts.Improved = func(best triage.Result) {
		r.meter.show(best)
		if writeErr == nil {
			writeErr = r.output.update(best)
		}
		if writeErr != nil {
			cancel()
		}
	}
	result, err := r.reduce(work, opts, data)
	r.meter.stop()
	if writeErr != nil {
		return writeErr
	}
	if result.Text != nil {
		if err := r.output.finish(result); err != nil {
			return err
		}
		r.report(result, ctx.Err() != nil)
	} else if ctx.Err() != nil {
		return errors.New("interrupted before the input was seen to fail")
	}
	return r.explain(err)
}

// options checks the flags, and finds the compilers.
func (r *reduction) options(ctx context.Context) (opts triage.Options, err error) {
	opts = triage.Options{Jobs: r.jobs, Limits: backend.Limits{Time: r.timeout}, Repeats: 3, Judged: new(atomic.Int64)}
	switch {
	case r.jobs < 1:
		return opts, errors.New("-j must be at least 1")
	case r.timeout < 0:
		return opts, errors.New("--timeout must not be negative")
	case r.test != "" && r.fixed != "":
		return opts, errors.New("--fixed-llc cannot be used with --test, whose program alone decides what fails")
	case r.test == "" && len(r.testArgs) > 0:
		return opts, errors.New("--test-arg needs --test")
	case r.noCrossCheck && (r.test != "" || r.fixed != ""):
		return opts, errors.New("--no-cross-check cannot be used with --test or --fixed-llc, which run no other release")
	case !r.noCrossCheck:
		opts.Others = backend.List
	}
	if r.match != "" {
		if opts.Match, err = regexp.Compile(r.match); err != nil {
			return opts, fmt.Errorf("--match: %w", err)
		}
	}
	if r.fixed != "" {
		if opts.Fixed, err = backend.Find(ctx, r.fixed); err != nil {
			return opts, fmt.Errorf("--fixed-llc: %w", err)
		}
	}
	if opts.LLC, err = backend.Find(ctx, r.llc); r.test != "" && r.llc == "" && len(r.llcArgs) == 0 {
		err = nil // the program brings its own
	}
	return opts, err
}

// reduce reduces the input under the first of its commands that fails.
func (r *reduction) reduce(ctx context.Context, opts triage.Options, data []byte) (result triage.Result, err error) {
	if r.test != "" {
		return r.reduceWithTest(ctx, opts, data)
	}
	cases, err := readCases(ctx, opts.LLC, r.path, data, r.llcArgs)
	if err != nil {
		return result, err
	}
	var refusal *triage.InputError
	each := ""
	for _, c := range cases {
		if isIR(c.File) {
			result, err = triage.ReduceIR(ctx, opts, c.File.IR, c.Args)
		} else {
			result, err = triage.Reduce(ctx, opts, c)
		}
		refused, ok := errors.AsType[*triage.InputError](err)
		if !ok || result.Text != nil {
			return result, err
		}
		if refused.Kind == verdict.Invalid {
			refused.Msg += hostHint(c)
		}
		if each += fmt.Sprintf("\n  %s: %s", backend.Quote(c.Args...), refused.Msg); refusal == nil || refusal.Kind == verdict.OK {
			refusal = refused
		}
	}
	if len(cases) > 1 {
		refusal.Msg = fmt.Sprintf("none of its %d commands gives a failure to reduce:%s", len(cases), each)
	}
	return result, refusal
}

// reduceWithTest reduces the input under the user's program, which needs no llc command.
func (r *reduction) reduceWithTest(ctx context.Context, opts triage.Options, data []byte) (triage.Result, error) {
	file, err := parseFuncs(r.path, data)
	if err != nil {
		return triage.Result{}, err
	}
	c, name := mir.Case{File: file}, filepath.Base(r.path)
	if cases, err := casesOf(r.path, file, r.llcArgs); err == nil {
		c = cases[0]
	} else if len(r.llcArgs) > 0 { // otherwise the program needs none
		return triage.Result{}, err
	}
	if r.path == "-" {
		name = "input.mir"
	}
	return triage.ReduceWith(ctx, opts, triage.Test{Program: r.test, Args: r.testArgs, FileName: name}, c)
}

func (r *reduction) report(result triage.Result, interrupted bool) {
	for _, note := range result.Notes {
		_, _ = fmt.Fprintln(r.stderr, "note:", note)
	}
	if interrupted {
		_, _ = fmt.Fprintln(r.stderr, "interrupted; this is the best so far")
	}
	_, _ = fmt.Fprintln(r.stderr, r.meter.summary(result))
	if path := r.output.path(result); path != "-" {
		_, _ = fmt.Fprintln(r.stdout, path)
	}
}

// shownLines is how much of llc's output an error shows, from each end.
const shownLines = 12

// explain adds the file's name and what llc printed to an error about the input.
func (r *reduction) explain(err error) error {
	refused, ok := errors.AsType[*triage.InputError](err)
	if !ok {
		return err
	}
	text := inputName(r.path) + ": " + refused.Msg
	if lines := strings.Split(strings.TrimSpace(refused.Stderr), "\n"); lines[0] != "" {
		if len(lines) > 2*shownLines {
			lines = slices.Concat(lines[:shownLines], []string{"[...]"}, lines[len(lines)-shownLines:])
		}
		text += "\nIt printed:\n  " + strings.Join(lines, "\n  ")
	}
	return errors.New(text)
}
