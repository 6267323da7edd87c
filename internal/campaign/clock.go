package campaign

import (
	"context"
	"sync/atomic"
	"time"
)

// A clock tells the parts of a run the time, and how slow llc is. It is safe for concurrent use.
type clock struct {
	start time.Time
	// limit is the run's length, or 0 for none.
	limit time.Duration
	// before is the seconds that the series had run already.
	before float64

	recentLatency atomic.Int64
}

func (c *clock) elapsed() time.Duration { return time.Since(c.start) }

// seconds is how long the series has run.
func (c *clock) seconds() float64 { return c.before + c.elapsed().Seconds() }

// endsWithin reports whether the run has a limit, and at most d is left of it.
func (c *clock) endsWithin(d time.Duration) bool { return c.limit > 0 && c.limit-c.elapsed() <= d }

func (c *clock) expired() bool { return c.endsWithin(0) }

// latency is how long llc has lately taken on one function. It is long for a debug build and on a busy machine.
func (c *clock) latency() time.Duration { return time.Duration(c.recentLatency.Load()) }

// addLatency takes one more measurement into the moving average.
func (c *clock) addLatency(d time.Duration) {
	// One stall must not stretch every time that follows from the latency.
	const maxLatency = 2 * time.Second
	c.recentLatency.Add(int64(min(d, maxLatency)-c.latency()) / 4)
}

// afterTimeout calls f unless ctx ends within the timeout, which may grow in the meantime.
func afterTimeout(ctx context.Context, timeout func() time.Duration, f func()) {
	for start := time.Now(); time.Since(start) < timeout(); {
		select {
		case <-ctx.Done():
			return
		case <-time.After(timeout() - time.Since(start)):
		}
	}
	f()
}
