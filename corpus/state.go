package corpus

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// State is what a campaign knows besides its findings.
type State struct {
	Version int `json:"version"`
	// Origin tells this folder's series from those merged into it.
	Origin string `json:"origin"`
	// Seed is that of the latest run, which a resumed run takes up.
	Seed   uint64             `json:"seed"`
	Series map[string]*Series `json:"series"`
	// Suspects wait for the reduction that will tell which finding they belong to.
	Suspects []*Suspect `json:"suspects,omitempty"`
}

// A Series is the work of the runs that share a folder, a seed and a shard.
type Series struct {
	Seed  uint64 `json:"seed"`
	Shard Shard  `json:"shard"`
	// Revision grows with each save. Of two copies of a series, the later has the greater.
	Revision int     `json:"revision"`
	Seconds  float64 `json:"seconds"`
	LLCs     []LLC   `json:"llcs"`
	// Count is the --count that the tracks' Owed were dealt from.
	Count int `json:"count,omitempty"`
	// Tracks are keyed by "target/pipeline/cpu", and Pipelines by "target/pipeline".
	Tracks    map[string]*Track  `json:"tracks"`
	Pipelines map[string]*Counts `json:"pipelines"`
	// Hits are keyed by the finding's ID or, while a signature waits for its first reduction, by that signature's.
	Hits     map[string]*Hits `json:"hits"`
	Timeline []Sample         `json:"timeline"`
	// Lessons are keyed by "target/form/signature".
	Lessons map[string]*Lesson `json:"lessons"`
	// Pay is how much each pipeline has lately turned up.
	Pay map[string]float64 `json:"pay"`
	// Sampled counts, for each sort of hit of a stored signature, the reductions that showed no new
	// cause. Sampling is the seconds that such reductions have taken.
	Sampled  map[string]int `json:"sampled"`
	Sampling float64        `json:"sampling"`
}

// Own returns this folder's series for a seed and a shard, starting one if need be.
func (s *State) Own(seed uint64, shard Shard) *Series {
	key := fmt.Sprintf("%s/%d/%v", s.Origin, seed, shard)
	if s.Series[key] == nil {
		s.Series[key] = &Series{Seed: seed, Shard: shard}
		s.Series[key].fill()
	}
	return s.Series[key]
}

// fill makes the maps that a new or hand-edited series lacks.
func (s *Series) fill() {
	s.Shard.Of = max(s.Shard.Of, 1)
	ensure(&s.Tracks)
	ensure(&s.Pipelines)
	ensure(&s.Hits)
	ensure(&s.Lessons)
	if s.Pay == nil {
		s.Pay = map[string]float64{}
	}
	if s.Sampled == nil {
		s.Sampled = map[string]int{}
	}
}

func ensure[V any](m *map[string]*V) {
	if *m == nil {
		*m = map[string]*V{}
	}
	for key, v := range *m {
		if v == nil {
			delete(*m, key)
		}
	}
}

// Ran reports whether any series has run function i of a track with this seed.
func (s *State) Ran(seed uint64, track string, i int) bool {
	for _, series := range s.Series {
		t := series.Tracks[track]
		if series.Seed != seed || t == nil {
			continue
		}
		if k := i / series.Shard.Of; series.Shard.Nth(track, k) == i && t.Done.Has(k) {
			return true
		}
	}
	return false
}

// Hits adds up a finding's hits over all series. A finding has at least one.
func (s *State) Hits(id string) Hits {
	var sum Hits
	for _, series := range s.Series {
		if h := series.Hits[id]; h != nil {
			sum.Add(*h)
		}
	}
	sum.Count = max(sum.Count, 1)
	return sum
}

// A Shard is one of Of equal parts of the seed space, numbered from 0.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// ParseShard reads "I/N". N/N is another name for 0/N, so that shards may be numbered from 0 or from 1.
func ParseShard(text string) (Shard, error) {
	left, right, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(left)
	n, errN := strconv.ParseInt(right, 10, 32)
	if errI != nil || errN != nil || n < 1 || i < 0 || i > int(n) {
		return Shard{}, fmt.Errorf("shard %q: want I/N with I from 1 to N or from 0 to N-1, such as 2/4", text)
	}
	return Shard{Index: i % int(n), Of: int(n)}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// Nth returns the number of the k-th function of a track that falls to s. Each track starts at
// another shard, so that a count of less than one function for each shard and track still spreads evenly.
func (s Shard) Nth(track string, k int) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(track)) // a hash never fails to write
	return k*s.Of + (s.Index+int(h.Sum32()>>1))%s.Of
}

// A Track is the sequence of functions for one pipeline on one CPU.
type Track struct {
	// Done holds the k of each function that has been counted; see Shard.Nth.
	Done Ranges `json:"done"`
	// Owed is how many more functions the run's --count asks for.
	Owed int `json:"owed,omitempty"`
}

// Ranges is a set of numbers, as half-open ranges that are sorted and do not touch.
type Ranges [][2]int

// Has reports whether k is in the set.
func (r Ranges) Has(k int) bool {
	return slices.ContainsFunc(r, func(span [2]int) bool { return span[0] <= k && k < span[1] })
}

