package cover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/internal/campaign"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// RunStored runs on l what a campaign has kept: the inputs that made a pipeline do something new,
// and the tests of its findings. Args are added to each command. The notes say what it ran and left out.
func RunStored(ctx context.Context, l *backend.LLC, c *corpus.Campaign, args []string, jobs int) (notes []string, err error) {
	inputs, damaged := c.Inputs()
	byPipeline := map[string][]*corpus.Input{}
	for _, in := range inputs {
		byPipeline[in.Pipeline] = append(byPipeline[in.Pipeline], in)
	}
	keys, ids := slices.Sorted(maps.Keys(byPipeline)), slices.Sorted(maps.Keys(c.Findings))
	skipped := make([]error, len(keys)+len(ids))
	var workers errgroup.Group
	workers.SetLimit(jobs)
	for i, key := range keys {
		workers.Go(func() error {
			if err := runInputs(ctx, l, key, byPipeline[key], args); err != nil {
				skipped[i] = fmt.Errorf("the inputs of %s: %w", key, err)
			}
			return ctx.Err()
		})
	}
	for i, id := range ids {
		workers.Go(func() error {
			replayed, err := campaign.Replay(ctx, l, c, id, args)
			if replayed.Verdict == verdict.Invalid {
				skipped[len(keys)+i] = fmt.Errorf("finding %s: %s", id, replayed.Reason)
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	notes = []string{fmt.Sprintf("%s keeps %d inputs and %d findings, which may reach less than all its functions did", c.Dir, len(inputs), len(ids))}
	for _, d := range damaged {
		skipped = append(skipped, d.Err)
	}
	for _, err := range skipped {
		if err != nil {
			notes = append(notes, "skipping "+err.Error())
		}
	}
	return notes, nil
}

// runInputs runs the inputs of "target/pipeline" on each of its CPUs, since an input does not name one.
func runInputs(ctx context.Context, l *backend.LLC, key string, inputs []*corpus.Input, args []string) error {
	targetName, name, _ := strings.Cut(key, "/")
	t, err := target.Named(targetName)
	if err != nil {
		return err
	}
	pipelines, err := backend.SelectPipelines(t, []string{name}, "", args)
	if err != nil {
		return err
	}
	p, ck := pipelines[0], &check.Checker{LLC: l}
	if p.Form == target.IR {
		return fmt.Errorf("%s takes no MIR", name)
	}
	features := gen.Features(t)
	for _, cpu := range p.CPUs {
		dialect, err := ck.Dialect(ctx, t, cpu)
		if err != nil {
			return err
		}
		g := gen.New(t, p, cpu, dialect)
		funcs := make([]*mir.Func, len(inputs))
		for i, in := range inputs {
			var on gen.Set
			for bit, feature := range features {
				if slices.Contains(in.Features, feature.Name) {
					on |= 1 << bit
				}
			}
			funcs[i], _ = g.Func(fmt.Sprint("f", i), on&g.Usable(), gen.Record(in.Choices, gen.Bytes(nil)))
		}
		c, err := l.Translate(ctx, mir.Case{File: gen.File(funcs...), Args: backend.PipelineArgs(t, p, cpu)})
		if err != nil {
			return err
		}
		if _, err := l.Batch(ctx, c, backend.Limits{}); err != nil {
			return err
		}
	}
	return nil
}
