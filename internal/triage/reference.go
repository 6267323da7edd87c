package triage

import (
	"context"
	"slices"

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
//
// It asks the newest release, and then the newer and the older ones, each from the nearest outward
// until one passes the best case. That case is small, so it runs first, and the input only where it fails.
func (s *reduction) findDisagreeing(ctx context.Context, input mir.Case) (*reference, error) {
	if s.Others == nil || s.Fixed != nil {
		return nil, nil
	}
	older, newer := s.otherReleases(ctx)
	var newest []*backend.LLC
	if n := len(newer); n > 0 {
		newest, newer = newer[n-1:], newer[:n-1]
	}
	for _, releases := range [][]*backend.LLC{newest, newer, older} {
		for _, l := range releases[:min(len(releases), maxAsked)] {
			if slices.ContainsFunc(s.references, func(ref *reference) bool { return ref.llc.Path == l.Path }) {
				break
			}
			// A release that cannot be run has no say. The user did not ask for it.
			ref := &reference{llc: l, limits: s.limits, reads: true}
			kind, err := ref.run(ctx, s.best, byOracle(s.want))
			if err == nil && kind == verdict.OK {
				break
			}
			if err != nil || !kind.Failed() {
				continue
			}
			if kind, err = ref.run(ctx, input, byOracle(s.want)); err == nil && kind == verdict.OK {
				return ref, nil
			}
		}
	}
	return nil, ctx.Err()
}

// otherReleases returns one build of each other release that could show the failure, the nearest first.
func (s *reduction) otherReleases(ctx context.Context) (older, newer []*backend.LLC) {
	arch := backend.CommandOf(s.best).Arch()
	all := slices.DeleteFunc(slices.Clone(s.Others(ctx)), func(l *backend.LLC) bool {
		return l.Major == s.LLC.Major || s.want.Verdict == verdict.Assertion && !l.Assertions || arch != "" && !l.HasTarget(arch)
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
