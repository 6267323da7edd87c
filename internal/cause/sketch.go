package cause

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen/ir"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// Sketch returns what the trait of a failure could be once it is reduced. The candidates are the traits that the caller
// will hold it to: llc is run without each construct that one of them names, which is left out if the failure stays.
func Sketch(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result, candidates []string) (corpus.Sketch, error) {
	if isProgram(c) {
		return sketchProgram(ctx, ck, c, r, candidates)
	}
	sketch := sketchFunc(c, c.File.Func(r.Name), r.Output)
	for _, k := range constructs {
		names := func(trait string) bool { return strings.HasPrefix(trait, k.name) && sketch.Fits(trait) }
		if sketch == nil || k.remove == nil || r.Verdict == verdict.Hang || !slices.ContainsFunc(candidates, names) {
			continue
		}
		if _, needed, err := k.try(ctx, ck, c, r); err != nil {
			return nil, err
		} else if !needed {
			sketch = slices.DeleteFunc(sketch, func(part string) bool { return part == k.name })
		}
	}
	return sketch, nil
}

// Needs reports whether a failing function of MIR is shown to need the construct that a trait starts with. That takes
// up to two runs of llc. The answer is no for a construct that cannot be taken out.
func Needs(ctx context.Context, ck *check.Checker, c mir.Case, trait string) (bool, error) {
	first, _, _ := strings.Cut(trait, corpus.PartSeparator)
	k, tables := constructNamed(first), backend.TargetOf(c)
	if k.remove == nil || tables == nil || len(c.File.Funcs) != 1 || !k.found(tables.Resolve(c.File.Funcs[0])) {
		return false, nil
	}
	results, err := ck.Case(ctx, c)
	if err != nil || !results[0].Verdict.Failed() {
		return false, err
	}
	_, needed, err := k.try(ctx, ck, c, results[0])
	return needed && err == nil, err
}

// sketchFunc lists the parts of traits that a function has. Without its output, any operation may be the one that is rewritten.
func sketchFunc(c mir.Case, f, output *mir.Func) corpus.Sketch {
	tables := backend.TargetOf(c)
	if f == nil || tables == nil {
		return nil
	}
	code, before, after := tables.Resolve(f), censusOf(f), census{}
	if output != nil {
		after = censusOf(output)
	}
	sketch := append(namesIn(code, constructs), before.beyond(after)...)
	for _, name := range before.beyond(census{}) {
		sketch = append(sketch, some(name))
	}
	return slices.Concat(sketch, namesIn(code, ordinary), []string{nothing, plain})
}

func sketchProgram(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result, candidates []string) (corpus.Sketch, error) {
	if r.Verdict != verdict.Miscompile {
		return nil, nil // it may be any bug that has its signature
	}
	sketch := sketchIR(c)
	if !slices.ContainsFunc(candidates, isOperation) {
		return sketch, nil
	}
	before, after, err := aroundPass(ctx, ck, c, r)
	return slices.Concat(before.beyond(after), sketch), err
}

func sketchIR(c mir.Case) (sketch corpus.Sketch) {
	for _, trait := range append(ir.Traits(c.File.IR), plain) {
		sketch = append(sketch, inIR(trait, backend.CommandOf(c).Arch()))
	}
	return sketch
}

// SketchStored gives a sketch to each failure that an earlier release has reduced, from the text of its test.
// It runs no llc, and changes nothing on disk.
func SketchStored(c *corpus.Campaign) {
	for id, f := range c.Findings {
		for _, s := range f.Failures() {
			if !s.Undescribed() {
				continue
			}
			text, err := c.Reproducer(id, f.TestOf(s))
			if err != nil {
				continue // the campaign lists it as damaged
			}
			switch test, err := ReadTest(corpus.Reduced, text); {
			case err != nil:
			case isProgram(test):
				s.Sketch = append(sketchIR(test), corpus.IRTrait)
			default:
				s.Sketch = sketchFunc(test, test.File.Funcs[0], nil)
			}
		}
	}
}
