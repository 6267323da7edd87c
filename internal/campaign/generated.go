package campaign

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// generated is the source of generated functions.
type generated struct {
	llcs *llcSet

	// probed holds the tracks that every llc is known to run.
	probed sync.Map
	// kits holds a *gen.Kit and generators a *gen.Generator for each buildKey.
	kits, generators sync.Map
}

// A buildKey names something that was made for the llcs as they were after some number of rebuilds.
type buildKey struct {
	name     string
	rebuilds int
}

func (s *generated) probe(ctx context.Context, t *track) error {
	if _, ok := s.probed.Load(t); ok {
		return nil
	}
	for _, l := range s.llcs.asked() {
		switch err := l.Supports(ctx, t.target, t.Pipeline, t.cpu); {
		case ctx.Err() != nil:
			return ctx.Err()
		case stopsRun(err):
			return err
		case err != nil:
			return refusal{err}
		}
	}
	s.probed.Store(t, true)
	return nil
}

func (s *generated) prepare(ctx context.Context, t *track) error {
	if t.Form == target.IR {
		return s.probe(ctx, t)
	}
	_, err := s.generator(ctx, t)
	return err
}

// generator returns a track's generator, which uses only what every llc reads.
func (s *generated) generator(ctx context.Context, t *track) (*gen.Generator, error) {
	rebuilds := s.llcs.rebuilds()
	return memoize(&s.generators, buildKey{t.key, rebuilds}, func() (*gen.Generator, error) {
		name := fmt.Sprint(t.target.Name, "/", t.cpu, "/", t.Form == target.Generic)
		kit, err := memoize(&s.kits, buildKey{name, rebuilds}, func() (*gen.Kit, error) { return s.newKit(ctx, t) })
		if err != nil {
			return nil, err
		}
		return kit.For(t.Pipeline), nil
	})
}

// memoize returns the value that m has for key, which it makes if there is none. It forgets the one of the build before.
func memoize[V any](m *sync.Map, key buildKey, build func() (V, error)) (V, error) {
	if v, ok := m.Load(key); ok {
		return v.(V), nil
	}
	v, err := build()
	if err == nil {
		m.Store(key, v)
		m.Delete(buildKey{key.name, key.rebuilds - 1})
	}
	return v, err
}

func (s *generated) newKit(ctx context.Context, t *track) (*gen.Kit, error) {
	var all target.Dialect
	for i, l := range s.llcs.asked() {
		d, err := l.DialectFor(ctx, t.target, t.cpu, t.Form)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			d = all.Union(d)
		}
		all = d
	}
	return gen.NewKit(t.target, t.cpu, all), nil
}

func (s *generated) try(ctx context.Context, b *batch, inspect inspector) ([]*trial, error) {
	if b.Form == target.IR {
		if b.target.IsInferred() {
			inspect = excusingLimits(inspect)
		}
		trials := s.llcs.generatePrograms(b)
		return trials, s.llcs.judgePrograms(ctx, b, trials, b.args(), failure{pipeline: b.pipeline}, inspect)
	}
	g, err := s.generator(ctx, b.track)
	if err != nil || len(b.numbers) == 0 {
		return nil, err
	}
	trials := generate(g, b)
	chosen, err := b.toJudge(ctx, mir.Case{File: fileOf(trials), Args: b.args()}, trials)
	for i := 0; err == nil && len(chosen) > 0 && i < len(s.llcs.all); i++ {
		err = s.judge(ctx, s.llcs.all[i], b, pick(trials, chosen), inspect)
	}
	if err == nil && len(chosen) == 0 {
		err = s.afterRun(ctx, b.track, slices.ContainsFunc(trials, func(t *trial) bool { return t.result.Failure == nil }))
	}
	return trials, err
}

// Debug values cost a batch an IR section and a second llc, so they are kept to one small batch in debugEvery.
// Without feedback a function must not depend on its batch, and they are kept to stretches of a track's functions.
const debugStretch, debugEvery = 256, 8

