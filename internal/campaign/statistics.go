package campaign

import (
	"context"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// On a build with assertions, one batch in statsEvery runs a second time, for LLVM's statistics.
const statsEvery = 16

// addStatistics gives an effect to a trial that raises a counter of -stats which the pipeline has not
// raised before. llc prints the counters once for all functions, so that trial is found by bisection.
// What a pipeline's first batch raises is too common to be worth that.
func (f *feedback) addStatistics(ctx context.Context, l *llc, b *batch, trials []*trial) error {
	if !f.enabled || b.file != nil || b.Form == target.IR || !l.about().Assertions || b.turn%statsEvery != statsEvery/2 {
		return nil
	}
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !t.passed() })
	if len(trials) == 0 {
		return nil
	}
	args := b.args()
	raised, err := l.counters(ctx, args, trials)
	if err != nil {
		return err
	}
	f.mu.Lock()
	fresh := f.pipelines[b.pipeline.key].pool.freshCounter(raised)
	f.mu.Unlock()
	if fresh == "" {
		return nil
	}

	for len(trials) > 1 {
		first, second := trials[:len(trials)/2], trials[len(trials)/2:]
		names, err := l.counters(ctx, args, first)
		if err != nil {
			return err
		}
		trials = second
		if slices.Contains(names, fresh) {
			trials = first
		}
	}
	h := fnv.New32a()
	_, _ = h.Write([]byte(fresh)) // a hash never fails to write
	trials[0].effects = append(trials[0].effects, h.Sum32()%effectCount)
	return nil
}

// freshCounter returns one of the counters that the pool has not seen, and marks it, or returns "". The first call marks them all.
func (p *pool) freshCounter(raised []string) string {
	first := p.counters == nil
	if first {
		p.counters = map[string]bool{}
	}
	for _, name := range raised {
		seen := p.counters[name]
		p.counters[name] = true
		if !seen && !first {
			return name
		}
	}
	return ""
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
