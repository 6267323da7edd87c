package cause

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A description is what a reduced test shows.
type description struct {
	corpus.Traits
	// kind is how the test fails, and origin the first thing to go wrong in it.
	kind   verdict.Kind
	origin check.Result
	// before counts the operations of the pass's input, and ordinary is the part of Has that is no operation.
	before   census
	ordinary []string
	// arch is the first word of the triple if the test is IR, and "" if it is MIR.
	arch string
}

func describeFunc(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result) (*description, error) {
	origin, err := triage.Origin(ctx, ck, c, r)
	if err != nil {
		return nil, err
	}
	d := &description{Traits: corpus.Traits{Pass: backend.CommonName(origin.Pass), Target: targetName(c)}, kind: r.Verdict, origin: origin}
	f := c.File.Func(r.Name)
	if f == nil {
		return d, nil
	}
	if err := d.findNeeds(ctx, ck, c, r); err != nil {
		return nil, err
	}
	d.before = censusOf(f)
	d.Has = slices.Concat(d.ordinary, d.before.beyond(census{}))
	output, err := outputOf(ctx, ck, c, origin)
	if output != nil {
		after := censusOf(output)
		d.Rewrites, d.Makes = d.before.beyond(after), after.beyond(d.before)
	}
	return d, err
}

// findNeeds takes out what the failure does not need, one construct after another. So of two that can stand in for each other, one stays.
func (d *description) findNeeds(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result) error {
	tables := backend.TargetOf(c)
	if tables == nil { // a mutant of the user's, for a target with no tables
		return nil
	}
	for _, k := range constructs {
		if !k.found(tables.Resolve(c.File.Func(r.Name))) {
			continue
		}
		switch without, needed, err := k.try(ctx, ck, c, r); {
		case err != nil:
			return err
		case needed:
			d.Needs = append(d.Needs, k.name)
		default:
			c = without
		}
	}
	d.ordinary = namesIn(tables.Resolve(c.File.Func(r.Name)), ordinary)
	return nil
}

// try runs a failing case without the construct, and reports whether the failure needs it.
// If that cannot be shown, as when llc rejects the result, it is taken to.
func (k construct) try(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result) (without mir.Case, needed bool, err error) {
	if k.remove == nil || r.Verdict == verdict.Hang { // each try would last until the time limit
		return c, k.rare, nil
	}
	without = mir.Case{File: c.File.Clone(), Args: c.Args}
	k.remove(without.File.Func(r.Name))
	if r.Batch == nil {
		without.File.Funcs = []*mir.Func{without.File.Func(r.Name)}
	}
	results, err := ck.Case(ctx, without)
	if err != nil {
		return c, true, err
	}
	return without, !slices.ContainsFunc(results, func(now check.Result) bool { return now.Name == r.Name && failsAs(now, r) }), nil
}

// failsAs reports whether two results are the same failure, as far as that shows before a pass has been blamed.
func failsAs(a, b check.Result) bool {
	if a.Failure != nil && b.Failure != nil {
		return a.Failure.Family == b.Failure.Family
	}
	return a.Verdict == b.Verdict && (a.Verdict == verdict.Miscompile || a.Title == b.Title)
}

func withoutVerifiers(args []string) backend.Command {
	return slices.DeleteFunc(backend.ParseCommand(args), func(o backend.Option) bool { return strings.HasPrefix(o.Name, "verify-") })
}

// outputOf returns a function as the pass at fault leaves it when no verifier stops llc, or nil if it leaves none.
// If llc cannot print the function there, it returns the output of all the passes.
func outputOf(ctx context.Context, ck *check.Checker, c mir.Case, origin check.Result) (*mir.Func, error) {
	if origin.Failure != nil && origin.Verdict != verdict.Verifier {
		return nil, nil
	}
	c.Args = withoutVerifiers(c.Args).Args()
	passes, _ := ck.LLC.Passes(ctx, c) // without them, the whole command serves
	k := 1 + slices.IndexFunc(passes, func(pass string) bool { return strings.Split(pass, ",")[0] == origin.Pass })
	whole := true
	if 0 < k && k < len(passes) {
		if args, err := ck.LLC.Prefix(ctx, c, k); err == nil {
			c.Args, whole = args, false
		}
	}
	if whole && origin.Output != nil {
		return origin.Output, nil
	}
	outcomes, err := ck.LLC.Batch(ctx, c, ck.Limits)
	if err != nil {
		return nil, err
	}
	return cmp.Or(outcomes[max(0, slices.Index(c.File.Funcs, c.File.Func(origin.Name)))].Output, origin.Output), nil
}

func targetName(c mir.Case) string {
	if t := backend.TargetOf(c); t != nil {
		return t.Name
	}
	return backend.CommandOf(c).Arch()
}

// describeProgram is describeFunc for IR. The bisection that named the pass has found the first at fault,
// and all that reduction has left of IR counts as needed.
func describeProgram(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result) (*description, error) {
	d := &description{kind: r.Verdict, origin: r, arch: cmp.Or(backend.CommandOf(c).Arch(), "the host")}
	d.Traits = corpus.Traits{Pass: backend.CommonName(r.Pass), Target: targetName(c), Needs: ir.Traits(c.File.IR), Has: irOperations(c.File.IR)}
	before, after, err := aroundPass(ctx, ck, c, r)
	d.before, d.Rewrites, d.Makes = before, before.beyond(after), after.beyond(before)
	return d, err
}

// aroundPass compiles IR up to the pass at fault and through it, and counts the operations of both. If llc cannot print one, both are empty.
func aroundPass(ctx context.Context, ck *check.Checker, c mir.Case, r check.Result) (before, after census, err error) {
	if r.Pass == "" || r.Failure != nil && r.Verdict != verdict.Verifier {
		return before, after, nil
	}
	var sides [2]census
	for i, stop := range []string{"stop-before", "stop-after"} {
		args := withoutVerifiers(c.Args).With(backend.NewOption(stop, r.Pass)).Args()
		run, err := ck.LLC.RunText(ctx, []byte(c.File.IR), backend.IR, args, ck.Limits)
		if err != nil || run.Failure != nil {
			return before, after, err
		}
		file, err := mir.Parse("llc's output", string(run.Output))
		if err != nil || file.Func(r.Name) == nil {
			return before, after, nil //nolint:nilerr // a pass's bad output need not parse
		}
		sides[i] = censusOf(file.Func(r.Name))
	}
	return sides[0], sides[1], nil
}

// irOperation matches an instruction of IR, and captures the intrinsic that it calls, less the types, or else its opcode.
var irOperation = regexp.MustCompile(`(?m)^\s+(?:%\S+ = )?(?:.*\bcall .*@llvm\.([\w.]+?)(?:\.(?:[ipfv]|bf|nxv)\d\w*)*\(|([a-z_]+) )`)

func irOperations(text string) (names []string) {
	for _, m := range irOperation.FindAllStringSubmatch(text, -1) {
		if name := m[1] + m[2]; name != "define" && name != "declare" && name != "ret" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
