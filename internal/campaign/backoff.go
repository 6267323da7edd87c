package campaign

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"mirfuzz/gen"
	"mirfuzz/verdict"
)

// A backoff makes the features that lead to one finding, or to a signature that has none yet, rarer.
type backoff struct {
	features gen.Set
	// together says that the signature needs all of them, so that dropping one is enough.
	// Otherwise any of them can lead to it.
	together bool
	// chance is how often an avoiding batch lets them through.
	chance float64
	// byVerifier says that only llc's verifiers show the signature.
	byVerifier bool
}

// Each hit cuts a backoff's chance and each function raises it a little. The two balance where a
// signature is hit by about one function in hitEvery, so a bug that is rarer than that, or has been
// fixed, holds nothing back.
//
// That keeps llc at full speed, but would hide the other bugs that need the same features. So part of
// the time goes to exploring batches, in which every chance is greater. They are small, since llc dies on them.
const (
	hitCut   = 0.6
	hitEvery = 12000
	// exploringBoost is how many times greater a chance is in an exploring batch.
	exploringBoost = 30
	// minChance keeps a feature in use.
	minChance = 0.03 / exploringBoost
	// freeHits is how many hits a signature gets before anything is held back.
	freeHits = 2
	// hangCost is how many ordinary hits a hang counts as, for the time that it wastes.
	hangCost = 4
)

// A mode says how strictly a batch follows the backoffs.
type mode int

const (
	avoiding mode = iota
	exploring
	modes
)

// allows returns how often a batch lets through the features of a backoff with this chance.
func (m mode) allows(chance float64) float64 {
	if m == exploring {
		return min(1, chance*exploringBoost)
	}
	return chance
}

// backOff returns a function's features less those that the batch's backoffs hold back this time.
func (batch *batch) backOff(set gen.Set, ch gen.Choices) gen.Set {
	for _, b := range batch.backoffs {
		if b.byVerifier && batch.unverified {
			continue
		}
		present := set & b.features
		if present == 0 || b.together && present != b.features || float64(ch.Intn(1<<20)) < batch.mode.allows(b.chance)*(1<<20) {
			continue
		}
		if b.together {
			for range ch.Intn(bits.OnesCount64(uint64(present))) {
				present &= present - 1
			}
			present &= -present
		}
		set &^= present
	}
	return set
}

// featureStats say which features the hits of one signature have used.
type featureStats struct {
	Hits int `json:"hits"`
	// Used counts, for each feature, the hits that used it. Expected is what that count would be
	// if the feature had nothing to do with the signature.
	Used     map[string]int     `json:"used"`
	Expected map[string]float64 `json:"expected"`
	// Chance is that of the signature's backoff in each pipeline.
	Chance map[string]float64 `json:"chance"`
}

// statsPrefix starts the keys of the featureStats that a pipeline shares with others of its target and form.
func (p *pipeline) statsPrefix() string { return p.target.Name + "/" + p.Form.String() + "/" }

// statsKey returns the key of the featureStats for a hit of the batch. The symptoms of one finding share
// theirs, so that together they are no commoner than one, but for those that only a verifier shows.
func (b *batch) statsKey(h *hit) string {
	kind := "other"
	if h.kind == verdict.Verifier && !b.unverified {
		kind = string(verdict.Verifier)
	}
	if h.fits {
		return b.statsPrefix() + kind + ": " + h.id
	}
	if h.kind == verdict.Verifier && b.unverified { // it has first shown in some other way
		return b.statsPrefix() + kind + ": " + h.signature
	}
	return b.statsPrefix() + h.signature
}

// byVerifier reports whether the key of some featureStats is that of a verifier's error.
func (p *pipeline) byVerifier(key string) bool {
	return strings.HasPrefix(key, p.statsPrefix()+string(verdict.Verifier))
}

