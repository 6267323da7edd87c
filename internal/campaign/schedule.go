package campaign

import (
	"maps"
	"slices"
	"sync"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/target"
)

// A batch is a stretch of one track's functions.
type batch struct {
	*track
	seed uint64
	// lo and hi count within the shard; see Shard.nth.
	lo, hi int
	// numbers are the functions to run: those of the stretch that no series has run before.
	numbers []int
	// turn counts the batches of its pipeline.
	turn  int
	mode  mode
	class class
	// unverified says that llc runs without its verifiers, and debug that some functions are to have debug values.
	unverified, debug bool
	// options are the hidden options that its functions run with.
	options []string
	// patch is set in a run against a base.
	patch *patchTest
	// advice is what had been learned when the batch was made.
	advice

	scheduled *scheduledTrack
}

// A schedule decides which functions run next. It is safe for concurrent use.
type schedule struct {
	clock *clock
	llcs  int
	// againstBase says that the survey looks for what a patch changes.
	againstBase bool
	// goal is how many functions the run's count asks of this shard.
	goal int
	// others are the folder's other series with this seed.
	others []scheduleState

	mu        sync.Mutex
	state     scheduleState
	pipelines []*scheduledPipeline
	targets   []*scheduledTarget
	spent     [classes]time.Duration
}

// scheduleState is what a schedule stores.
type scheduleState struct {
	Shard Shard `json:"shard"`
	// Count is the --count from which the tracks' Owed were dealt, or 0 for no limit.
	Count  int                    `json:"count,omitempty"`
	Tracks map[string]*trackState `json:"tracks"`
}

type trackState struct {
	// Done holds the k of each function that has been counted; see Shard.nth.
	Done ranges `json:"done"`
	// Owed is how many more functions the count asks for.
	Owed int `json:"owed,omitempty"`
}

type scheduledPipeline struct {
	*pipeline
	tracks []*scheduledTrack
	turn   int
	group  *scheduledTarget
	class  class
	// charged is the seconds that it has had, each divided by its share and its weight at the time.
	charged [classes]float64
	// share is its weight in the survey before any reward, and focus that in the focus class.
	share, focus float64
	// functions were judged in seconds, over all runs of the series.
	functions int
	seconds   float64
	paces     [modes]pace
	// finished says that one of its batches has ended in this run.
	finished bool
}

type scheduledTrack struct {
	*track
	*trackState
	owner   *scheduledPipeline
	running []*batch
	// For one of the user's files, spent is the time that it has had in this run, and size that of its next batch.
	spent time.Duration
	size  int
}

// newSchedule schedules a plan's tracks, going on from the series own.
func newSchedule(plan *Plan, c *clock, own *corpus.Series, others []*corpus.Series) (*schedule, error) {
	s := &schedule{clock: c, llcs: len(plan.llcs.all), againstBase: plan.Base != nil}
	if err := own.Scheduler.Get(&s.state); err != nil {
		return nil, err
	}
	s.state.Shard, s.state.Tracks = plan.Shard.fromZero(), withoutNulls(s.state.Tracks)
	for _, series := range others {
		var state scheduleState
		if err := series.Scheduler.Get(&state); err != nil {
			return nil, err
		}
		if series.Seed == own.Seed && state.Shard.Of > 0 {
			s.others = append(s.others, state)
		}
	}
	for _, p := range plan.pipelines {
		sp := &scheduledPipeline{pipeline: p}
		if counts := own.Pipelines[p.key]; counts != nil {
			sp.functions, sp.seconds = counts.Functions, counts.Seconds
		}
		for _, t := range p.tracks {
			if s.state.Tracks[t.key] == nil {
				s.state.Tracks[t.key] = new(trackState)
			}
			sp.tracks = append(sp.tracks, &scheduledTrack{track: t, trackState: s.state.Tracks[t.key], owner: sp})
			s.goal += s.state.Tracks[t.key].Owed
		}
		s.pipelines = append(s.pipelines, sp)
	}
	s.targets = shareOut(plan, s.pipelines)
	// A run that was cut short finishes its count. Otherwise the count is of functions beyond those that have been run.
	if plan.Count == 0 || plan.Count != s.state.Count || s.goal <= 0 {
		s.deal(plan.Count)
	}
	return s, nil
}

// withoutNulls returns a map that is not nil and holds no nil, whatever the stored JSON said.
func withoutNulls[V any](m map[string]*V) map[string]*V {
	if m == nil {
		return map[string]*V{}
	}
	maps.DeleteFunc(m, func(_ string, v *V) bool { return v == nil })
	return m
}

