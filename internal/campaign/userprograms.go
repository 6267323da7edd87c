package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/target"
)

// programCommands is commandsOf for the cases of a file of IR. One that names no level runs at llc's default.
func (plan *Plan) programCommands(cases []mir.Case, extra []string) (files []*userFile, err error) {
	for _, c := range cases {
		c.Args = backend.Override(c.Args, extra)
		if backend.ParseCommand(c.Args).ChoosesPasses() {
			continue
		}
		commands := [][]string{c.Args}
		if t := backend.TargetOf(c); len(plan.Pipelines) > 0 {
			commands = nil
			for i := 0; t != nil && i < len(plan.Pipelines); i++ {
				if chosen, err := backend.SelectPipelines(t, plan.Pipelines[i:i+1], target.IR.String(), nil); err == nil {
					commands = append(commands, backend.Override(chosen[0].Args, backend.Override(backend.ParseCommand(c.Args).TargetOptions().Args(), extra)))
				}
			}
		}
		for _, args := range commands {
			files = addCommand(files, mir.Case{File: c.File, Args: args}, target.IR)
		}
	}
	if len(files) == 0 {
		return nil, lit.Skip{Reason: "LLVM IR, with no command that runs all of llc's own pipeline"}
	}
	return files, nil
}

// prepareProgram is prepare for a file of IR. Its functions are tried one by one, as their turn comes.
func (src *mutated) prepareProgram(ctx context.Context, s *userFile) error {
	if !s.prepared {
		prelude := reduce.ExtractIR(s.File.IR, func(string) bool { return false })
		s.mutator = ir.NewMutator(s.File.IR, prelude, backend.TargetOf(s.Case), backend.CommandOf(s.Case).CPU(), src.llcs.oldestMajor(), src.without)
		s.unfit, s.prepared = map[int]string{}, true
	}
	if s.mutator == nil {
		return refusal{errors.New("it has no function that can be mutated")}
	}
	_, err := src.fitFunction(ctx, s, 0)
	return err
}

// fitFunction returns the first function, from number i on and round again, that llc compiles rightly as it stands.
// The caller holds s.mu.
func (src *mutated) fitFunction(ctx context.Context, s *userFile, i int) (int, error) {
	for k := range s.mutator.Len() {
		n := (i + k) % s.mutator.Len()
		reason, tried := s.unfit[n]
		for _, l := range src.llcs.trusted() {
			if tried {
				break
			}
			results, err := l.Programs(ctx, []ir.Func{s.mutator.Original(n, "mutant")}, s.Args)
			if err != nil {
				return 0, err
			}
			reason = cmp.Or(reason, whyUnfit(results[0]))
		}
		if s.unfit[n] = reason; reason == "" {
			return n, nil
		}
	}
	return 0, refusal{errors.New(s.unfit[0])}
}

// programStretch is how many mutants in a row come from one function of IR.
const programStretch = 16

// tryPrograms is try for a file of IR.
func (src *mutated) tryPrograms(ctx context.Context, b *batch, inspect inspector) (trials []*trial, err error) {
	mutator := b.file.mutator
	for _, number := range b.numbers {
		turn := b.hash()>>1 + b.seed>>1 + uint64(number/programStretch)
		b.file.mu.Lock()
		i, err := src.fitFunction(ctx, b.file, int(turn%uint64(mutator.Len())))
		b.file.mu.Unlock()
		if err != nil {
			return nil, err
		}
		trials = append(trials, &trial{program: mutator.Mutant(i, fmt.Sprint("mutant", number), gen.Seeded(b.seed, b.hash()+uint64(number)))})
	}
	from := failure{path: b.file.path, pipeline: &pipeline{Pipeline: target.Pipeline{Form: target.IR, Stock: true}, key: corpusKey}}
	return trials, src.llcs.judgePrograms(ctx, b, trials, b.file.Args, from, inspect)
}
