package reduce

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"mirfuzz/mir"
)

// merge searches a stage whose candidates each cost a process. It cuts the edits into ever more
// pieces, judges the pieces in parallel, and takes as many of those that succeed as go together.
func (r *reducer) merge(ctx context.Context, s *stage) error {
	for parts := 1; !r.chains(s); {
		edits := r.best.edits(s, r.banned)
		if len(edits) == 0 {
			return nil
		}
		unit := (len(edits) + parts - 1) / parts
		pieces := slices.Collect(slices.Chunk(edits, unit))
		outcomes, err := r.judgeEach(ctx, s, pieces)
		if err != nil {
			return err
		}
		var wins [][]edit
		for i, piece := range pieces {
			if outcomes[i] == Same {
				wins = append(wins, piece)
			}
		}
		before := r.best
		if err := r.adoptMerged(ctx, s, wins); err != nil {
			return err
		}
		switch left := len(r.best.edits(s, r.banned)); {
		case unit == 1:
			return nil
		case r.best != before && left < len(edits):
			parts = min(r.parts, 2*max(1, len(pieces)-len(wins)))
		case parts >= r.parts && r.best.instrs > smallCase:
			r.coarse = true
			return nil
		default:
			parts *= 2
		}
	}
	return nil
}

// maxInFlight bounds, in instructions, the candidates that are being judged at once.
const maxInFlight = 250_000

// judgeEach returns the outcome of each set of edits. The workers build the candidates, so that no
// more of them are in memory than are being judged.
func (r *reducer) judgeEach(ctx context.Context, s *stage, sets [][]edit) ([]Outcome, error) {
	outcomes, digests := make([]Outcome, len(sets)), make([]digest, len(sets))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(max(1, min(r.Jobs, maxInFlight/(1+r.best.instrs))))
	for i, set := range sets {
		g.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			c := r.best.apply(s, set)
			if c == nil {
				return nil
			}
			if digests[i], outcomes[i] = c.digest, r.seen[c.digest]; outcomes[i] != Untried {
				return nil
			}
			judged, err := r.judge(ctx, []mir.Case{c.Case})
			if err == nil {
				outcomes[i] = judged[0]
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for i, outcome := range outcomes {
		r.seen[digests[i]] = outcome
	}
	return outcomes, nil
}

// adoptMerged adopts as many as it can of sets of edits that each succeed alone.
func (r *reducer) adoptMerged(ctx context.Context, s *stage, wins [][]edit) error {
	from := r.best
	var taken []edit
	var extend func(sets [][]edit) error
	extend = func(sets [][]edit) error {
		both := slices.Concat(taken, slices.Concat(sets...))
		if c := from.apply(s, both); c != nil && c.smaller(r.best.candidate) {
			if r.seen[c.digest] == Untried {
				judged, err := r.judge(ctx, []mir.Case{c.Case})
				if err != nil {
					return err
				}
				r.seen[c.digest] = judged[0]
			}
			if r.seen[c.digest] == Same {
				if ok, err := r.adopt(ctx, c); ok || err != nil {
					taken = both
					return err
				}
			}
		}
		if len(sets) == 1 {
			return nil
		}
		if err := extend(sets[:len(sets)/2]); err != nil {
			return err
		}
		return extend(sets[len(sets)/2:])
	}
	if len(wins) == 0 {
		return nil
	}
	return extend(wins)
}
