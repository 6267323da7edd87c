package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An outcome is what one campaign ended with.
type outcome struct {
	status   int
	Findings []finding `json:"findings"`
}

type finding struct {
	Pass       string  `json:"pass"`
	Regression bool    `json:"regression"`
	Seconds    float64 `json:"seconds"`
}

// blamed returns the passes of the regressions, each once.
func (o outcome) blamed() []string {
	var passes []string
	for _, f := range o.Findings {
		if f.Regression {
			passes = append(passes, f.Pass)
		}
	}
	slices.Sort(passes)
	return slices.Compact(passes)
}

// first returns the seconds until the first regression in one of the passes, and whether there is one.
func (o outcome) first(passes []string) (seconds float64, ok bool) {
	for _, f := range o.Findings {
		if f.Regression && slices.Contains(passes, f.Pass) && (!ok || f.Seconds < seconds) {
			seconds, ok = f.Seconds, true
		}
	}
	return seconds, ok
}

// campaign runs the patched llc against the base.
func (b *bench) campaign(ctx context.Context, p patch, seed uint64) (o outcome, err error) {
	dir := filepath.Join(b.runs, fmt.Sprintf("%s-%d", p.name, seed))
	log, err := os.Create(dir + ".log")
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	cmd := exec.CommandContext(ctx, b.mirfuzz, "run", "--llc", b.llc(p), "--base", b.llc(base),
		"--time", b.time.String(), "--seed", strconv.FormatUint(seed, 10), "-j", strconv.Itoa(b.jobs), "--out", dir)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	if o.status, err = b.watch(cmd, log); err != nil || ctx.Err() != nil {
		return o, errors.Join(err, ctx.Err())
	}
	// The report has a status of its own, so only its output tells whether it worked.
	text, err := exec.CommandContext(ctx, b.mirfuzz, "report", "--json", dir).Output()
	if jsonErr := json.Unmarshal(text, &o); jsonErr != nil {
		return o, fmt.Errorf("the campaign exited %d and has no report; see %s: %w", o.status, log.Name(), errors.Join(err, jsonErr))
	}
	return o, nil
}

// watch runs a campaign with its output in log, and returns its exit status.
func (b *bench) watch(cmd *exec.Cmd, log io.Writer) (int, error) {
	out, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	interrupt := b.early
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadString('\n')
		_, _ = io.WriteString(log, line) // the score does not depend on the log
		if interrupt && strings.HasPrefix(line, "regression ") {
			interrupt = false                    // a second signal would cut the saving short
			_ = cmd.Process.Signal(os.Interrupt) // it may have ended
		}
		if err != nil {
			break
		}
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
