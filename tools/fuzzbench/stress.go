package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"mirfuzz/backend"
	"mirfuzz/internal/cputime"
)

// stress pipes llvm-stress into llc -verify-machineinstrs. It has no oracle, so it finds no miscompile.
func (b *bench) stress(ctx context.Context, llc *backend.LLC, h *haul) error {
	real, err := filepath.EvalSymlinks(llc.Path)
	if err != nil {
		return err
	}
	program := filepath.Join(filepath.Dir(real), "llvm-stress")
	for end := cputime.Total() + b.budget; cputime.Total() < end; h.inputs++ {
		module, err := exec.CommandContext(ctx, program, fmt.Sprint("-seed=", h.inputs)).Output()
		if err != nil {
			return fmt.Errorf("%s: %w", program, err)
		}
		args := []string{"-mtriple=x86_64", "-mcpu=" + peerCPUs[h.inputs%len(peerCPUs)], "-verify-machineinstrs"}
		ran, err := llc.RunText(ctx, module, backend.IR, args, backend.Limits{})
		if err != nil {
			return err
		}
		h.note(ran)
	}
	return nil
}
