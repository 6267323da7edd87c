package campaign

import (
	"fmt"
	"slices"

	"mirfuzz/verdict"
)

const (
	// sampleShare is the seconds that each second of searching earns for samples, and sampleCost
	// the seconds that must have been earned before one starts.
	sampleShare, sampleCost = 0.03, 5.0
	// freeMisfits is how many hits of a signature that lack the shape of its findings are reduced
	// in vain before the rest have to wait for their turn as samples.
	freeMisfits = 1
	// dullness is how many samples a hit is taken to have had already if its signature says much
	// and its finding's test could only get smaller.
	dullness = 3
)

// credit is the seconds that samples have earned and not spent, over all runs of the series.
func (r *run) credit() float64 {
	var searching float64
	for _, counts := range r.series.Pipelines {
		searching += counts.Seconds
	}
	return sampleShare*searching - r.series.Sampling
}

// taskFor returns the task, still without its test, of reducing a matched hit, or nil if it is only to be counted.
//
// Hits of a stored signature are sampled, to look for another cause behind it and for a better test.
// The more samples a stream has had, the more credit its next one needs, so the credit goes to the others.
func (r *run) taskFor(h *hit) *task {
	t := &task{traits: h.traits}
	switch {
	case h.kind == verdict.Miscompile && r.exhaustive(), h.id == "" && r.wantsFirst(h):
		return t
	case h.id == "" || h.kind == verdict.Hang || r.exhaustive():
		return nil
	}
	if t.stream = h.signature + ", misfit"; !h.fits && r.series.Sampled[t.stream] < freeMisfits {
		r.series.Sampled[t.stream]++
		return t
	}
	// A stream is each thing that could make a hit a different bug, or a better reproducer.
	t.sample, t.stream = true, fmt.Sprint(h.signature, h.pipeline.Stock, h.llcs, h.traits[0])
	had := r.series.Sampled[t.stream]
	if h.kind != verdict.Miscompile && h.fits && (!h.pipeline.Stock || r.store.Findings[h.id].Stock) {
		had += dullness
	}
	if r.credit() < sampleCost*float64(1+had) || r.queue.taken == r.busy ||
		slices.ContainsFunc(r.queue.tasks, func(other *task) bool { return other.sample }) {
		return nil
	}
	r.series.Sampled[t.stream]++
	r.queue.taken = r.busy
	return t
}
