package triage

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A reference is a build of llc that does not have the bug: the fixed llc, or a release that passes
// the input. A candidate on which it fails has some other cause.
type reference struct {
	llc    *backend.LLC
	limits backend.Limits
	// reads says that it has read an accepted case. From then on it must read every one.
	reads bool
}

// run returns OK if the reference passes c, Invalid if it does not read c, and else the kind of failure.
// With compare set, the oracle judges its output too.
func (ref *reference) run(ctx context.Context, c mir.Case, compare bool) (verdict.Kind, error) {
	c, err := ref.llc.Translate(ctx, c)
	if err != nil {
		return "", err
	}
	r, err := (&reduction{Options: Options{LLC: ref.llc, Limits: ref.limits}, limits: ref.limits}).observe(ctx, c, !compare)
	if r.Failure == nil && !r.Verdict.Failed() && r.Verdict != verdict.Invalid {
		return verdict.OK, err
	}
	return r.Verdict, err
}

// referencesPass reports whether every reference lets c be accepted.
func (s *reduction) referencesPass(ctx context.Context, c mir.Case) (bool, error) {
	for _, ref := range s.references {
		switch kind, err := ref.run(ctx, c, byOracle(s.want)); {
		case err != nil:
			return false, err
		case kind == verdict.OK:
			ref.reads = true
		case kind != verdict.Invalid || ref.reads:
			return false, nil
		}
	}
	return true, nil
}

// maxAsked is how many releases findDisagreeing asks in each direction.
const maxAsked = 3

// findDisagreeing returns a release that passes the input and fails on the best case, or nil.
// It asks the newest release, the other newer ones and the older ones.
func (s *reduction) findDisagreeing(ctx context.Context, input mir.Case) (*reference, error) {
	if s.Others == nil || s.Fixed != nil {
		return nil, nil
	}
	older, newer := s.otherReleases(ctx)
	last := max(0, len(newer)-1)
	groups := [][]*backend.LLC{newer[last:], newer[:last], older}
	found := make([]*reference, len(groups))
	var g errgroup.Group
	g.SetLimit(max(1, s.Jobs))
	for i, releases := range groups {
		g.Go(func() error {
			found[i] = s.askOutward(ctx, releases[:min(len(releases), maxAsked)], input)
			return ctx.Err()
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return cmp.Or(found...), nil
}

// askOutward is findDisagreeing for releases that are ordered from the nearest. The best case is small,
// so it runs on each until one passes it. A bug lives in a range of releases, so the input need run only
// on the farthest that fails. A release that cannot be run is passed over: the user did not ask for it.
func (s *reduction) askOutward(ctx context.Context, releases []*backend.LLC, input mir.Case) *reference {
	var failing []*reference
	for _, l := range releases {
		if slices.ContainsFunc(s.references, func(ref *reference) bool { return ref.llc.Path == l.Path }) {
			break
		}
		ref := &reference{llc: l, limits: s.limits, reads: true}
		if kind, err := ref.run(ctx, s.best, byOracle(s.want)); err == nil && kind == verdict.OK {
			break
		} else if err == nil && kind.Failed() {
			failing = append(failing, ref)
		}
	}
	for _, ref := range slices.Backward(failing) {
		if kind, err := ref.run(ctx, input, byOracle(s.want)); err == nil && kind == verdict.OK {
			return ref
		} else if err == nil && kind.Failed() {
			break
		}
	}
	return nil
}

// otherReleases returns one build of each other release that could show the failure, the nearest first.
func (s *reduction) otherReleases(ctx context.Context) (older, newer []*backend.LLC) {
	all := slices.DeleteFunc(slices.Clone(s.Others(ctx)), func(l *backend.LLC) bool {
		return l.Major == s.LLC.Major || s.want.Verdict == verdict.Assertion && !l.Assertions
	})
	for i, l := range all {
		switch {
		case i+1 < len(all) && all[i+1].Major == l.Major: // the last has assertions, if any has
		case l.Major < s.LLC.Major:
			older = slices.Insert(older, 0, l)
		default:
			newer = append(newer, l)
		}
	}
	return older, newer
}
