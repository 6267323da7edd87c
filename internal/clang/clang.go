// Package clang turns a C or C++ file into the LLVM IR that clang would hand to its backend, and the
// llc options that stand for that backend.
//
// It also reads the script that a crashing clang leaves beside the preprocessed source. The script
// is only text: the program that it names is not run, and of its options only those that are known
// to be safe are used.
package clang

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/internal/bounded"
)

var sourceSuffixes = strings.Fields(".c .i .cc .cp .cpp .cxx .c++ .C .ii .m .mm .cl")

// Reads reports whether path names a source file or a script, as opposed to MIR or IR.
func Reads(path string) bool {
	return filepath.Ext(path) == ".sh" || slices.Contains(sourceSuffixes, filepath.Ext(path))
}

// A Job is one way to compile a source file.
type Job struct {
	// LLCArgs make llc do what clang's backend would.
	LLCArgs []string
	// Ignored are the options of the script that are not used, and may have mattered.
	Ignored []string

	args []string // clang's, with the source
}

// Jobs returns the ways to compile the file at path, the likeliest to fail first. A crash script, or
// a source file that has one beside it, gives the script's command. Any other source file is
// compiled at -O2 and at -O0, unless llc's arguments choose a level, and for their target.
func Jobs(path string, llcArgs []string) ([]Job, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	script := strings.TrimSuffix(path, filepath.Ext(path)) + ".sh"
	switch job, err := readScript(script, path); {
	case err == nil:
		job.LLCArgs = override(job.LLCArgs, llcArgs)
		return []Job{job}, nil
	case script == path || !isNoScript(err):
		return nil, err
	}
	command, levels := backend.ParseCommand(llcArgs), []string{"-O2", "-O0"}
	if i := slices.IndexFunc(command, isLevel); i >= 0 {
		levels = []string{"-" + command[i].Name + command[i].Value}
	}
	var jobs []Job
	for _, level := range levels {
		job := Job{LLCArgs: override([]string{level}, llcArgs), args: []string{"-S", "-emit-llvm", "-fno-crash-diagnostics", level}}
		if triple := command.Value("mtriple"); triple != "" {
			job.args = append(job.args, "--target="+triple)
		}
		if cpu := command.CPU(); cpu != "" { // the driver spells this differently for each target
			job.args = append(job.args, "-Xclang", "-target-cpu", "-Xclang", cpu)
		}
		job.args = append(job.args, "-o", "-", path)
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func isLevel(o backend.Option) bool {
	return slices.Contains([]string{"O", "O0", "O1", "O2", "O3"}, o.Name)
}

// override is backend.Override, for which -O0 and -O2 are different options.
func override(args, more []string) []string {
	if slices.ContainsFunc(backend.ParseCommand(more), isLevel) {
		args = slices.DeleteFunc(backend.ParseCommand(args), isLevel).Args()
	}
	return backend.Override(args, more)
}

// timeLimit bounds one run of clang.
const timeLimit = 5 * time.Minute

// Compile runs the clang at program in a private folder, and returns the IR.
func (j Job) Compile(ctx context.Context, program string) (string, error) {
	dir, err := os.MkdirTemp("", "mirreduce-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover harms nothing
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var ir, log bytes.Buffer
	cmd := bounded.Command(limited, program, j.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &ir, &log, time.Second
	if err := cmd.Run(); ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		lines := strings.SplitAfter(log.String(), "\n")
		return "", fmt.Errorf("%s gives no IR (%w), so there is nothing for llc to run:\n%s", program, err,
			strings.TrimSpace(strings.Join(lines[:min(len(lines), 12)], "")))
	}
	return ir.String(), nil
}
