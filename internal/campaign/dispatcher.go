package campaign

import (
	"context"
	"sync"
)

// A job is a batch to search, or a turn at reducing a failure.
type job func(context.Context) error

// A dispatcher hands jobs to workers. A job that is under way may bring new ones, so an idle worker
// waits until none is under way before it stops.
type dispatcher struct {
	expired func() bool
	// pick returns nil if there is no job just now.
	pick func() job

	mu      sync.Mutex
	changed *sync.Cond
	active  int
}

func newDispatcher(expired func() bool, pick func() job) *dispatcher {
	d := &dispatcher{expired: expired, pick: pick}
	d.changed = sync.NewCond(&d.mu)
	return d
}

// work does jobs until none is left or one fails.
func (d *dispatcher) work(ctx context.Context) error {
	for j := d.next(ctx); j != nil; j = d.next(ctx) {
		err := j(ctx)
		d.mu.Lock()
		d.active--
		d.mu.Unlock()
		d.wake()
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *dispatcher) next(ctx context.Context) job {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ctx.Err() == nil && !d.expired() {
		if j := d.pick(); j != nil {
			d.active++
			return j
		}
		if d.active == 0 {
			break
		}
		d.changed.Wait()
	}
	return nil
}

// wake has the idle workers look for a job again.
func (d *dispatcher) wake() { d.changed.Broadcast() }
