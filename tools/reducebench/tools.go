package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mirfuzz/backend"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
)

// A failure is an input, and the llc and arguments that fail on it.
type failure struct {
	name, input string
	llc         *backend.LLC
	args        []string
	match       string // text that the failure prints
}

// A measure is what one tool made of one failure.
type measure struct {
	instrs, lines int
	wall, cpu     time.Duration
	memory        int64 // bytes resident in the largest process
	// problem says why the result does not count, if it does not.
	problem string
}

// toolLimit is how long one tool may take on one input.
const toolLimit = 30 * time.Minute

// measure runs a tool in a folder that holds input.mir and test.sh, and judges the file that it leaves.
func (b *bench) measure(ctx context.Context, f failure, output string, command ...string) (m measure, err error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return m, err
	}
	input, err := os.ReadFile(f.input)
	if err != nil {
		return m, err
	}
	if err := os.WriteFile(filepath.Join(dir, "input.mir"), input, 0o600); err != nil {
		return m, err
	}
	if err := os.WriteFile(filepath.Join(dir, "test.sh"), []byte(f.script()), 0o700); err != nil {
		return m, err
	}
	limited, cancel := context.WithTimeout(ctx, toolLimit)
	defer cancel()
	cmd := exec.CommandContext(limited, command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1", "TMPDIR="+dir)
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		return m, fmt.Errorf("%s: %w", command[0], err)
	}
	state := cmd.ProcessState
	m.wall, m.cpu, m.memory = time.Since(start), state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		m.memory <<= 10
	}
	text, err := os.ReadFile(filepath.Join(dir, output))
	if err != nil {
		m.problem = "no result"
		return m, nil
	}
	file, err := mir.Parse(output, string(text))
	if err != nil {
		m.problem = "not MIR"
		return m, nil
	}
	m.instrs, m.lines = file.NumInstrs(), strings.Count(string(text), "\n")
	if m.problem, err = f.judge(ctx, string(input), string(text)); limited.Err() != nil {
		m.problem = "unfinished"
	}
	return m, err
}

// judge says what is wrong with a result: it must fail as the input does, and pass each gate that
// the input passes.
func (f failure) judge(ctx context.Context, input, result string) (problem string, err error) {
	ends := func(text string, args []string) string {
		run, runErr := f.llc.RunText(ctx, []byte(text), backend.MIR, args, backend.Limits{})
		if runErr != nil {
			err = runErr
		}
		if run.Failure == nil {
			return ""
		}
		return run.Failure.Signature
	}
	args := f.args
	if own := lit.Commands(result); len(own) == 1 && strings.HasPrefix(result, "# RUN: ") && !strings.Contains(result, "FileCheck") {
		args = own[0]
	}
	if ends(result, args) != ends(input, f.args) {
		return "another failure", err
	}
	if gate := backend.WithVerifiers(backend.WithPasses(args, "liveintervals")); ends(input, gate) == "" && ends(result, gate) != "" {
		return "invalid", err
	}
	return "", err
}

// script is the interestingness test that the other tools need. It takes a file, or else input.mir.
func (f failure) script() string {
	command := backend.Quote(append([]string{f.llc.Path}, f.args...)...)
	return "#!/bin/sh\nulimit -t 10\n" + command + ` -o /dev/null "${1:-input.mir}" 2>&1 | grep -qF -- ` + backend.Quote(f.match) + "\n"
}

func (b *bench) runMirreduce(ctx context.Context, f failure) (measure, error) {
	command := append([]string{b.mirreduce, "-j", "1", "--llc", f.llc.Path, "-o", "out.mir", "input.mir", "--"}, f.args...)
	return b.measure(ctx, f, "out.mir", command...)
}

// runLLVMReduce uses the llvm-reduce that comes with llc or, since early ones hardly reduce MIR, that of 16.
func (b *bench) runLLVMReduce(ctx context.Context, f failure) (measure, error) {
	l, err := backend.Find(ctx, strconv.Itoa(max(16, f.llc.Major)))
	if err != nil {
		return measure{}, err
	}
	path, err := filepath.EvalSymlinks(l.Path)
	if err != nil {
		return measure{}, err
	}
	command := []string{filepath.Join(filepath.Dir(path), "llvm-reduce"), "--test=./test.sh", "-simplify-mir", "-o", "out.mir", "input.mir"}
	for _, name := range []string{"mtriple", "mcpu", "mattr"} {
		if value := backend.ParseCommand(f.args).Value(name); value != "" {
			command = append(command, "-"+name+"="+value)
		}
	}
	return b.measure(ctx, f, "out.mir", command...)
}

func (b *bench) runCVise(ctx context.Context, f failure) (measure, error) {
	return b.measure(ctx, f, "input.mir", "cvise", "--not-c", "-n", "1", "./test.sh", "input.mir")
}
