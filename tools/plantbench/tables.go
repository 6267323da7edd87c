package main

import (
	"context"
	"fmt"
	"strings"
)

// bugTable prints a row for each campaign on a planted bug, and the set's score.
func (b *bench) bugTable(ctx context.Context, s set) error {
	fmt.Print("| Bug | Seed | Exit status | Right pass | Seconds | Passes blamed |\n|---|--:|--:|---|--:|---|\n")
	found := 0
	for _, p := range s.patches {
		for i := range uint64(b.seeds) {
			o, err := b.campaign(ctx, p, b.seed+i)
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			right, when := "no", ""
			if seconds, ok := o.first(p.passes); ok {
				right, when = "yes", fmt.Sprintf("%.1f", seconds)
				if o.status == 1 {
					found++
				}
			}
			fmt.Printf("| %s | %d | %d | %s | %s | %s |\n", p.name, b.seed+i, o.status, right, when, strings.Join(o.blamed(), ", "))
		}
	}
	b.printScore(s, found, len(s.patches)*b.seeds, "exit 1 with the right pass")
	return nil
}

// harmlessTable prints a row for each patch, and the set's score.
func (b *bench) harmlessTable(ctx context.Context, s set) error {
	fmt.Print("| Patch | Exits of 0 | Other exits |\n|---|--:|---|\n")
	passed := 0
	for _, p := range s.patches {
		var failures []string
		for i := range uint64(b.harmlessSeeds) {
			o, err := b.campaign(ctx, p, b.seed+i)
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			if o.status != 0 {
				failures = append(failures, fmt.Sprintf("seed %d: %d %v", b.seed+i, o.status, o.blamed()))
			}
		}
		zeros := b.harmlessSeeds - len(failures)
		passed += zeros
		fmt.Printf("| %s | %d of %d | %s |\n", p.name, zeros, b.harmlessSeeds, strings.Join(failures, "; "))
	}
	b.printScore(s, passed, len(s.patches)*b.harmlessSeeds, "exit 0")
	return nil
}

func (b *bench) printScore(s set, good, all int, meaning string) {
	note := ""
	if b.early {
		note = ", each interrupted at its first regression"
	}
	fmt.Printf("\n%s: %d of %d campaigns (%d%%) %s, in %v on %d jobs%s.\n\n", s.name, good, all, 100*good/all, meaning, b.time, b.jobs, note)
}