// updateStats notes which features a batch's hits used, and raises each chance for the functions that have run.
func updateStats(all map[string]*featureStats, b *batch, trials []*trial) {
	p, m := b.pipeline, b.mode
	share := make([]float64, len(p.features))
	for _, t := range trials {
		for used := uint64(t.used); used != 0; used &= used - 1 {
			share[bits.TrailingZeros64(used)] += 1 / float64(len(trials))
		}
	}
	for _, t := range trials {
		for _, h := range t.hits {
			key := b.statsKey(h)
			if all[key] == nil {
				all[key] = new(featureStats)
			}
			if h.queued {
				relaxBackoffs(all, p, t.used)
			}
			all[key].addHit(p, h.kind, t.used, share)
		}
	}
	for key, stats := range all {
		if chance, ok := stats.Chance[p.key]; ok && chance > 0 && (!b.unverified || !p.byVerifier(key)) {
			expected := float64(len(trials)) / hitEvery * m.allows(chance) / chance
			stats.Chance[p.key] = min(1, chance*math.Pow(hitCut, -expected))
		}
	}
}

// relaxBackoffs undoes three hits of each backoff on the features with which a function has hit a new signature.
func relaxBackoffs(all map[string]*featureStats, p *pipeline, used gen.Set) {
	for _, stats := range all {
		if chance, ok := stats.Chance[p.key]; ok {
			if names, _ := stats.culprits(); p.set(names...)&used != 0 {
				stats.Chance[p.key] = min(1, chance/(hitCut*hitCut*hitCut))
			}
		}
	}
}

// addHit counts a hit. Share is how common each feature was among the functions of its batch.
func (s *featureStats) addHit(p *pipeline, kind verdict.Kind, used gen.Set, share []float64) {
	if s.Used == nil || s.Expected == nil || s.Chance == nil {
		*s = featureStats{Used: map[string]int{}, Expected: map[string]float64{}, Chance: map[string]float64{}}
	}
	s.Hits++
	for _, name := range p.names(used) {
		s.Used[name]++
	}
	for i, f := range p.features {
		if share[i] > 0 {
			s.Expected[f.Name] = math.Round(1e3*(s.Expected[f.Name]+share[i])) / 1e3
		}
	}
	cut := hitCut
	if kind == verdict.Hang {
		cut = math.Pow(hitCut, hangCost)
	}
	if s.Hits > freeHits {
		s.Chance[p.key] = max(minChance, cmp.Or(s.Chance[p.key], 1)*cut)
	}
}

func backoffsOf(p *pipeline, all map[string]*featureStats) []backoff {
	var backoffs []backoff
	for key, stats := range all {
		if chance, ok := stats.Chance[p.key]; ok && chance < 1 && strings.HasPrefix(key, p.statsPrefix()) {
			if names, together := stats.culprits(); len(names) > 0 {
				backoffs = append(backoffs, backoff{p.set(names...), together, chance, p.byVerifier(key)})
			}
		}
	}
	return backoffs
}

const (
	// minEvidence is the log of the odds against a feature's count being chance, from which it is blamed.
	minEvidence = 4.5
	// A feature is needed if it is in at least this share of the hits.
	needed = 0.9
	// maxCulprits bounds a backoff.
	maxCulprits = 3
)

// culprits returns the features that the hits used far more often than other functions did.
// If some are in nearly every hit it returns only those, and says that they are needed together.
func (s *featureStats) culprits() (names []string, together bool) {
	n := float64(s.Hits)
	evidence := map[string]float64{}
	for name, used := range s.Used {
		seen, expected := float64(used)/n, s.Expected[name]/n
		// A feature that only goes with the culprit, as long functions go with everything, gains little.
		if e := n * divergence(seen, expected); seen > expected && e >= minEvidence && 1-seen < (1-expected)*0.75 {
			evidence[name] = e
		}
	}
	names = slices.SortedFunc(maps.Keys(evidence), func(a, b string) int {
		return cmp.Or(cmp.Compare(evidence[b], evidence[a]), cmp.Compare(a, b))
	})
	always := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return float64(s.Used[name]) < needed*n })
	together = len(always) > 0
	if together {
		names = always
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return evidence[name] < evidence[names[0]]/3 })
	return names[:min(len(names), maxCulprits)], together
}

// divergence is the Kullback-Leibler divergence of a coin of bias p from one of bias q.
func divergence(p, q float64) float64 {
	q = min(max(q, 1e-4), 1-1e-4)
	d := p * math.Log(p/q)
	if p < 1 {
		d += (1 - p) * math.Log((1-p)/(1-q))
	}
	return d
}
