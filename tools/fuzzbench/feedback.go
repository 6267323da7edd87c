package main

import (
	"context"
	"fmt"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/internal/campaign"
	"mirfuzz/verdict"
)

// feedback prints the findings of campaigns with and without feedback, and the miscompiles among them.
func (b *bench) feedback(ctx context.Context) error {
	llc, err := backend.Find(ctx, b.newest)
	if err != nil {
		return err
	}
	fmt.Print("| Findings (miscompiles) |")
	for seed := 1; seed <= b.seeds; seed++ {
		fmt.Printf(" Seed %d |", seed)
	}
	fmt.Printf(" Sum | Functions |\n|---|%s\n", strings.Repeat("--:|", b.seeds+2))
	for _, row := range []struct {
		name     string
		feedback bool
	}{{"With feedback", true}, {"`--no-feedback`", false}} {
		fmt.Printf("| %s |", row.name)
		findings, miscompiles, functions := 0, 0, 0
		for seed := range b.seeds {
			r, err := b.fuzz(ctx, llc, uint64(seed+1), campaign.Config{Feedback: row.feedback})
			if err != nil {
				return err
			}
			wrong := r.count(verdict.Miscompile)
			fmt.Printf(" %d (%d) |", len(r.Findings), wrong)
			findings, miscompiles, functions = findings+len(r.Findings), miscompiles+wrong, functions+r.Functions
		}
		fmt.Printf(" %d (%d) | %d |\n", findings, miscompiles, functions)
	}
	return nil
}

func (r *run) count(kind verdict.Kind) (n int) {
	for _, f := range r.Findings {
		if f.Kind == kind {
			n++
		}
	}
	return n
}
