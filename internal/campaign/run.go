package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/progress"
	"mirfuzz/verdict"
)

const (
	// grace is how long work that is under way may run past the time limit.
	grace = 2 * time.Second
	// The state is saved after a hundredth of the time so far, within these bounds.
	minSave, maxSave = 2 * time.Second, 10 * time.Second
)

// A Summary is what one run did, apart from earlier runs in its folder.
type Summary struct {
	corpus.Counts
	// Idle says that it had nothing to do: none of the count fell to its shard.
	Idle bool
	// Stalled names the pipelines that had a long time and got through no batch, as when a pass hangs on every function.
	Stalled []string
	// Unreached names the pipelines that it did not get to, or is "".
	Unreached string
	// Patch is set after a run against a base.
	Patch *corpus.Patch
}

// A run connects the parts of a campaign for one call of Run.
type run struct {
	plan      *Plan
	clock     *clock
	schedule  *schedule
	feedback  *feedback
	triager   *triager
	witnesser *witnesser
	annotator *annotator
	storage   *storage
	jobs      *dispatcher
	// patch is nil unless the run is against a base. Then the triager and the witnesser only keep what they had.
	patch *patchTest

	// checkpoint is held to count a batch and to save, so that a save has all of a batch or none of it.
	checkpoint sync.Mutex
}

// Run carries out a plan in a store, until the plan's limits or the end of ctx. An interrupt is no
// error. Whatever ends the run, the store holds all that could be saved.
func Run(ctx context.Context, plan *Plan, store *corpus.Store) (Summary, error) {
	r, err := resume(plan, store)
	if err != nil {
		return Summary{}, err
	}
	collector := paceCollector(plan.Jobs)
	defer collector.restore()
	end := plan.Time + grace
	if r.patch != nil {
		end = plan.Time + overtime
		if err := r.patch.retry(ctx); err != nil {
			return Summary{}, err
		}
	}
	if plan.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.clock.start.Add(end))
		defer cancel()
	}

	workers, workCtx := errgroup.WithContext(ctx)
	done := make(chan struct{})
	var working sync.WaitGroup
	for range plan.Jobs {
		working.Add(1)
		workers.Go(func() error {
			defer working.Done()
			return r.jobs.work(workCtx)
		})
	}
	workers.Go(func() error { return r.watch(done, collector) })
	working.Wait()
	close(done)
	err = workers.Wait()
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = plan.llcs.missing(context.WithoutCancel(ctx))
	}
	plan.noteSkippedFunctions()
	if closing := r.close(); err == nil {
		err = closing
	}
	summary := Summary{Counts: r.storage.counted(), Idle: plan.Count > 0 && r.schedule.goal == 0}
	summary.Stalled, summary.Unreached = r.schedule.stalled(), r.schedule.unreached()
	if r.patch != nil {
		summary.Patch, summary.Stalled = r.patch.summary(), r.patch.stalled
	}
	return summary, err
}

// resume sets up a run that goes on from what the store holds.
func resume(plan *Plan, store *corpus.Store) (_ *run, err error) {
	r := &run{plan: plan, storage: newStorage(store, plan.seed(store.State), plan.Shard)}
	own, others := r.storage.series, r.storage.otherSeries()
	r.clock = &clock{start: time.Now(), limit: plan.Time, before: own.End()}
	r.jobs = newDispatcher(r.clock.expired, r.nextJob)

	var errs [4]error
	r.schedule, errs[0] = newSchedule(plan, r.clock, own, others)
	r.feedback, errs[1] = newFeedback(plan.Feedback, plan.pipelines, own, others)
	r.triager, errs[2] = newTriager(plan, r.clock, r.storage)
	r.witnesser, errs[3] = newWitnesser(plan, r.clock, r.storage)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("cannot resume from the campaign.json in %s: %w", store.Dir, err)
	}
	r.annotator = newAnnotator(plan, r.clock, r.storage)
	r.triager.reward, r.triager.trust = r.feedback.reward, r.witnesser.trust
	r.triager.onSuspect = func() error {
		r.jobs.wake()
		return r.save()
	}
	if plan.Base != nil {
		r.patch = newPatchTest(r)
		r.jobs = newDispatcher(func() bool { return false }, r.nextJobAgainstBase)
	}
	plan.Display.Note(plan.describe(own))
	return r, r.save()
}

// nextJob returns work on a stored finding or a reduction if one is due, else a batch, else any reduction that is left, else nil.
func (r *run) nextJob() job {
	// New failures are reduced before time goes to old ones.
	earned := r.triager.busy()
	if r.triager.waiting() > 0 {
		earned = 0
	}
	if j := r.annotator.next(earned); j != nil {
		return j
	}
	if j := r.witnesser.next(earned); j != nil {
		return j
	}
	t := r.triager.take(true)
	if t == nil {
		if b := r.schedule.next(r.feedback.advise); b != nil {
			b.seed = r.storage.series.Seed
			return func(ctx context.Context) error { return r.search(ctx, b) }
		}
		t = r.triager.take(false)
	}
	if t == nil {
		return nil
	}
	return func(ctx context.Context) error { return r.triager.reduce(ctx, t) }
}