// With returns a new set that also holds [lo, hi).
func (r Ranges) With(lo, hi int) Ranges {
	var before, after Ranges
	for _, span := range r {
		switch {
		case span[1] < lo:
			before = append(before, span)
		case hi < span[0]:
			after = append(after, span)
		default:
			lo, hi = min(lo, span[0]), max(hi, span[1])
		}
	}
	return slices.Concat(before, Ranges{{lo, hi}}, after)
}

// Gap returns the first range from 0 on that is not in the set, cut to at most n numbers.
func (r Ranges) Gap(n int) (lo, hi int) {
	for _, span := range r {
		if lo < span[0] {
			return lo, min(lo+n, span[0])
		}
		lo = span[1]
	}
	return lo, lo + n
}

// Counts say what became of some functions. Each is rejected, discarded, failed, inconclusive or ok.
type Counts struct {
	Functions int `json:"functions"`
	// Rejected functions are those that llc calls invalid.
	Rejected int `json:"rejected"`
	// Discarded functions ran out of registers.
	Discarded    int `json:"discarded"`
	Failed       int `json:"failed"`
	Inconclusive int `json:"inconclusive"`
	// Compared functions got through the passes and showed the oracle a defined value, right or wrong.
	Compared int `json:"compared"`
	// Died is the part of Failed that did not get through the passes.
	Died int `json:"died"`
	// Seconds is the time that workers spent on these functions, without reduction.
	Seconds float64 `json:"seconds"`
	// Reasons counts why functions were rejected or inconclusive.
	Reasons map[string]int `json:"reasons,omitempty"`
}

// maxReasons bounds Counts.Reasons.
const maxReasons = 40

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Functions += other.Functions
	c.Rejected += other.Rejected
	c.Discarded += other.Discarded
	c.Failed += other.Failed
	c.Inconclusive += other.Inconclusive
	c.Compared += other.Compared
	c.Died += other.Died
	c.Seconds += other.Seconds
	for _, reason := range sortedKeys(other.Reasons) {
		c.AddReason(reason, other.Reasons[reason])
	}
}

// AddReason counts a reason n times. Past a few dozen distinct ones, new ones count as "other".
func (c *Counts) AddReason(reason string, n int) {
	if c.Reasons == nil {
		c.Reasons = map[string]int{}
	}
	if c.Reasons[reason] == 0 && len(c.Reasons) >= maxReasons {
		reason = "other"
	}
	c.Reasons[reason] += n
}

// Hits say how often a finding was hit, and where.
type Hits struct {
	Count     int      `json:"count"`
	Pipelines []string `json:"pipelines,omitempty"`
	// LLCs holds the Name of each llc that hit it.
	LLCs []string `json:"llcs,omitempty"`
}

// Add adds other to h.
func (h *Hits) Add(other Hits) {
	h.Count += other.Count
	h.Pipelines = union(h.Pipelines, other.Pipelines)
	h.LLCs = union(h.LLCs, other.LLCs)
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// An LLC describes an llc that a campaign ran.
type LLC struct {
	Path       string `json:"path"`
	Version    string `json:"version"`
	Assertions bool   `json:"assertions"`
}

// Name tells an llc from the others of a campaign, for people.
func (l LLC) Name() string {
	if l.Assertions {
		return fmt.Sprintf("%s with assertions (%s)", l.Version, l.Path)
	}
	return fmt.Sprintf("%s (%s)", l.Version, l.Path)
}

// A Sample is one point of a series' timeline.
type Sample struct {
	Seconds   float64 `json:"seconds"`
	Functions int     `json:"functions"`
	Findings  int     `json:"findings"`
	// Memory is the bytes that mirfuzz itself holds, without llc.
	Memory    uint64 `json:"memory"`
	OpenFiles int    `json:"open_files"`
}

// maxSamples bounds a timeline.
const maxSamples = 240

// Record adds a sample to the timeline, unless it comes too soon after the last.
// The samples grow sparser as the series grows longer.
func (s *Series) Record(sample Sample) {
	gap := max(1, sample.Seconds/(maxSamples/2))
	if n := len(s.Timeline); n > 0 && sample.Seconds-s.Timeline[n-1].Seconds < gap {
		return
	}
	s.Timeline = append(s.Timeline, sample)
	if len(s.Timeline) > maxSamples {
		last := -gap
		s.Timeline = slices.DeleteFunc(s.Timeline, func(old Sample) bool {
			if old.Seconds-last < gap {
				return true
			}
			last = old.Seconds
			return false
		})
	}
}

// A Lesson is what a campaign has learned about the features that hit one signature.
type Lesson struct {
	Hits int `json:"hits"`
	// Used counts, for each feature, the hits that used it. Expected is what that count would be
	// if the feature had nothing to do with the signature.
	Used     map[string]int     `json:"used"`
	Expected map[string]float64 `json:"expected"`
	// Chance is, for each pipeline, how often a careful batch still lets the features at fault through.
	Chance map[string]float64 `json:"chance"`
}

// A Suspect is a failing function that waits to be reduced.
type Suspect struct {
	// Draft is the finding that it would be as it stands. A miscompile's signature lacks the shape.
	Draft Finding `json:"draft"`
	// Original is the function's file, with its RUN line. Text is the same, or a reduction that was cut short.
	Original string `json:"original"`
	Text     string `json:"text"`
	// CountedAs is the ID of the finding that it belongs to, or probably does. It is "" if it fits none.
	CountedAs string `json:"counted_as,omitempty"`
}
