package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mirfuzz/backend"
)

// readFailure reads a folder of MIR_CASES, and returns its fields too.
func readFailure(ctx context.Context, name string) (f failure, fields map[string]string, err error) {
	if os.Getenv("MIR_CASES") == "" {
		return f, nil, errors.New("set MIR_CASES to a folder of real failures")
	}
	dir := filepath.Join(os.Getenv("MIR_CASES"), name)
	text, err := os.ReadFile(filepath.Join(dir, "case.txt"))
	if err != nil {
		return f, nil, err
	}
	fields = map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, ":")
		fields[key] = strings.TrimSpace(value)
	}
	spec := fields["llc"]
	if fields["kind"] == "assertion" && os.Getenv("LLC_ASSERTS") != "" {
		spec = os.Getenv("LLC_ASSERTS")
	}
	f = failure{name: name, input: filepath.Join(dir, "input.mir"), args: strings.Fields(fields["args"]), match: fields["match"]}
	f.llc, err = backend.Find(ctx, spec)
	return f, fields, err
}

func printRow(input, tool string, m measure) {
	if m.problem != "" {
		tool += " (" + m.problem + ")"
	}
	fmt.Printf("| %s | %s | %d | %d | %.2f | %.2f |\n", input, tool, m.instrs, m.lines, m.wall.Seconds(), m.cpu.Seconds())
}

func (b *bench) peers(ctx context.Context) error {
	fmt.Println("| Input | Tool | Instructions | Lines | Wall (s) | CPU (s) |\n|---|---|--:|--:|--:|--:|")
	for _, name := range []string{"large-aarch64-legalizer", "large-x86-legalizer", "large-riscv-legalizer", "amdgpu-fold-vgpr-copy"} {
		f, _, err := readFailure(ctx, name)
		if err != nil {
			return err
		}
		for _, tool := range []struct {
			name string
			run  func(context.Context, failure) (measure, error)
			skip bool
		}{
			{"mirreduce", b.runMirreduce, false},
			{"llvm-reduce", b.runLLVMReduce, false},
			{"C-Vise", b.runCVise, !b.cvise || strings.HasPrefix(name, "large-")}, // it would take hours
		} {
			if tool.skip {
				continue
			}
			m, err := tool.run(ctx, f)
			if err != nil {
				return err
			}
			printRow("`"+name+"`", tool.name, m)
		}
	}
	return nil
}

func (b *bench) all(ctx context.Context) error {
	entries, err := os.ReadDir(os.Getenv("MIR_CASES"))
	if err != nil {
		return fmt.Errorf("MIR_CASES: %w", err)
	}
	fmt.Println("| Input | mirreduce | llvm-reduce |\n|---|--:|--:|")
	var fewer, same, more int
	for _, e := range entries {
		f, fields, err := readFailure(ctx, e.Name())
		// A script cannot tell a hang or wrong code by what llc prints.
		if err != nil || f.match == "" || fields["kind"] == "miscompile" {
			continue
		}
		theirs, err := b.runLLVMReduce(ctx, f)
		if err != nil {
			return err
		}
		if theirs.problem != "" {
			fmt.Printf("| `%s` | | %s |\n", f.name, theirs.problem)
			continue
		}
		ours, err := b.runMirreduce(ctx, f)
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %d %s | %d |\n", f.name, ours.instrs, ours.problem, theirs.instrs)
		switch {
		case ours.problem != "" || ours.instrs > theirs.instrs:
			more++
		case ours.instrs == theirs.instrs:
			same++
		default:
			fewer++
		}
	}
	fmt.Printf("\nmirreduce leaves fewer instructions in %d, as many in %d and more in %d.\n", fewer, same, more)
	return nil
}

func (b *bench) scale(ctx context.Context) error {
	l, err := backend.Find(ctx, "19")
	if err != nil {
		return err
	}
	fmt.Println("| Instructions | Left | Wall (s) | CPU (s) | Largest process (MB) |\n|--:|--:|--:|--:|--:|")
	for _, n := range []int{10_000, 100_000} {
		f := failure{input: filepath.Join(b.dir, "large.mir"), llc: l,
			args: strings.Fields("-mtriple=amdgcn -mcpu=gfx900 -run-pass=register-coalescer -verify-coalescing")}
		if err := os.WriteFile(f.input, largeFunction(n), 0o600); err != nil {
			return err
		}
		m, err := b.runMirreduce(ctx, f)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %d %s| %.1f | %.1f | %d |\n", n, m.instrs, m.problem, m.wall.Seconds(), m.cpu.Seconds(), m.memory>>20)
	}
	return nil
}
