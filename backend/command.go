package backend

import (
	"context"
	"slices"

	"mirfuzz/mir"
)

// Refused reports whether llc refused its command line, as for a target, a pass or an option that it lacks.
func (f *Failure) Refused() bool { return f != nil && f.usage }

// printOptions only make llc print more. Some of them exist only in a build with assertions.
var printOptions = append([]string{
	"debug", "debug-only", "stats", "time-passes", "pass-remarks", "pass-remarks-missed", "pass-remarks-analysis",
}, probeArgs...)

// Quiet returns args without the options that only make llc print more.
func Quiet(args []string) []string { return without(args, printOptions...) }

// RunsOnly reports whether c runs at least one of the named passes, in any release's spelling, and
// besides them only analyses. A command that goes on to emit code never does, nor one that l refuses.
func (l *LLC) RunsOnly(ctx context.Context, c mir.Case, names []string) (bool, error) {
	if !hasOption(c.Args, slices.Concat(listOptions, stopOptions)...) {
		return false, nil
	}
	passes, err := l.Passes(ctx, c)
	if err != nil {
		return false, ctx.Err()
	}
	passes = slices.DeleteFunc(passes, IsBookkeeping)
	return len(passes) > 0 && !slices.ContainsFunc(passes, func(pass string) bool {
		pass, _ = splitInstance(pass)
		return !slices.ContainsFunc(names, func(name string) bool { return CommonName(name) == CommonName(pass) })
	}), nil
}

// Override returns args and then more, whose options replace those of the same name. Features add up.
func Override(args, more []string) []string {
	for _, o := range parseOptions(more) {
		if o.name != "mattr" {
			args = without(args, o.name)
		}
	}
	return slices.Concat(args, more)
}
