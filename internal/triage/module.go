package triage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/verdict"
)

// isModule reports whether a file is LLVM IR, as opposed to MIR.
func isModule(file *mir.File) bool {
	return len(file.Funcs) == 0 && file.IR != "" && !strings.HasPrefix(file.IR, "---")
}

func moduleCase(ir string, args []string) mir.Case {
	return mir.Case{File: &mir.File{IR: ir}, Args: args}
}

// runCase is LLC.Run for a case of MIR or of IR.
func runCase(ctx context.Context, l *backend.LLC, c mir.Case, limits backend.Limits) (backend.Result, error) {
	if isModule(c.File) {
		return l.RunText(ctx, []byte(c.File.IR), backend.IR, c.Args, limits)
	}
	return l.Run(ctx, c, limits)
}

// CompileIR runs llc once on a case of LLVM IR, and returns its failure. If there is none the result is
// inconclusive, since the output is not judged.
func CompileIR(ctx context.Context, l *backend.LLC, c mir.Case) (check.Result, error) {
	_, run, err := (&reduction{Options: Options{LLC: l}}).findFailure(ctx, c.File.IR, c.Args)
	if err != nil || run.Failure == nil {
		return check.Result{Verdict: verdict.Inconclusive, Reason: "llc does not fail; its output was not compared"}, err
	}
	return resultOf(run.Failure), nil
}

// ReduceIR is Reduce for a module of LLVM IR. If a machine pass fails or emits wrong code, it reduces
// the MIR just before that pass. If no MIR shows the failure, because it lies in instruction
// selection or in an analysis that MIR does not hold, it is ReduceModule.
func ReduceIR(ctx context.Context, opts Options, ir string, args []string) (Result, error) {
	s := &reduction{Options: opts, limits: opts.Limits}
	c, run, err := s.findFailure(ctx, ir, args)
	if err != nil {
		return Result{}, err
	}
	if run.Failure != nil {
		s.want = resultOf(run.Failure)
	} else if s.want, err = s.observe(ctx, c, false); err != nil {
		return Result{}, err
	}
	if err := s.refuse(ctx, c, s.want, run.Stderr); err != nil {
		return Result{}, err
	}
	// The fixed llc may be unable to read the MIR that this one prints, so ask it about the IR.
	if s.Fixed != nil && run.Failure != nil {
		if r, err := CompileIR(ctx, s.Fixed, c); err != nil {
			return Result{}, err
		} else if r.Verdict.Failed() && (r.Name == s.want.Name || r.Name == "") {
			return Result{}, s.fixedFailsToo()
		}
	}
	if err := s.narrowFrom(ctx, c, []byte(c.File.IR), backend.IR); err != nil {
		return Result{}, err
	}
	if s.best.File == nil {
		return ReduceModule(ctx, opts, c.File.IR, c.Args)
	}
	if err := s.learn(ctx, s.best); err != nil {
		return Result{}, err
	}
	return s.reduce(ctx, false)
}

// ReduceModule shrinks LLVM IR on which llc fails or emits wrong code, and gives IR. The candidates come from
// llvm-reduce. It ends as Reduce does.
func ReduceModule(ctx context.Context, opts Options, ir string, args []string) (Result, error) {
	s := &reduction{Options: opts}
	c, _, err := s.findFailure(ctx, ir, args)
	if err != nil {
		return Result{}, err
	}
	if err := s.learn(ctx, c); err != nil {
		return Result{}, err
	}
	return s.reduce(ctx, false)
}

// findFailure compiles a module. llc stops at the first function that fails, so while that failure
// does not match, it takes the function's body away and tries again. It returns the case that it ran.
func (s *reduction) findFailure(ctx context.Context, ir string, args []string) (mir.Case, backend.Result, error) {
	c, err := s.LLC.Translate(ctx, mir.Case{Args: args})
	if err != nil {
		return c, backend.Result{}, err
	}
	c = moduleCase(ir, c.Args)
	first, err := runCase(ctx, s.LLC, c, s.Limits)
	rest, run, skipped := c, first, map[string]bool{"": true}
	for err == nil && run.Failure != nil && run.Failure.Kind.Failed() {
		if s.matches(resultOf(run.Failure)) {
			return rest, run, nil
		}
		if skipped[run.Failure.Func] {
			break
		}
		skipped[run.Failure.Func] = true
		rest = moduleCase(reduce.ExtractIR(ir, func(name string) bool { return !skipped[name] }), c.Args)
		run, err = runCase(ctx, s.LLC, rest, s.Limits)
	}
	return c, first, err
}

// observeModule judges each function of a module from end to end. It returns the result that says most:
// the input's failure, else one that matches, else any failure, else one that is not OK.
func (s *reduction) observeModule(ctx context.Context, c mir.Case) (check.Result, error) {
	results, err := (&check.Checker{LLC: s.LLC, Limits: s.Limits}).Program(ctx, c, check.ProgramOptions{})
	if err != nil {
		return check.Result{}, err
	}
	for _, wanted := range []func(check.Result) bool{
		s.same,
		func(r check.Result) bool { return r.Verdict.Failed() && s.matches(r) },
		func(r check.Result) bool { return r.Verdict.Failed() },
		func(r check.Result) bool { return r.Verdict != verdict.OK },
	} {
		if i := slices.IndexFunc(results, wanted); i >= 0 {
			return results[i], nil
		}
	}
	return results[0], nil
}

