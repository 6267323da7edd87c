package campaign

import (
	"context"
	"maps"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/corpus"
)

// OnReleases returns a failure's Releases with an answer from each of some llcs that has given none yet, the
// newest first. It stops at the end of ctx. An llc that cannot be run is left out.
func OnReleases(ctx context.Context, llcs []*backend.LLC, f *corpus.Finding, test string) map[string]string {
	releases := map[string]string{}
	maps.Copy(releases, f.Releases)
	for _, l := range slices.Backward(llcs) {
		name := l.Version
		if l.Assertions {
			name += " with assertions"
		}
		if releases[name] != "" || ctx.Err() != nil {
			continue
		}
		if answer, err := newLLC(l).replay(ctx, f, test, "", nil); err == nil && ctx.Err() == nil {
			releases[name] = string(answer.Status)
		}
	}
	return releases
}
