package campaign

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// This file holds what is different about functions that start as LLVM IR. A case of IR has no machine function.

func isProgram(c mir.Case) bool { return len(c.File.Funcs) == 0 }

// generatePrograms makes the trials of a batch, in IR that the oldest llc reads.
func (s *llcSet) generatePrograms(b *batch) []*trial {
	g := ir.New(b.target, b.cpu, s.oldestMajor())
	trials := make([]*trial, len(b.numbers))
	for i, number := range b.numbers {
		ch := gen.Seeded(b.seed, b.hash()+uint64(number))
		t := &trial{options: b.options}
		script := b.imitate(t, g.Swarm, ch)
		if !t.imitates {
			t.allowed = b.backOff(g.Swarm(ch)&^b.masked, ch)
		}
		recorder := gen.Record(script, ch)
		t.program, t.used = g.Func(fmt.Sprintf("f%d", number), t.allowed, recorder)
		t.choices, trials[i] = recorder.Recording(), t
	}
	return trials
}

// statedLimit matches the words with which a backend refuses IR on purpose.
var statedLimit = regexp.MustCompile(`(?i)unsupported|not (yet )?supported|only .*supported|supports only|does not support|too many arg|requires the following|unable to meet|unable to allocate function|limit is exceeded`)

// excusingLimits counts IR that a backend says it does not support as rejected, and has the rest inspected.
// It is for an inferred target, whose limits the generator does not know: BPF, for one, takes five arguments.
func excusingLimits(inspect inspector) inspector {
	return func(ctx context.Context, f failure) (check.Result, error) {
		if f.failed.Verdict == verdict.Fatal && statedLimit.MatchString(f.failed.Reason) {
			return check.Result{Name: f.failed.Name, Verdict: verdict.Invalid, Reason: f.failed.Reason}, nil
		}
		return inspect(ctx, f)
	}
}

// judgePrograms runs trials of IR on each llc, and has their failures inspected. From says where they come from.
func (s *llcSet) judgePrograms(ctx context.Context, b *batch, trials []*trial, args []string, from failure, inspect inspector) error {
	funcs := make([]ir.Func, len(trials))
	for i, t := range trials {
		funcs[i] = t.program
	}
	chosen, err := b.toJudge(ctx, mir.Case{File: &mir.File{IR: ir.Module(funcs...)}, Args: args}, trials)
	if err != nil {
		return err
	}
	trials, funcs = pick(trials, chosen), pick(funcs, chosen)
	for _, l := range s.all {
		bulk := l.Checker
		bulk.Limits.Roomy = true
		results, err := bulk.Programs(ctx, funcs, args)
		if err != nil {
			return err
		}
		for i, t := range trials {
			result := results[i]
			if result.Verdict.Failed() {
				f := from
				f.trial, f.llc, f.failed = t, l, result
				f.reproducer = mir.Case{File: &mir.File{IR: ir.Module(t.program)}, Args: args}
				if result, err = inspect(ctx, f); err != nil {
					return err
				}
			}
			if l == s.newest() {
				t.result = result
			}
		}
	}
	return s.noticeRebuilds(ctx)
}

// blame returns the verdict on a case of MIR or of IR, with the pass at fault.
func (l *llc) blame(ctx context.Context, c mir.Case) (check.Result, error) {
	if isProgram(c) {
		return l.BlameProgram(ctx, c)
	}
	return l.Blame(ctx, c)
}

// blame returns the failure with the pass at fault, or what a closer look shows in its place.
func (f failure) blame(ctx context.Context) (check.Result, error) {
	switch {
	case !isProgram(f.reproducer):
		return f.llc.BlameFunc(ctx, f.reproducer, 0, f.failed)
	case f.failed.Failure != nil:
		return f.failed, nil
	}
	return f.llc.BlameProgram(ctx, f.reproducer)
}

// render returns the text of a test as it is stored. That of IR is a MIR file with only an IR section, which llc takes as it takes IR.
func render(c mir.Case, result check.Result) string {
	if isProgram(c) {
		section := "--- |\n"
		for line := range strings.Lines(c.File.IR) {
			section += strings.TrimRight("  "+line, " \n") + "\n"
		}
		c.File = &mir.File{IR: section + "...\n"}
	}
	return string(triage.Render(c, result))
}

// describeProgram adds to the draft of a finding what a failure on IR shows.
func describeProgram(f *corpus.Finding, c mir.Case, result check.Result) {
	f.FromIR, f.Instructions = true, triage.Result{Case: c}.Instrs()
	f.Witness = &corpus.Witness{Text: string(triage.Render(c, result)), Instructions: f.Instructions}
	lines := strings.Split(strings.TrimSpace(c.File.IR), "\n")
	f.Input.Lines = lines[:min(len(lines), maxLines)]
	if result.Failure != nil {
		f.Stderr = excerpt(result.Failure.Stderr)
	}
}

// reduceTest shrinks a test for as long as ctx allows, and returns the text of the best so far.
func (l *llc) reduceTest(ctx context.Context, c mir.Case, draft *corpus.Finding) (string, error) {
	options := triage.Options{LLC: l.LLC, Jobs: 1}
	if !isProgram(c) {
		best, err := triage.Reduce(ctx, options, c)
		return string(best.Text), err
	}
	want, err := l.BlameProgram(ctx, c)
	switch {
	case err != nil:
		return "", err
	case !want.Verdict.Failed():
		return "", fmt.Errorf("%v no longer fails on it", l.LLC)
	case draft.Source != "":
		best, err := triage.ReduceModule(ctx, options, c.File.IR, c.Args)
		if err != nil {
			return "", err
		}
		return render(best.Case, want), nil
	}
	if c, err = triage.ReduceGenerated(ctx, &l.Checker, c, want); ctx.Err() != nil {
		err = nil
	}
	return render(c, want), err
}
