package cli

import (
	"context"
	"errors"
	"maps"
	"runtime"

	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/campaign"
)

// tryReleases runs the tests of a campaign's findings, or of the one with an ID, on the installed releases that they
// have not been run on. The answers go into c, and into its folder unless that is in use or cannot be written.
func tryReleases(ctx context.Context, c *corpus.Campaign, only string) error {
	installed := backend.List(ctx)
	if len(installed) == 0 {
		return errors.New("--releases finds no llc; 'mirfuzz llvm install' installs one")
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var tried []*corpus.Finding
	for id, f := range c.Findings {
		test, err := c.Reproducer(id, corpus.Reduced)
		if err != nil || only != "" && id != only { // the campaign lists a missing test as damaged
			continue
		}
		tried = append(tried, f)
		workers.Go(func() error {
			f.Releases = campaign.OnReleases(ctx, installed, f, test)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	if err := saveReleases(c.Dir, tried); err != nil {
		note("what the releases did is not saved: " + err.Error())
	}
	return ctx.Err()
}

func saveReleases(dir string, findings []*corpus.Finding) (err error) {
	store, err := corpus.Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	for _, f := range findings {
		if own := store.Findings[f.ID]; own != nil && !maps.Equal(own.Releases, f.Releases) {
			if err := store.Amend(f.ID, f, func(own *corpus.Finding) { own.Releases = f.Releases }); err != nil {
				return err
			}
		}
	}
	return nil
}
