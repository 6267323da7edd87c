package triage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/internal/bounded"
)

// FindTool returns the path of one of LLVM's programs that goes with an llc: the one beside it, else
// NAME-MAJOR or NAME on PATH. It returns "" if there is none.
func FindTool(l *backend.LLC, name string) string {
	names := []string{fmt.Sprintf("%s-%d", name, l.Major), name}
	// Beside /usr/bin/llc-19 lies the default release's program, so follow the link first.
	if path, err := filepath.EvalSymlinks(l.Path); err == nil && filepath.Base(path) == "llc" {
		names = append([]string{filepath.Join(filepath.Dir(path), name)}, names...)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			path, _ = filepath.Abs(path)
			return path
		}
	}
	return ""
}

// askingScript is llvm-reduce's test. It sends us the candidate's path and exits with our answer, so
// that the judge runs in this process. If we die, every answer is "no" and llvm-reduce soon ends.
const askingScript = `#!/bin/sh
printf '%s\n' "$1" >&3 && read -r status <&4 && exit "$status"
exit 1
`

// maxSilence is how long llvm-reduce may work between two candidates.
const maxSilence = 2 * time.Minute

// A toolError says that llvm-reduce or opt is missing or has failed. The candidates that were accepted before that are good.
type toolError struct{ error }

// runLLVMReduce has llvm-reduce offer ever smaller variants of a module. The last that the judge accepts is the best.
func runLLVMReduce(ctx context.Context, program, ir string, judge func(candidate string) (bool, error)) (err error) {
	dir, err := os.MkdirTemp("", "mirreduce-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	script, logPath := filepath.Join(dir, "test.sh"), filepath.Join(dir, "log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // we only read it
	if err := errors.Join(os.WriteFile(script, []byte(askingScript), 0o700), os.WriteFile(filepath.Join(dir, "input.ll"), []byte(ir), 0o600)); err != nil {
		return err
	}
	questions, asker, err := os.Pipe()
	if err != nil {
		return err
	}
	defer questions.Close() //nolint:errcheck // a pipe
	listener, answers, err := os.Pipe()
	if err != nil {
		return errors.Join(err, asker.Close())
	}
	defer answers.Close() //nolint:errcheck // a pipe

	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := bounded.Command(running, program, "--test="+script, "input.ll")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir, "LLVM_DISABLE_SYMBOLIZATION=1")
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{asker, listener}
	if err := errors.Join(cmd.Start(), asker.Close(), listener.Close()); err != nil {
		return toolError{err}
	}
	if err = answer(questions, answers, judge); err != nil {
		stop()
	}
	waitErr := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil || waitErr == nil:
		return err
	}
	printed, _ := os.ReadFile(logPath)
	for line := range strings.Lines(string(printed)) {
		if strings.Contains(line, "error") {
			return toolError{fmt.Errorf("%s: %w: %s", program, waitErr, strings.TrimSpace(line))}
		}
	}
	return toolError{fmt.Errorf("%s: %w", program, waitErr)}
}

// answer judges each file that is named on questions, until llvm-reduce has ended.
func answer(questions *os.File, answers io.Writer, judge func(candidate string) (bool, error)) error {
	for lines := bufio.NewReader(questions); ; {
		if err := questions.SetReadDeadline(time.Now().Add(maxSilence)); err != nil {
			return err
		}
		path, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return toolError{fmt.Errorf("llvm-reduce gave no candidate for %v", maxSilence)}
		}
		candidate, err := os.ReadFile(strings.TrimSuffix(path, "\n"))
		if err != nil {
			return toolError{err}
		}
		status := 1
		if ok, err := judge(string(candidate)); err != nil {
			return err
		} else if ok {
			status = 0
		}
		if _, err := fmt.Fprintln(answers, status); err != nil {
			return toolError{err}
		}
	}
}
