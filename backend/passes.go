package backend

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// bookkeeping are the machine passes that change no code and are scheduled outside the pipeline, so that no
// range can start or stop at them.
var bookkeeping = []string{
	"machineverifier", "slotindexes", "liveintervals", "livevars", "livedebugvars", "livestacks",
	"virtregmap", "liveregmatrix", "unreachable-mbb-elimination", "mir-printer", "machinedomtree",
	"machine-loops", "machine-trace-metrics", "reaching-deps-analysis", "reaching-defs-analysis",
	"gisel-known-bits", "cseinfo", "machine-uniformity", "machine-cycles", "machine-domfrontier", "stack-frame-layout",
}

// IsBookkeeping reports whether a pass only computes an analysis, checks or prints.
func IsBookkeeping(pass string) bool { return slices.Contains(bookkeeping, CommonName(pass)) }

// Passes returns the machine passes that c.Args run, in order. Those of -run-pass and -passes= are
// as written. In a range or a whole pipeline, a pass's later instances are numbered as -stop-after
// takes them: "greedy", "greedy,1". c.File serves only for its triple, and may be nil.
func (l *LLC) Passes(ctx context.Context, c mir.Case) ([]string, error) {
	if passes, by := listedPasses(c.Args); by != "" {
		return slices.DeleteFunc(passes, func(pass string) bool { return pass == "none" }), nil
	}
	args := withTriple(c)
	ranged, err := l.pipeline(ctx, args)
	if err != nil {
		return nil, err
	}
	if ranged.Refusal != "" {
		return nil, fmt.Errorf("%v: %s", l, ranged.Refusal)
	}
	// Instances count from the start of the whole pipeline.
	seen := map[string]int{}
	if start, ok := findOption(args, startOptions...); ok {
		whole, err := l.pipeline(ctx, without(args, rangeOptions...))
		if err != nil {
			return nil, err
		}
		name, instance := splitInstance(start.value)
		for _, s := range whole.Steps {
			here := s.Name == name && seen[name] == instance
			if !here || start.name == "start-after" {
				seen[s.Name]++
			}
			if here {
				break
			}
		}
	}
	var passes []string
	for _, s := range ranged.Steps {
		if s.Machine && !IsBookkeeping(s.Name) {
			passes = append(passes, joinInstance(s.Name, seen[s.Name]))
		}
		seen[s.Name]++
	}
	return passes, nil
}

func splitInstance(pass string) (name string, instance int) {
	name, number, _ := strings.Cut(pass, ",")
	instance, _ = strconv.Atoi(number) // no number is the first instance
	return name, instance
}

func joinInstance(name string, instance int) string {
	if instance == 0 {
		return name
	}
	return name + "," + strconv.Itoa(instance)
}

// Prefix returns the arguments that run only the first k of c's [LLC.Passes], and print MIR.
// So Prefix(k) gives the input of pass k and Prefix(k+1) its output, and [WithPasses] runs it alone.
// It is an error if llc has no way to stop there.
func (l *LLC) Prefix(ctx context.Context, c mir.Case, k int) ([]string, error) {
	passes, err := l.Passes(ctx, c)
	if err != nil {
		return nil, err
	}
	switch {
	case k < 0 || k > len(passes):
		return nil, fmt.Errorf("%v runs %d machine passes, not %d", l, len(passes), k)
	case hasOption(c.Args, listOptions...), k == 0 && hasOption(c.Args, startOptions...):
		return WithPasses(c.Args, passes[:k]...), nil
	case k == len(passes) && hasOption(c.Args, stopOptions...):
		return c.Args, nil
	}
	// -stop-after also runs the passes that a target inserts after its pass, and instance numbers
	// skip those inserted before the range. So llc confirms the choice.
	var tries []string
	try := func(option, pass string) {
		name, instance := splitInstance(pass)
		for ; instance >= 0; instance-- {
			tries = append(tries, option+joinInstance(name, instance))
		}
	}
	if k > 0 {
		try("-stop-after=", passes[k-1])
	}
	if k < len(passes) {
		try("-stop-before=", passes[k])
	}
	for _, stop := range tries {
		args := append(without(c.Args, stopOptions...), stop)
		got, err := l.Passes(ctx, mir.Case{File: c.File, Args: args})
		if err == nil && slices.Equal(got, passes[:k]) {
			return args, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%v cannot stop after %d passes", l, k)
}
