package baseline

import (
	"context"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
)

// A Pair is a patched llc and its base. It is safe for concurrent use.
type Pair struct {
	Patched, Base check.Checker
	// Hasty is for functions that are cheap to replace, such as generated ones. Compare then gives up on
	// the rest once a build has hung, or has failed on a few.
	Hasty bool
}

// A Comparison says what two builds made of one function.
type Comparison struct {
	Name string
	// Skipped says that a hasty comparison did not get to it.
	Differs, Skipped bool
	// Patched and Base are nil for a build that gets through it.
	Patched, Base *backend.Failure
}

// Compare runs a case of MIR or IR on both builds, and compares what they print of each function.
// IR goes through the whole pipeline, as far as emission.
func (p Pair) Compare(ctx context.Context, c mir.Case) ([]Comparison, error) {
	m := moduleOf(c.File)
	return p.compare(ctx, m, m.all(), c.Args)
}

// Confirm clears Differs for the functions on which the builds agree in one of a few more tries.
// Some passes order their output by addresses, which change from run to run.
func (p Pair) Confirm(ctx context.Context, c mir.Case, comparisons []Comparison) error {
	const tries, most = 6, 8
	m := moduleOf(c.File)
	set := slices.DeleteFunc(m.all(), func(i int) bool {
		return !comparisons[i].Differs || comparisons[i].Patched != nil || comparisons[i].Base != nil
	})
	for try := 0; try < tries && 0 < len(set) && len(set) <= most; try++ {
		again, err := p.compare(ctx, m, set, c.Args)
		if err != nil {
			return err
		}
		set = slices.DeleteFunc(set, func(i int) bool {
			comparisons[i].Differs = again[i].Differs || again[i].Skipped
			return !comparisons[i].Differs
		})
	}
	return nil
}

// A hasty comparison goes on after this many failures of the base, and of the patched build alone. Each costs processes.
const oldFailures, newFailures = 8, 4

// compare is Compare for some of a module's functions.
func (p Pair) compare(ctx context.Context, m module, set []int, args []string) ([]Comparison, error) {
	start := time.Now()
	base := printer{Checker: p.Base, spelling: p.Base.LLC}
	if p.Hasty {
		base.patience = backend.Patience{Failures: oldFailures, SkipHang: true}
	}
	before, err := base.print(ctx, m, set, args)
	if err != nil {
		return nil, err
	}
	// Asking how a build spells things takes many processes, and the base's answers are more often cached.
	patched := printer{Checker: p.Patched, spelling: p.Patched.LLC}
	if p.Patched.LLC.Version == p.Base.LLC.Version {
		patched.spelling = p.Base.LLC
	}
	// A failure costs a process's whole output, so the functions that are likely to fail go apart.
	var passing, failing []int
	for _, i := range set {
		if before[i].Failure != nil {
			failing = append(failing, i)
		} else if before[i].Text != "" || !p.Hasty {
			passing = append(passing, i)
		}
	}
	wary := patched
	if p.Hasty {
		wary.patience.Failures, wary.Limits.Time = newFailures, time.Second/2+5*time.Since(start)
	}
	after, err := wary.print(ctx, m, passing, args)
	if err != nil {
		return nil, err
	}
	// What a pass on the whole module, such as the outliner, makes of a function depends on the others in its process.
	if m.isIR() && len(passing) < len(set) && slices.ContainsFunc(passing, func(i int) bool { return before[i] != after[i] }) {
		again, err := base.print(ctx, m, passing, args)
		if err != nil {
			return nil, err
		}
		for _, i := range passing {
			if again[i].Text != "" {
				before[i] = again[i]
			}
		}
	}
	afterFailure, err := patched.print(ctx, m, failing, args)
	if err != nil {
		return nil, err
	}

	comparisons := make([]Comparison, len(m.names))
	for _, i := range set {
		was, is := before[i], after[i]
		if was.Failure != nil {
			is = afterFailure[i]
		}
		one := Comparison{Name: m.names[i], Patched: is.Failure, Base: was.Failure}
		switch {
		case was.Failure != nil && is.Failure != nil:
			one.Differs = was.Failure.Family != is.Failure.Family
		case p.Hasty && is == backend.Printed{}:
			one.Skipped = true
		default:
			one.Differs = was != is || is.Text == ""
		}
		comparisons[i] = one
	}
	return comparisons, nil
}
