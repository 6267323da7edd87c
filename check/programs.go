package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/gen/ir"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// Programs judges generated functions of IR as [Checker.Program] does, with many in each llc process.
// It goes on after one on which llc fails. Finding the pass that made wrong code takes many
// compilations, so it leaves that to a call of Program on the function alone.
func (ck *Checker) Programs(ctx context.Context, funcs []ir.Func, args []string) ([]Result, error) {
	c, err := ck.LLC.Translate(ctx, mir.Case{Args: args})
	if err != nil {
		return nil, err
	}
	results := map[string]Result{}
	if err := ck.judgeBatch(ctx, funcs, c.Args, results); err != nil {
		return nil, err
	}
	ordered := make([]Result, len(funcs))
	for i, f := range funcs {
		ordered[i] = results[f.Name]
	}
	return ordered, nil
}

// judgeBatch adds to results a verdict on each function.
func (ck *Checker) judgeBatch(ctx context.Context, funcs []ir.Func, args []string, results map[string]Result) error {
	if len(funcs) == 0 {
		return nil
	}
	fails, err := ck.findFailures(ctx, funcs, args, results)
	if err != nil {
		return err
	}
	if !fails {
		return ck.judgeCode(ctx, funcs, backend.WithoutVerifiers(args), results)
	}
	// A module pass splits the pipeline, so a function that came before a failure may yet fail.
	rest := slices.DeleteFunc(slices.Clone(funcs), func(f ir.Func) bool { return results[f.Name].Failure != nil })
	if len(rest) == len(funcs) {
		if err := ck.judgeBatch(ctx, rest[:len(rest)/2], args, results); err != nil {
			return err
		}
		rest = rest[len(rest)/2:]
	}
	return ck.judgeBatch(ctx, rest, args, results)
}

// findFailures compiles functions, and reports whether llc fails. It adds to results each function that
// llc says it fails on, and goes on after it.
func (ck *Checker) findFailures(ctx context.Context, funcs []ir.Func, args []string, results map[string]Result) (fails bool, err error) {
	for len(funcs) > 0 {
		run, err := ck.LLC.RunText(ctx, []byte(ir.Module(funcs...)), backend.IR, args, ck.Limits)
		if err != nil || run.Failure == nil {
			return fails, err
		}
		fails = true
		i := slices.IndexFunc(funcs, func(f ir.Func) bool { return f.Name == run.Failure.Func })
		if len(funcs) == 1 {
			i = 0
		} else if run.Failure.Kind == verdict.Hang {
			return true, ck.findHang(ctx, funcs, args, results)
		} else if i < 0 {
			break
		}
		results[funcs[i].Name] = failed(funcs[i].Name, backend.Outcome{Failure: run.Failure})
		funcs = funcs[i+1:]
	}
	return fails, nil
}

// StuckAt compiles IR on which llc hangs, and returns the function that llc is at when it is stopped, or "".
// The time may have gone to the others.
func (ck *Checker) StuckAt(ctx context.Context, module string, args []string) (string, error) {
	run, err := ck.LLC.RunText(ctx, []byte(module), backend.IR, append(slices.Clip(args), "-debug-pass=Executions"), ck.Limits)
	const marker = "on Function '"
	at := strings.LastIndex(run.Stderr, marker)
	if at < 0 {
		return "", err
	}
	name, _, _ := strings.Cut(run.Stderr[at+len(marker):], "'...")
	return name, err
}

// findHang tries alone the function that llc is stuck at.
func (ck *Checker) findHang(ctx context.Context, funcs []ir.Func, args []string, results map[string]Result) error {
	name, err := ck.StuckAt(ctx, ir.Module(funcs...), args)
	if i := slices.IndexFunc(funcs, func(f ir.Func) bool { return f.Name == name }); err == nil && i >= 0 {
		_, err = ck.findFailures(ctx, funcs[i:i+1], args, results)
	}
	return err
}

// judgeCode adds to results the verdicts on functions that llc gets through.
func (ck *Checker) judgeCode(ctx context.Context, funcs []ir.Func, args []string, results map[string]Result) error {
	c := mir.Case{File: &mir.File{IR: ir.Module(funcs...)}, Args: args}
	p := &program{compilation: compilation{ck: ck, c: c, dumps: map[int]*dump{}}}
	if err := p.prepare(ctx, false); err != nil {
		return err
	}
	for _, f := range funcs {
		r := Result{Name: f.Name, Verdict: verdict.Inconclusive, Reason: "llc printed no MIR"}
		if p.first != nil && p.first.funcs[f.Name] != nil {
			for _, from := range p.starts(p.first.funcs[f.Name]) {
				if r = p.compare(from, p.last, p.lastAt); r.Verdict != verdict.Inconclusive {
					break
				}
			}
		}
		r.Output = nil
		results[f.Name] = r
	}
	return ctx.Err()
}

// supportsIR is Supports for a pipeline that starts from IR.
func (ck *Checker) supportsIR(ctx context.Context, args []string, cpu string) error {
	c, err := ck.LLC.Translate(ctx, mir.Case{Args: args})
	if err != nil {
		return err
	}
	run, err := ck.LLC.RunText(ctx, []byte("define void @f() {\n  ret void\n}\n"), backend.IR, c.Args, ck.Limits)
	switch {
	case err != nil:
		return err
	case unknownCPU(run.Stderr):
		return fmt.Errorf("%s does not know the CPU %s", ck.LLC, cpu)
	case run.Failure != nil && !run.Failure.Kind.Failed():
		return fmt.Errorf("%s cannot run it on a trivial function: %s", ck.LLC, run.Failure.Title)
	}
	return nil
}

// BlameProgram returns one result for a case of IR: llc's failure, or else the first wrong code with
// the pass that made it, or else the least good verdict.
func (ck *Checker) BlameProgram(ctx context.Context, c mir.Case) (Result, error) {
	translated, err := ck.LLC.Translate(ctx, mir.Case{File: &mir.File{IR: c.File.IR}, Args: c.Args})
	if err != nil {
		return Result{}, err
	}
	run, err := ck.LLC.RunText(ctx, []byte(c.File.IR), backend.IR, translated.Args, ck.Limits)
	if err != nil {
		return Result{}, err
	}
	if run.Failure != nil {
		return failed(run.Failure.Func, backend.Outcome{Failure: run.Failure}), nil
	}
	c.Args = backend.WithoutVerifiers(translated.Args)
	p := &program{compilation: compilation{ck: ck, c: c, dumps: map[int]*dump{}}}
	results, err := p.judgeAll(ctx, false)
	if err != nil || len(results) == 0 {
		return Result{Verdict: verdict.Inconclusive, Reason: "llc printed no MIR"}, err
	}
	i := slices.IndexFunc(results, func(r Result) bool { return r.Verdict.Failed() })
	if i < 0 {
		i = max(0, slices.IndexFunc(results, func(r Result) bool { return r.Verdict != verdict.OK }))
	}
	return results[i], nil
}

// mayPassWideOnStack reports whether a generic function has both a 128-bit integer and an argument on the stack.
// GlobalISel and SelectionDAG do not agree where such an integer goes, so one cannot be held to the other.
func mayPassWideOnStack(generic *mir.Func) bool {
	var wide, onStack bool
	for in := range generic.Instrs {
		wide = wide || slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Type == "s128" || o.Type == "i128" })
		accesses, _ := in.MemOperands() // llc has printed them
		onStack = onStack || slices.ContainsFunc(accesses, func(m mir.MemOperand) bool {
			return m.Value == "stack" || strings.HasPrefix(m.Value, "%fixed-stack.")
		})
	}
	return wide && onStack
}
