package campaign

import (
	"context"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// seedStretch is how many mutants in a row come from one function, where each needs an IR section of its own.
const seedStretch = 64

// mutated is the source of mutants of the user's functions.
type mutated struct {
	llcs *llcSet
	// without names the mutations to leave out.
	without []string
}

// A mutant is a trial, with the function that it was made from.
type mutant struct {
	*trial
	seed *seed
	// file holds it and its IR section.
	file *mir.File
}

func (s *mutated) probe(ctx context.Context, t *track) error { return s.prepare(ctx, t) }

func (s *mutated) try(ctx context.Context, b *batch, inspect inspector) (trials []*trial, err error) {
	if isProgram(b.file.Case) {
		return s.tryPrograms(ctx, b, inspect)
	}
	var mutants []mutant
	for _, number := range b.numbers {
		turn := uint64(number)
		if b.file.File.IR != "" {
			turn /= seedStretch
		}
		seed := b.file.seeds[(b.hash()>>1+b.seed>>1+turn)%uint64(len(b.file.seeds))]
		t := new(trial)
		t.f, _ = seed.Mutant(gen.Seeded(b.seed, b.hash()+uint64(number)))
		trials = append(trials, t)
		mutants = append(mutants, mutant{t, seed, &mir.File{IR: seed.file.IR, Funcs: []*mir.Func{t.f}}})
	}
	for len(mutants) > 0 {
		n := 1
		for n < len(mutants) && mutants[0].seed.combinesWith(mutants[n].seed) {
			n++
		}
		if err := s.judge(ctx, b, mutants[:n], inspect); err != nil {
			return nil, err
		}
		mutants = mutants[n:]
	}
	return trials, s.llcs.noticeRebuilds(ctx)
}

func (s *seed) combinesWith(other *seed) bool {
	return s.combines && other.combines && (s == other || s.file.IR == "")
}

// combined returns one case with all the mutants, and their trials.
func combined(mutants []mutant, args []string) (mir.Case, []*trial) {
	cases, trials := make([]mir.Case, len(mutants)), make([]*trial, len(mutants))
	for i, m := range mutants {
		cases[i].File, trials[i] = m.file, m.trial
	}
	if len(mutants) == 1 {
		return mir.Case{File: mutants[0].file, Args: args}, trials
	}
	return mir.Case{File: reduce.Combine(cases), Args: args}, trials
}

// judge runs mutants that can share a file on each llc, and has their failures inspected.
func (s *mutated) judge(ctx context.Context, b *batch, mutants []mutant, inspect inspector) error {
	from := b.file
	c, trials := combined(mutants, from.Args)
	chosen, err := b.toJudge(ctx, c, trials)
	if err != nil || len(chosen) == 0 {
		return err
	}
	if len(chosen) < len(mutants) {
		mutants = pick(mutants, chosen)
		c, _ = combined(mutants, from.Args)
	}
	for _, l := range s.llcs.all {
		results, err := l.Sift(ctx, c, func(int, *mir.Func) {})
		if err != nil {
			return err
		}
		for i, m := range mutants {
			result := results[i]
			if result.Verdict.Failed() {
				f := failure{trial: m.trial, llc: l, path: from.path, reproducer: mir.Case{File: m.file, Args: c.Args}, failed: result}
				f.pipeline = &pipeline{Pipeline: target.Pipeline{Form: m.seed.Form()}, key: corpusKey, target: backend.TargetOf(from.Case)}
				if result.Batch != nil {
					f.reproducer.File = backend.Subset(c.File, result.Batch)
				}
				if result, err = s.inspectMutant(ctx, m.seed, f, inspect); err != nil {
					return err
				}
			}
			if l == s.llcs.newest() {
				m.result = result
			}
		}
	}
	return nil
}

// inspectMutant has a failure inspected, unless it is not the mutation's doing or is no bug. It returns the result to count.
func (s *mutated) inspectMutant(ctx context.Context, seed *seed, f failure, inspect inspector) (check.Result, error) {
	if seed.Form() == target.Generic && f.failed.Verdict == verdict.Fatal {
		// It matches patterns, such as a branch on an intrinsic, that a copy may rightly hide.
		return check.Result{Verdict: verdict.Inconclusive, Reason: "GlobalISel gives up on the mutant"}, nil
	}
	if fails, err := s.failsAlone(ctx, seed, f.reproducer.Args); fails || err != nil {
		return check.Result{Verdict: verdict.Inconclusive, Reason: failsUnmutated}, err
	}
	return inspect(ctx, f)
}
