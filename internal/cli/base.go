package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/campaign"
	"mirfuzz/internal/report"
)

// This file has what --base adds to run and to check.

const baseHelp = "the `llc` without your patch; only a failure that it lacks counts"

func (own *runFlags) findBase(cmd *cobra.Command, cfg *campaign.Config) (err error) {
	switch {
	case !cmd.Flags().Changed("base"):
		return nil
	case len(cfg.LLCs) > 1:
		return errors.New("--base goes with one --llc, the patched build")
	case cfg.Execute:
		return errors.New("--execute changes nothing with --base, which runs no witness; leave it out")
	}
	cfg.Base, err = findBase(cmd.Context(), own.base)
	return err
}

// findBase finds the llc that --base names. An empty name, as from an unset variable, must not stand for the default llc.
func findBase(ctx context.Context, name string) (*backend.LLC, error) {
	if name == "" {
		return nil, errors.New("--base is empty; it needs the llc without your patch")
	}
	l, err := backend.Find(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return l, nil
}

// printRegressions prints the summary of a run against a base, and counts the regressions that --known does not list.
func printRegressions(p *corpus.Patch, c *corpus.Campaign, cfg campaign.Config) (unknown int, err error) {
	text := report.PatchSummary(p)
	for _, family := range slices.Sorted(maps.Keys(p.Failures)) {
		f := c.Findings[p.Failures[family].Finding]
		if f == nil {
			continue
		}
		word := "known"
		if !cfg.Known.Covers(f) {
			word, unknown = "test", unknown+1
		}
		text += fmt.Sprintf("\n%s in %s, %s: %s\n", f.Kind, f.Pass, word, filepath.Join(cfg.Out, "findings", f.ID, corpus.Reduced))
	}
	return unknown, printText(text)
}

// patchStatus is the exit status of a test of a patch that has shown no regression.
func patchStatus(p *corpus.Patch, idle bool) error {
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Values(p.Failures)), (*corpus.PatchFailure).Undecided):
		return exitInconclusive
	case p.Functions == 0 && !idle:
		note("llc compiled no function, so the patch was not tested")
		return exitInconclusive
	case p.Differed > 0 && p.Unjudged == p.Differed:
		note("no output that the patch has changed was judged, so wrong code would have gone unseen")
		return exitInconclusive
	}
	return nil
}
