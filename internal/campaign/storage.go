package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// storage is a run's way to its folder, and keeps the counts of functions. It is safe for concurrent use.
type storage struct {
	mu    sync.Mutex
	store *corpus.Store
	// series is the one that the run adds to. The other parts read it only before the workers start.
	series *corpus.Series
	// stored is a copy of the store's findings, which is replaced and never changed.
	stored map[string]*corpus.Finding
	// total counts the functions of this run.
	total corpus.Counts
}

// A snapshot is what the other parts of a run have to save.
type snapshot struct {
	seconds   float64
	llcs      []corpus.LLC
	hits      map[string]*corpus.Hits
	suspects  []*corpus.Suspect
	scheduler corpus.Opaque
	patch     *corpus.Patch
}

func newStorage(store *corpus.Store, seed uint64, shard Shard) *storage {
	series := store.Own(fmt.Sprintf("%d/%v", seed, shard.fromZero()))
	store.State.Seed, series.Seed = seed, seed
	return &storage{store: store, series: series, stored: maps.Clone(store.Findings)}
}

// otherSeries returns the folder's series other than the run's own, in a fixed order.
func (s *storage) otherSeries() (others []*corpus.Series) {
	for _, key := range slices.Sorted(maps.Keys(s.store.State.Series)) {
		if series := s.store.State.Series[key]; series != s.series {
			others = append(others, series)
		}
	}
	return others
}

// findings returns the findings by ID. The caller must not change them.
func (s *storage) findings() map[string]*corpus.Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stored
}

func (s *storage) add(f *corpus.Finding, original, reduced string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.store.Add(f, original, reduced)
	s.stored = maps.Clone(s.store.Findings)
	return err
}

// addWitness gives a witness to a finding, unless another failure has come to head it.
func (s *storage) addWitness(f *corpus.Finding, w *corpus.Witness) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.store.Findings[f.ID]; now == nil || now.Signature != f.Signature {
		return nil
	}
	err := s.store.AddWitness(f.ID, w)
	s.stored = maps.Clone(s.store.Findings)
	return err
}

// reproducer returns the text of a finding's reduced test.
func (s *storage) reproducer(id string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.Reproducer(id, corpus.Reduced)
}

// unreduced returns what earlier runs left to reduce: findings first, the oldest first, and then suspects.
func (s *storage) unreduced() (left []corpus.Suspect) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, f := range s.store.Findings {
		if f.Reduced {
			continue
		}
		text, err := s.store.Reproducer(id, corpus.Reduced)
		if err != nil {
			continue // the store lists it as damaged
		}
		original, err := s.store.Reproducer(id, corpus.Original)
		if err != nil {
			original = text
		}
		left = append(left, corpus.Suspect{Draft: *f, Original: original, Text: text, CountedAs: id})
	}
	slices.SortFunc(left, func(a, b corpus.Suspect) int { return cmp.Compare(a.Draft.Seconds, b.Draft.Seconds) })
	for _, suspect := range s.store.State.Suspects {
		left = append(left, *suspect)
	}
	return left
}

// count adds a batch to the counts of its pipeline.
func (s *storage) count(b *batch, trials []*trial, spent time.Duration) {
	pipeline, counts := b.pipeline.key, corpus.Counts{Seconds: spent.Seconds()}
	if b.unverified {
		counts.Unverified = len(trials)
	}
	for _, t := range trials {
		tally(&counts, t.result)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.series.Pipelines[pipeline] == nil {
		s.series.Pipelines[pipeline] = new(corpus.Counts)
	}
	s.series.Pipelines[pipeline].Add(counts)
	s.total.Add(counts)
}

// counted returns the counts of this run, without the reasons.
func (s *storage) counted() corpus.Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := s.total
	total.Reasons = nil
	return total
}

func (s *storage) save(now *snapshot) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	series := s.series
	series.Revision++
	series.Seconds, series.Hits, series.Scheduler = now.seconds-series.Start, now.hits, now.scheduler
	series.Patch, s.store.State.Suspects = now.patch, now.suspects
	for _, l := range now.llcs {
		if !slices.Contains(series.LLCs, l) {
			series.LLCs = append(series.LLCs, l)
		}
	}
	sample := corpus.Sample{Seconds: now.seconds, Findings: len(s.stored), Memory: memory(), OpenFiles: openFiles()}
	for _, counts := range series.Pipelines {
		sample.Functions += counts.Functions
	}
	series.Record(sample)
	return s.store.SaveState()
}

func (s *storage) saveCounts() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.SaveCounts()
}

func tally(c *corpus.Counts, result check.Result) {
	c.Functions++
	if result.Compared {
		c.Compared++
	}
	switch {
	case result.Discarded:
		c.Discarded++
	case result.Verdict == verdict.Invalid:
		c.Rejected++
		c.AddReason("rejected: "+withoutNumbers(result.Reason), 1)
	case result.Verdict == verdict.Inconclusive:
		c.Inconclusive++
		c.AddReason(withoutNumbers(result.Reason), 1)
	case result.Verdict.Failed():
		c.Failed++
		if result.Failure != nil {
			c.Died++
		}
	}
}

var numbers = regexp.MustCompile(`\bf?\d+\b`)

// withoutNumbers makes one reason of those that differ in a line, a register or a function's name.
func withoutNumbers(reason string) string {
	reason, _, _ = strings.Cut(reason, "\n")
	return numbers.ReplaceAllString(reason[:min(len(reason), 200)], "N")
}
