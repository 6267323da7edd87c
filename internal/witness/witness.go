package witness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// Options bound a search.
type Options struct {
	// Search is the wall time for finding a witness, and Reduce that for making it small. With no time to reduce, it stays as it is.
	Search, Reduce time.Duration
	// Functions, unless it is 0, is the most liftings to try.
	Functions int
}

// A Witness is IR, llc's arguments, and how llc fails on them.
type Witness struct {
	Case    mir.Case
	Failure check.Result
}

// A Result is what a search came to.
type Result struct {
	// Test is the verdict on the MIR test. If that is no failure, there was no search.
	Test check.Result
	// Witness is set if one was found, and Text is its file, which starts with the RUN line.
	Witness
	Text []byte
	// Tried says what was tried, a line each, and Notes what the user should know of the witness.
	Tried, Notes []string
	// Others has one example of each other failure that came up.
	Others []Witness
}

// Found reports whether there is a witness.
func (r Result) Found() bool { return r.Text != nil }

// The first release whose IR has opaque pointers, and the most instructions that are worth lifting.
const oldestRelease, maxInstrs = 15, 2000

// Find looks for a witness of the first failure in a case of MIR. To find none is no error.
func Find(ctx context.Context, ck *check.Checker, c mir.Case, opts Options) (r Result, err error) {
	if c, err = ck.LLC.Translate(ctx, c); err != nil {
		return r, err
	}
	if r.Test, err = ck.Blame(ctx, c); err != nil || !r.Test.Verdict.Failed() {
		return r, err
	}
	origin, err := triage.Origin(ctx, ck, c, r.Test)
	if err != nil {
		return r, err
	}
	s := &search{ck: ck, wanted: []check.Result{r.Test, origin}, others: map[string]Witness{}}
	t, f := backend.TargetOf(c), c.File.Func(r.Test.Name)
	if f == nil && len(c.File.Funcs) == 1 {
		f = c.File.Funcs[0]
	}
	switch {
	case t == nil:
		r.Tried = []string{"nothing: there are no tables for its target"}
	case ck.LLC.Major < oldestRelease:
		r.Tried = []string{fmt.Sprintf("nothing: lifted IR needs llc %d or later", oldestRelease)}
	case f == nil || len(f.Blocks) == 0 || f.NumInstrs() > maxInstrs:
		r.Tried = []string{fmt.Sprintf("nothing: it takes one function of up to %d instructions, so reduce the test first", maxInstrs)}
	default:
		s.subject = newSubject(t.ForRelease(ck.LLC.Major), c, f)
		limited, cancel := context.WithTimeout(ctx, opts.Search)
		defer cancel()
		if err := s.run(limited, backend.CommandOf(c), opts.Functions); ctx.Err() != nil || err != nil && limited.Err() == nil {
			return r, cmp.Or(ctx.Err(), err)
		}
		r.Tried = s.tried()
	}
	for _, family := range slices.Sorted(maps.Keys(s.others)) {
		r.Others = append(r.Others, s.others[family])
	}
	if s.found != nil {
		err = r.finish(ctx, ck, *s.found, opts.Reduce)
	}
	return r, err
}

// finish gives the result a witness, as small as there is time to make it.
func (r *Result) finish(ctx context.Context, ck *check.Checker, w Witness, limit time.Duration) error {
	r.Witness, r.Text = w, triage.Render(w.Case, w.Failure)
	if limit == 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reduced, err := triage.ReduceModule(limited, triage.Options{LLC: ck.LLC, Limits: ck.Limits, Jobs: 1}, w.Case.File.IR, w.Case.Args)
	if reduced.Text != nil {
		r.Case, r.Text, r.Failure.Reason, r.Notes = reduced.Case, reduced.Text, reduced.Reason, reduced.Notes
	}
	if _, refused := errors.AsType[*triage.InputError](err); refused || limited.Err() != nil {
		r.Notes = append(r.Notes, "the witness is not fully reduced: "+whyUnfinished(limited, err))
		return nil
	}
	return err
}

// A search compiles liftings of one subject until one fails as is wanted.
type search struct {
	*subject
	ck *check.Checker
	// wanted has the test's failure, and the same with the pass that is its cause.
	wanted    []check.Result
	pipelines []pipeline
	// lifted counts the functions that every pipeline has had, and refused the times that llc did not take one.
	lifted, refused int
	found           *Witness
	others          map[string]Witness
}

// firstBatch is small since a test that IR reaches is mostly reached at once.
const firstBatch, laterBatch = 16, 48

func (s *search) run(ctx context.Context, command backend.Command, most int) (err error) {
	targetArgs := s.targetArgs(command)
	if err := cmp.Or(s.learnBanks(ctx, s.ck, targetArgs), s.choosePipelines(ctx, command)); err != nil || len(s.pipelines) == 0 {
		return err
	}
	if err := s.learnSelections(ctx, s.ck, targetArgs); err != nil {
		return err
	}
	for size := firstBatch; most == 0 || s.lifted < most; size = laterBatch {
		if most > 0 {
			size = min(size, most-s.lifted)
		}
		funcs := make([]ir.Func, size)
		for i := range funcs {
			funcs[i] = s.lift(s.lifted + i)
		}
		slices.SortStableFunc(funcs, betterFirst)
		for _, p := range s.pipelines {
			if err := s.try(ctx, funcs, p); err != nil || s.found != nil {
				return err
			}
		}
		s.lifted += size
	}
	return nil
}

