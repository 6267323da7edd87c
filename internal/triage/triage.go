package triage

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// Options say how to reduce. Only LLC is needed.
type Options struct {
	LLC *backend.LLC
	// Fixed is an llc without the bug. It must survive each candidate from the first that it can
	// read, and the result is a regression test with CHECK lines from its output.
	Fixed *backend.LLC
	// Base is the llc that a patch was made from. It must pass every candidate. It is not used with Fixed.
	Base *backend.LLC
	// Others lists other releases, oldest first. One that passes the input must pass the result too,
	// which tells apart two bugs that fail alike. Leave it nil for a result that is the same on every
	// host. It is not used with Fixed.
	Others func(context.Context) []*backend.LLC
	Limits backend.Limits
	// Match must match what llc prints or, for wrong code, the reason.
	Match *regexp.Regexp
	Jobs  int
	// Repeats is how many more times to run the input, to see that it fails every time.
	Repeats int
	// Improved is called with the input once it is known to fail, and with each smaller case.
	Improved func(Result)
	// Judged, if not nil, counts the candidates.
	Judged *atomic.Int64
}

// A Result is a case and how it fails.
type Result struct {
	Case mir.Case
	Kind verdict.Kind
	// Pass, Title, Signature and Reason are those of a check.Result.
	Pass, Title, Signature, Reason string
	// Family is what other builds agree on if they fail in the same way.
	Family string
	// Text is the finished file, with its RUN line.
	Text []byte
	// Notes are what the user should know of the result.
	Notes []string
}

// Instrs counts the instructions of the result.
func (r Result) Instrs() int {
	if isModule(r.Case.File) {
		return countInstrs(r.Case.File.IR)
	}
	return r.Case.File.NumInstrs()
}

// An InputError says that the input is not one that can be reduced.
type InputError struct {
	// Kind is OK if llc does not fail, Invalid if it rejects the input, and Inconclusive if it
	// fails only sometimes, or in a way that does not count.
	Kind verdict.Kind
	Msg  string
	// Stderr is what llc printed.
	Stderr string
}

func (e *InputError) Error() string { return e.Msg }

// grace is how long the last checks may take once the context has ended.
const grace = 5 * time.Second

// Reduce shrinks a case on which llc fails. An input that does not fail gives an *InputError.
//
// When ctx ends, it returns the best so far and no error, or ctx's error if it has not yet seen the
// input fail. If llc can no longer be run, it returns the best so far along with the error.
func Reduce(ctx context.Context, opts Options, c mir.Case) (Result, error) {
	s := &reduction{Options: opts}
	c, err := s.LLC.Translate(ctx, c)
	if err != nil {
		return Result{}, err
	}
	if err := s.learn(ctx, c); err != nil {
		return Result{}, err
	}
	return s.reduce(ctx, true)
}

// ReduceCase is [Reduce] for a case of MIR, and [ReduceModule] for one of IR.
func ReduceCase(ctx context.Context, opts Options, c mir.Case) (Result, error) {
	if isModule(c.File) {
		return ReduceModule(ctx, opts, c.File.IR, c.Args)
	}
	return Reduce(ctx, opts, c)
}

// A reduction is the state of one call of Reduce.
type reduction struct {
	Options
	// want is how the input fails. best is the smallest case that has failed so in a process of its
	// own, and seen is that failure.
	want check.Result
	best mir.Case
	seen check.Result
	// byFamily says that the place of the crash changes from run to run, so that it is not compared.
	byFamily bool
	// repeated says that the input has been run Repeats more times.
	repeated bool
	// limits are those for candidates.
	limits    backend.Limits
	intervals intervalCheck

	// pending are the cases accepted since best, which have failed only in a batch.
	pending []mir.Case
	// checkEach says to run each accepted case alone at once, and unbatched to use no batches at all.
	checkEach, unbatched bool
	// renarrow says that an earlier pass had to stay in the command because it made wrong code. It
	// may no longer do so on the reduced file.
	renarrow bool
	// references are the builds that must pass every case that is accepted.
	references []*reference
	notes      []string
}

func (s *reduction) reduce(ctx context.Context, narrow bool) (Result, error) {
	s.publish(s.best)
	err := s.readBack(ctx)
	if err == nil {
		err = s.search(ctx, narrow)
	}
	if err == nil && !s.repeated {
		err = s.repeat(ctx, s.best, s.Repeats)
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		latest := s.latest()
		if _, err = s.confirmPending(ctx); ctx.Err() != nil {
			s.best, err = latest, nil
			s.note("the result failed among other candidates, and there was no time to run it alone")
		}
	}
	result := s.result(s.best)
	if err == nil && s.Fixed != nil && ctx.Err() == nil {
		err = s.writeChecks(ctx, &result)
	} else if s.Fixed != nil {
		s.note("the reduction did not finish, so the result has no CHECK lines from the fixed llc")
	}
	result.Notes = s.notes
	return result, err
}

