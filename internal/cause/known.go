package cause

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/verdict"
)

// Listed reports whether a list of known failures has one that is not reduced. The result r must have its pass.
// If a line has its signature and a trait, llc may be run again to see whether the failure needs that.
func Listed(ctx context.Context, ck *check.Checker, known corpus.Known, c mir.Case, r check.Result) (bool, error) {
	if listsSignature(known, r) {
		return true, nil
	}
	traits := known.Traits(Signature(r), triage.Family(r))
	if len(traits) == 0 {
		return false, nil
	}
	sketch, err := Sketch(ctx, ck, alone(c, r), r, traits)
	return err == nil && slices.ContainsFunc(traits, sketch.Fits), err
}

// listsSignature reports whether a list covers a failure whatever its trait is.
func listsSignature(known corpus.Known, r check.Result) bool {
	return slices.ContainsFunc([]string{r.Signature, Signature(r)}, func(signature string) bool {
		return known.Covers(&corpus.Finding{Signature: signature, Family: triage.Family(r), Reduced: true})
	})
}

// reduceTime bounds the reduction of a failure that is only to be looked up.
const reduceTime = 20 * time.Second

// ListedOnceReduced reports whether a list covers the finding that a campaign would make of a failure. Unless the
// signature settles that, it reduces the test. For one that it cannot reduce in time, it answers as [Listed] does.
func ListedOnceReduced(ctx context.Context, ck *check.Checker, known corpus.Known, c mir.Case, r check.Result) (bool, error) {
	if len(known) == 0 || listsSignature(known, r) || r.Verdict == verdict.Hang {
		return Listed(ctx, ck, known, c, r)
	}
	reduced := alone(c, r)
	if !isProgram(c) || r.Failure == nil { // a failure of llc's own on IR has the same cause at any size
		limited, cancel := context.WithTimeout(ctx, reduceTime)
		defer cancel()
		best, err := triage.ReduceCase(limited, triage.Options{LLC: ck.LLC, Limits: ck.Limits, Jobs: 1}, reduced)
		if err != nil || limited.Err() != nil {
			return Listed(ctx, ck, known, c, r)
		}
		reduced = best.Case
	}
	f, err := Of(ctx, ck, reduced, r.Signature)
	if err != nil {
		return false, err
	}
	if f == nil || f.Kind != r.Verdict {
		return Listed(ctx, ck, known, c, r)
	}
	return known.Covers(f), nil
}

// alone returns a case without the functions that a failure does not need.
func alone(c mir.Case, r check.Result) mir.Case {
	switch f := c.File.Func(r.Name); {
	case isProgram(c) && r.Name != "":
		c.File = &mir.File{IR: reduce.ExtractIR(c.File.IR, func(name string) bool { return name == r.Name })}
	case f != nil && r.Batch == nil:
		c.File = backend.Subset(c.File, []int{slices.Index(c.File.Funcs, f)})
	}
	return c
}

// withTrait matches a miscompile's signature, and a cause that starts with its pass.
var withTrait = regexp.MustCompile(`^(miscompile: )?[\w-]+` + corpus.TraitSeparator + `(.*)`)

// Obsolete returns the lines of a list that name a trait which only an earlier release gives. No new finding has one.
func Obsolete(known corpus.Known) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(line string) bool {
		m := withTrait.FindStringSubmatch(line)
		if m == nil {
			return true
		}
		parts := strings.Split(m[2], corpus.PartSeparator)
		return (m[1] != "" || constructNamed(parts[0]).rare) && !slices.ContainsFunc(parts, func(part string) bool { return !isPart(part) })
	})
}

// isPart reports whether the trait of wrong code can have a part.
func isPart(part string) bool {
	named := func(k construct) bool { return k.name == part }
	return part == nothing || isOperation(strings.TrimPrefix(part, "some ")) || strings.Contains(part, inIR("", "")) ||
		slices.ContainsFunc(constructs, named) || slices.ContainsFunc(ordinary, named)
}

func isOperation(part string) bool { return !strings.Contains(part, " ") && operation(part) == part }
