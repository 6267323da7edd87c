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
	inputReward     = 0.01
	// rewardDecay is the seconds of a pipeline's own time in which its reward falls to 1/e.
	rewardDecay = 20
	// maxWeight bounds how many times more time a pipeline gets than one with no reward.
	maxWeight = 8
)

// feedback learns from each batch which functions are worth making. It is safe for concurrent use.
// If it is not enabled, it gives no advice and only keeps what earlier runs have learned.
type feedback struct {
	enabled bool

	mu        sync.Mutex
	state     feedbackState
	pipelines map[string]*learned
}

// feedbackState is what feedback stores.
type feedbackState struct {
	// Signatures are keyed by "target/form/signature", and Rewards by pipeline.
	Signatures map[string]*featureStats `json:"lessons"`
	Rewards    map[string]float64       `json:"pay"`
}

// learned is what feedback knows of one pipeline.
type learned struct {
	backoffs []backoff
	pool     pool
}

// advice is what feedback says about a pipeline's next batch. Its slices are never changed.
type advice struct {
	// wantsEffects says that the source is to note the effects of each function.
	wantsEffects bool
	backoffs     []backoff
	inputs       []*corpus.Input
	reward       float64
	// Of four functions, imitating are to be like one of the favourites; see favourites.go.
	favourites []favourite
	imitating  int
}

// newFeedback goes on from what the series own has learned, or failing that, from the longest of the others.
func newFeedback(enabled bool, pipelines []*pipeline, own *corpus.Series, others []*corpus.Series) (*feedback, error) {
	f := &feedback{enabled: enabled, pipelines: map[string]*learned{}}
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
		f.pipelines[p.key] = &learned{backoffs: backoffsOf(p, f.state.Signatures)}
	}
	return f, nil
}

// addInputs fills the pools with the inputs that earlier runs have kept.
func (f *feedback) addInputs(inputs []*corpus.Input) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, in := range inputs {
		if p := f.pipelines[in.Pipeline]; p != nil {
			p.pool.load(in)
		}
	}
}

func (f *feedback) advise(p *pipeline) advice {
	if !f.enabled {
		return advice{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.pipelines[p.key]
	return advice{wantsEffects: true, backoffs: known.backoffs, inputs: known.pool.inputs, reward: f.state.Rewards[p.key]}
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

// learn takes in a batch that has been judged. It returns the inputs that have entered and left the pool.
func (f *feedback) learn(b *batch, trials []*trial) (added, removed []*corpus.Input) {
	if !f.enabled || b.file != nil {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	p, known := b.pipeline, f.pipelines[b.pipeline.key]
	updateStats(f.state.Signatures, p, b.mode, trials)
	known.backoffs = backoffsOf(p, f.state.Signatures)
	added, removed = known.pool.keep(p, trials)
	f.state.Rewards[p.key] += inputReward * float64(len(added))
	return added, removed
}

func (f *feedback) save(to *snapshot) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return to.scheduler.Set(f.state)
}
