package campaign

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/ir"
	"mirfuzz/gen/mutate"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A userFile is one of the user's files and a command to run on its mutants.
type userFile struct {
	mir.Case
	path string
	// form holds the forms of function that are wanted.
	form target.Form

	// mu is held while the file is prepared, which sets the three fields after it for good.
	mu       sync.Mutex
	prepared bool
	seeds    []*seed
	// skipped has a reason for each function that is no seed.
	skipped []string

	// A file of IR has these in place of seeds. unfit holds, for each function that has been tried as it stands, why
	// it is not to be mutated, or "". mu guards it.
	mutator *ir.Mutator
	unfit   map[int]string
}

// A seed is a function to mutate.
type seed struct {
	*mutate.Mutator
	// file holds the function alone, with what it needs of the IR section.
	file *mir.File
	// combines says that its mutants can share a file.
	combines bool

	// mu guards failsAlone, which is nil until a mutant has failed.
	mu         sync.Mutex
	failsAlone *bool
}

// failsUnmutated is why a function is no seed, and why a failure of its mutant does not count.
const failsUnmutated = "it fails without any mutation; 'mirfuzz check' shows how"

// prepare finds the functions of a file that can be mutated, and returns a refusal if there is none.
func (src *mutated) prepare(ctx context.Context, t *track) error {
	s := t.file
	s.mu.Lock()
	defer s.mu.Unlock()
	if isProgram(s.Case) {
		return src.prepareProgram(ctx, s)
	}
	if !s.prepared {
		seeds, reasons, err := src.screen(ctx, s)
		if err != nil {
			return err
		}
		for i, reason := range reasons {
			if reason != "" {
				s.skipped = append(s.skipped, reason)
				continue
			}
			seed := seeds[i]
			seed.file = reduce.Extract(seed.file, seed.file.Funcs[i])
			seed.file.Funcs[0] = seed.Func()
			seed.combines = reduce.CanCombine(mir.Case{File: seed.file})
			s.seeds = append(s.seeds, seed)
		}
		s.prepared = true
	}
	if len(s.seeds) == 0 {
		return refusal{errors.New(s.skipped[0])}
	}
	return nil
}

// screen returns for each function of a file a seed that still has the whole file, or the reason to skip it.
func (src *mutated) screen(ctx context.Context, s *userFile) (seeds []*seed, reasons []string, err error) {
	seeds, reasons = make([]*seed, len(s.File.Funcs)), make([]string, len(s.File.Funcs))
	for _, l := range src.llcs.trusted() {
		results, err := l.ownResults(ctx, s.Case)
		if err != nil {
			return nil, nil, err
		}
		for i, result := range results {
			reasons[i] = cmp.Or(reasons[i], whyUnfit(result))
		}
	}
	if !slices.Contains(reasons, "") {
		return seeds, reasons, nil
	}
	l := src.llcs.newest()
	c, mutators, unfit, err := triage.Mutators(ctx, &l.Checker, s.Case, src.without)
	if err != nil {
		return nil, nil, err
	}
	var virtual []int
	for i, m := range mutators {
		if reasons[i] != "" {
			continue
		}
		switch {
		case unfit[i] != nil:
			reasons[i] = unfit[i].Error()
		case m.Form()&s.form == 0:
			reasons[i] = "it has another form"
		default:
			seeds[i] = &seed{Mutator: m, file: c.File}
			if m.Form() == target.Virtual {
				virtual = append(virtual, i)
			}
		}
	}
	// Its mutants will have to pass this check.
	outcomes, err := l.batch(ctx, mir.Case{File: backend.Subset(c.File, virtual), Args: intervalArgs(c.Args)})
	for k, o := range outcomes {
		if o.Failure == nil {
			continue
		}
		one := mir.Case{File: backend.Subset(c.File, virtual[k:k+1]), Args: c.Args}
		if rejection, err := l.verifyIntervals(ctx, one); err != nil {
			return nil, nil, err
		} else if rejection != nil {
			reasons[virtual[k]] = "the verifier rejects its live intervals"
		}
	}
	return seeds, reasons, err
}

// ownResults judges the user's functions as they stand. A failure that the passes have on any function at
// all is left out: it is no fault of this one, and its mutants are to show it as a finding.
func (l *llc) ownResults(ctx context.Context, c mir.Case) ([]check.Result, error) {
	results, err := l.Case(ctx, c)
	always := map[string]bool{}
	for i, result := range results {
		if result.Failure == nil {
			continue
		}
		family := result.Failure.Family
		if _, asked := always[family]; !asked {
			if always[family], err = l.failsOnAnyFunction(ctx, c, result.Failure); err != nil {
				return nil, err
			}
		}
		if always[family] {
			results[i] = check.Result{Verdict: verdict.Inconclusive}
		}
	}
	return results, err
}

// whyUnfit returns why a function with this result is not to be mutated, or "".
func whyUnfit(result check.Result) string {
	switch {
	case result.Failure.Refused():
		return lit.Refusal(result.Failure).Reason
	case result.Verdict.Failed():
		return failsUnmutated
	case result.Verdict == verdict.Invalid:
		return "llc rejects it as invalid"
	case result.Discarded:
		return "it runs out of registers"
	}
	return ""
}

func (l *llc) batch(ctx context.Context, c mir.Case) ([]backend.Outcome, error) {
	c, err := l.LLC.Translate(ctx, c)
	if err != nil {
		return nil, err
	}
	return l.LLC.Batch(ctx, c, l.Limits)
}

// failsAlone reports whether a seed fails as it stands, now that it is without the rest of its file.
func (src *mutated) failsAlone(ctx context.Context, s *seed, args []string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failsAlone == nil {
		fails := false
		for _, l := range src.llcs.trusted() {
			results, err := l.ownResults(ctx, mir.Case{File: s.file, Args: args})
			if err != nil {
				return false, err
			}
			fails = fails || results[0].Verdict.Failed()
		}
		s.failsAlone = &fails
	}
	return *s.failsAlone, nil
}
