package main

import (
	"context"
	"fmt"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/internal/campaign"
	"mirfuzz/verdict"
)

// The peers are compared on X86, since Csmith's programs are judged by running them.
const peerTarget = "x86"

var peerCPUs = []string{"x86-64", "haswell"}

// A haul is what one tool has found on one llc.
type haul struct {
	// inputs are functions or whole programs, as the tool makes them.
	inputs int
	// failures holds the signatures of llc's own failures.
	failures    map[string]bool
	miscompiles int
}

// note counts a run of llc, and reports whether it got through.
func (h *haul) note(ran backend.Result) bool {
	if ran.Failure != nil && ran.Failure.Kind.Failed() {
		h.failures[ran.Failure.Signature] = true
	}
	return ran.Failure == nil
}

// peers gives each tool the same CPU time on each release.
func (b *bench) peers(ctx context.Context) error {
	fmt.Print("| llc | Tool | Inputs | Distinct failures | Miscompiles |\n|--:|---|--:|--:|--:|\n")
	for spec := range strings.SplitSeq(b.newest+","+b.llcs, ",") {
		llc, err := backend.Find(ctx, spec)
		if err != nil {
			return err
		}
		for _, tool := range []struct {
			name string
			run  func(context.Context, *backend.LLC, *haul) error
		}{{"mirfuzz", b.ours("")}, {"mirfuzz, only IR", b.ours("ir")}, {"llvm-stress", b.stress}, {"Csmith", b.csmith}} {
			h := haul{failures: map[string]bool{}}
			if err := tool.run(ctx, llc, &h); err != nil {
				return fmt.Errorf("%s on %s: %w", tool.name, llc, err)
			}
			fmt.Printf("| %d | %s | %d | %d | %d |\n", llc.Major, tool.name, h.inputs, len(h.failures), h.miscompiles)
		}
	}
	return nil
}

// ours returns a campaign in one form, or in all. Its time includes reducing what it finds, which the peers do not do.
func (b *bench) ours(form string) func(context.Context, *backend.LLC, *haul) error {
	return func(ctx context.Context, llc *backend.LLC, h *haul) error {
		r, err := b.fuzz(ctx, llc, 1, campaign.Config{Target: peerTarget, Form: form, Feedback: true})
		if err != nil {
			return err
		}
		h.inputs = r.Functions
		for _, f := range r.Findings {
			switch {
			case f.Like != "":
			case f.Kind == verdict.Miscompile:
				h.miscompiles++
			default:
				h.failures[f.Signature] = true
			}
		}
		return nil
	}
}