// search narrows the command if asked to, shrinks the file, and starts again with a stricter judge if
// the result turns out to have another cause than the input.
func (s *reduction) search(ctx context.Context, narrow bool) error {
	if narrow {
		if err := s.narrow(ctx); err != nil {
			return err
		}
	}
	input, seen, limits := s.best, s.seen, s.limits
	restart := func() {
		s.best, s.seen, s.intervals = input, seen, intervalCheck{input: input}
		s.publish(input)
	}
	for {
		if err := s.shrink(ctx); err != nil {
			return err
		}
		if s.renarrow {
			if err := s.narrow(ctx); err != nil {
				return err
			}
			if err := s.shrink(ctx); err != nil {
				return err
			}
		}
		// Candidates for a hang had a short time limit. If the result is only slow, give them the full one.
		if s.want.Verdict == verdict.Hang && limits != s.Limits {
			s.limits = s.Limits
			if hangs, err := s.tryCommand(ctx, s.best); err != nil {
				return err
			} else if !hangs {
				limits = s.Limits
				restart()
				continue
			}
			s.limits = limits
		}
		other, err := s.findDisagreeing(ctx, input)
		if other == nil || err != nil {
			return err
		}
		s.note("%v passes the input but failed a smaller case, which may be another bug; the result passes on it", other.llc)
		s.references = append(s.references, other)
		restart()
	}
}

// shrink reduces the file and then the flags.
func (s *reduction) shrink(ctx context.Context) error {
	if isModule(s.best.File) {
		return s.shrinkModule(ctx)
	}
	for {
		opts := s.reduceOptions(s.judge, s.accept)
		opts.Batches = func(c mir.Case) bool { return !s.unbatched && reduce.CanCombine(c) }
		if _, err := reduce.Reduce(ctx, s.best, opts); err != nil {
			return err
		}
		// The tidy form nearly always fails as well, and then one check serves for all.
		if ok, err := s.tryTidied(ctx, s.latest()); ok || err != nil {
			return err
		}
		if confirmed, err := s.confirmPending(ctx); err != nil {
			return err
		} else if confirmed {
			_, err := s.dropFlags(ctx, s.best)
			return err
		}
		s.checkEach = true
	}
}

func (s *reduction) reduceOptions(judge reduce.Judge, accept func(context.Context, mir.Case) (bool, error)) reduce.Options {
	return reduce.Options{
		Judge: judge, Accept: accept, Jobs: s.Jobs, Func: s.seen.Name, Message: failureText(s.seen), Target: backend.TargetOf(s.best),
		OptionValue: func(args []string, name string) string { return backend.ParseCommand(args).Value(name) },
	}
}

func (s *reduction) latest() mir.Case {
	if len(s.pending) > 0 {
		return s.pending[len(s.pending)-1]
	}
	return s.best
}

// tryTidied adopts the tidy form of c, with as few flags as will do, if it fails as the input does.
func (s *reduction) tryTidied(ctx context.Context, c mir.Case) (bool, error) {
	c = mir.Case{File: c.File.Clone(), Args: c.Args}
	c.File.DropComments()
	mir.DropDefaults(c.File, target.IsInfoDefault)
	c.File.Respell()
	for _, f := range c.File.Funcs {
		tidyAsm(f)
	}
	exact, reordered := mir.Case{File: c.File.Clone(), Args: c.Args}, false
	for i, f := range c.File.Funcs {
		reordered = omitSuccessors(f, true) || reordered
		omitSuccessors(exact.File.Funcs[i], false)
	}
	c, err := s.LLC.Translate(ctx, c)
	if err != nil {
		return false, err
	}
	if ok, err := s.hasValidIntervals(ctx, c); !ok {
		return false, err
	}
	ok, err := s.dropFlags(ctx, c)
	if !ok && err == nil && reordered {
		if ok, err = s.try(ctx, exact); ok {
			_, err = s.dropFlags(ctx, s.best)
		}
	}
	return ok, err
}

// tidyAsm numbers the observers in order, as in "; use 1", and drops the comments that llc puts on
// operands, but for those that name a class.
func tidyAsm(f *mir.Func) {
	n := 0
	for in := range f.Instrs {
		if in.Opcode != "INLINEASM" || len(in.Ops) == 0 {
			continue
		}
		if words := strings.Fields(in.Ops[0].Text); len(words) == 3 && words[0] == `&";` && strings.Trim(words[2], "0123456789") == `"` {
			n++
			in.Ops[0].Text = fmt.Sprintf(`&"; %s %d"`, words[1], n)
		}
		for k := range in.Ops {
			if o := &in.Ops[k]; !strings.Contains(o.Comment, ":") || strings.Contains(o.Comment, "tiedto") {
				o.Comment = ""
			}
		}
	}
}

