package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"mirfuzz/backend"
	"mirfuzz/internal/cputime"
)

// runLimit ends one of Csmith's programs. Some never end, and nearly all others take milliseconds.
const runLimit = 200 * time.Millisecond

// csmith has the release's clang optimize each of Csmith's programs, compiles that IR with llc at -O2 and at -O0,
// and runs both. Their checksums must agree.
func (b *bench) csmith(ctx context.Context, llc *backend.LLC, h *haul) error {
	clang := fmt.Sprint("clang-", llc.Major)
	for end := cputime.Total() + b.budget; cputime.Total() < end; h.inputs++ {
		cpu := peerCPUs[h.inputs%len(peerCPUs)]
		source, err := b.pipe(ctx, nil, "csmith", "--seed", fmt.Sprint(h.inputs))
		if err != nil {
			return err
		}
		module, err := b.pipe(ctx, source, clang, "-O2", "-march="+cpu, "-w", "-I/usr/include/csmith", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-")
		if err != nil {
			return err
		}
		var checksums [][]byte
		for _, level := range []string{"-O2", "-O0"} {
			ran, err := llc.RunText(ctx, module, backend.IR, []string{level, "-relocation-model=pic", "-verify-machineinstrs"}, backend.Limits{})
			if err != nil {
				return err
			}
			if !h.note(ran) {
				break
			}
			checksum, ended, err := b.execute(ctx, ran.Output)
			if err != nil {
				return err
			}
			if !ended {
				break
			}
			checksums = append(checksums, checksum)
		}
		if len(checksums) == 2 && !bytes.Equal(checksums[0], checksums[1]) {
			h.miscompiles++
		}
	}
	return nil
}

// execute assembles, links and runs a program. It returns what that printed, even if it then crashed.
func (b *bench) execute(ctx context.Context, assembly []byte) (printed []byte, ended bool, err error) {
	program := filepath.Join(b.dir, "program")
	if _, err := b.pipe(ctx, assembly, "cc", "-x", "assembler", "-", "-o", program); err != nil {
		return nil, false, err
	}
	limited, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	printed, _ = exec.CommandContext(limited, program).Output() // a crash shows as a missing checksum
	return printed, limited.Err() == nil, ctx.Err()
}

// pipe runs a tool in the benchmark's folder, where Csmith leaves a file.
func (b *bench) pipe(ctx context.Context, input []byte, name string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = b.dir, bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", name, err, &complaint)
	}
	return output, nil
}
