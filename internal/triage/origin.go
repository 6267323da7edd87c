package triage

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
)

// Origin finds the root cause of a narrowed case whose failure is r. If an earlier pass already gives
// wrong output, it returns that failure. If an earlier pass leaves an analysis broken, it returns r
// with that pass. Otherwise it returns r.
func Origin(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result) (check.Result, error) {
	passes, err := ck.LLC.Passes(ctx, c)
	if err != nil {
		return r, fatal(ctx, err)
	}
	for i := range passes {
		passes[i], _, _ = strings.Cut(passes[i], ",")
	}
	// llc cannot stop between livevars, which sets flags, and a pass that asks for it.
	if backend.LookupPass(r.Pass).NeedsLiveVars && !slices.Contains(passes, "livevars") {
		alone, err := ck.Blame(ctx, mir.Case{File: c.File, Args: backend.WithVerifiers(backend.WithPasses(c.Args, "livevars"))})
		if err != nil || alone.Verdict.Failed() {
			return alone, err
		}
	}
	if r.Pass == rewriter && r.Mismatch != nil && slices.Contains(passes, "phi-node-elimination") {
		if cured, err := passesWithReads(ctx, ck, c); err != nil || cured {
			r.Pass = "livevars"
			return r, err
		}
	}
	k := slices.Index(passes, r.Pass)
	if k <= 0 {
		return r, nil
	}
	args, err := ck.LLC.Prefix(ctx, c, k)
	if err != nil {
		return r, fatal(ctx, err) // llc cannot stop there
	}
	prefix := mir.Case{File: c.File, Args: backend.WithVerifiers(args)}
	earlier, err := ck.Blame(ctx, prefix)
	switch {
	case err != nil:
		return r, err
	case earlier.Verdict.Failed() && earlier.Pass != "":
		return Origin(ctx, ck, prefix, earlier)
	case r.Failure != nil && strings.HasSuffix(r.Failure.Family, "(before the pass)"):
		r.Pass = passes[k-1]
	case r.Pass == rewriter && r.Mismatch != nil && !r.Mismatch.FlagOnly && hasNewOpcodes(c.File.Func(r.Name), earlier.Output):
		r.Pass = passes[k-1] // what the allocator has assigned shows only once it is written out
	// Look for a stale analysis. An analysis pass cannot leave one, and the rewriter cannot run apart from its allocator.
	case len(passes) <= lookBack && !backend.IsBookkeeping(passes[0]) && passes[1] != rewriter:
		stale, err := passesAfterPrinting(ctx, ck, c, passes)
		if stale {
			r.Pass = passes[0]
		}
		return r, err
	}
	return r, nil
}

const rewriter = "virtregrewriter"

// hasNewOpcodes reports whether the passes have added or replaced instructions, as an allocator
// does when it splits, spills or rematerializes.
func hasNewOpcodes(before, after *mir.Func) bool {
	if before == nil || after == nil {
		return false
	}
	left := map[string]int{}
	for in := range before.Instrs {
		left[in.Opcode]++
	}
	for in := range after.Instrs {
		if left[in.Opcode]--; left[in.Opcode] < 0 {
			return true
		}
	}
	return false
}

// passesAfterPrinting reports whether a failing case passes when the output of its first pass is printed
// and given to the rest in another llc, which computes its analyses anew.
func passesAfterPrinting(ctx context.Context, ck *check.Checker, c mir.Case, passes []string) (bool, error) {
	s := &reduction{Options: Options{LLC: ck.LLC, Limits: ck.Limits}}
	file, err := s.inputOf(ctx, c, 1, c.File.Bytes(), backend.MIR)
	if file == nil {
		return false, err
	}
	return passesCleanly(ctx, ck, mir.Case{File: file, Args: backend.WithPasses(c.Args, passes[1:]...)})
}

// passesWithReads reports whether a failing case passes once each instruction reads the registers that
// livevars makes it define. Such a def changes no value, but tells the allocator that the old one is dead.
//
//	$sil = MOV8ri 6, implicit-def $esi   =>   $sil = MOV8ri 6, implicit $esi
func passesWithReads(ctx context.Context, ck *check.Checker, c mir.Case) (bool, error) {
	results, err := ck.Case(ctx, mir.Case{File: c.File, Args: backend.WithPasses(c.Args, "livevars")})
	if err != nil {
		return false, err
	}
	cured, changed := c.File.Clone(), false
	for _, r := range results {
		if r.Output == nil {
			continue
		}
		before, after := slices.Collect(cured.Func(r.Name).Instrs), slices.Collect(r.Output.Instrs)
		if len(before) != len(after) {
			continue
		}
		for i, in := range before {
			for _, o := range after[i].Ops {
				if o.Kind == mir.Phys && o.IsDef() && !slices.ContainsFunc(in.Ops, func(had mir.Operand) bool { return had.Text == o.Text }) {
					o.Flags = mir.Implicit
					in.Ops, changed = append(in.Ops, o), true
				}
			}
		}
	}
	if !changed {
		return false, nil
	}
	return passesCleanly(ctx, ck, mir.Case{File: cured, Args: c.Args})
}

func passesCleanly(ctx context.Context, ck *check.Checker, c mir.Case) (bool, error) {
	results, err := ck.Case(ctx, c)
	return err == nil && !slices.ContainsFunc(results, func(r check.Result) bool { return r.Verdict.Failed() || r.Failure != nil }), err
}
