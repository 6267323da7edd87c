package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/execute"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/target/linux"
	"mirfuzz/verdict"
)

// addWitness makes a test of IR on which the newest release fails.
func addWitness(ctx context.Context, l *backend.LLC, e entry, c mir.Case, force bool) error {
	_, errTest := os.Stat(filepath.Join(root, e.path()))
	if hasTest := errTest == nil; hasTest == (e.sentence != "") {
		return fmt.Errorf("a witness takes a SENTENCE if, and only if, there is no %s", e.path())
	}
	e.extension = witness
	path := filepath.Join(root, e.path())
	if _, err := os.Stat(path); err == nil && !force {
		return fmt.Errorf("%s exists: -f replaces it", path)
	}
	r, err := judgeWitness(ctx, l, c)
	if err != nil {
		return err
	}
	e.kind, e.pass, e.target, e.fails = r.Verdict, r.Pass, backend.ParseCommand(c.Args).Value("mtriple"), fmt.Sprint(l.Major)
	if mustRun(c, r) {
		outcome, err := execute.Run(ctx, l, c.File.IR, c.Args)
		if err != nil || !outcome.Wrong {
			return errors.Join(err, fmt.Errorf("no run shows the wrong code: %s", outcome.Text))
		}
		e.executed = outcome.Text
	}
	if e.sentence != "" { // else the MIR test says it
		if e.fails, e.passes, err = releases(ctx, c, r); err != nil {
			return err
		}
	}
	text, err := pinWitness(ctx, l, c, r, e.comments())
	if err != nil {
		return err
	}
	fmt.Printf("%s: %s in %s, on %s: %s\n", path, e.kind, e.pass, e.fails, r.Reason)
	return renameio.WriteFile(path, text, 0o666)
}

// judgeWitness returns how llc's own pipeline fails on valid IR. It is an error if it does not.
func judgeWitness(ctx context.Context, l *backend.LLC, c mir.Case) (check.Result, error) {
	if backend.ParseCommand(c.Args).ChoosesPasses() {
		return check.Result{}, errors.New("a witness must run all of llc's own pipeline")
	}
	verify := exec.CommandContext(ctx, triage.FindTool(l, "opt"), "-passes=verify", "-disable-output")
	verify.Stdin = strings.NewReader(c.File.IR)
	if out, err := verify.CombinedOutput(); err != nil {
		return check.Result{}, fmt.Errorf("opt: %w: %s", err, out)
	}
	results, err := (&check.Checker{LLC: l, Limits: limits}).Program(ctx, c, check.ProgramOptions{})
	for _, r := range results {
		if r.Verdict.Failed() {
			r.Reason, _, _ = strings.Cut(r.Reason, "; llc -stop")
			return r, err
		}
	}
	return check.Result{}, errors.Join(err, fmt.Errorf("%v does not fail on it", l))
}

// mustRun reports whether a witness is wrong code for a CPU.
func mustRun(c mir.Case, r check.Result) bool {
	return r.Verdict == verdict.Miscompile && linux.Machines[backend.TargetOf(c).Name] != nil
}

// pinWitness is triage.Pin for IR. The CHECK lines for wrong code hold the instructions that llc emits.
func pinWitness(ctx context.Context, l *backend.LLC, c mir.Case, r check.Result, comments []string) ([]byte, error) {
	if r.Failure != nil {
		return triage.Pin(c, r, comments), nil
	}
	compiled, err := l.RunText(ctx, []byte(c.File.IR), backend.IR, c.Args, limits)
	if err != nil {
		return nil, err
	}
	lines := strings.SplitAfterN(string(triage.Render(c, r)), "\n", 3)
	text := strings.TrimSuffix(lines[0], "\n") + " | FileCheck %s\n" + lines[1] + "; " + strings.Join(comments, "\n; ") + "\n" + lines[2] + "\n"
	comment := backend.TargetOf(c).IR.Comment
	for line := range strings.Lines(string(compiled.Output)) {
		if strings.HasPrefix(line, ".Lfunc_end") {
			break
		}
		code, _, _ := strings.Cut(line, comment)
		if words := strings.Fields(code); line[0] == '\t' && len(words) > 0 && words[0][0] != '.' {
			text += "; CHECK: " + strings.Join(words, " ") + "\n"
		}
	}
	return []byte(text), nil
}
