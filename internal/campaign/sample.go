package campaign

import (
	"fmt"
	"slices"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

const (
	// sampleShare is the seconds that each second of searching earns for samples, and sampleCost
	// the seconds that must have been earned before one starts.
	sampleShare, sampleCost = 0.03, 5.0
	// freeMisfits is how many hits that have a finding's signature and lack its trait are reduced
	// with no new result before the rest have to wait for credit. Each misfitPeriod seconds of searching allow one more.
	freeMisfits, misfitPeriod = 1, 120
	// lowValuePenalty is how many samples are added to a group's count if one more could only give a smaller test.
	lowValuePenalty = 3
)

// A sampler picks hits of a stored signature for reduction, to look for another cause behind that
// signature and for a better test. Hits are grouped by all that could make them differ. The more
// samples a group has had, the more credit its next one needs, so the credit goes to the others.
type sampler struct {
	samplerState
	// searching is the seconds that the series has spent on batches.
	searching float64
	// takenAt is the queue's busy time when the last sample was taken. A sample is queued only when
	// its batch ends, so no other is taken until some job has ended.
	takenAt time.Duration
}

// samplerState is what a sampler stores.
type samplerState struct {
	// Taken counts, for each group, the samples since the last that showed a new cause. Seconds is the time of all samples.
	Taken   map[string]int `json:"sampled"`
	Seconds float64        `json:"sampling"`
}

func (s *sampler) resume(series *corpus.Series) error {
	err := series.Scheduler.Get(&s.samplerState)
	if s.Taken == nil {
		s.Taken = map[string]int{}
	}
	for _, counts := range series.Pipelines {
		s.searching += counts.Seconds
	}
	if s.searching == 0 {
		s.Seconds = 0 // the series that this one continues has earned them
	}
	return err
}

// credit is the seconds that samples have earned and not spent, over all runs of the series.
func (s *sampler) credit() float64 { return sampleShare*s.searching - s.Seconds }

// taskFor returns the task, still without its test, of reducing a hit of the finding f, or nil if it is only to be counted.
func (s *sampler) taskFor(h *hit, f *corpus.Finding, q *queue) *task {
	if group := h.signature + ", witness"; h.pipeline.Form == target.IR && f.BestWitness() == nil && s.Taken[group] == 0 {
		s.Taken[group]++
		return &task{group: group, hit: h}
	}
	if group := h.signature + ", by default"; len(f.HiddenOptions) > 0 && !h.uses(f.HiddenOptions) && s.Taken[group] == 0 {
		s.Taken[group]++
		return &task{group: group, hit: h}
	}
	if group := h.signature + ", misfit"; !h.fits && s.Taken[group] < freeMisfits+int(s.searching/misfitPeriod) {
		s.Taken[group]++
		return &task{group: group, hit: h}
	}
	group := fmt.Sprint(h.signature, h.pipeline.Stock, h.llcs, h.sketch[:min(1, len(h.sketch))])
	had := s.Taken[group]
	if h.kind != verdict.Miscompile && h.fits && (!h.pipeline.Stock || f.Stock) {
		had += lowValuePenalty
	}
	if s.credit() < sampleCost*float64(1+had) || s.takenAt == q.busy() || slices.ContainsFunc(q.tasks, func(t *task) bool { return t.sample }) {
		return nil
	}
	s.Taken[group]++
	s.takenAt = q.busy()
	return &task{sample: true, group: group, hit: h}
}