// nextJobAgainstBase returns a failure to look into, else a batch while there is time, else nil.
func (r *run) nextJobAgainstBase() job {
	if j := r.patch.next(); j != nil || r.clock.expired() {
		return j
	}
	b := r.schedule.next(r.feedback.advise)
	if b == nil {
		return nil
	}
	r.patch.advise(b)
	b.seed, b.patch = r.storage.series.Seed, r.patch
	return func(ctx context.Context) error { return r.search(ctx, b) }
}

// search runs a batch and counts it. A batch that does not end is not counted at all.
func (r *run) search(ctx context.Context, b *batch) error {
	var trials []*trial
	start := time.Now()
	err := contain(func() error { return r.plan.source.prepare(ctx, b.track) })
	if err == nil {
		start = time.Now()
		trials, err = r.try(ctx, b)
	}
	if bug, ok := errors.AsType[ownBug](err); ok && len(b.numbers) > 0 {
		r.plan.Display.Note(fmt.Sprintf("skipping functions %d to %d of %s: %v", b.numbers[0], b.numbers[len(b.numbers)-1], b.key, bug))
		skipped := &trial{result: check.Result{Verdict: verdict.Inconclusive, Reason: bug.Error()}}
		trials, err = slices.Repeat([]*trial{skipped}, len(b.numbers)), nil
	}
	spent := time.Since(start)
	weight := r.feedback.spend(b.pipeline, spent)
	r.triager.searched(spent)

	_, refused := errors.AsType[refusal](err)
	switch {
	case err == nil:
		r.commit(b, trials, spent, weight)
		return nil
	case refused:
		r.schedule.drop(b)
		if note := r.plan.refusals.add(b.track, err); note != "" {
			r.plan.Display.Note(note)
		}
		return nil
	}
	r.schedule.retrySmaller(b, spent, weight)
	if ctx.Err() == nil && errors.Is(err, context.Canceled) {
		return nil // it took too long
	}
	return err
}

// try runs a batch, and cancels it if it has several functions and takes too long.
func (r *run) try(ctx context.Context, b *batch) (trials []*trial, err error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if len(b.numbers) > 1 {
		go afterTimeout(ctx, r.schedule.batchTimeout, giveUp)
	}
	inspect := r.triager.inspect
	if r.patch != nil {
		inspect = keep
	}
	if r.patch != nil && r.clock.limit > 0 { // the overtime is not for batches
		defer time.AfterFunc(r.clock.limit+grace-r.clock.elapsed(), giveUp).Stop()
	}
	err = contain(func() error {
		parts, err := r.plan.split(ctx, b)
		if err != nil {
			return err
		}
		for _, part := range parts {
			more, err := r.plan.source.try(ctx, part, inspect)
			if err != nil {
				return err
			}
			trials = append(trials, more...)
		}
		if r.patch != nil {
			return r.patch.blame(ctx, trials)
		}
		return nil
	})
	return trials, err
}

// commit counts a batch, and learns from it.
func (r *run) commit(b *batch, trials []*trial, spent time.Duration, weight float64) {
	r.checkpoint.Lock()
	defer r.checkpoint.Unlock()
	r.storage.count(b, trials, spent)
	if r.patch != nil {
		weight = r.patch.learn(b, trials, spent)
	} else {
		r.triager.count(trials)
	}
	r.schedule.finish(b, trials, spent, weight)
	if r.plan.counted != nil {
		r.plan.counted(b, trials)
	}
	r.feedback.learn(b, trials)
}

// watch shows progress and saves the state until done is closed.
func (r *run) watch(done <-chan struct{}, collector *collector) error {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for saved := time.Now(); ; {
		select {
		case <-done:
			return nil
		case <-tick.C:
		}
		r.plan.Display.Update(r.status())
		collector.leaveRoom()
		if r.patch != nil {
			if err := r.patch.release(false); err != nil {
				return err
			}
		}
		if time.Since(saved) >= min(max(minSave, r.clock.elapsed()/100), maxSave) {
			saved = time.Now()
			if err := r.save(); err != nil {
				return err
			}
		}
	}
}

func (r *run) status() progress.Status {
	s := progress.Status{Elapsed: r.clock.elapsed(), Functions: r.storage.counted().Functions,
		Findings: len(r.storage.findings()), Waiting: r.triager.waiting()}
	if r.clock.limit > 0 {
		s.Done = s.Elapsed.Seconds() / r.clock.limit.Seconds()
	}
	if r.schedule.goal > 0 {
		s.Done = max(s.Done, float64(s.Functions)/float64(r.schedule.goal))
	}
	return s
}

// save writes the state of every part.
func (r *run) save() error {
	r.checkpoint.Lock()
	defer r.checkpoint.Unlock()
	s := &snapshot{seconds: r.clock.seconds(), llcs: r.plan.llcs.builds()}
	if r.patch != nil {
		s.patch = r.patch.summary()
	}
	if err := errors.Join(r.schedule.save(s), r.feedback.save(s), r.triager.save(s), r.witnesser.save(s)); err != nil {
		return err
	}
	return r.storage.save(s)
}

// close saves all that the workers have left.
func (r *run) close() error {
	var stored error
	if r.patch != nil {
		stored = r.patch.release(true)
	} else {
		stored = r.triager.storeUnreduced()
	}
	if err := r.save(); err != nil {
		return err
	}
	return errors.Join(stored, r.storage.saveCounts())
}
