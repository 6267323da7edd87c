package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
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
	Seed uint64 `json:"seed"`
	// Revision grows with each save. Of two copies of a series, the later has the greater.
	Revision int `json:"revision"`
	// Seconds is how long it has run. Start is how long the series that it continues had run; see [Store.Own].
	Seconds float64 `json:"seconds"`
	Start   float64 `json:"start"`
	LLCs    []LLC   `json:"llcs"`
	// Pipelines are keyed by "target/pipeline".
	Pipelines map[string]*Counts `json:"pipelines"`
	// Hits are keyed by the finding's ID or, while a signature waits for its first reduction, by that signature's.
	Hits     map[string]*Hits `json:"hits"`
	Timeline []Sample         `json:"timeline"`
	// Patch is set if its latest run was against a base.
	Patch *Patch `json:"patch,omitempty"`
	// Scheduler holds all other members of the series' JSON object. They belong to whoever runs the campaign.
	Scheduler Opaque `json:"-"`
}

// End is how long the series and those that it continues have run.
func (s *Series) End() float64 { return s.Start + s.Seconds }

// seriesFields is a Series without its methods for JSON.
type seriesFields Series

// MarshalJSON writes the fields and the scheduler's members as one object.
func (s *Series) MarshalJSON() ([]byte, error) {
	all := Opaque{}
	maps.Copy(all, s.Scheduler)
	if err := all.Set((*seriesFields)(s)); err != nil {
		return nil, err
	}
	return json.Marshal(all)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Series) UnmarshalJSON(text []byte) error {
	fields := Opaque{}
	if err := errors.Join(json.Unmarshal(text, (*seriesFields)(s)), json.Unmarshal(text, &s.Scheduler), fields.Set(seriesFields{Patch: new(Patch)})); err != nil {
		return err
	}
	for name := range fields {
		delete(s.Scheduler, name)
	}
	s.Pipelines, s.Hits = withoutNulls(s.Pipelines), withoutNulls(s.Hits)
	return nil
}

// withoutNulls returns a map that is not nil and holds no nil, whatever the JSON said.
func withoutNulls[V any](m map[string]*V) map[string]*V {
	if m == nil {
		return map[string]*V{}
	}
	maps.DeleteFunc(m, func(_ string, v *V) bool { return v == nil })
	return m
}

// Opaque holds members of a JSON object that this package stores and does not read.
type Opaque map[string]json.RawMessage

// Get fills the struct that v points to from the members.
func (o Opaque) Get(v any) error {
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}

// Set makes a member of each field of the struct v, and keeps the other members.
func (o *Opaque) Set(v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, o)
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
	// Unverified functions ran without llc's verifiers, which kept failing in known ways.
	Unverified int `json:"unverified,omitempty"`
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
	c.Unverified += other.Unverified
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

// A Suspect is a failing function that waits to be reduced.
type Suspect struct {
	// Draft is the finding that it would be as it stands. A miscompile's signature lacks the trait.
	Draft Finding `json:"draft"`
	// Original is the function's file, with its RUN line. Text is the same, or a reduction that was cut short.
	Original string `json:"original"`
	Text     string `json:"text"`
	// CountedAs is the ID of the finding that it belongs to, or probably does. It is "" if it fits none.
	CountedAs string `json:"counted_as,omitempty"`
}
