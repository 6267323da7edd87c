package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/progress"
	"mirfuzz/target"
)

// Config says what a run is to do.
type Config struct {
	// LLCs all get the same functions. The counts are those of the newest.
	LLCs []*backend.LLC
	// Base, if set, is the build without the patch that the one llc in LLCs has.
	Base *backend.LLC
	// Target, Pipelines, CPU and Form narrow what is fuzzed, and Args are added to llc's.
	Target, CPU, Form string
	Pipelines, Args   []string
	// Without names features and hidden options that are never used.
	Without []string
	// The run ends at Time or Count, whichever comes first; 0 is no limit. Count is shared among the shards.
	Time  time.Duration
	Count int
	// Seed is nil for that of the run that is resumed, else a random one, or 0 without Feedback.
	Seed     *uint64
	Shard    Shard
	Jobs     int
	Feedback bool
	// Corpus, if set, is a folder of the user's files, which are mutated in place of generated functions.
	// Passes narrows its commands, and Out is the campaign's folder, which is no part of it.
	Corpus, Out string
	Passes      []string
	Known       corpus.Known
	// Execute allows a witness to be run that comes from the user's files, or from the folder as it was.
	Execute bool
	// Display shows notes and progress. It may be nil.
	Display *progress.Display
}

// A Plan is a Config that has been checked against the targets' tables. It serves one run.
type Plan struct {
	Config
	llcs      *llcSet
	source    source
	pipelines []*pipeline
	refusals  refusalLog
	// minor are the targets that get only a small share, until they find something.
	minor []*target.Target
	// paths are those of the files in Corpus, and files has an entry for each of their commands.
	paths []string
	files []*userFile
	// counted, if set, is shown each batch that has been counted, for a benchmark to run it again.
	counted func(*batch, []*trial)
}

// A pipeline is one of a target's, with the tracks to fuzz. It does not change once the run has started.
type pipeline struct {
	target.Pipeline
	target *target.Target
	// key is "target/pipeline".
	key    string
	tracks []*track
	// minor says that its target is known only from its description, and that the user has not named it.
	minor bool
	// features are the target's, in the order of a gen.Set's bits, and masked those that are never used.
	features []gen.Feature
	masked   gen.Set
}

// A track is a sequence of functions: those for a pipeline on one CPU, or the mutants of a file under one command.
type track struct {
	*pipeline
	cpu string
	// key is "target/pipeline/cpu", or "corpus/path/command".
	key string
	// file is nil for generated functions.
	file *userFile
}

func (t *track) hash() uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(t.key)) // a hash never fails to write
	return h.Sum64()
}

// NewPlan works out which pipelines a run will fuzz.
func NewPlan(cfg Config) (*Plan, error) {
	if cfg.Display == nil {
		cfg.Display = progress.New(io.Discard)
	}
	cfg.Shard.Of = max(1, cfg.Shard.Of)
	if err := cfg.checkArgs(); err != nil {
		return nil, err
	}
	plan := &Plan{Config: cfg, llcs: newLLCSet(cfg.LLCs, cfg.Base, cfg.Display.Note)}
	if plan.Corpus != "" {
		plan.source = &mutated{llcs: plan.llcs, without: plan.Without}
		return plan, plan.planCorpus()
	}
	plan.source = &generated{llcs: plan.llcs}
	targets, err := plan.targets()
	if err != nil {
		return nil, err
	}
	if err := plan.selectPipelines(targets); err != nil {
		return nil, err
	}
	if err := plan.mask(); err != nil {
		return nil, err
	}
	return plan, nil
}

// checkArgs refuses llc's options that contradict one of mirfuzz's own flags.
func (cfg *Config) checkArgs() error {
	command := backend.ParseCommand(cfg.Args)
	if cpu := command.CPU(); cpu != "" && cfg.CPU != "" && cpu != cfg.CPU {
		return fmt.Errorf("--mcpu %s contradicts -mcpu=%s after '--'; give one of them", cfg.CPU, cpu)
	}
	if cfg.Target == "" || command.Arch() == "" {
		return nil
	}
	named, err := target.Named(cfg.Target)
	if err == nil && target.ForTriple(command.Arch()) != named {
		return fmt.Errorf("--target %s contradicts the target %s after '--'; give one of them", cfg.Target, command.Arch())
	}
	return err
}

// cpu returns the one CPU to fuzz, or "".
func (cfg *Config) cpu() string { return cmp.Or(cfg.CPU, backend.ParseCommand(cfg.Args).CPU()) }

// seed returns the seed of a run in a folder with this state.
func (cfg *Config) seed(state *corpus.State) uint64 {
	switch {
	case cfg.Seed != nil:
		return *cfg.Seed
	case len(state.Series) == 0 && cfg.Feedback:
		return uint64(rand.Uint32())
	}
	return state.Seed
}