// deal shares a count among the pipelines, their tracks and the shards.
func (s *schedule) deal(count int) {
	s.state.Count, s.goal = count, 0
	for _, state := range s.state.Tracks {
		state.Owed = 0
	}
	for i, p := range s.pipelines {
		for j, t := range p.tracks {
			n := part(part(count, len(s.pipelines), i), len(p.tracks), j)
			t.Owed = part(n, s.state.Shard.Of, s.state.Shard.nth(t.key, 0))
			s.goal += t.Owed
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

// next returns a batch of the pipeline whose turn it is, or nil if the count is all handed out.
func (s *schedule) next(advise func(*pipeline) advice) *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, c := s.nextTrack()
	if t == nil {
		return nil
	}
	p := t.owner
	b := &batch{advice: advise(p.pipeline), turn: p.turn, class: c}
	b.mode = p.nextMode(b.advice)
	b.unverified = b.mode == avoiding && !s.againstBase && p.verifierFailsOften()
	size := p.nextSize(b.mode, s.batchTime(c), s.firstSize(p))
	if t.file != nil {
		t = s.leastServedFile(p)
		size = t.nextFileSize()
	}
	b.track, b.scheduled = t.track, t
	if b.withFeedback && t.file == nil && p.Form != target.IR && gen.Seeded(b.hash(), uint64(b.turn)).Intn(debugEvery) == 0 {
		b.debug = true
		size = min(size, debugStretch)
	}

	taken := t.Done
	for _, other := range t.running {
		taken = taken.with(other.lo, other.hi)
	}
	b.lo, b.hi = taken.gap(min(size, s.room(t)))
	for k := b.lo; k < b.hi; k++ {
		if i := s.state.Shard.nth(t.key, k); !s.ranElsewhere(t.key, i) {
			b.numbers = append(b.numbers, i)
		}
	}
	t.running = append(t.running, b)
	s.charge(b, advance, 1)
	p.turn++
	return b
}

// leastServedFile returns the user's file that has had the least time. So a file whose mutants keep
// killing llc gets no more than its share. At least one track must have room.
func (s *schedule) leastServedFile(p *scheduledPipeline) (next *scheduledTrack) {
	// What earlier runs did counts too, so that a resumed run goes on to other files.
	had := func(t *scheduledTrack) time.Duration {
		done, _ := t.Done.gap(1)
		return max(t.spent, min(time.Duration(done)*time.Millisecond, fileTime)) + time.Duration(len(t.running))*fileTime
	}
	for _, t := range p.tracks {
		if s.room(t) > 0 && (next == nil || had(t) < had(next)) {
			next = t
		}
	}
	return next
}

// ranElsewhere reports whether another series has run function i of a track.
func (s *schedule) ranElsewhere(track string, i int) bool {
	return slices.ContainsFunc(s.others, func(other scheduleState) bool {
		t, k := other.Tracks[track], i/other.Shard.Of
		return t != nil && other.Shard.nth(track, k) == i && t.Done.has(k)
	})
}

// room returns how many more of a track's functions may be started.
func (s *schedule) room(t *scheduledTrack) int {
	if s.state.Count == 0 {
		return maxBatch
	}
	room := t.Owed
	for _, b := range t.running {
		room -= len(b.numbers)
	}
	return room
}

// finish records that a batch has been judged, and sizes the next.
func (s *schedule) finish(b *batch, trials []*trial, spent time.Duration, weight float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := b.scheduled
	s.release(b, spent, weight)
	t.Done, t.Owed = t.Done.with(b.lo, b.hi), max(0, t.Owed-len(trials))
	t.owner.finished = true
	t.owner.functions += len(trials)
	t.owner.seconds += spent.Seconds()
	t.owner.paces[b.mode].resize(trials, spent, s.batchTime(t.owner.class), s.batchTimeout())
	t.resizeFile(len(trials), spent, s.clock.latency())
}

// retrySmaller hands back a batch that did not end. The next has one function.
func (s *schedule) retrySmaller(b *batch, spent time.Duration, weight float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := b.scheduled
	s.release(b, spent, weight)
	t.owner.paces[b.mode].size, t.size = 1, 1
}

// stallTime is how long a batch may go without ending before a hang is suspected.
const stallTime = 10 * time.Second

// stalled returns the pipelines that have had stallTime and finished no batch.
func (s *schedule) stalled() (keys []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pipelines {
		if !p.finished && p.paces[avoiding].spent+p.paces[exploring].spent >= stallTime {
			keys = append(keys, p.key)
		}
	}
	return keys
}

// drop hands back a batch whose track cannot be run, and schedules no more of that track.
func (s *schedule) drop(b *batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.charge(b, -advance, 1)
	p := b.scheduled.owner
	p.tracks = slices.DeleteFunc(p.tracks, func(t *scheduledTrack) bool { return t == b.scheduled })
}

// release ends a batch, judged or not, and charges its pipeline for the time.
func (s *schedule) release(b *batch, spent time.Duration, weight float64) {
	t := b.scheduled
	t.running = slices.DeleteFunc(t.running, func(other *batch) bool { return other == b })
	t.spent += spent
	s.charge(b, -advance, 1)
	s.charge(b, spent, weight)
	t.owner.paces[b.mode].spent += spent
}

func (s *schedule) save(to *snapshot) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return to.scheduler.Set(s.state)
}
