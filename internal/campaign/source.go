package campaign

import (
	"context"

	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/mir"
)

// A source makes the functions of a track and runs them: generated ones, or mutants of the user's.
// It is safe for concurrent use. Each method returns a refusal if the llcs cannot run the track.
type source interface {
	// probe makes sure that the llcs can run a track.
	probe(ctx context.Context, t *track) error
	// prepare does once what a track's batches need, so that this counts as no batch's time.
	prepare(ctx context.Context, t *track) error
	// try runs a batch on each llc, and shows each failure to inspect.
	try(ctx context.Context, b *batch, inspect inspector) ([]*trial, error)
}

// toJudge returns the indexes of the trials of a case that need a verdict: all, or against a base those that differ.
func (b *batch) toJudge(ctx context.Context, c mir.Case, trials []*trial) ([]int, error) {
	if b.patch != nil {
		return b.patch.screen(ctx, b, c, trials)
	}
	all := make([]int, len(trials))
	for i := range all {
		all[i] = i
	}
	return all, nil
}

// pick returns the items with these indexes.
func pick[T any](items []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for k, i := range indexes {
		picked[k] = items[i]
	}
	return picked
}

// A refusal says why an llc cannot run a track.
type refusal struct{ error }

// A trial is one function and what became of it.
type trial struct {
	// f is nil for a function of IR, which is in program.
	f       *mir.Func
	program ir.Func
	// allowed holds the features that the generator could use, and used those that it did.
	allowed, used gen.Set
	choices       gen.Recording
	// options are the hidden options that were drawn for it.
	options []string
	// result is the newest llc's.
	result check.Result
	hits   []*hit

	// The rest is for a run against a base. Imitates says that it has a favourite's features, and mutant its choices too.
	differs, imitates, mutant bool
	firstToDiffer             string
	failures                  []failure
}

// A failure is a trial that has failed on one llc.
type failure struct {
	*trial
	llc      *llc
	pipeline *pipeline
	// track is set for generated MIR.
	track *track
	// path is the user's file that it is a mutant of, or "".
	path string
	// reproducer holds the function alone, or with the others that llc needs in order to fail.
	reproducer mir.Case
	failed     check.Result
}

// An inspector looks into a failure, and returns the result to count. That is no failure if a closer look has shown none.
type inspector func(context.Context, failure) (check.Result, error)
