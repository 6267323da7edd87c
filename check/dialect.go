package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// Dialect asks llc which of the target's classes and shapes it has on a CPU. Answers are cached.
func (ck *Checker) Dialect(ctx context.Context, t *target.Target, cpu string) (target.Dialect, error) {
	return ck.DialectFor(ctx, t, cpu, target.AnyForm)
}

// DialectFor is Dialect for generators of one form. Only the generic form's takes long to ask for.
func (ck *Checker) DialectFor(ctx context.Context, t *target.Target, cpu string, form target.Form) (target.Dialect, error) {
	if form&target.Selected != 0 { // these share one answer
		form |= target.Selected
	}
	file, keys := gen.Probes(t, cpu, form)
	rejects, err := ck.LLC.Rejects(ctx, mir.Case{File: file, Args: backend.PipelineArgs(t, target.Pipeline{}, cpu)})
	if err != nil {
		return nil, err
	}
	if rejects[0] {
		return nil, nil // it lacks the CPU or the target, which is for Supports to say
	}
	d := make(target.Dialect, len(keys))
	generic, genericKeys := &mir.File{}, []string(nil)
	for i, key := range keys {
		if d[key] = !rejects[i]; d[key] && target.FormOf(file.Funcs[i]) == target.Generic {
			generic.Funcs, genericKeys = append(generic.Funcs, file.Funcs[i]), append(genericKeys, key)
		}
	}
	if len(genericKeys) == 0 {
		return d, nil
	}
	// An llc that lacks one of these passes can still run others, on the shapes that it reads.
	fallsBack, _ := ck.LLC.FallsBack(ctx, mir.Case{File: generic, Args: backend.PipelineArgs(t, target.Pipeline{Args: t.Selector}, cpu)})
	for i, fails := range fallsBack {
		d[genericKeys[i]] = !fails || !slices.Contains(fallsBack, false)
	}
	return d, ctx.Err()
}

// Supports returns nil if llc can run the pipeline on the CPU, and else says why it cannot.
// A pass that fails even on a trivial function has a bug, which is for the caller to find, so that gives nil too.
func (ck *Checker) Supports(ctx context.Context, t *target.Target, p target.Pipeline, cpu string) error {
	if !ck.LLC.HasTarget(t.Arches[0]) {
		return fmt.Errorf("%s was built without %s", ck.LLC, t.Name)
	}
	if p.Form == target.IR {
		return ck.supportsIR(ctx, backend.PipelineArgs(t, p, cpu), cpu)
	}
	// With no features and no choices, the function needs only the target's first class.
	f, _ := gen.New(t, p, cpu, nil).Func("f", 0, gen.Bytes(nil))
	c, err := ck.LLC.Translate(ctx, mir.Case{File: gen.File(f), Args: backend.PipelineArgs(t, p, cpu)})
	if err != nil {
		return err
	}
	result, err := ck.LLC.Run(ctx, c, ck.Limits)
	switch {
	case err != nil:
		return err
	case unknownCPU(result.Stderr):
		return fmt.Errorf("%s does not know the CPU %s", ck.LLC, cpu)
	case result.Failure != nil && result.Failure.Kind.Failed():
		// With no passes, llc fails only if it is broken altogether or cannot take these options.
		c.Args = backend.WithPasses(c.Args)
		if result, err = ck.LLC.Run(ctx, c, ck.Limits); err != nil {
			return err
		}
	}
	if result.Failure != nil {
		return fmt.Errorf("%s cannot run it on a trivial function: %s", ck.LLC, result.Failure.Title)
	}
	return nil
}

func unknownCPU(stderr string) bool { return strings.Contains(stderr, "is not a recognized processor") }
