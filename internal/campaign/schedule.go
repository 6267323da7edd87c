package campaign

import (
	"context"
	"math"
	"slices"
	"time"

	"mirfuzz/corpus"
)

// A batch is a stretch of one track's functions.
type batch struct {
	*track
	// lo and hi count within the shard; see corpus.Shard.Nth.
	lo, hi int
	// numbers are the functions to run: those of the stretch that no series has run before.
	numbers []int
	mood    mood
	// rules and inputs are what had been learned when the batch was made.
	rules  []rule
	inputs []*corpus.Input
	// wantsStats says that LLVM's statistics are to be read for it.
	wantsStats bool
}

// maxLatency bounds run.latency, so that one stall does not stretch every time that follows from it.
const maxLatency = 2 * time.Second

// patience is when a batch is given up, to be run again in smaller parts. Only hangs should take that long.
func (r *run) patience() time.Duration {
	return max(20*time.Second, 200*r.latency) * time.Duration(len(r.llcs))
}

// losePatience calls giveUp unless ctx ends in time. How long that is may change while it waits.
func (r *run) losePatience(ctx context.Context, giveUp func()) {
	for start := time.Now(); ; {
		r.mu.Lock()
		left := r.patience() - time.Since(start)
		r.mu.Unlock()
		if left <= 0 {
			giveUp()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}

// deal finds each track's state, and shares the run's count among them. A run that was cut short
// finishes its count. Otherwise the count is of functions beyond those that have been run.
func (r *run) deal() {
	tracks := r.tracks()
	for _, t := range tracks {
		if r.series.Tracks[t.key] == nil {
			r.series.Tracks[t.key] = &corpus.Track{}
		}
		t.state = r.series.Tracks[t.key]
		r.goal += t.state.Owed
	}
	if r.Count > 0 && r.Count == r.series.Count && r.goal > 0 {
		return
	}
	r.series.Count, r.goal = r.Count, 0
	for _, state := range r.series.Tracks {
		state.Owed = 0
	}
	for i, p := range r.pipelines {
		for j, t := range p.tracks {
			n := part(part(r.Count, len(r.pipelines), i), len(p.tracks), j)
			t.state.Owed = part(n, r.Shard.Of, r.Shard.Nth(t.key, 0))
			r.goal += t.state.Owed
		}
	}
}

// part returns how many of the numbers below total are i modulo n.
func part(total, n, i int) int {
	if i < total%n {
		return total/n + 1
	}
	return total / n
}

// nextBatch returns a batch of the pipeline that is furthest behind, or nil if the count is all dealt out.
func (r *run) nextBatch() *batch {
	var next *track
	for _, p := range r.pipelines {
		if next != nil && next.clock <= p.clock {
			continue
		}
		for i := range p.tracks {
			if t := p.tracks[(p.turn+i)%len(p.tracks)]; r.room(t) > 0 {
				next = t
				break
			}
		}
	}
	if next == nil {
		return nil
	}
	mood := r.moodOf(next.pipeline)
	size := r.sizeOf(next.pipeline, mood)
	if next.source != nil {
		next, size = r.nextSource(next.pipeline)
	}
	taken := next.state.Done
	for _, b := range next.running {
		taken = taken.With(b.lo, b.hi)
	}
	b := &batch{track: next, mood: mood, rules: next.rules, inputs: next.pool.inputs}
	b.wantsStats = r.llcs[0].about().Assertions && next.turn%statsEvery == statsEvery/2
	b.lo, b.hi = taken.Gap(min(size, r.room(next)))
	for k := b.lo; k < b.hi; k++ {
		if i := r.Shard.Nth(next.key, k); !r.store.State.Ran(r.series.Seed, next.key, i) {
			b.numbers = append(b.numbers, i)
		}
	}
	next.running = append(next.running, b)
	next.turn++
	next.clock += 1e-6 // so that the next worker starts on another
	return b
}

// room returns how many more of a track's functions may be started.
func (r *run) room(t *track) int {
	if r.Count == 0 {
		return maxBatch
	}
	room := t.state.Owed
	for _, b := range t.running {
		room -= len(b.numbers)
	}
	return room
}

// What a pipeline earns, and how many seconds of its own time it takes to forget most of that.
const (
	signaturePay = 1.0
	findingPay   = 1.0
	inputPay     = 0.01
	payMemory    = 20
	maxWeight    = 8
)

// release ends a batch, judged or not, and charges its pipeline for the time.
func (r *run) release(b *batch, spent time.Duration) {
	b.running = slices.DeleteFunc(b.running, func(other *batch) bool { return other == b })
	weight := 1.0
	if r.Feedback {
		weight = min(maxWeight, 1+r.series.Pay[b.pipeline.key])
		r.series.Pay[b.pipeline.key] *= math.Exp(-spent.Seconds() / payMemory)
	}
	b.clock += spent.Seconds() / weight
	b.paces[b.mood].spent += spent
}
