package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/baseline"
	"mirfuzz/internal/cause"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

const passHelp = "keep only the RUN lines that run nothing but these `passes` and analyses"

// treeTimeout is the default limit for a tree's tests, a few of which are slow on purpose.
const treeTimeout = time.Minute

func checkCommand() *cobra.Command {
	var c checking
	var out verdictPrinter
	var llc, base, known, targetName string
	cmd := &cobra.Command{
		Use:   "check [flags] FILE|DIR... [-- ARGS]",
		Short: "Run llc on MIR or IR files, and judge each function",
		Long: `Check runs llc on each file, with ARGS or else with each of the file's RUN lines, and compares what
each function computes before and after. A function that several RUN lines run gets its worst verdict.
` + argsHelp + `

Of a folder it checks every .mir, .ll and .bc file, leaves out the commands that are expected to fail, and ends with counts.
Of LLVM IR it judges llc's whole pipeline, and names the first pass whose output is wrong.

The exit status is 1 for a failure of llc, else 2 for bad input, else 3 if a function is inconclusive.
With --base it judges only the functions on which the two builds differ, and only a regression gives status 1.`,
		Example: `  mirfuzz check their.mir -- -mtriple=amdgcn -run-pass=machine-cp
  mirfuzz check --pass register-coalescer,machine-cp llvm/test/CodeGen
  mirfuzz check kernel.ll -- -mtriple=amdgcn -mcpu=gfx908
  mirfuzz check --llc patched/bin/llc --base base/bin/llc llvm/test/CodeGen/X86`,
		Args: operands(1, many, "a file or folder"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			args, c.selection.Args = splitArgs(cmd, args)
			switch {
			case c.jobs < 1:
				return errors.New("-j must be at least 1")
			case c.checker.Limits.Time < 0:
				return errors.New("--timeout must not be negative")
			}
			inputs, err := expand(args)
			if err != nil {
				return err
			}
			if c.checker.LLC, err = backend.Find(cmd.Context(), llc); err != nil {
				return err
			}
			if targetName != "" { // which may be one that only this llc has
				if c.selection.Target, err = target.Named(targetName); err != nil {
					return err
				}
			}
			c.selection.LLC, c.selection.IR, c.listUnchecked = c.checker.LLC, true, out.asJSON
			out.cmd, out.summary = cmd, slices.ContainsFunc(inputs, func(in input) bool { return in.walked })
			if out.summary && c.checker.Limits.Time == 0 {
				c.checker.Limits.Time = treeTimeout
			}
			if c.known, err = readKnown(known); err != nil {
				return err
			}
			if cmd.Flags().Changed("base") {
				l, err := findBase(cmd.Context(), base)
				if err != nil {
					return err
				}
				c.gate = &baseline.Gate{Pair: baseline.Pair{Patched: c.checker, Base: check.Checker{LLC: l, Limits: c.checker.Limits}}}
				out.gate = c.gate
			}
			if err := c.all(cmd.Context(), inputs, out.add); err != nil {
				return err
			}
			return out.finish()
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&llc, "llc", "", llcHelp)
	flags.StringVar(&base, "base", "", baseHelp)
	flags.StringVar(&known, "known", "", knownHelp)
	flags.BoolVar(&out.asJSON, "json", false, "print the verdicts as JSON")
	flags.BoolVarP(&out.verbose, "verbose", "v", false, "of a folder, also print what is ok, inconclusive or skipped")
	flags.IntVarP(&c.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "how many files to check at once")
	flags.StringSliceVar(&c.selection.Passes, "pass", nil, passHelp+"; of IR, check only these")
	flags.StringVar(&targetName, "target", "", "keep only the RUN lines for this target")
	flags.DurationVar(&c.checker.Limits.Time, "timeout", 0, "the CPU time after which llc hangs (default 4s, and 20s for each MB of input; with a folder, 1m)")
	return cmd
}

// An input is a file to check.
type input struct {
	path string
	// walked says that it was found in a folder. A file that the user names is run even if it is expected to fail.
	walked bool
}

// expand puts the files of each folder in its place.
func expand(paths []string) (inputs []input, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			inputs = append(inputs, input{path: path})
			continue
		}
		found, err := lit.Walk(path)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: there is no .mir, .ll or .bc file in the folder", path)
		}
		for _, path := range found {
			inputs = append(inputs, input{path, true})
		}
	}
	return inputs, nil
}

// A checking is one run of check.
type checking struct {
	checker   check.Checker
	selection lit.Selection
	// gate is set under --base, and known under --known.
	gate  *baseline.Gate
	known corpus.Known
	// jobs is how many files are checked at once, and jobsInFile how many functions of one file of IR.
	jobs, jobsInFile int
	// listUnchecked asks which passes were not judged, which costs a compilation.
	listUnchecked bool
	progress      checkProgress
}

