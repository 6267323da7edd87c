package campaign

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A trial is a generated function and what became of it.
type trial struct {
	f *mir.Func
	// file holds a mutant of the user's function and its IR section. It is nil for a generated one.
	file *mir.File
	// set holds the features that it was allowed, and used those that it has.
	set, used gen.Set
	choices   gen.Recording
	// result is the newest llc's.
	result  check.Result
	hits    []*hit
	effects []uint32
}

// search runs a batch and counts it. A batch that does not end is not counted at all.
func (r *run) search(ctx context.Context, b *batch) error {
	g, err := r.generatorFor(ctx, b.track)
	if err != nil {
		return err
	}
	start := time.Now()
	patient, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if len(b.numbers) > 1 {
		go r.losePatience(patient, giveUp)
	}
	var trials []*trial
	err = contain(func() (err error) {
		if b.source != nil {
			trials, err = r.mutants(patient, b)
			return err
		}
		trials = r.generate(g, b)
		return r.judge(patient, b, trials)
	})
	if bug, ok := errors.AsType[ownBug](err); ok {
		r.display.Note(fmt.Sprintf("skipping functions %d to %d of %s: %v", b.numbers[0], b.numbers[len(b.numbers)-1], b.key, bug))
		trials, err = slices.Repeat([]*trial{{result: check.Result{Verdict: verdict.Inconclusive, Reason: bug.Error()}}}, len(b.numbers)), nil
	}

	spent := time.Since(start)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release(b, spent)
	_, refused := errors.AsType[refusal](err)
	switch {
	case refused:
		for _, note := range r.drop(b.track, err) {
			r.display.Note(note)
		}
		return nil
	case err == nil:
		b.paces[b.mood].resize(trials, spent, r.batchTime(), r.patience())
		return r.commit(b, trials, spent)
	case ctx.Err() == nil && errors.Is(err, context.Canceled):
		b.paces[b.mood].size = 1
		return nil
	}
	return err
}

// mutantShare is one over the share of functions that come from the pool. It is small since a
// mutant of a function that passed fails about half as often as a new function does.
const mutantShare = 10

// Debug values cost a batch an IR section and a second llc, so they are kept to one stretch of a track's functions in debugEvery.
const debugStretch, debugEvery = 1024, 10

func (r *run) generate(g *gen.Generator, b *batch) []*trial {
	hash := b.hash()
	debug := b.set("debug-values")
	trials := make([]*trial, len(b.numbers))
	for i, number := range b.numbers {
		t := new(trial)
		ch := gen.Seeded(r.series.Seed, hash+uint64(number))
		var script gen.Recording
		if len(b.inputs) > 0 && ch.Intn(mutantShare) == 0 {
			parent, other := b.inputs[ch.Intn(len(b.inputs))], b.inputs[ch.Intn(len(b.inputs))]
			t.set, script = b.set(parent.Features...)&g.Usable(), gen.Mutate(parent.Choices, other.Choices, ch)
		} else {
			t.set = g.Swarm(ch)
		}
		if t.set &^= debug; (hash+uint64(number/debugStretch))%debugEvery == 0 && ch.Intn(3) == 0 {
			t.set |= debug & g.Usable()
		}
		t.set = turnDown(t.set&^b.masked, b.rules, b.mood, ch)
		recorder := gen.Record(script, ch)
		t.f, t.used = g.Func(fmt.Sprintf("f%d", number), t.set, recorder)
		t.choices, trials[i] = recorder.Recording(), t
	}
	return trials
}

// judge runs the trials on each llc, and looks into their failures.
func (r *run) judge(ctx context.Context, b *batch, trials []*trial) error {
	if len(trials) == 0 {
		return nil
	}
	c := mir.Case{File: fileOf(trials), Args: b.args()}
	for n, l := range r.llcs {
		bulk, printed := l.Checker, false
		bulk.Limits.Roomy = true
		results, err := bulk.Sift(ctx, c, func(i int, output *mir.Func) {
			if printed = true; n == 0 && r.Feedback {
				trials[i].effects = effects(trials[i].f, output)
			}
		})
		if err != nil {
			return err
		}
		if err := r.noticeRebuilds(ctx); err != nil {
			return err
		}
		if !printed {
			if err := r.prove(ctx, b.track); err != nil {
				return err
			}
		}
		for i, t := range trials {
			result := results[i]
			if result.Verdict.Failed() {
				if result, err = r.intake(ctx, l, b.pipeline, c, t, result); err != nil {
					return err
				}
			}
			if n == 0 {
				t.result = result
			}
		}
	}
	var passed []*trial
	for _, t := range trials {
		if t.result.Verdict == verdict.OK && len(t.hits) == 0 {
			passed = append(passed, t)
		} else {
			t.effects = nil
		}
	}
	if r.Feedback && b.wantsStats && len(passed) > 0 {
		return r.addStatistics(ctx, b.pipeline, c.Args, passed)
	}
	return nil
}

func fileOf(trials []*trial) *mir.File {
	funcs := make([]*mir.Func, len(trials))
	for i, t := range trials {
		funcs[i] = t.f
	}
	return gen.File(funcs...)
}

// commit counts a batch, and learns from it.
func (r *run) commit(b *batch, trials []*trial, spent time.Duration) error {
	counts := r.series.Pipelines[b.pipeline.key]
	if counts == nil {
		counts = new(corpus.Counts)
		r.series.Pipelines[b.pipeline.key] = counts
	}
	counts.Seconds += spent.Seconds()
	for _, t := range trials {
		tally(counts, t.result)
		for _, h := range t.hits {
			r.count(h)
		}
	}
	b.state.Done = b.state.Done.With(b.lo, b.hi)
	b.state.Owed = max(0, b.state.Owed-len(trials))
	r.functions += len(trials)
	if r.counted != nil {
		r.counted(b.track, trials)
	}
	if !r.Feedback || b.source != nil {
		return nil
	}
	r.learn(b.pipeline, b.mood, trials)
	return r.keepInputs(b.pipeline, trials)
}

func tally(c *corpus.Counts, result check.Result) {
	c.Functions++
	if result.Compared {
		c.Compared++
	}
	switch {
	case result.Discarded:
		c.Discarded++
	case result.Verdict == verdict.Invalid:
		c.Rejected++
		c.AddReason("rejected: "+withoutNumbers(result.Reason), 1)
	case result.Verdict == verdict.Inconclusive:
		c.Inconclusive++
		c.AddReason(withoutNumbers(result.Reason), 1)
	case result.Verdict.Failed():
		c.Failed++
		if result.Failure != nil {
			c.Died++
		}
	}
}

var numbers = regexp.MustCompile(`\bf?\d+\b`)

// withoutNumbers makes one reason of those that differ in a line, a register or a function's name.
func withoutNumbers(reason string) string {
	reason, _, _ = strings.Cut(reason, "\n")
	return numbers.ReplaceAllString(reason[:min(len(reason), 200)], "N")
}
