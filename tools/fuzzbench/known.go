package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/internal/campaign"
	"mirfuzz/verdict"
)

// A fixedBug is a finding of an old release whose reduced tests all pass on the newest.
type fixedBug struct {
	kind        verdict.Kind
	pass, title string
	// times holds the CPU time to it, for each seed that found it.
	times []time.Duration
}

// median returns the median over all seeds, where one that did not find the bug took for ever.
func (bug *fixedBug) median(seeds int) (time.Duration, bool) {
	if len(bug.times) <= seeds/2 {
		return 0, false
	}
	return slices.Sorted(slices.Values(bug.times))[seeds/2], true
}

// known prints the time to each fixed bug of the old releases.
func (b *bench) known(ctx context.Context) error {
	newest, err := backend.Find(ctx, b.newest)
	if err != nil {
		return err
	}
	fmt.Print("| llc | Kind | Pass | Failure | Median CPU-s | Seeds |\n|--:|---|---|---|--:|--:|\n")
	for spec := range strings.SplitSeq(b.llcs, ",") {
		llc, err := backend.Find(ctx, spec)
		if err != nil {
			return err
		}
		ours := tally{}
		for seed := range b.seeds {
			r, err := b.fuzz(ctx, llc, uint64(seed+1), campaign.Config{Feedback: true})
			if err != nil {
				return err
			}
			if err := ours.add(ctx, r, newest); err != nil {
				return err
			}
		}
		b.printFixed(llc, ours)
	}
	return nil
}

// A tally holds the fixed bugs that the campaigns on one llc have found, by cause.
type tally map[string]*fixedBug

func (t tally) add(ctx context.Context, r *run, newest *backend.LLC) error {
	for _, f := range r.Findings {
		cause := cmp.Or(f.Cause, f.Signature)
		if !f.Reduced || f.Like != "" {
			continue // a large test may pass by chance
		}
		now, err := campaign.Replay(ctx, newest, r.stored, f.ID, nil)
		if err != nil {
			return err
		}
		if now.Status != campaign.Fixed {
			continue
		}
		bug := cmp.Or(t[cause], &fixedBug{kind: f.Kind, pass: f.Pass, title: f.Title})
		t[cause], bug.times = bug, append(bug.times, r.cpuAt(f.Seconds))
	}
	return nil
}

// printFixed prints a row for each bug that most seeds found, the quickest first.
func (b *bench) printFixed(llc *backend.LLC, fixed map[string]*fixedBug) {
	bugs := slices.SortedFunc(maps.Values(fixed), func(x, y *fixedBug) int {
		tx, _ := x.median(b.seeds)
		ty, _ := y.median(b.seeds)
		return cmp.Or(cmp.Compare(tx, ty), cmp.Compare(x.pass, y.pass), cmp.Compare(x.title, y.title))
	})
	for _, bug := range bugs {
		if median, ok := bug.median(b.seeds); ok {
			fmt.Printf("| %d | %s | `%s` | %s | %.0f | %d |\n", llc.Major, bug.kind, bug.pass, strings.ReplaceAll(bug.title, "|", `\|`), median.Seconds(), len(bug.times))
		}
	}
}
