package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/internal/progress"
)

// A refusal says why an llc cannot run a track.
type refusal struct{ error }

// Probe makes sure that the llcs can run some track. A count is shared among the tracks beforehand,
// so then it tries them all. Otherwise the rest are tried only if a batch of theirs comes to nothing.
func (plan *Plan) Probe(ctx context.Context, display *progress.Display) error {
	if plan.Corpus != "" {
		if err := plan.loadCorpus(ctx, display); err != nil {
			return err
		}
	}
	size := 1
	if plan.Count > 0 {
		size = len(plan.tracks())
	}
	var notes []string
	for tracks := range slices.Chunk(plan.tracks(), size) {
		errs := make([]error, len(tracks))
		var probes errgroup.Group
		probes.SetLimit(plan.Jobs)
		for i, t := range tracks {
			probes.Go(func() error {
				errs[i] = plan.prove(ctx, t)
				if _, refused := errors.AsType[refusal](errs[i]); refused {
					return nil
				}
				return errs[i]
			})
		}
		if err := probes.Wait(); err != nil {
			return err
		}
		for i, t := range tracks {
			if errs[i] != nil {
				notes = append(notes, plan.drop(t, errs[i])...)
			}
		}
		if slices.Contains(errs, nil) {
			for _, note := range notes {
				display.Note(note)
			}
			return nil
		}
	}
	return plan.nothingToRun()
}

// prove returns a refusal unless every llc runs a track on a trivial function.
func (plan *Plan) prove(ctx context.Context, t *track) error {
	if t.source != nil {
		return plan.prepare(ctx, t.source)
	}
	if t.proven.Load() {
		return nil
	}
	for _, l := range plan.llcs {
		switch err := l.Supports(ctx, t.target, t.Pipeline, t.cpu); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, backend.ErrGone):
			return err
		case err != nil:
			return refusal{err}
		}
	}
	t.proven.Store(true)
	return nil
}

// drop leaves a track out. It returns a note for the user, unless they have had one for that reason.
func (plan *Plan) drop(t *track, why error) (notes []string) {
	t.tracks = slices.DeleteFunc(t.tracks, func(other *track) bool { return other == t })
	plan.pipelines = slices.DeleteFunc(plan.pipelines, func(p *pipeline) bool { return len(p.tracks) == 0 })
	if slices.Contains(plan.refusals, why.Error()) {
		return nil
	}
	plan.refusals = append(plan.refusals, why.Error())
	name := t.key
	if t.source != nil {
		name = t.source.path
	}
	return []string{fmt.Sprintf("skipping %s and any like it: %v", name, why)}
}