// targets returns the one that is named, by itself or by a triple or a CPU, else all that every llc has.
// Those that are known only from a description are left out of a count, which they would swamp, and
// of a run with arguments for llc.
func (plan *Plan) targets() ([]*target.Target, error) {
	targets := target.All()
	cpu := plan.cpu()
	if arch := backend.ParseCommand(plan.Args).Arch(); plan.Target != "" || arch != "" {
		t, err := target.Select(plan.Target, arch)
		if err != nil {
			return nil, err
		}
		targets = []*target.Target{t}
	} else if i := slices.IndexFunc(targets, func(t *target.Target) bool {
		return slices.ContainsFunc(t.CPUs, func(c target.CPU) bool { return c.Name == cpu })
	}); i >= 0 {
		targets = targets[i : i+1]
	} else if plan.Count == 0 && cpu == "" && len(plan.Args) == 0 {
		plan.minor = target.Inferred()
		targets = append(targets, plan.minor...)
	}
	var present []*target.Target
	var lacking error
	for _, t := range targets {
		if i := slices.IndexFunc(plan.llcs.all, func(l *llc) bool { return !l.LLC.HasTarget(t.Arches[0]) }); i >= 0 {
			if !slices.Contains(plan.minor, t) {
				lacking = errors.Join(lacking, fmt.Errorf("%s was built without the %s target", plan.llcs.all[i].LLC.Path, t.Name))
			}
			continue
		}
		present = append(present, t)
	}
	if len(present) == 0 {
		return nil, lacking
	}
	if slices.Contains(plan.minor, present[0]) {
		plan.minor = nil // llc has no others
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
		found := false
		for _, t := range targets {
			chosen, err := backend.SelectPipelines(t, names, plan.Form, plan.Args)
			if err != nil && !slices.Contains(plan.minor, t) {
				refusals = append(refusals, err.Error())
			}
			for _, p := range chosen {
				plan.add(t, p)
			}
			found = found || err == nil
		}
		if !found {
			return errors.New(strings.Join(slices.Compact(refusals), "\n"))
		}
	}
	// A count is shared evenly among the pipelines, and IR takes twenty times as long as MIR.
	if plan.Form == "" && len(plan.Pipelines) == 0 && plan.Count == 0 {
		for _, t := range targets {
			chosen, _ := backend.SelectPipelines(t, nil, target.IR.String(), plan.Args) // none if Args choose passes
			for _, p := range chosen {
				plan.add(t, p)
			}
		}
	}
	// The order decides which tracks get the odd functions of a count.
	places := map[*pipeline]int{}
	for _, p := range plan.pipelines {
		places[p] = placeOf(p)*len(targets) + slices.Index(targets, p.target)
	}
	slices.SortStableFunc(plan.pipelines, func(a, b *pipeline) int { return cmp.Compare(places[a], places[b]) })
	return nil
}

func placeOf(p *pipeline) int {
	return slices.IndexFunc(slices.Concat(p.target.Pipelines, p.target.IRPipelines()), func(q target.Pipeline) bool { return q.Name == p.Name })
}

func (plan *Plan) add(t *target.Target, chosen target.Pipeline) {
	p := &pipeline{Pipeline: chosen, target: t, key: t.Name + "/" + chosen.Name, features: gen.Features(t), minor: slices.Contains(plan.minor, t)}
	if p.Form == target.IR {
		p.features = ir.Features()
	}
	if slices.ContainsFunc(plan.pipelines, func(old *pipeline) bool { return old.key == p.key }) {
		return
	}
	cpus := chosen.CPUs
	if cpu := plan.cpu(); cpu != "" {
		cpus = []string{cpu}
	}
	for _, cpu := range cpus {
		p.tracks = append(p.tracks, &track{pipeline: p, cpu: cpu, key: p.key + "/" + cpu})
	}
	plan.pipelines = append(plan.pipelines, p)
}

// mask applies Without. A name must be a feature or a hidden option of one of the pipelines.
func (plan *Plan) mask() error {
	for _, name := range plan.Without {
		found := false
		for _, p := range plan.pipelines {
			p.masked |= p.set(name)
			found = found || p.set(name) != 0 || p.hasHiddenOption(name)
		}
		if first := plan.pipelines[0]; !found && first.Form == target.IR {
			_, err := ir.Mask([]string{name})
			return err
		} else if !found {
			_, err := gen.Mask(first.target, []string{name})
			return err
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
func (plan *Plan) describe(series *corpus.Series) string {
	var llcs, targets []string
	minor := map[*target.Target]bool{}
	for _, l := range plan.llcs.all {
		llcs = append(llcs, "llc "+l.about().Name())
	}
	if plan.Base != nil {
		llcs[1] = "its base, " + llcs[1]
	}
	for _, p := range plan.pipelines {
		if p.minor {
			minor[p.target] = true
		} else if !slices.Contains(targets, p.target.Name) {
			targets = append(targets, p.target.Name)
		}
	}
	if len(minor) > 0 {
		targets = append(targets, fmt.Sprintf("and %d more", len(minor)))
	}
	text := fmt.Sprintf("fuzzing %s; targets: %s; pipelines: %d; workers: %d; seed: %d", strings.Join(llcs, " against "),
		strings.Join(targets, ", "), len(plan.pipelines), plan.Jobs, series.Seed)
	if plan.Corpus != "" {
		text = fmt.Sprintf("fuzzing %s with mutants of %s; workers: %d; seed: %d", strings.Join(llcs, " against "), plan.Corpus, plan.Jobs, series.Seed)
	}
	if plan.Shard.Of > 1 {
		text += fmt.Sprintf("; shard: %v", plan.Shard)
	}
	if series.End() > 0 {
		text += fmt.Sprintf("; resuming after %v", time.Duration(series.End())*time.Second)
	}
	return text
}
