package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/target"
)

// A Plan is a Config that has been checked against the targets' tables. It serves one run.
type Plan struct {
	Config
	// llcs are in order of age, the newest first.
	llcs      []*llc
	pipelines []*pipeline
	// refusals are the reasons for which tracks have been dropped.
	refusals []string
	// files are those in Corpus, and sources all the tracks that were made of them.
	files   []string
	sources []*track
	// counted, if set, is shown each batch that has been counted, for a benchmark to run it again.
	counted func(*track, []*trial)
}

// A pipeline is one of a target's, and what the run has learned about it.
type pipeline struct {
	target.Pipeline
	target *target.Target
	// key is "target/pipeline".
	key    string
	tracks []*track
	// source is the user's file that a failing mutant came from, or "".
	source string
	// features are the target's, in the order of a gen.Set's bits, and masked those that are never used.
	features []gen.Feature
	masked   gen.Set

	// paces are indexed by mood, and turn counts its batches.
	paces [2]pace
	turn  int
	// clock is the time that it has had, divided by its weight.
	clock float64
	// rules are replaced and never changed, so a batch may read them without the mutex.
	rules []rule
	pool  pool
}

// A track is a pipeline on one CPU.
type track struct {
	*pipeline
	cpu string
	// key is "target/pipeline/cpu".
	key   string
	state *corpus.Track
	// running are its batches that are under way.
	running []*batch
	// generator is made on first use, and again after a rebuild of llc.
	generator *gen.Generator
	// source stands in for the generator where the user's files are mutated.
	source *source
	// proven says that every llc has run it on a trivial function.
	proven atomic.Bool
}

// args returns llc's arguments for the track's functions.
func (t *track) args() []string { return backend.WithVerifiers(t.target.Args(t.Pipeline, t.cpu)) }

// NewPlan works out which pipelines a run will fuzz.
func NewPlan(cfg Config) (*Plan, error) {
	plan := &Plan{Config: cfg, llcs: newestFirst(cfg.LLCs)}
	plan.Shard.Of = max(1, plan.Shard.Of)
	if plan.Corpus != "" {
		return plan, plan.planCorpus()
	}
	targets, err := plan.targets()
	if err != nil {
		return nil, err
	}
	if err := plan.selectPipelines(targets); err != nil {
		return nil, err
	}
	if err := plan.mask(targets); err != nil {
		return nil, err
	}
	return plan, nil
}

// targets returns the one that is named, by itself or by a triple or a CPU, else all that every llc has.
func (plan *Plan) targets() ([]*target.Target, error) {
	targets := target.All()
	cpu := cmp.Or(plan.CPU, target.Flag(plan.Args, "mcpu"))
	arch, _, _ := strings.Cut(cmp.Or(target.Flag(plan.Args, "mtriple"), target.Flag(plan.Args, "march")), "-")
	if name := cmp.Or(plan.Target, arch); name != "" {
		t, err := target.Named(name)
		if err != nil {
			return nil, err
		}
		targets = []*target.Target{t}
	} else if i := slices.IndexFunc(targets, func(t *target.Target) bool {
		return slices.ContainsFunc(t.CPUs, func(c target.CPU) bool { return c.Name == cpu })
	}); i >= 0 {
		targets = targets[i : i+1]
	}
	var present []*target.Target
	var lacking error
	for _, t := range targets {
		if i := slices.IndexFunc(plan.llcs, func(l *llc) bool { return !l.LLC.HasTarget(t.Arches[0]) }); i >= 0 {
			lacking = errors.Join(lacking, fmt.Errorf("%s was built without the %s target", plan.llcs[i].LLC.Path, t.Name))
			continue
		}
		present = append(present, t)
	}
	if len(present) == 0 {
		return nil, lacking
	}
	return present, nil
}

