package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// Passes returns the machine passes that c.Args run, in order. Those of -run-pass and -passes= are
// as written. In a range or a whole pipeline, a pass's later instances are numbered as -stop-after
// takes them: "greedy", "greedy,1". c.File serves only for its triple, and may be nil.
func (l *LLC) Passes(ctx context.Context, c mir.Case) ([]string, error) {
	command := CommandOf(c)
	if command.ListsPasses() {
		return slices.DeleteFunc(command.ListedPasses(), func(pass string) bool { return pass == "none" }), nil
	}
	ranged, err := l.pipeline(ctx, command)
	if err != nil {
		return nil, err
	}
	if ranged.Refusal != "" {
		return nil, refusalError{fmt.Errorf("%v: %s", l, ranged.Refusal)}
	}
	// Instances count from the start of the whole pipeline.
	seen := map[string]int{}
	if start, ok := command.Find(startOptions...); ok {
		whole, err := l.pipeline(ctx, command.Without(rangeOptions...))
		if err != nil {
			return nil, err
		}
		name, instance := splitInstance(start.Value)
		for _, s := range whole.Steps {
			here := s.Name == name && seen[name] == instance
			if !here || start.Name == "start-after" {
				seen[s.Name]++
			}
			if here {
				break
			}
		}
	}
	var passes []string
	for _, s := range ranged.Steps {
		if (s.Machine || LookupPass(s.Name).onModule) && !IsBookkeeping(s.Name) {
			passes = append(passes, joinInstance(s.Name, seen[s.Name]))
		}
		seen[s.Name]++
	}
	return passes, nil
}

// RunsOnly reports whether c runs at least one of the named passes, in any release's spelling, and
// besides them only analyses. A command that goes on to emit code never does, nor one that l refuses.
func (l *LLC) RunsOnly(ctx context.Context, c mir.Case, names []string) (bool, error) {
	if !ParseCommand(c.Args).PrintsMIR() {
		return false, nil
	}
	passes, err := l.Passes(ctx, c)
	if _, refused := errors.AsType[refusalError](err); refused {
		return false, nil
	}
	passes = slices.DeleteFunc(passes, IsBookkeeping)
	return len(passes) > 0 && !slices.ContainsFunc(passes, func(pass string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return CommonName(name) == CommonName(pass) })
	}), err
}

// A refusalError says that a command cannot be run, and why.
type refusalError struct{ error }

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
	command := ParseCommand(c.Args)
	switch {
	case k < 0 || k > len(passes):
		return nil, fmt.Errorf("%v runs %d machine passes, not %d", l, len(passes), k)
	case command.ListsPasses(), k == 0 && command.Has(startOptions...):
		return WithPasses(c.Args, passes[:k]...), nil
	case k == len(passes) && command.Has(stopOptions...):
		return c.Args, nil
	}
	// -stop-after also runs the passes that a target inserts after its pass, and instance numbers
	// skip those inserted before the range. So llc confirms the choice.
	var tries []Option
	try := func(option, pass string) {
		name, instance := splitInstance(pass)
		for ; instance >= 0; instance-- {
			tries = append(tries, NewOption(option, joinInstance(name, instance)))
		}
	}
	if k > 0 {
		try("stop-after", passes[k-1])
	}
	if k < len(passes) {
		try("stop-before", passes[k])
	}
	for _, stop := range tries {
		args := command.Without(stopOptions...).With(stop).Args()
		got, err := l.Passes(ctx, mir.Case{File: c.File, Args: args})
		if _, refused := errors.AsType[refusalError](err); err != nil && !refused {
			return nil, err
		}
		if err == nil && slices.Equal(got, passes[:k]) {
			return args, nil
		}
	}
	return nil, fmt.Errorf("%v cannot stop after %d passes", l, k)
}
