package campaign

import (
	"math"
	"sync"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/target"
)

// What a pipeline earns for each new thing that it finds.
const (
	signatureReward = 1.0
	findingReward   = 1.0
	// rewardDecay is the seconds of a pipeline's own time in which its reward falls to 1/e.
	rewardDecay = 20
	// maxWeight bounds how many times more time a pipeline gets than one with no reward.
	maxWeight = 8
)

// feedback learns from each batch which functions are worth making. It is safe for concurrent use.
// If it is not enabled, it gives no advice and only keeps what earlier runs have learned.
type feedback struct {
	enabled bool

	mu    sync.Mutex
	state feedbackState
	// backoffs are keyed by pipeline.
	backoffs map[string][]backoff
}

// feedbackState is what feedback stores.
type feedbackState struct {
	// Signatures are keyed by batch.statsKey, and Rewards by pipeline.
	Signatures map[string]*featureStats `json:"lessons"`
	Rewards    map[string]float64       `json:"pay"`
}

// advice is what feedback says about a pipeline's next batch. Its slices are never changed.
type advice struct {
	withFeedback bool
	backoffs     []backoff
	reward       float64
	// Of four functions, imitating are to be like one of the favourites; see favourites.go.
	favourites []favourite
	imitating  int
}

// newFeedback goes on from what the series own has learned, or failing that, from the longest of the others.
func newFeedback(enabled bool, pipelines []*pipeline, own *corpus.Series, others []*corpus.Series) (*feedback, error) {
	f := &feedback{enabled: enabled, backoffs: map[string][]backoff{}}
	if err := own.Scheduler.Get(&f.state); err != nil {
		return nil, err
	}
	if enabled && len(f.state.Signatures) == 0 {
		longest := -1.0
		for _, series := range others {
			var state feedbackState
			if err := series.Scheduler.Get(&state); err != nil {
				return nil, err
			}
			if len(state.Signatures) > 0 && series.End() > longest {
				f.state.Signatures, longest = state.Signatures, series.End()
			}
		}
	}
	f.state.Signatures = withoutNulls(f.state.Signatures)
	if f.state.Rewards == nil {
		f.state.Rewards = map[string]float64{}
	}
	for _, p := range pipelines {
		f.backoffs[p.key] = backoffsOf(p, f.state.Signatures)
	}
	return f, nil
}

func (f *feedback) advise(p *pipeline) advice {
	if !f.enabled {
		return advice{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return advice{withFeedback: true, backoffs: f.backoffs[p.key], reward: f.state.Rewards[p.key]}
}

func (f *feedback) reward(pipeline string, amount float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.enabled {
		f.state.Rewards[pipeline] += amount
	}
}

// spend lets a pipeline's reward decay for the time of a batch, and returns the weight that it had.
func (f *feedback) spend(p *pipeline, spent time.Duration) (weight float64) {
	if !f.enabled {
		return 1
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	reward := max(0, f.state.Rewards[p.key])
	f.state.Rewards[p.key] = reward * math.Exp(-spent.Seconds()/rewardDecay)
	if p.minor && p.Form == target.IR {
		return 1 // a young backend fails on much IR, each time in a new way, and would take the run over
	}
	return min(maxWeight, 1+reward)
}

// learn takes in a batch that has been judged.
func (f *feedback) learn(b *batch, trials []*trial) {
	if !f.enabled || b.file != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	updateStats(f.state.Signatures, b, trials)
	f.backoffs[b.pipeline.key] = backoffsOf(b.pipeline, f.state.Signatures)
}

func (f *feedback) save(to *snapshot) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return to.scheduler.Set(f.state)
}
