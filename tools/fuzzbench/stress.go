package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// stressed is what llvm-stress has found on one llc.
type stressed struct {
	functions int
	// machine counts the signatures that come after instruction selection, and early the rest.
	machine, early int
}

// stress pipes llvm-stress into llc -verify-machineinstrs for some CPU time, taking turns with
// the targets and CPUs that a campaign has.
func stress(ctx context.Context, llc *backend.LLC, budget time.Duration) (s stressed, err error) {
	real, err := filepath.EvalSymlinks(llc.Path)
	if err != nil {
		return s, err
	}
	program, targets := filepath.Join(filepath.Dir(real), "llvm-stress"), target.All()
	seen := map[string]bool{}
	for end := cpuTime() + budget; cpuTime() < end; s.functions++ {
		t := targets[s.functions%len(targets)]
		cpu := t.CPUs[s.functions/len(targets)%len(t.CPUs)].Name
		module, err := exec.CommandContext(ctx, program, fmt.Sprint("-seed=", s.functions)).Output()
		if err != nil {
			return s, fmt.Errorf("%s: %w", program, err)
		}
		args := backend.PipelineArgs(t, target.Pipeline{Args: []string{"-verify-machineinstrs"}}, cpu)
		ran, err := llc.RunText(ctx, module, backend.IR, args, backend.Limits{})
		if err != nil {
			return s, err
		}
		if f := ran.Failure; f == nil || !f.Kind.Failed() || seen[f.Signature] {
			continue
		}
		// Sorting the failure is our work, so the peer does not pay for it.
		start := cpuTime()
		selected, err := getsThroughSelection(ctx, llc, module, args)
		if err != nil {
			return s, err
		}
		if seen[ran.Failure.Signature], end = true, end+cpuTime()-start; selected {
			s.machine++
		} else {
			s.early++
		}
	}
	return s, nil
}

func getsThroughSelection(ctx context.Context, llc *backend.LLC, module []byte, args []string) (bool, error) {
	c, err := llc.Translate(ctx, mir.Case{Args: slices.Concat(args, []string{"-stop-before=finalize-isel"})})
	if err != nil {
		return false, err
	}
	ran, err := llc.RunText(ctx, module, backend.IR, c.Args, backend.Limits{})
	return ran.Failure == nil, err
}
