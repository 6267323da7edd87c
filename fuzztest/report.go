package fuzztest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
)

// report reduces a failure for as long as ctx allows, and describes it.
func (fz *fuzzer) report(ctx context.Context, c mir.Case, r check.Result) (string, error) {
	l := fz.checker.LLC
	c, err := l.Translate(context.WithoutCancel(ctx), c)
	if err != nil {
		return "", err
	}
	text, ext := triage.Render(c, r), ".mir"
	if len(c.File.Funcs) == 0 {
		c, err = triage.ReduceGenerated(ctx, fz.checker, c, r)
		text, ext = triage.Render(c, r), ".ll"
	} else {
		var reduced triage.Result
		if reduced, err = triage.Reduce(ctx, triage.Options{LLC: l, Limits: fz.checker.Limits, Jobs: 1}, c); reduced.Text != nil {
			text, c = reduced.Text, reduced.Case
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s fails: %s\n\n%s\n", l, r.Signature, text)
	path, saveErr := save(corpus.ID(r.Signature)+ext, text)
	switch {
	case saveErr != nil:
		fmt.Fprintf(&out, "It could not be saved: %v\n", saveErr)
	case err != nil || ctx.Err() != nil:
		fmt.Fprintf(&out, "It is not fully reduced. To finish the job:\n  mirreduce %s\n", backend.Quote("--llc", l.Path, path))
		fallthrough
	default:
		fmt.Fprintf(&out, "To run it:\n  %s -o - %s\n", backend.Quote(append([]string{l.Path}, c.Args...)...), backend.Quote(path))
	}
	fmt.Fprintf(&out, "To skip it, add this line to the list of known signatures:\n  %s", triage.Family(r))
	return out.String(), nil
}

// save writes a failure to a new temporary folder, which outlives the test.
func save(name string, text []byte) (string, error) {
	dir, err := os.MkdirTemp("", "mirfuzz-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, renameio.WriteFile(path, text, 0o644)
}
