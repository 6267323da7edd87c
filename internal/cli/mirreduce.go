package cli

import (
	"cmp"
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
	"mirfuzz/internal/clang"
	"mirfuzz/internal/lit"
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

FILE may also be LLVM IR or bitcode, a C or C++ file, the script that a crashing clang leaves, or "-"
for standard input. The result is written to NAME.reduced.mir each time it improves, so it is safe to
stop at any time. Reduced IR goes to NAME.reduced.ll. A file that is already there is kept as a backup.`,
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
	flags.StringVar(&r.clang, "clang", "", "the `clang` for a C or C++ file (default the one that goes with llc)")
	flags.BoolVar(&r.noCrossCheck, "no-cross-check", false, "do not check the result on the other releases that are installed")
	flags.StringVar(&r.test, "test", "", "a program that exits with 0 for an interesting file, as for llvm-reduce or C-Vise")
	flags.StringArrayVar(&r.testArgs, "test-arg", nil, "an argument for that program, before the file (repeatable)")
	flags.Lookup("test-arg").Annotations = map[string][]string{mayBeEmpty: nil}
	flags.StringVar(&r.match, "match", "", "a regular expression that the failure's output must match")
	flags.IntVarP(&r.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "how many processes to run at once")
	flags.StringVarP(&r.out, "output", "o", "", `the file to write, or "-" for standard output (default NAME.reduced.mir)`)
	flags.DurationVar(&r.timeout, "timeout", 0, "the time after which one run counts as a hang (default 4s, and more for a large file)")
	return execute(cmd)
}

// A reduction is one run of mirreduce.
type reduction struct {
	path, llc, clang, fixed, test, match, out string
	llcArgs, testArgs                         []string
	jobs                                      int
	timeout                                   time.Duration
	noCrossCheck                              bool
	stdout, stderr                            io.Writer

	// module is the case of IR that is being reduced, if the input is one.
	module *mir.Case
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
	output := newResultFile(r.out, r.path, r.stdout)
	result, err := r.watch(ctx, opts, output, func(ctx context.Context, opts triage.Options) (triage.Result, error) {
		return r.reduce(ctx, opts, data)
	})
	if result.Text == nil && ctx.Err() != nil {
		return errors.New("interrupted before the input was seen to fail")
	}
	if result.Text != nil && output.path(result) != "-" {
		_, _ = fmt.Fprintln(r.stdout, output.path(result))
	}
	if err != nil || ctx.Err() != nil || r.module == nil || isIR(result.Case.File) {
		return r.explain(err)
	}
	return r.explain(r.reduceModuleToo(ctx, opts, output, result))
}

// watch runs one reduction, showing its progress and saving each result. If the result cannot be saved, it has no Text.
func (r *reduction) watch(ctx context.Context, opts triage.Options, output *resultFile,
	reduce func(context.Context, triage.Options) (triage.Result, error),
) (triage.Result, error) {
	opts.Judged = new(atomic.Int64)
	meter := startMeter(r.stderr, opts.Judged)
	output.say = meter.say
	work, cancel := context.WithCancel(ctx)
	defer cancel()
	var writeErr error
	opts.Improved = func(best triage.Result) {
		meter.show(best)
		if writeErr == nil {
			writeErr = output.update(best)
		}
		if writeErr != nil {
			cancel()
		}
	}
	result, err := reduce(work, opts)
	meter.stop()
	if writeErr == nil && result.Text != nil {
		writeErr = output.finish(result)
	}
	if writeErr != nil || result.Text == nil {
		return triage.Result{}, cmp.Or(writeErr, err)
	}
	for _, note := range result.Notes {
		meter.say("note: " + note)
	}
	if ctx.Err() != nil {
		meter.say("interrupted; this is the best so far")
	}
	meter.say(meter.summary(result))
	return result, err
}

// reduceModuleToo writes reduced IR beside the reduced MIR that came from it. For a hang that would take too long.
func (r *reduction) reduceModuleToo(ctx context.Context, opts triage.Options, output *resultFile, result triage.Result) error {
	if output = output.forIR(result); output == nil || result.Kind == verdict.Hang {
		return nil
	}
	result, err := r.watch(ctx, opts, output, func(ctx context.Context, opts triage.Options) (triage.Result, error) {
		return triage.ReduceModule(ctx, opts, r.module.File.IR, r.module.Args)
	})
	if result.Text != nil {
		_, _ = fmt.Fprintln(r.stderr, "the reduced IR is in", backend.Quote(output.path(result)))
	}
	if refused, ok := errors.AsType[*triage.InputError](err); ok { // the MIR is a result all the same
		_, _ = fmt.Fprintln(r.stderr, "note: as IR,", refused.Msg)
		return nil
	}
	return err
}

// options checks the flags, and finds the compilers.
func (r *reduction) options(ctx context.Context) (opts triage.Options, err error) {
	opts = triage.Options{Jobs: r.jobs, Limits: backend.Limits{Time: r.timeout}, Repeats: 3}
	switch {
	case r.jobs < 1:
		return opts, errors.New("-j must be at least 1")
	case r.timeout < 0:
		return opts, errors.New("--timeout must not be negative")
	case r.test != "" && r.fixed != "":
		return opts, errors.New("--fixed-llc cannot be used with --test, whose program alone decides what fails")
	case r.test == "" && len(r.testArgs) > 0:
		return opts, errors.New("--test-arg needs --test")
	case r.clang != "" && (!clang.Reads(r.path) || r.test != ""):
		return opts, errors.New("--clang is for a C or C++ file or clang's crash script, without --test")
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
	cases, err := r.cases(ctx, opts.LLC, data)
	if err != nil {
		return result, err
	}
	var refusal *triage.InputError
	each := ""
	for _, c := range cases {
		if isIR(c.File) {
			r.module = &c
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

// cases returns the input under each of its commands. Source code is compiled to IR first.
func (r *reduction) cases(ctx context.Context, l *backend.LLC, data []byte) (cases []mir.Case, err error) {
	if !clang.Reads(r.path) {
		return readCases(ctx, l, r.path, data, r.llcArgs)
	}
	jobs, err := clang.Jobs(r.path, lit.Options(r.llcArgs))
	if err != nil {
		return nil, err
	}
	program := cmp.Or(r.clang, triage.FindTool(l, "clang"))
	if program == "" {
		return nil, fmt.Errorf("%s: no clang goes with %v; name one with --clang", r.path, l)
	}
	if strings.ContainsRune(program, filepath.Separator) { // it runs in another folder
		if program, err = filepath.Abs(program); err != nil {
			return nil, err
		}
	}
	for _, job := range jobs {
		if len(job.Ignored) > 0 {
			_, _ = fmt.Fprintln(r.stderr, "note: these options of the script are not known to be safe, and are left out:", backend.Quote(job.Ignored...))
		}
		ir, err := job.Compile(ctx, program)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.path, err)
		}
		cases = append(cases, mir.Case{File: &mir.File{IR: ir}, Args: job.LLCArgs})
	}
	return cases, nil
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
	} else if len(r.llcArgs) > 0 { // otherwise the program needs no command
		return triage.Result{}, err
	}
	if r.path == "-" {
		name = "input.mir"
	}
	return triage.ReduceWith(ctx, opts, triage.Test{Program: r.test, Args: r.testArgs, FileName: name}, c)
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
