package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/ir"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// ReduceGenerated shrinks a generated function of IR that fails as in want, and then its command. It
// knows what keeps such a function defined, and gives llc many candidates at once, so it takes seconds
// where llvm-reduce takes minutes. With an error, such as the end of ctx, it returns the best so far.
func ReduceGenerated(ctx context.Context, ck *check.Checker, c mir.Case, want check.Result) (mir.Case, error) {
	f, ok := ir.ParseFunc(c.File.IR)
	if !ok {
		return c, nil
	}
	// A small function that takes this long is as good as hung. The caller runs the result under the full limit.
	if want.Verdict == verdict.Hang {
		ck = &check.Checker{LLC: ck.LLC, Limits: backend.Limits{Time: cmp.Or(ck.Limits.Time, 4*time.Second) / 8}}
	}
	firstToFail := func(funcs []ir.Func, args []string) (int, error) {
		if want.Verdict == verdict.Hang {
			return firstAlone(ctx, ck, funcs, args, want.Signature)
		}
		if want.Failure != nil {
			return firstToKill(ctx, ck, funcs, args, want.Signature)
		}
		results, err := ck.Programs(ctx, funcs, args)
		return slices.IndexFunc(results, func(r check.Result) bool {
			return r.Verdict == want.Verdict && flagOnly(r) == flagOnly(want) && (r.Mismatch != nil || r.Title == want.Title)
		}), err
	}
	args := c.Args
	drop := func(groups ...[]string) error {
		for _, names := range groups {
			fewer := backend.ParseCommand(args).Without(names...).Args()
			if len(fewer) == len(args) {
				continue
			}
			if i, err := firstToFail([]ir.Func{f}, fewer); err != nil {
				return err
			} else if i == 0 {
				args = fewer
			}
		}
		return nil
	}
	err := drop([]string{"verify-machineinstrs", "verify-coalescing", "verify-regalloc"}, []string{"verify-coalescing", "verify-regalloc"}, tuning(args))
	if err == nil {
		f, err = ir.Shrink(f, func(funcs []ir.Func) (int, error) { return firstToFail(funcs, args) })
	}
	if err == nil {
		err = drop(slices.Collect(slices.Chunk(append(tuning(args), "global-isel-abort"), 1))...)
	}
	// If GlobalISel must be allowed to give up, the fault may be SelectionDAG's.
	if err == nil && backend.ParseCommand(args).Has("global-isel-abort") {
		err = drop([]string{"global-isel", "global-isel-abort"})
	}
	return moduleCase(ir.Module(f), args), err
}

// tuning returns the names of the options that choose neither the target, the level, the selector nor a verifier.
func tuning(args []string) (names []string) {
	for _, o := range backend.ParseCommand(args) {
		if !o.ChoosesTarget() && !o.IsLevel() && !strings.HasPrefix(o.Name, "global-isel") && !strings.HasPrefix(o.Name, "verify-") {
			names = append(names, o.Name)
		}
	}
	return names
}

func flagOnly(r check.Result) bool { return r.Mismatch != nil && r.Mismatch.FlagOnly }

// firstToKill returns the index of a function on which llc fails with a signature, or -1.
func firstToKill(ctx context.Context, ck *check.Checker, funcs []ir.Func, args []string, signature string) (int, error) {
	for left := slices.Clone(funcs); len(left) > 0; {
		run, err := ck.LLC.RunText(ctx, []byte(ir.Module(left...)), backend.IR, args, ck.Limits)
		if err != nil || run.Failure == nil {
			return -1, err
		}
		i := slices.IndexFunc(left, func(f ir.Func) bool { return f.Name == run.Failure.Func })
		switch {
		case len(funcs) == 1:
			i = 0
		case i < 0 || run.Failure.Kind == verdict.Hang:
			return firstAlone(ctx, ck, funcs, args, signature)
		}
		if run.Failure.Signature == signature {
			return slices.IndexFunc(funcs, func(f ir.Func) bool { return f.Name == left[i].Name }), nil
		}
		left = slices.Delete(left, i, i+1)
	}
	return -1, nil
}

// firstAlone is firstToKill with a process for each function.
func firstAlone(ctx context.Context, ck *check.Checker, funcs []ir.Func, args []string, signature string) (int, error) {
	for k := range funcs {
		if i, err := firstToKill(ctx, ck, funcs[k:k+1], args, signature); i == 0 || err != nil {
			return k, err
		}
	}
	return -1, nil
}
