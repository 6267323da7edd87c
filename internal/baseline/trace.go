package baseline

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// Trace returns, for each function of a case on which the builds differ, the first pass after which
// they do. The functions are given by their index in the result of Compare. It bisects for all at
// once, and looks first at the likely passes.
//
// What an allocator has assigned shows only when the rewriter has run, so those two are named together.
func (p Pair) Trace(ctx context.Context, c mir.Case, differing []int, likely []string) (map[int]string, error) {
	if len(differing) == 0 {
		return nil, nil
	}
	m := moduleOf(c.File)
	translated, err := p.Patched.LLC.Translate(ctx, mir.Case{File: m.subset(differing), Args: c.Args})
	if err != nil {
		return nil, err
	}
	passes, err := p.Patched.LLC.Passes(ctx, translated)
	if err != nil || len(passes) == 0 {
		return nil, ctx.Err() // a command that llc refuses has no passes to name
	}
	t := &tracing{Pair: p, module: m, c: translated, likely: likely, first: map[int]string{}}
	for _, pass := range passes {
		name, _, _ := strings.Cut(pass, ",")
		t.passes = append(t.passes, backend.CommonName(name))
	}
	return t.first, t.bisect(ctx, differing, 0, len(passes))
}

// A tracing is one call of Trace.
type tracing struct {
	Pair
	module
	c              mir.Case
	passes, likely []string
	first          map[int]string
}

// bisect traces functions on which the builds agree after same passes, and differ after other ones.
func (t *tracing) bisect(ctx context.Context, set []int, same, other int) error {
	if len(set) == 0 {
		return nil
	}
	for _, k := range t.stops(same, other) {
		args, err := t.Patched.LLC.Prefix(ctx, t.c, k)
		if err != nil {
			continue // llc cannot stop there
		}
		comparisons, err := t.compare(ctx, t.module, set, args)
		if err != nil {
			return err
		}
		differs := func(i int) bool { return comparisons[i].Differs }
		if err := t.bisect(ctx, slices.DeleteFunc(slices.Clone(set), differs), k, other); err != nil {
			return err
		}
		return t.bisect(ctx, slices.DeleteFunc(slices.Clone(set), func(i int) bool { return !differs(i) }), same, k)
	}
	name := t.passes[other-1]
	if name == rewriter && other > 1 {
		name = t.passes[other-2] + "," + name
	}
	for _, i := range set {
		t.first[i] = name
	}
	return ctx.Err()
}

const rewriter = "virtregrewriter"

// stops returns the places between two others at which to compare, the best first: those beside a likely
// pass, and then those nearest the middle.
func (t *tracing) stops(same, other int) (stops []int) {
	for k := same + 1; k < other; k++ {
		stops = append(stops, k)
	}
	rank := func(k int) int {
		distance := max(2*k-same-other, same+other-2*k)
		if slices.Contains(t.likely, t.passes[k]) || slices.Contains(t.likely, t.passes[k-1]) {
			return distance - 2*len(t.passes)
		}
		return distance
	}
	slices.SortStableFunc(stops, func(a, b int) int { return rank(a) - rank(b) })
	return stops
}
