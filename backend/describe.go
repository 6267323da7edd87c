package backend

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/describe"
)

// Describe returns the target that [target.Infer] makes of l's own backend for a triple, whether or not
// a snapshot has it. See [LLC.Description].
func (l *LLC) Describe(ctx context.Context, triple string) (*target.Target, error) {
	d, err := l.Description(ctx, triple)
	if err != nil {
		return nil, err
	}
	arch, _, _ := strings.Cut(triple, "-")
	return target.Infer(target.Target{Name: arch, Snapshots: []target.Snapshot{{Release: d.Release, Load: func() *target.Description { return d }}}}), nil
}

// Description returns what l's build of LLVM says of a subtarget: a triple and any function attributes,
// as in "mips target-cpu=mips32r2". The first time, it compiles a C++ program with $LLVM_CONFIG or the
// llvm-config beside l. The result is cached until l changes. If l has no such backend, the error is
// [target.ErrNoBackend].
func (l *LLC) Description(ctx context.Context, subtarget string) (*target.Description, error) {
	b, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	triple, _, _ := target.SplitSubtarget(subtarget)
	text, err := ask(b.cache, "description "+describe.Version()+" "+subtarget, func() (string, bool, error) {
		r, err := l.RunText(ctx, []byte("\n"), IR, []string{"-mtriple=" + triple}, Limits{})
		if err != nil {
			return "", false, err
		}
		if r.Failure != nil {
			return "", false, fmt.Errorf("%s, %s: %w", l, triple, target.ErrNoBackend)
		}
		text, err := b.describe(ctx, subtarget)
		if err != nil {
			err = fmt.Errorf("there is no snapshot of %s, and %s cannot be asked for one: %w", triple, l.Path, err)
		}
		return text, true, err
	})
	if err != nil {
		return nil, err
	}
	arch, _, _ := strings.Cut(triple, "-")
	l.described.Store(arch, true)
	return target.ParseDescription(subtarget, text)
}

// describe runs the describing program, which it first compiles unless the build's cache has it.
func (b *build) describe(ctx context.Context, subtarget string) (string, error) {
	kept := filepath.Join(b.dir, "describe-"+digest(describe.Version()))
	program := describe.Program(kept)
	if _, err := os.Stat(kept); err != nil || b.dir == "" {
		llvmConfig, err := b.llvmConfig(ctx)
		if err != nil {
			return "", err
		}
		work, err := os.MkdirTemp(b.dir, "describe")
		if err != nil {
			return "", err
		}
		defer func() { _ = os.RemoveAll(work) }()
		if program, err = describe.Build(ctx, llvmConfig, work); err != nil {
			return "", err
		}
		if b.dir != "" && os.Rename(string(program), kept) == nil {
			program = describe.Program(kept)
		}
	}
	return program.RunWithExamples(ctx, b.llc.Select, subtarget)
}

// llvmConfig returns the llvm-config of this build.
func (b *build) llvmConfig(ctx context.Context) (string, error) {
	places := []string{os.Getenv("LLVM_CONFIG")}
	if places[0] == "" {
		places = nil
		for _, file := range b.files {
			if file, err := filepath.EvalSymlinks(file); err == nil {
				places = append(places, filepath.Join(filepath.Dir(file), "llvm-config"))
			}
		}
	}
	for _, path := range places {
		out, err := exec.CommandContext(ctx, path, "--version").Output()
		if version := strings.TrimSpace(string(out)); err == nil && version != b.about.Version {
			return "", fmt.Errorf("%s is of LLVM %s, not %s", path, version, b.about.Version)
		} else if err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no llvm-config beside it or in $LLVM_CONFIG; %s", describe.InstallLLVM)
}

// Select runs l on IR as far as instruction selection, and returns the MIR.
func (l *LLC) Select(ctx context.Context, ir string, args []string) (*mir.File, error) {
	c, err := l.Translate(ctx, mir.Case{Args: append([]string{"-stop-after=finalize-isel"}, args...)})
	if err != nil {
		return nil, err
	}
	r, err := l.RunText(ctx, []byte(ir), IR, c.Args, Limits{})
	if err != nil {
		return nil, err
	}
	if r.Failure != nil {
		return nil, fmt.Errorf("%s cannot select a few simple functions: %s", l, r.Failure.Title)
	}
	return mir.Parse("llc's output", string(r.Output))
}