// omitSuccessors removes the successors lines that llc would infer, if anyOrder is set even in
// another order. It reports whether that happened.
func omitSuccessors(f *mir.Func, anyOrder bool) (reordered bool) {
	bare := f.Clone()
	for _, b := range bare.Blocks {
		b.Succs, b.ListsSuccs = nil, false
	}
	listed, inferred := mir.NewGraph(f, target.IsBarrier), mir.NewGraph(bare, target.IsBarrier)
	for i, b := range f.Blocks {
		same := slices.Equal(listed.Succs[i], inferred.Succs[i])
		slices.Sort(listed.Succs[i])
		slices.Sort(inferred.Succs[i])
		if (same || anyOrder && slices.Equal(listed.Succs[i], inferred.Succs[i])) && (len(b.Succs) == 0 || b.Succs[0].Prob == "") {
			b.Succs, b.ListsSuccs, reordered = nil, false, reordered || !same
		}
	}
	return reordered
}

// maxPending bounds, in instructions, the cases that wait for their check.
const maxPending = 20_000

// accept is reduce.Options.Accept. It puts off the costly checks if it may.
func (s *reduction) accept(ctx context.Context, c mir.Case) (bool, error) {
	if s.checkEach {
		return s.try(ctx, c)
	}
	if ok, err := s.referencesPass(ctx, c); !ok {
		return false, err
	}
	s.pending = append(s.pending, c)
	for size := 0; len(s.pending) > 1; s.pending, size = s.pending[1:], 0 {
		for _, p := range s.pending {
			size += p.File.NumInstrs()
		}
		if size <= maxPending {
			break
		}
		s.pending[0] = mir.Case{}
	}
	s.publish(c)
	return true, nil
}

// try makes c the best case if it fails alone as the input does, its live intervals are valid, and
// the references pass it.
func (s *reduction) try(ctx context.Context, c mir.Case) (bool, error) {
	c, err := s.LLC.Translate(ctx, c)
	if err != nil {
		return false, err
	}
	r, err := s.observe(ctx, c, !byOracle(s.want))
	if err != nil || !s.same(r) {
		return false, err
	}
	if ok, err := s.hasValidIntervals(ctx, c); !ok {
		return false, err
	}
	return s.adopt(ctx, c, r)
}

// tryCommand is try without the check of live intervals.
func (s *reduction) tryCommand(ctx context.Context, c mir.Case) (bool, error) {
	r, err := s.observe(ctx, c, !byOracle(s.want))
	if err != nil || !s.same(r) {
		return false, err
	}
	return s.adopt(ctx, c, r)
}

// adopt makes a case that has failed as in r the best, if the references pass it.
func (s *reduction) adopt(ctx context.Context, c mir.Case, r check.Result) (bool, error) {
	if ok, err := s.referencesPass(ctx, c); !ok {
		return false, err
	}
	s.best, s.seen, s.pending = c, r, nil
	s.publish(c)
	return true, nil
}

// confirmPending finds the last pending case that try accepts, and reports whether that is the last of all.
func (s *reduction) confirmPending(ctx context.Context) (all bool, err error) {
	pending := s.pending
	if len(pending) == 0 {
		return true, nil
	}
	last := pending[len(pending)-1]
	if ok, err := s.try(ctx, last); ok || err != nil {
		return ok, err
	}
	if valid, err := s.hasValidIntervals(ctx, last); err != nil {
		return false, err
	} else if valid {
		s.unbatched = true
	}
	sort.Search(len(pending)-1, func(i int) bool {
		ok := false
		if err == nil {
			ok, err = s.try(ctx, pending[i])
		}
		return !ok
	})
	s.pending = nil
	s.publish(s.best)
	if err != nil {
		return false, err
	}
	return false, s.repeat(ctx, s.best, s.Repeats)
}

func (s *reduction) publish(c mir.Case) {
	if s.Improved != nil {
		s.Improved(s.result(c))
	}
}

func (s *reduction) result(c mir.Case) Result {
	c = mir.Case{File: c.File.Clone(), Args: c.Args}
	if isModule(c.File) {
		c.File.IR = withoutComments(c.File.IR)
	} else {
		c.File.DropComments()
		c.File.Respell()
	}
	r := s.seen
	return Result{Case: c, Kind: r.Verdict, Pass: r.Pass, Title: r.Title, Signature: r.Signature, Reason: r.Reason, Family: Family(r), Text: Render(c, r)}
}

func (s *reduction) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}
