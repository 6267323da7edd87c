package campaign

import (
	"context"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/mir"
)

// baseShows reports whether the base fails as a reduced finding does, and with its trait, on functions that are
// generated to be like the one that it came from. Those differ more than the variants of a reduced test do.
func (pt *patchTest) baseShows(ctx context.Context, f failure, finding *corpus.Finding) (bool, error) {
	const neighbours, mostSketched = 500, 4
	source, ok := pt.plan.source.(*generated)
	if !ok || f.track == nil || finding.Traits == nil {
		return false, nil
	}
	g, err := source.generator(ctx, f.track)
	if err != nil {
		return false, err
	}
	b := &batch{track: f.track, options: f.options, advice: advice{favourites: []favourite{{f.allowed, f.used, f.choices, f.options}}, imitating: 4}}
	for number := range neighbours {
		b.numbers = append(b.numbers, number)
	}
	base, c := pt.pair.Base, mir.Case{File: fileOf(generate(g, b)), Args: b.args()}
	base.Limits.Time = pt.baseLimit(b, 4*neighbours)
	results, err := base.Sift(ctx, c, nil)
	if err != nil {
		return false, err
	}
	var alike []int
	for i, r := range results {
		if r.Verdict == f.failed.Verdict && r.Title == f.failed.Title && (r.Pass == "" || r.Pass == f.failed.Pass) {
			alike = append(alike, i)
		}
	}
	for _, i := range alike[:min(len(alike), mostSketched)] {
		sketch, err := cause.Sketch(ctx, &base, mir.Case{File: backend.Subset(c.File, []int{i}), Args: c.Args}, results[i], []string{finding.Trait})
		if err != nil || sketch.Fits(finding.Trait) {
			return err == nil, err
		}
	}
	return false, nil
}
