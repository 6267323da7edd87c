package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/campaign"
	"mirfuzz/internal/cputime"
	"mirfuzz/internal/report"
)

// A run is a campaign that has ended.
type run struct {
	*report.Report
	stored *corpus.Campaign
	// clock pairs the time since its start with the CPU time that it had used by then.
	clock [][2]time.Duration
}

// cpuAt returns the CPU time that the campaign had used after some seconds.
func (r *run) cpuAt(seconds float64) time.Duration {
	i := slices.IndexFunc(r.clock, func(c [2]time.Duration) bool { return c[0].Seconds() >= seconds })
	if i < 0 {
		i = len(r.clock) - 1
	}
	return r.clock[i][1]
}

// fuzz runs a campaign on one worker, in an empty folder, until it has used the budget.
func (b *bench) fuzz(ctx context.Context, llc *backend.LLC, seed uint64, cfg campaign.Config) (*run, error) {
	cfg.LLCs, cfg.Time, cfg.Seed, cfg.Jobs = []*backend.LLC{llc}, 24*time.Hour, &seed, 1
	plan, err := campaign.NewPlan(cfg)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.dir, fmt.Sprintf("llc-%d-seed-%d-", llc.Major, seed))
	if err != nil {
		return nil, err
	}
	store, err := corpus.Open(dir)
	if err != nil {
		return nil, err
	}
	defer store.Close() //nolint:errcheck // nothing else wants the lock

	within, spent := context.WithCancel(ctx)
	defer spent()
	start, before := time.Now(), cputime.Total()
	ended := make(chan error, 1)
	go func() {
		_, err := campaign.Run(within, plan, store)
		ended <- err
	}()
	r := &run{stored: store.Campaign, clock: [][2]time.Duration{{}}}
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-tick:
			used := cputime.Total() - before
			if r.clock = append(r.clock, [2]time.Duration{time.Since(start), used}); used >= b.budget {
				spent()
			}
		case err := <-ended:
			if err != nil {
				return nil, err
			}
			if r.Report, err = report.New(store.Campaign, nil); err != nil {
				return nil, err
			}
			return r, ctx.Err()
		}
	}
}
