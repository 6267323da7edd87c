package cover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/campaign"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// sampleSize is the most functions that RunStored generates for one pipeline.
const sampleSize = 600

// RunStored runs on l the tests of a campaign's findings, and for each of its pipelines a sample of generated functions.
// Args are added to each command. The notes say what it ran and left out.
func RunStored(ctx context.Context, l *backend.LLC, c *corpus.Campaign, args []string, jobs int) (notes []string, err error) {
	counts := map[string]int{}
	for _, series := range c.State.Series {
		for key, ran := range series.Pipelines {
			counts[key] = min(sampleSize, counts[key]+ran.Functions)
		}
	}
	keys, ids := slices.Sorted(maps.Keys(counts)), slices.Sorted(maps.Keys(c.Findings))
	skipped := make([]error, len(keys)+len(ids))
	var workers errgroup.Group
	workers.SetLimit(jobs)
	for i, key := range keys {
		workers.Go(func() error {
			if err := runSample(ctx, l, key, c.State.Seed, counts[key], args); err != nil {
				skipped[i] = fmt.Errorf("the functions of %s: %w", key, err)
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
	notes = []string{fmt.Sprintf("%s has %d findings; they and up to %d functions for each of its %d pipelines may reach less than the campaign did", c.Dir, len(ids), sampleSize, len(keys))}
	for _, err := range skipped {
		if err != nil {
			notes = append(notes, "skipping "+err.Error())
		}
	}
	return notes, nil
}

// runSample runs about n functions through "target/pipeline", shared among its CPUs.
func runSample(ctx context.Context, l *backend.LLC, key string, seed uint64, n int, args []string) error {
	targetName, name, generated := strings.Cut(key, "/")
	if !generated {
		return errors.New("they are mutants of files that the campaign does not keep")
	}
	if name == "custom" {
		return errors.New("the campaign does not keep the passes and the form that it was given")
	}
	t, err := target.Named(targetName)
	if err != nil {
		return err
	}
	pipelines, err := backend.SelectPipelines(t, []string{name}, "", args)
	if err != nil {
		return err
	}
	p, ck := pipelines[0], &check.Checker{LLC: l}
	each := (n + len(p.CPUs) - 1) / len(p.CPUs)
	for i, cpu := range p.CPUs {
		command, seed := backend.PipelineArgs(t, p, cpu), seed+uint64(i)
		if p.Form == target.IR {
			if _, err := ck.Programs(ctx, ir.New(t, cpu, l.Major).Sample(seed, each, 0), command); err != nil {
				return err
			}
			continue
		}
		dialect, err := ck.DialectFor(ctx, t, cpu, p.Form)
		if err != nil {
			return err
		}
		c, err := l.Translate(ctx, mir.Case{File: gen.New(t, p, cpu, dialect).Sample(seed, each, 0), Args: command})
		if err != nil {
			return err
		}
		if _, err := l.Batch(ctx, c, backend.Limits{}); err != nil {
			return err
		}
	}
	return nil
}
