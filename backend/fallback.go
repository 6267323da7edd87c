package backend

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/mir"
)

// FallsBack reports for each function of c whether the GlobalISel passes that c runs give up on it,
// as they do on what a release does not support yet. The answer is cached on disk.
func (l *LLC) FallsBack(ctx context.Context, c mir.Case) ([]bool, error) {
	c, err := l.Translate(ctx, mir.Case{File: c.File, Args: append(slices.Clone(c.Args), "-global-isel-abort=0")})
	if err != nil {
		return nil, err
	}
	current, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	question := "falls back " + digest(strings.Join(c.Args, "\x00")+"\x00"+c.File.String())
	answer, err := ask(current.cache, question, func() ([]bool, bool, error) {
		outcomes, err := l.Batch(ctx, c, Limits{})
		fallsBack := make([]bool, len(outcomes))
		for i, o := range outcomes {
			fallsBack[i] = o.Output == nil || o.Output.Get("failedISel") == "true"
		}
		return fallsBack, slices.Contains(fallsBack, false), err
	})
	return slices.Clone(answer), err
}
