package campaign

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"mirfuzz/corpus"
	"mirfuzz/gen"
)

// A rule turns down the features that are to blame for one signature.
type rule struct {
	features gen.Set
	// together says that the signature needs all of them, so that dropping one is enough.
	// Otherwise any of them can lead to it.
	together bool
	// chance is how often a careful batch lets them through.
	chance float64
}

// Each hit cuts a rule's chance and each function raises it a little. The two balance where a
// signature is hit by about one function in hitEvery, so a bug that is rarer than that, or has been
// fixed, turns nothing down.
//
// That keeps llc at full speed, but would hide the other bugs that need the same features. So part of
// the time goes to bold batches, in which every chance is greater. They are small, since llc dies on them.
const (
	hitCut   = 0.6
	hitEvery = 12000
	// boldness is how many times greater a chance is in a bold batch.
	boldness = 60
	// minChance keeps a feature in use.
	minChance = 0.05 / boldness
	// freeHits is how many hits a signature gets before anything is turned down.
	freeHits = 2
)

// A mood says how far a batch heeds the rules.
type mood int

const (
	careful mood = iota
	bold
)

// allows returns how often a batch lets through the features of a rule with this chance.
func (m mood) allows(chance float64) float64 {
	if m == bold {
		return min(1, chance*boldness)
	}
	return chance
}

// turnDown returns a function's features less those that the rules hold back this time.
func turnDown(set gen.Set, rules []rule, m mood, ch gen.Choices) gen.Set {
	for _, r := range rules {
		present := set & r.features
		if present == 0 || r.together && present != r.features || float64(ch.Intn(1<<20)) < m.allows(r.chance)*(1<<20) {
			continue
		}
		if r.together {
			for range ch.Intn(bits.OnesCount64(uint64(present))) {
				present &= present - 1
			}
			present &= -present
		}
		set &^= present
	}
	return set
}

// lessonPrefix starts the keys of the lessons that a pipeline shares with others of its target and form.
func (p *pipeline) lessonPrefix() string { return p.target.Name + "/" + p.Form.String() + "/" }

// learn notes which features a batch's hits used, and works out the pipeline's rules anew.
func (r *run) learn(p *pipeline, m mood, trials []*trial) {
	share := make([]float64, len(p.features))
	for _, t := range trials {
		for used := uint64(t.used); used != 0; used &= used - 1 {
			share[bits.TrailingZeros64(used)] += 1 / float64(len(trials))
		}
	}
	for _, t := range trials {
		for _, h := range t.hits {
			key := p.lessonPrefix() + h.signature
			if r.series.Lessons[key] == nil {
				r.pardon(p, t.used)
				r.series.Lessons[key] = &corpus.Lesson{}
			}
			p.noteHit(r.series.Lessons[key], t.used, share, h.cost())
		}
	}
	for _, lesson := range r.series.Lessons {
		if chance, ok := lesson.Chance[p.key]; ok && chance > 0 {
			expected := float64(len(trials)) / hitEvery * m.allows(chance) / chance
			lesson.Chance[p.key] = min(1, chance*math.Pow(hitCut, -expected))
		}
	}
	p.rules = p.rulesFrom(r.series.Lessons)
}

// pardon turns up the features that a function has used to hit a new signature: they are not spent yet.
func (r *run) pardon(p *pipeline, used gen.Set) {
	for _, lesson := range r.series.Lessons {
		if chance, ok := lesson.Chance[p.key]; ok {
			if names, _ := culprits(lesson); p.set(names...)&used != 0 {
				lesson.Chance[p.key] = min(1, chance/(hitCut*hitCut*hitCut))
			}
		}
	}
}

// noteHit adds a hit to a lesson. Share is how common each feature was among the functions beside it.
func (p *pipeline) noteHit(lesson *corpus.Lesson, used gen.Set, share []float64, cost float64) {
	if lesson.Used == nil || lesson.Expected == nil || lesson.Chance == nil {
		*lesson = corpus.Lesson{Used: map[string]int{}, Expected: map[string]float64{}, Chance: map[string]float64{}}
	}
	lesson.Hits++
	for i, f := range p.features {
		if used&(1<<i) != 0 {
			lesson.Used[f.Name]++
		}
		if share[i] > 0 {
			lesson.Expected[f.Name] = math.Round(1e3*(lesson.Expected[f.Name]+share[i])) / 1e3
		}
	}
	if lesson.Hits > freeHits {
		lesson.Chance[p.key] = max(minChance, cmp.Or(lesson.Chance[p.key], 1)*math.Pow(hitCut, cost))
	}
}

func (p *pipeline) rulesFrom(lessons map[string]*corpus.Lesson) []rule {
	var rules []rule
	for key, lesson := range lessons {
		if chance, ok := lesson.Chance[p.key]; ok && chance < 1 && strings.HasPrefix(key, p.lessonPrefix()) {
			if names, together := culprits(lesson); len(names) > 0 {
				rules = append(rules, rule{p.set(names...), together, chance})
			}
		}
	}
	return rules
}

const (
	// minEvidence is the log of the odds against a feature's count being chance, from which it is blamed.
	minEvidence = 4.5
	// A feature is needed if it is in at least this share of the hits.
	needed = 0.9
	// maxCulprits bounds a rule.
	maxCulprits = 3
)

// culprits returns the features that a lesson's hits used far more often than other functions did.
// If some are in nearly every hit it returns only those, and says that they are needed together.
func culprits(lesson *corpus.Lesson) (names []string, together bool) {
	n := float64(lesson.Hits)
	evidence := map[string]float64{}
	for name, used := range lesson.Used {
		seen, expected := float64(used)/n, lesson.Expected[name]/n
		// A feature that only goes with the culprit, as long functions go with everything, gains little.
		if e := n * divergence(seen, expected); seen > expected && e >= minEvidence && 1-seen < (1-expected)*0.75 {
			evidence[name] = e
		}
	}
	names = slices.SortedFunc(maps.Keys(evidence), func(a, b string) int {
		return cmp.Or(cmp.Compare(evidence[b], evidence[a]), cmp.Compare(a, b))
	})
	always := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return float64(lesson.Used[name]) < needed*n })
	if together = len(always) > 0; together {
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

// inheritLessons starts a new series with what the folder's longest one had learned.
func (r *run) inheritLessons() {
	if len(r.series.Lessons) == 0 {
		longest := r.series
		for _, series := range r.store.State.Series {
			if len(series.Lessons) > 0 && (longest == r.series || series.Seconds > longest.Seconds) {
				longest = series
			}
		}
		for key, l := range longest.Lessons {
			r.series.Lessons[key] = &corpus.Lesson{Hits: l.Hits, Used: maps.Clone(l.Used), Expected: maps.Clone(l.Expected), Chance: maps.Clone(l.Chance)}
		}
	}
	for _, p := range r.pipelines {
		p.rules = p.rulesFrom(r.series.Lessons)
	}
}
