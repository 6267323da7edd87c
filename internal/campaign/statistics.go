package campaign

import (
	"context"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"

	"mirfuzz/mir"
)

// statsEvery is one over the share of batches that run a second time, for LLVM's statistics.
const statsEvery = 16

// addStatistics gives an effect to a trial that raises a counter of -stats which the pipeline has not
// raised before. llc prints the counters once for all functions, so that trial is found by bisection.
// What a pipeline's first batch raises is too common to be worth that.
func (r *run) addStatistics(ctx context.Context, p *pipeline, args []string, trials []*trial) error {
	raised, err := r.llcs[0].counters(ctx, args, trials)
	if err != nil {
		return err
	}
	r.mu.Lock()
	fresh := slices.IndexFunc(raised, func(name string) bool { return !p.pool.counters[name] })
	if p.pool.counters == nil {
		p.pool.counters, fresh = map[string]bool{}, -1
		for _, name := range raised {
			p.pool.counters[name] = true
		}
	} else if fresh >= 0 {
		p.pool.counters[raised[fresh]] = true
	}
	r.mu.Unlock()
	if fresh < 0 {
		return nil
	}

	for len(trials) > 1 {
		first, second := trials[:len(trials)/2], trials[len(trials)/2:]
		names, err := r.llcs[0].counters(ctx, args, first)
		if err != nil {
			return err
		}
		if trials = second; slices.Contains(names, raised[fresh]) {
			trials = first
		}
	}
	h := fnv.New32a()
	_, _ = h.Write([]byte(raised[fresh])) // a hash never fails to write
	trials[0].effects = append(trials[0].effects, h.Sum32()%effectCount)
	return nil
}

// counter matches a line of -stats: "  12 regalloc  - Number of copies eliminated".
var counter = regexp.MustCompile(`(?m)^ *\d+ (\S+) +- (.*)$`)

// counters returns the statistics that some trials raise. A build without them gives none.
func (l *llc) counters(ctx context.Context, args []string, trials []*trial) ([]string, error) {
	c, err := l.LLC.Translate(ctx, mir.Case{File: fileOf(trials), Args: slices.Concat(args, []string{"-stats"})})
	if err != nil {
		return nil, err
	}
	ran, err := l.LLC.Run(ctx, c, l.Limits)
	names := map[string]bool{}
	for _, m := range counter.FindAllStringSubmatch(ran.Stderr, -1) {
		names[m[1]+": "+m[2]] = true
	}
	return slices.Sorted(maps.Keys(names)), err
}