// hasDebugValues reports whether a function of the batch may have debug values.
func (b *batch) hasDebugValues(number int) bool {
	if b.withFeedback {
		return b.debug
	}
	return (b.hash()+uint64(number/debugStretch))%debugEvery == 0
}

func generate(g *gen.Generator, b *batch) []*trial {
	hash := b.hash()
	debug := b.set("debug-values")
	trials := make([]*trial, len(b.numbers))
	for i, number := range b.numbers {
		t := &trial{options: b.options}
		ch := gen.Seeded(b.seed, hash+uint64(number))
		script := b.imitate(t, g.Swarm, ch)
		if !t.imitates {
			t.allowed = g.Swarm(ch) &^ debug
			if b.hasDebugValues(number) && ch.Intn(3) == 0 {
				t.allowed |= debug & g.Usable()
			}
			t.allowed = b.backOff(t.allowed&^b.masked, ch)
		}
		recorder := gen.Record(script, ch)
		t.f, t.used = g.Func(fmt.Sprintf("f%d", number), t.allowed, recorder)
		t.choices, trials[i] = recorder.Recording(), t
	}
	return trials
}

// judge runs the trials on one llc, and has their failures inspected.
func (s *generated) judge(ctx context.Context, l *llc, b *batch, trials []*trial, inspect inspector) error {
	c := mir.Case{File: fileOf(trials), Args: b.args()}
	newest, printed := l == s.llcs.newest(), false
	bulk := l.Checker
	bulk.Limits.Roomy = true
	short := c
	if !b.target.IsInferred() { // it leaves out successors, and only a target's own tables are sure of its barriers
		short.Args = append(slices.Clone(c.Args), "-simplify-mir")
	}
	results, err := bulk.Sift(ctx, short, func(int, *mir.Func) { printed = true })
	if err != nil {
		return err
	}
	if err := s.afterRun(ctx, b.track, printed); err != nil {
		return err
	}
	for i, t := range trials {
		result := results[i]
		if result.Verdict.Failed() {
			needed := []*trial{t}
			if result.Batch != nil {
				needed = nil
				for _, k := range result.Batch {
					needed = append(needed, trials[k])
				}
			}
			reproducer := mir.Case{File: fileOf(needed), Args: c.Args}
			if b.unverified && result.Batch == nil {
				if reproducer, result, err = l.withVerifiers(ctx, reproducer, result); err != nil {
					return err
				}
			}
			if result, err = inspect(ctx, failure{trial: t, llc: l, pipeline: b.pipeline, track: b.track, reproducer: reproducer, failed: result}); err != nil {
				return err
			}
		}
		if newest {
			t.result = result
		}
	}
	return nil
}

// withVerifiers runs a function that has failed without llc's verifiers again with them, since they show a bug nearer
// to its source. It returns that case and its result, or those that it was given if the function then passes.
func (l *llc) withVerifiers(ctx context.Context, c mir.Case, failed check.Result) (mir.Case, check.Result, error) {
	verified := mir.Case{File: c.File, Args: backend.WithVerifiers(c.Args)}
	results, err := l.Case(ctx, verified)
	if err != nil || !results[0].Verdict.Failed() {
		return c, failed, err
	}
	return verified, results[0], nil
}

// afterRun notices an llc that has been rebuilt. If llc printed nothing, it makes sure that llc can run the track at all.
func (s *generated) afterRun(ctx context.Context, t *track, printed bool) error {
	if err := s.llcs.noticeRebuilds(ctx); err != nil || printed {
		return err
	}
	return s.probe(ctx, t)
}

func fileOf(trials []*trial) *mir.File {
	funcs := make([]*mir.Func, len(trials))
	for i, t := range trials {
		funcs[i] = t.f
	}
	return gen.File(funcs...)
}

// args returns llc's arguments for a batch of generated functions.
func (b *batch) args() []string {
	args := append(backend.PipelineArgs(b.target, b.Pipeline, b.cpu), b.options...)
	if b.unverified {
		return args
	}
	return backend.WithVerifiers(args)
}