// shrinkModule is shrink for LLVM IR.
func (s *reduction) shrinkModule(ctx context.Context) error {
	if name := s.seen.Name; name != "" {
		alone := reduce.ExtractIR(s.best.File.IR, func(other string) bool { return other == name })
		if _, err := s.tryCommand(ctx, moduleCase(alone, s.best.Args)); err != nil {
			return err
		}
	}
	// llvm-reduce deletes attributes, and without its CPU's features a function fails for that reason.
	if _, err := s.tryCommand(ctx, moduleCase(s.best.File.IR, withFunctionTarget(s.best))); err != nil {
		return err
	}
	if err := s.shrinkBodies(ctx); err != nil {
		if _, ok := errors.AsType[toolError](err); !ok {
			return err
		}
		s.note("the IR is not fully reduced: %v", err)
	}
	tidy := moduleCase(optionalLine.ReplaceAllString(s.best.File.IR, ""), s.best.Args)
	ok, err := s.dropFlags(ctx, tidy)
	if !ok && err == nil {
		_, err = s.dropFlags(ctx, s.best)
	}
	return err
}

// shrinkBodies runs llvm-reduce on the best case.
func (s *reduction) shrinkBodies(ctx context.Context) error {
	program, err := s.needTool("llvm-reduce")
	if err != nil {
		return err
	}
	judge := func(ir string) (bool, error) { return s.tryCommand(ctx, moduleCase(ir, s.best.Args)) }
	if byOracle(s.want) {
		opt, err := s.needTool("opt")
		if err != nil {
			return err
		}
		undefined, err := newUndefinedCheck(ctx, opt, withoutComments(s.best.File.IR))
		if err != nil {
			return cmp.Or(ctx.Err(), error(toolError{err}))
		}
		judge = undefined.guard(ctx, judge)
	}
	answers := map[[sha256.Size]byte]bool{} // llvm-reduce asks about many a module more than once
	return runLLVMReduce(ctx, program, s.best.File.IR, func(ir string) (ok bool, err error) {
		ir = withoutComments(ir)
		key := sha256.Sum256([]byte(ir))
		if ok, known := answers[key]; known || ir == "" {
			return ok, nil
		}
		if s.Judged != nil {
			s.Judged.Add(1)
		}
		answers[key], err = judge(ir)
		return answers[key], err
	})
}

func (s *reduction) needTool(name string) (string, error) {
	if path := FindTool(s.LLC, name); path != "" {
		return path, nil
	}
	return "", toolError{fmt.Errorf("%s is neither beside llc nor on PATH", name)}
}

var (
	optionalLine   = regexp.MustCompile(`(?m)^(source_filename|target datalayout) = .*\n`)
	attributeGroup = regexp.MustCompile(`(?m)^\s*define .*\) .*?(#\d+)`)
	targetSetting  = regexp.MustCompile(`"target-(cpu|features)"="([^"]+)"`)
)

// withFunctionTarget returns a case's arguments with the CPU and the features of its first function.
func withFunctionTarget(c mir.Case) []string {
	command := backend.ParseCommand(c.Args)
	attributes := c.File.IR // hand-written IR has them on the function itself
	if group := attributeGroup.FindStringSubmatch(c.File.IR); group != nil {
		_, attributes, _ = strings.Cut(c.File.IR, "attributes "+group[1]+" ")
		attributes, _, _ = strings.Cut(attributes, "\n")
	}
	seen := map[string]bool{}
	for _, setting := range targetSetting.FindAllStringSubmatch(attributes, -1) {
		switch kind, value := setting[1], setting[2]; {
		case seen[kind]:
		case kind == "cpu": // llc lets the function's CPU stand, and adds its own features to the function's
			command = command.Without("mcpu").With(backend.NewOption("mcpu", value))
		default:
			command = command.Without("mattr").With(backend.NewOption("mattr", strings.TrimSuffix(value+","+command.Value("mattr"), ",")))
		}
		seen[setting[1]] = true
	}
	return command.Args()
}

// withoutComments returns a module with no comment, and no two blank lines in a row.
func withoutComments(ir string) string {
	var text strings.Builder
	blank := false
	for line := range strings.Lines(ir) {
		code, note := cutIRComment(line)
		if code = strings.TrimRight(code, " \t\r\n"); code == "" {
			blank = blank || note == ""
			continue
		}
		if blank && text.Len() > 0 {
			text.WriteString("\n")
		}
		text.WriteString(code + "\n")
		blank = false
	}
	return text.String()
}

// countInstrs counts the lines of a module's function bodies, less the labels.
func countInstrs(ir string) (n int) {
	inBody := false
	for line := range strings.Lines(ir) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "define ") || line == "}":
			inBody = strings.HasSuffix(line, "{")
		case inBody && line != "" && !strings.HasSuffix(line, ":"):
			n++
		}
	}
	return n
}
