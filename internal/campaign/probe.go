package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Probe makes sure that the llcs can run some track, and leaves out those that they refuse. A count
// is shared among the tracks beforehand, so then it tries them all. Otherwise the rest are tried
// only if a batch of theirs gives no output.
func (plan *Plan) Probe(ctx context.Context) error {
	if plan.Corpus != "" {
		if err := plan.loadCorpus(ctx); err != nil {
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
				errs[i] = plan.source.probe(ctx, t)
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
			if errs[i] == nil {
				continue
			}
			t.tracks = slices.DeleteFunc(t.tracks, func(other *track) bool { return other == t })
			if note := plan.refusals.add(t, errs[i]); note != "" {
				notes = append(notes, note)
			}
		}
		plan.pipelines = slices.DeleteFunc(plan.pipelines, func(p *pipeline) bool { return len(p.tracks) == 0 })
		if slices.Contains(errs, nil) {
			for _, note := range notes {
				plan.Display.Note(note)
			}
			return nil
		}
	}
	reasons := strings.Join(plan.refusals.reasons[:min(len(plan.refusals.reasons), 3)], "; ")
	if plan.Corpus != "" {
		return fmt.Errorf("--corpus: no function in %s can be mutated: %s", plan.Corpus, reasons)
	}
	return errors.New("nothing to run: " + reasons)
}

// A refusalLog holds the distinct reasons for which tracks have been left out. It is safe for concurrent use.
type refusalLog struct {
	mu      sync.Mutex
	reasons []string
}

// add logs a refusal. It returns a note for the user, or "" if they have had one for that reason
// or never asked for the target.
func (l *refusalLog) add(t *track, why error) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.minor || slices.Contains(l.reasons, why.Error()) {
		return ""
	}
	l.reasons = append(l.reasons, why.Error())
	name := t.key
	if t.file != nil {
		name = t.file.path
	}
	return fmt.Sprintf("skipping %s and any like it: %v", name, why)
}
