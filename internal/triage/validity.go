package triage

import (
	"context"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

func hasIntervals(file *mir.File) bool {
	return slices.ContainsFunc(file.Funcs, func(f *mir.Func) bool { return target.FormOf(f)&(target.SSA|target.Virtual) != 0 })
}

// verifyArgs returns the arguments that run only these passes and the verifier, and print all that llc knows.
func verifyArgs(args []string, passes ...string) []string {
	args = backend.ParseCommand(args).Normalized().Without("passes", "simplify-mir").Args()
	return backend.WithVerifiers(backend.WithPasses(args, passes...))
}

// An intervalCheck makes candidates pass "-run-pass=liveintervals" if the input does. That rejects
// broken live ranges which llc reads without complaint.
type intervalCheck struct {
	input mir.Case
	// The input is checked only once a candidate has failed, which seldom happens.
	inputChecked, inputFails bool
}

func (s *reduction) hasValidIntervals(ctx context.Context, c mir.Case) (bool, error) {
	passes := func(c mir.Case) (bool, error) {
		run, err := s.LLC.Run(ctx, mir.Case{File: c.File, Args: verifyArgs(c.Args, "liveintervals")}, s.Limits)
		return err == nil && run.Failure == nil, err
	}
	g := &s.intervals
	if g.inputFails || g.input.File == nil || !hasIntervals(c.File) || !hasIntervals(g.input.File) {
		return true, nil
	}
	if ok, err := passes(c); ok || err != nil || g.inputChecked {
		return ok, err
	}
	ok, err := passes(g.input)
	g.inputChecked, g.inputFails = err == nil, err == nil && !ok
	return g.inputFails, err
}

// readBack has llc read the input and print it, if one of these is unknown: whether llc fails before
// any pass runs, how long reading takes (for a hang), and the successors that the input leaves out
// (for a target that we have no description of).
func (s *reduction) readBack(ctx context.Context) error {
	c := s.best
	s.intervals = intervalCheck{input: c}
	if isModule(c.File) {
		return nil
	}
	unlisted := backend.TargetOf(c) == nil && slices.ContainsFunc(c.File.Funcs, func(f *mir.Func) bool {
		return slices.ContainsFunc(f.Blocks[:max(0, len(f.Blocks)-1)], func(b *mir.Block) bool {
			return !b.ListsSuccs && len(b.Succs) == 0 && len(b.Instrs) > 0 && !target.IsBarrier(b.Instrs[len(b.Instrs)-1])
		})
	})
	hang := s.want.Verdict == verdict.Hang
	if !unlisted && !hang && (s.want.Name != "" || s.want.Failure == nil) {
		return nil
	}
	run, err := s.LLC.Run(ctx, mir.Case{File: c.File, Args: verifyArgs(c.Args)}, s.Limits)
	if err != nil {
		return err
	}
	if run.Failure != nil {
		s.note("llc fails as it reads this input, before any pass runs")
		return nil
	}
	if hang {
		// A candidate that takes this long is very likely to hang. The result gets the full limit.
		if s.limits.Time = 250*time.Millisecond + 5*run.CPU; s.Limits.Time > 0 {
			s.limits.Time = min(s.limits.Time, s.Limits.Time)
		}
	}
	if printed, err := mir.Parse("llc's output", string(run.Output)); err == nil && unlisted {
		s.best.File = withSuccessors(c.File, printed)
	}
	return nil
}

// withSuccessors returns file with the successors that llc printed for it.
func withSuccessors(file, printed *mir.File) *mir.File {
	file = file.Clone()
	byName := map[string]*mir.Func{}
	for _, f := range printed.Funcs {
		byName[f.Name()] = f
	}
	for _, f := range file.Funcs {
		other := byName[f.Name()]
		if other == nil || len(other.Blocks) != len(f.Blocks) {
			continue
		}
		for i, b := range f.Blocks {
			if !b.ListsSuccs && len(b.Succs) == 0 {
				b.ListsSuccs = i+1 < len(f.Blocks)
				for _, s := range other.Blocks[i].Succs {
					if s.ID < len(f.Blocks) { // llc numbers blocks by their place
						b.Succs = append(b.Succs, mir.Succ{ID: f.Blocks[s.ID].ID})
					}
				}
			}
		}
	}
	return file
}
