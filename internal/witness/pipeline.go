package witness

import (
	"context"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
)

// A pipeline is a command that runs all of llc.
type pipeline struct {
	// quick stops after the last run of the pass at fault.
	args, quick []string
}

// targetArgs returns the options that choose the test's target and CPU.
func (s *search) targetArgs(command backend.Command) []string {
	if !command.NamesTarget() {
		command = command.With(backend.NewOption("mtriple", s.target.Arches[0]))
	}
	return command.TargetOptions().Args()
}

// choosePipelines finds the levels and selectors at which llc runs the pass at fault. Each gets the
// test's other options, which reduction drops if it can.
func (s *search) choosePipelines(ctx context.Context, command backend.Command) error {
	kept := slices.DeleteFunc(command.Without("O", "O0", "O1", "O2", "O3", "global-isel", "global-isel-abort", "fast-isel", "x", "simplify-mir"),
		func(o backend.Option) bool { return o.ChoosesPasses() || o.ChoosesTarget() })
	for _, stock := range s.target.IRPipelines() {
		// These levels run much the same machine passes as -O2.
		if slices.Contains(stock.Args, "-O1") || slices.Contains(stock.Args, "-O3") {
			continue
		}
		c := mir.Case{Args: slices.Concat(s.targetArgs(command), stock.Args, kept.Args())}
		if s.wanted[0].Failure != nil {
			c.Args = backend.WithVerifiers(c.Args)
		}
		passes, err := s.ck.LLC.Passes(ctx, c)
		if err != nil {
			return err
		}
		last := -1
		for k, pass := range passes {
			if slices.ContainsFunc(s.wanted, func(r check.Result) bool { return samePass(pass, r.Pass) }) {
				last = k
			}
		}
		// An analysis runs on demand, and is not listed.
		always := s.wanted[0].Pass == "" || backend.IsBookkeeping(s.wanted[0].Pass)
		if last < 0 && !always {
			continue
		}
		p := pipeline{c.Args, c.Args}
		// The verifier runs before the next pass.
		if quick, err := s.ck.LLC.Prefix(ctx, c, last+2); err == nil && !always {
			p.quick = quick
		}
		s.pipelines = append(s.pipelines, p)
	}
	return ctx.Err()
}