// betterFirst puts short functions first, and before all those without inline asm: reviewers prefer them, and a run shows what they compute.
func betterFirst(a, b ir.Func) int {
	asm := func(f ir.Func) int { return min(1, strings.Count(f.Text, " asm ")) }
	return cmp.Or(asm(a)-asm(b), len(a.Text)-len(b.Text))
}

// try compiles a batch, and judges alone each function that may fail as is wanted.
func (s *search) try(ctx context.Context, funcs []ir.Func, p pipeline) error {
	if s.wanted[0].Failure != nil {
		return s.tryFailures(ctx, funcs, p)
	}
	// The verifier would stop at the flags that often come with wrong code.
	args := backend.ParseCommand(p.args).Without("verify-machineinstrs", "verify-coalescing", "verify-regalloc").Args()
	results, err := s.ck.Programs(ctx, funcs, args)
	// To name the pass takes many compilations, so functions that meet one other bug must not take all the time.
	tries := 3
	for i := 0; i < len(results) && err == nil && s.found == nil; i++ {
		if r := results[i]; r.Failure != nil {
			s.note(funcs[i], args, r)
		} else if r.Verdict.Failed() && tries > 0 {
			tries--
			err = s.confirm(ctx, funcs[i], args)
		}
	}
	return err
}

// tryFailures is try for a failure of llc's own, which needs no oracle.
func (s *search) tryFailures(ctx context.Context, funcs []ir.Func, p pipeline) error {
	for len(funcs) > 0 && s.found == nil {
		run, err := s.ck.LLC.RunText(ctx, []byte(ir.Module(funcs...)), backend.IR, p.quick, s.ck.Limits)
		if err != nil || run.Failure == nil {
			return err
		}
		f := run.Failure
		i := max(slices.IndexFunc(funcs, func(fn ir.Func) bool { return fn.Name == f.Func }), -min(len(funcs)-1, 1))
		if i < 0 {
			half := len(funcs) / 2
			if err := s.tryFailures(ctx, funcs[:half], p); err != nil {
				return err
			}
			funcs = funcs[half:]
			continue
		}
		if r := (check.Result{Verdict: f.Kind, Pass: f.Pass, Title: f.Title, Reason: f.Title, Signature: f.Signature, Failure: f}); !s.isWanted(r) {
			s.note(funcs[i], p.args, r)
		} else if err := s.confirm(ctx, funcs[i], p.args); err != nil {
			return err
		}
		funcs = funcs[i+1:]
	}
	return nil
}

// confirm judges a function alone, through the whole pipeline.
func (s *search) confirm(ctx context.Context, f ir.Func, args []string) error {
	f.Text, f.Name = strings.Replace(f.Text, "@"+f.Name+"(", "@f(", 1), "f"
	c := mir.Case{File: &mir.File{IR: ir.Module(f)}, Args: args}
	results, err := s.ck.Program(ctx, c, check.ProgramOptions{})
	for _, r := range results {
		if s.isWanted(r) {
			s.found = &Witness{c, r}
		} else {
			s.note(f, args, r)
		}
	}
	return err
}

// note keeps a result that is not the wanted one.
func (s *search) note(f ir.Func, args []string, r check.Result) {
	family := triage.Family(r)
	if _, known := s.others[family]; r.Verdict.Failed() && !known {
		s.others[family] = Witness{mir.Case{File: &mir.File{IR: ir.Module(f)}, Args: args}, r}
	} else if r.Verdict == verdict.Invalid {
		s.refused++
	}
}

// isWanted reports whether r is the test's failure, in the same pass.
func (s *search) isWanted(r check.Result) bool {
	return slices.ContainsFunc(s.wanted, func(want check.Result) bool {
		switch {
		case r.Verdict != want.Verdict || !samePass(r.Pass, want.Pass):
			return false
		case r.Failure != nil && want.Failure != nil:
			return strings.Replace(r.Signature, backend.CommonName(r.Pass), "", 1) == strings.Replace(want.Signature, backend.CommonName(want.Failure.Pass), "", 1)
		}
		// One bug gives a wrong value in one function, and an undefined one in the next.
		return r.Verdict == verdict.Miscompile || r.Title == want.Title
	})
}

// samePass takes the form of a pass that runs at -O0 for the pass itself.
func samePass(a, b string) bool {
	plain := func(pass string) string { return strings.Replace(backend.CommonName(pass), "-O0-", "-", 1) }
	return plain(a) == plain(b)
}

func (s *search) tried() []string {
	if len(s.pipelines) == 0 {
		return []string{"nothing: no pipeline of llc's own was found to run " + s.wanted[0].Pass}
	}
	var names, unknown []string
	for _, v := range variations {
		names = append(names, v.name)
	}
	lines := []string{fmt.Sprintf("%d liftings, with these variations: %s", s.lifted, strings.Join(names, "; "))}
	for _, p := range s.pipelines {
		lines = append(lines, "llc "+backend.Quote(p.args...))
	}
	for in := range s.code.Func.Instrs {
		hasSource := slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsUse() && !o.Has(mir.Implicit) })
		if s.isReal(in) && hasSource && len(s.selections[in.Opcode]) == 0 && !slices.Contains(unknown, in.Opcode) {
			unknown = append(unknown, in.Opcode)
		}
	}
	if len(unknown) > 0 {
		lines = append(lines, "other operations in place of these, for which no IR was found: "+strings.Join(unknown, ", "))
	}
	if s.refused > 0 {
		lines = append(lines, fmt.Sprintf("llc refused a lifting %d times", s.refused))
	}
	return lines
}

func whyUnfinished(limited context.Context, err error) string {
	if limited.Err() != nil {
		return "the time ran out"
	}
	return err.Error()
}
