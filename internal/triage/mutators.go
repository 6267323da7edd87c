package triage

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/mutate"
	"mirfuzz/mir"
)

// Mutators returns for each function of a case a mutator, or else the reason why it can have none.
// It also returns the case as the mutators have it. Without names the mutations to leave out.
func Mutators(ctx context.Context, ck *check.Checker, c mir.Case, without []string) (_ mir.Case, mutators []*mutate.Mutator, reasons []error, err error) {
	if c, err = withInferredSuccessors(ctx, ck, c); err != nil {
		return c, nil, nil, err
	}
	translated, err := ck.LLC.Translate(ctx, c)
	if err != nil {
		return c, nil, nil, err
	}
	passes, err := ck.LLC.Passes(ctx, translated)
	if err != nil {
		return c, nil, nil, err
	}
	for i, pass := range passes {
		name, _, _ := strings.Cut(pass, ",")
		passes[i] = backend.CommonName(name)
	}
	command := backend.CommandOf(c)
	options := mutate.Options{Target: backend.TargetOf(c), Arch: command.Arch(), CPU: command.CPU(), Passes: passes, Without: without}
	for _, f := range c.File.Funcs {
		m, reason := mutate.New(c.File, f, options)
		mutators, reasons = append(mutators, m), append(reasons, reason)
	}
	return c, mutators, reasons, nil
}

// withInferredSuccessors returns c with the successors that llc infers for the blocks that list none.
// Only llc knows which opcodes of every target end a block.
func withInferredSuccessors(ctx context.Context, ck *check.Checker, c mir.Case) (mir.Case, error) {
	unlisted := func(b *mir.Block) bool { return !b.ListsSuccs && len(b.Succs) == 0 }
	if !slices.ContainsFunc(c.File.Funcs, func(f *mir.Func) bool { return len(f.Blocks) > 1 && slices.ContainsFunc(f.Blocks, unlisted) }) {
		return c, nil
	}
	read, err := ck.LLC.Translate(ctx, mir.Case{File: c.File, Args: backend.Override(backend.WithPasses(c.Args), []string{"-simplify-mir=false"})})
	if err != nil {
		return c, err
	}
	outcomes, err := ck.LLC.Batch(ctx, read, ck.Limits)
	c.File = c.File.Clone()
	for k, o := range outcomes {
		f := c.File.Funcs[k]
		for i, b := range f.Blocks {
			if o.Output == nil || len(o.Output.Blocks) != len(f.Blocks) || !unlisted(b) {
				continue
			}
			b.ListsSuccs = i+1 < len(f.Blocks)
			for _, succ := range o.Output.Blocks[i].Succs {
				if succ.ID < len(f.Blocks) { // llc numbers blocks by their place
					b.Succs, b.ListsSuccs = append(b.Succs, mir.Succ{ID: f.Blocks[succ.ID].ID}), true
				}
			}
		}
	}
	return c, err
}
