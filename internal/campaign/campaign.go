package campaign

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/internal/progress"
)

// Config says what a run is to do.
type Config struct {
	// LLCs all get the same functions. The counts are those of the newest.
	LLCs []*backend.LLC
	// Target, Pipelines, CPU and Form narrow what is fuzzed, and Args are added to llc's.
	Target, CPU, Form string
	Pipelines, Args   []string
	// Without names features that are never used.
	Without []string
	// The run ends at Time or Count, whichever comes first; 0 is no limit. Count is shared among the shards.
	Time  time.Duration
	Count int
	// Seed is nil for that of the run that is resumed, else a random one, or 0 without Feedback.
	Seed     *uint64
	Shard    corpus.Shard
	Jobs     int
	Feedback bool
	// Corpus, if set, is a folder of the user's files, which are mutated in place of generated functions.
	// Passes narrows its commands, and Out is the campaign's folder, which is no part of it.
	Corpus, Out string
	Passes      []string
	Known       corpus.Known
}

const (
	// grace is how long work that is under way may run past the time limit.
	grace = 2 * time.Second
	// The state is saved after a hundredth of the time so far, within these bounds.
	minSave, maxSave = 2 * time.Second, 10 * time.Second
)

// A run is one call of Run.
type run struct {
	*Plan
	display *progress.Display
	start   time.Time

	mu     sync.Mutex
	store  *corpus.Store
	series *corpus.Series
	// before is how long the series had run already.
	before float64
	// functions were judged in this run, of the goal that its count sets.
	functions, goal int
	// active counts the jobs under way, and finished is signalled as each ends.
	active   int
	finished *sync.Cond
	queue    queue
	// busy is the workers' time on all jobs, and reducing the part spent in reduction.
	busy, reducing time.Duration
	// latency is how long llc has lately taken on one function. It is long for a debug build and on a busy machine.
	latency time.Duration
	// kits make generators of what every llc reads, for each "target/cpu".
	kits      map[string]*gen.Kit
	collector *collector
	saved     time.Time
}

// Run carries out a plan in a store, until the plan's limits or the end of ctx. An interrupt is no
// error. Whatever ends the run, the store holds all that could be saved.
func Run(ctx context.Context, plan *Plan, store *corpus.Store, display *progress.Display) error {
	r := &run{Plan: plan, display: display, start: time.Now(), store: store}
	r.kits, r.collector = map[string]*gen.Kit{}, paceCollector(r.Jobs)
	defer r.collector.restore()
	r.finished = sync.NewCond(&r.mu)
	if err := r.resume(); err != nil {
		return err
	}
	if r.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.start.Add(r.Time+grace))
		defer cancel()
	}

	workers, workCtx := errgroup.WithContext(ctx)
	done := make(chan struct{})
	var working sync.WaitGroup
	for range r.Jobs {
		working.Add(1)
		workers.Go(func() error {
			defer working.Done()
			return r.work(workCtx)
		})
	}
	workers.Go(func() error { return r.watch(done) })
	working.Wait()
	close(done)
	err := workers.Wait()
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = r.missingLLC(context.WithoutCancel(ctx))
	}
	r.noteSkips(display)
	if closing := r.close(); err == nil {
		err = closing
	}
	return err
}

// resume takes up the store's counts, its lessons, its inputs and its unfinished reductions.
func (r *run) resume() error {
	state := r.store.State
	switch {
	case r.Seed != nil:
		state.Seed = *r.Seed
	case len(state.Series) == 0 && r.Feedback:
		state.Seed = uint64(rand.Uint32())
	}
	r.series = state.Own(state.Seed, r.Shard)
	r.before = r.series.Seconds
	for _, l := range r.llcs {
		r.noteLLC(l.about())
	}
	r.deal()
	if r.Feedback {
		r.inheritLessons()
		if err := r.loadPools(); err != nil {
			return err
		}
	}
	if err := r.loadQueue(); err != nil {
		return err
	}
	r.display.Note(r.describe())
	return r.save()
}

// work does jobs until none is left.
func (r *run) work(ctx context.Context) error {
	for {
		job := r.next(ctx)
		if job == nil {
			return nil
		}
		start := time.Now()
		err := job(ctx)
		r.mu.Lock()
		r.active--
		r.busy += time.Since(start)
		r.mu.Unlock()
		r.finished.Broadcast()
		if err != nil {
			return err
		}
	}
}

// next returns a job, waiting while others that are under way may yet bring one. It returns nil at the end.
func (r *run) next(ctx context.Context) func(context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ctx.Err() == nil && (r.Time == 0 || time.Since(r.start) < r.Time) {
		t := r.queue.best(r.exhaustive())
		if t == nil || !r.reductionDue(t) {
			if b := r.nextBatch(); b != nil {
				r.active++
				return func(ctx context.Context) error { return r.search(ctx, b) }
			}
			if t != nil && t.sample {
				t = nil // not worth prolonging the run
			}
		}
		if t != nil {
			r.active++
			t.started = time.Now()
			return func(ctx context.Context) error { return r.reduce(ctx, t) }
		}
		if r.active == 0 {
			break
		}
		r.finished.Wait()
	}
	return nil
}

// watch shows progress and saves the state until done is closed.
func (r *run) watch(done <-chan struct{}) error {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-tick.C:
			r.display.Update(r.status())
			r.collector.leaveRoom()
			if err := r.saveIfDue(); err != nil {
				return err
			}
		}
	}
}

func (r *run) saveIfDue() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.saved) < min(max(minSave, time.Since(r.start)/100), maxSave) {
		return nil
	}
	return r.save()
}

func (r *run) status() progress.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := progress.Status{Elapsed: time.Since(r.start), Functions: r.functions, Findings: len(r.store.Findings)}
	for _, t := range r.queue.tasks {
		if !t.sample {
			s.Waiting++
		}
	}
	if r.Time > 0 {
		s.Done = s.Elapsed.Seconds() / r.Time.Seconds()
	}
	if r.goal > 0 {
		s.Done = max(s.Done, float64(r.functions)/float64(r.goal))
	}
	return s
}

// seconds is how long the series has run.
func (r *run) seconds() float64 { return r.before + time.Since(r.start).Seconds() }

// save writes the state. The caller holds the mutex, or is alone.
func (r *run) save() error {
	r.saved = time.Now()
	r.series.Revision++
	r.series.Seconds = r.seconds()
	point := corpus.Sample{Seconds: r.series.Seconds, Findings: len(r.store.Findings), Memory: memory(), OpenFiles: openFiles()}
	for _, counts := range r.series.Pipelines {
		point.Functions += counts.Functions
	}
	r.series.Record(point)
	r.store.State.Suspects = r.queue.suspects()
	return r.store.SaveState()
}

// close saves all that the workers have left.
func (r *run) close() error {
	promoted := r.promoteSuspects()
	if err := r.save(); err != nil {
		return err
	}
	return errors.Join(promoted, r.store.SaveCounts())
}