// all judges the inputs in parallel, and shows each to visit in their order.
func (c *checking) all(ctx context.Context, inputs []input, visit func(judgedFile)) error {
	c.progress.total = len(inputs)
	defer c.progress.show()()
	c.jobsInFile = c.jobs / max(1, len(inputs))
	judged := make([]chan judgedFile, len(inputs))
	for i := range judged {
		judged[i] = make(chan judgedFile, 1)
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(c.jobs + 1)
	g.Go(func() error {
		for _, next := range judged {
			select {
			case file := <-next:
				visit(file)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	for i := 0; i < len(inputs) && ctx.Err() == nil; i++ {
		g.Go(func() error {
			file, err := c.file(ctx, inputs[i])
			if err == nil {
				judged[i] <- file
			}
			return err
		})
	}
	return g.Wait()
}

// file judges one file. Its error is for llc itself; a bad file is the file's own result.
func (c *checking) file(ctx context.Context, in input) (judgedFile, error) {
	judged := judgedFile{path: inputName(in.path), walked: in.walked}
	progress := c.progress.start(judged.path)
	defer progress.finish()
	cases, err := c.load(ctx, in)
	if err != nil {
		judged.err = err
		return judged, ctx.Err()
	}
	var refused []skipJSON
	for _, each := range cases {
		results, err := c.command(ctx, each, progress)
		if err != nil {
			return judged, err
		}
		if in.walked && results[0].Failure.Refused() {
			refusal := lit.Refusal(results[0].Failure)
			judged.err = refusal
			refused = append(refused, skipJSON{File: judged.path, Reason: refusal.Reason, Args: each.Args})
			continue
		}
		judged.merge(results)
	}
	if len(judged.results) > 0 {
		judged.err, judged.refused = nil, refused
	}
	if !in.walked {
		judged.warnings = append(judged.warnings, undefinedReads(judged.path, cases[0])...)
	}
	return judged, nil
}

// load returns the cases of an input, at least one. Those of LLVM IR have no function.
func (c *checking) load(ctx context.Context, in input) ([]mir.Case, error) {
	if in.walked {
		return c.selection.Load(ctx, in.path)
	}
	data, err := readInput(in.path)
	if err != nil {
		return nil, err
	}
	cases, err := readCases(ctx, c.checker.LLC, in.path, data, c.selection.Args)
	if err != nil {
		return nil, err
	}
	selection := c.selection
	if isIR(cases[0].File) {
		selection.Passes = nil // they choose among the passes of each command
	}
	return selection.Filter(ctx, cases)
}

// command returns the result of each function of a case, as it counts for the exit status.
func (c *checking) command(ctx context.Context, each mir.Case, progress *fileProgress) (judged []judgedFunc, err error) {
	judge := func(ck *check.Checker, some mir.Case) ([]check.Result, error) {
		return c.judge(ctx, ck, some, progress)
	}
	var results []baseline.Result
	if c.gate != nil {
		results, err = c.gate.Check(ctx, each, judge)
	} else {
		var plain []check.Result
		plain, err = judge(&c.checker, each)
		for _, r := range plain {
			results = append(results, baseline.Result{Result: r})
		}
	}
	for i := 0; i < len(results) && err == nil; i++ {
		f := judgedFunc{Result: results[i]}
		f.known, err = c.isKnown(ctx, each, f)
		judged = append(judged, f)
	}
	return judged, err
}

// isKnown reports whether --known excuses a failure. It also excuses a lint that is in the file itself, and so no news.
func (c *checking) isKnown(ctx context.Context, each mir.Case, f judgedFunc) (bool, error) {
	switch {
	case c.known == nil || !f.Verdict.Failed():
		return false, nil
	case f.InInput():
		return true, nil
	case f.excused(): // by the base, so the answer is not worth a reduction
		return cause.Listed(ctx, &c.checker, c.known, each, f.Result.Result)
	}
	return cause.ListedOnceReduced(ctx, &c.checker, c.known, each, f.Result.Result)
}

// judge gives one llc's verdict on each function of a case, and finds the pass at fault.
func (c *checking) judge(ctx context.Context, ck *check.Checker, each mir.Case, progress *fileProgress) ([]check.Result, error) {
	if isIR(each.File) {
		return ck.Program(ctx, each, check.ProgramOptions{
			Passes: c.selection.Passes, Unchecked: c.listUnchecked, Jobs: c.jobsInFile, Progress: progress.function,
		})
	}
	results, err := ck.Case(ctx, each)
	for i := 0; i < len(results) && err == nil; i++ {
		progress.function(results[i].Name, i, len(results))
		results[i], err = ck.BlameFunc(ctx, each, i, results[i])
		results[i].Output = nil
		if results[i].Verdict == verdict.Invalid && !results[i].Failure.Refused() {
			results[i].Reason += hostHint(each)
		}
	}
	return results, err
}

// merge gives each function the worse of the verdict that it has and that of another command.
func (file *judgedFile) merge(results []judgedFunc) {
	known := len(file.results)
	for i, r := range results {
		// Of IR, a command on which llc fails may get to fewer functions.
		if i >= known || file.results[i].Name != r.Name {
			i = slices.IndexFunc(file.results[:known], func(old judgedFunc) bool { return old.Name == r.Name })
		}
		if i < 0 {
			file.results = append(file.results, r)
		} else if severity(r) > severity(file.results[i]) {
			file.results[i] = r
		}
	}
}

// severity orders results as the exit status does, with an ok that is only tested above one that is proved.
func severity(r judgedFunc) int {
	switch {
	case r.Verdict.Failed() && r.excused():
		return 3
	case r.Verdict.Failed():
		return 4
	case r.Verdict == verdict.Unchanged:
		return -2
	case r.Verdict == verdict.OK && r.Proved:
		return -1
	}
	return slices.Index([]verdict.Kind{verdict.OK, verdict.Inconclusive, verdict.Invalid}, r.Verdict)
}

// undefinedReads warns of the first read in each function of a lane that nothing defines.
func undefinedReads(path string, c mir.Case) []string {
	t := backend.TargetOf(c)
	var warnings []string
	for _, f := range c.File.Funcs {
		if t == nil || f.Get("tracksRegLiveness") != "true" {
			continue
		}
		if reads := t.Resolve(f).Undefined(true); len(reads) > 0 {
			p := reads[0]
			warnings = append(warnings, fmt.Sprintf("%s:%d: warning: %s: operand '%s'", path, p.Instr.Line, p.Rule, p.Instr.Ops[p.Operand]))
		}
	}
	return warnings
}