// selectPipelines takes each named pipeline from every target that has it.
func (plan *Plan) selectPipelines(targets []*target.Target) error {
	requests := [][]string{nil}
	if len(plan.Pipelines) > 0 {
		requests = slices.Collect(slices.Chunk(plan.Pipelines, 1))
	}
	for _, names := range requests {
		var refusals []string
		for _, t := range targets {
			chosen, err := t.Select(names, plan.Form, plan.Args)
			if err != nil {
				refusals = append(refusals, err.Error())
			}
			for _, p := range chosen {
				plan.add(t, p)
			}
		}
		if len(refusals) == len(targets) {
			return errors.New(strings.Join(slices.Compact(refusals), "\n"))
		}
	}
	// The order decides which tracks get the odd functions of a count.
	slices.SortStableFunc(plan.pipelines, func(a, b *pipeline) int {
		return cmp.Or(cmp.Compare(placeOf(a), placeOf(b)), cmp.Compare(slices.Index(targets, a.target), slices.Index(targets, b.target)))
	})
	return nil
}

func placeOf(p *pipeline) int {
	return slices.IndexFunc(p.target.Pipelines, func(q target.Pipeline) bool { return q.Name == p.Name })
}

func (plan *Plan) add(t *target.Target, chosen target.Pipeline) {
	p := &pipeline{Pipeline: chosen, target: t, key: t.Name + "/" + chosen.Name, features: gen.Features(t)}
	if slices.ContainsFunc(plan.pipelines, func(old *pipeline) bool { return old.key == p.key }) {
		return
	}
	cpus := chosen.CPUs
	if cpu := cmp.Or(target.Flag(plan.Args, "mcpu"), plan.CPU); cpu != "" {
		cpus = []string{cpu}
	}
	for _, cpu := range cpus {
		p.tracks = append(p.tracks, &track{pipeline: p, cpu: cpu, key: p.key + "/" + cpu})
	}
	plan.pipelines = append(plan.pipelines, p)
}

// mask applies Without. A name must be a feature of one of the targets.
func (plan *Plan) mask(targets []*target.Target) error {
	for _, name := range plan.Without {
		var refusal error
		found := false
		for _, t := range targets {
			set, err := gen.Mask(t, []string{name})
			if err != nil {
				refusal = cmp.Or(refusal, err)
				continue
			}
			found = true
			for _, p := range plan.pipelines {
				if p.target == t {
					p.masked |= set
				}
			}
		}
		if !found {
			return refusal
		}
	}
	return nil
}

func (plan *Plan) tracks() []*track {
	var tracks []*track
	for _, p := range plan.pipelines {
		tracks = append(tracks, p.tracks...)
	}
	return tracks
}

// exhaustive reports whether the run's findings must follow from its seed and its count alone.
func (plan *Plan) exhaustive() bool { return plan.Time == 0 && !plan.Feedback }

// names returns the names of the features in a set.
func (p *pipeline) names(set gen.Set) []string {
	var names []string
	for i, f := range p.features {
		if set&(1<<i) != 0 {
			names = append(names, f.Name)
		}
	}
	return names
}

// set returns the features with these names, less those that no longer exist.
func (p *pipeline) set(names ...string) gen.Set {
	var set gen.Set
	for i, f := range p.features {
		if slices.Contains(names, f.Name) {
			set |= 1 << i
		}
	}
	return set
}

// describe is the line with which a run starts.
func (r *run) describe() string {
	var llcs, targets []string
	for _, l := range r.llcs {
		llcs = append(llcs, "llc "+l.about().Name())
	}
	for _, p := range r.pipelines {
		if !slices.Contains(targets, p.target.Name) {
			targets = append(targets, p.target.Name)
		}
	}
	text := fmt.Sprintf("fuzzing %s; targets: %s; pipelines: %d; workers: %d; seed: %d", strings.Join(llcs, " against "),
		strings.Join(targets, ", "), len(r.pipelines), r.Jobs, r.series.Seed)
	if r.Corpus != "" {
		text = fmt.Sprintf("fuzzing %s with mutants of %s; workers: %d; seed: %d", strings.Join(llcs, " against "), r.Corpus, r.Jobs, r.series.Seed)
	}
	if r.Shard.Of > 1 {
		text += fmt.Sprintf("; shard: %v", r.Shard)
	}
	if r.before > 0 {
		text += fmt.Sprintf("; resuming after %v", time.Duration(r.before)*time.Second)
	}
	return text
}
