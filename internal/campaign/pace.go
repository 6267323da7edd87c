package campaign

import (
	"math"
	"time"

	"mirfuzz/backend"
)

// A pace is how a pipeline's batches of one mood have lately gone.
type pace struct {
	// size is that of the next batch, or 0 before the first.
	size int
	// functions were run and llc died on deaths of them. Both fade, so that they follow the lessons.
	functions, deaths float64
	// spent is the time that these batches have had in this run.
	spent time.Duration
}

const firstBatch, maxBatch = 48, 1000

// The share of a pipeline's time that goes to bold batches: least if it has turned up nothing for long.
const leastBold, mostBold = 0.45, 0.75

// moodOf returns the mood of a pipeline's next batch. One that has no rules to heed counts as bold.
func (r *run) moodOf(p *pipeline) mood {
	share := min(mostBold, leastBold*(1+r.series.Pay[p.key]/(signaturePay+findingPay)))
	if len(p.rules) == 0 || p.paces[bold].spent.Seconds() < share*(p.paces[bold].spent+p.paces[careful].spent).Seconds() {
		return bold
	}
	return careful
}

// sizeOf returns the size of a pipeline's next batch. A resumed run starts at the speed that it had.
func (r *run) sizeOf(p *pipeline, m mood) int {
	if size := p.paces[m].size; size > 0 {
		return size
	}
	if c := r.series.Pipelines[p.key]; c != nil && c.Seconds > 0 {
		return min(max(int(float64(c.Functions)/c.Seconds*r.batchTime().Seconds()), firstBatch), maxBatch)
	}
	return firstBatch
}

// batchTime is what a batch is sized to take: long enough that llc's start-up is lost in it, and short
// enough that lessons come quickly and little is lost at the end.
func (r *run) batchTime() time.Duration {
	if r.Time > 0 && r.Time-time.Since(r.start) < 5*time.Second {
		return time.Second
	}
	return max(min(time.Second+time.Duration(r.seconds()/60*float64(time.Second)), 4*time.Second), 15*r.latency)
}

// resize sets the size of the next batch from how one went: what fits in the time, and no more than
// llc is likely to get through.
func (p *pace) resize(trials []*trial, spent, batchTime, patience time.Duration) {
	const fade = 0.7
	n := float64(len(trials))
	p.functions, p.deaths = p.functions*fade+n, p.deaths*fade
	for _, t := range trials {
		if t.result.Failure != nil {
			p.deaths++
		}
	}
	if len(trials) < p.size && spent < batchTime {
		return // a remnant, whose time is mostly start-up
	}
	fits := n * batchTime.Seconds() / max(spent.Seconds(), 0.001)
	if spent < patience/2 {
		fits = max(fits, firstBatch) // each failure costs the same in a smaller batch
	}
	// Where deaths are common, a batch of a few windows shares one process for what ran before them.
	survives := max(4*backend.Window(1), backend.Window(p.deaths/max(1, p.functions)))
	p.size = min(int(math.Ceil(min(max(fits, n/4), 16*n))), survives, maxBatch)
}
