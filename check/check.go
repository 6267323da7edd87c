package check

import (
	"context"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/verdict"
)

// A Checker judges cases on one llc. It is safe for concurrent use.
type Checker struct {
	LLC    *backend.LLC
	Limits backend.Limits
}

// A Result is the verdict on one function.
type Result struct {
	Name    string
	Verdict verdict.Kind
	// Reason says in a line what is wrong, or why there is no answer. It is "" for OK.
	Reason string
	// Pass is the pass at fault, if that is known. For a miscompile or a lint in a pipeline of
	// several passes it takes Blame to know.
	Pass string
	// Title and Signature are set for a failure. That of a miscompile or a lint says what kind of
	// damage was done, and names the pass only after Blame.
	Title, Signature string
	// Discarded says that llc ran out of registers, and Compared that a defined value was compared.
	Discarded, Compared bool
	// Uninterpreted says why the oracle had to take an instruction as uninterpreted, if it did.
	Uninterpreted string
	// Proved says that OK holds for all paths. Otherwise it was tested, on inputs that reached Reached of the Blocks.
	Proved          bool
	Blocks, Reached int
	// Range says where the verdict on a function of IR starts and ends.
	Range Range
	// Unchecked are the passes that changed a function of IR, and were not judged.
	Unchecked []string
	// Culprit is the instruction of Pass's output that is at fault, and Source the place in the
	// source that it or the observer comes from, such as "a.c:12:3". Each is set if it is known.
	Culprit *mir.Instr
	Source  string
	// Output is the function after the passes, if llc got that far.
	Output *mir.Func
	// Mismatch is set for a miscompile, and Failure if llc failed.
	Mismatch *oracle.Mismatch
	Failure  *backend.Failure
	// Batch is set if llc fails on the function only among others. It holds their indexes in the case.
	Batch []int
}

// Case runs the case, in the dialect of the checker's llc, and judges each of its functions.
func (ck *Checker) Case(ctx context.Context, c mir.Case) ([]Result, error) {
	return ck.Sift(ctx, c, nil)
}

// Sift is Case for large batches, where most outputs are not worth their memory. It shows the output
// of each function that did not fail to look, and leaves it out of the result.
func (ck *Checker) Sift(ctx context.Context, c mir.Case, look func(i int, output *mir.Func)) ([]Result, error) {
	return ck.judge(ctx, c, look, nil)
}

// Until is Case for a caller that wants the first function with some wrong code. It stops comparing once found
// says yes, and the results end there. What takes a second run of llc to show is not put to found.
func (ck *Checker) Until(ctx context.Context, c mir.Case, found func(Result) bool) ([]Result, error) {
	return ck.judge(ctx, c, nil, found)
}

func (ck *Checker) judge(ctx context.Context, c mir.Case, look func(i int, output *mir.Func), found func(Result) bool) ([]Result, error) {
	c, err := ck.LLC.Translate(ctx, c)
	if err != nil {
		return nil, err
	}
	t, opts := ck.targetOf(c), OptionsFor(c)
	results := make([]Result, len(c.File.Funcs))
	withDebug := map[int]*mir.Func{}
	err = ck.LLC.Each(ctx, c, ck.Limits, func(i int, o backend.Outcome) {
		if i >= len(results) {
			return
		}
		f := c.File.Funcs[i]
		if o.Failure != nil {
			results[i] = failed(f.Name(), o)
			return
		}
		results[i] = Compare(t, f, o.Output, opts)
		if found != nil && found(results[i]) {
			results = results[:i+1]
		}
		if o.Output == nil || results[i].Verdict.Failed() {
			return
		}
		if f.HasDebug() {
			withDebug[i] = o.Output
		}
		if look != nil {
			look(i, o.Output)
			results[i].Output = nil
		}
	})
	if err != nil {
		return nil, err
	}
	if err := ck.compareWithoutDebug(ctx, c, withDebug, results); err != nil {
		return nil, err
	}
	return results, ck.blameLonePass(ctx, c, results)
}

// Failed returns the result for a function that llc did not get through.
func Failed(name string, f *backend.Failure) Result { return failed(name, backend.Outcome{Failure: f}) }

func failed(name string, o backend.Outcome) Result {
	r := Result{Name: name, Verdict: o.Failure.Kind, Reason: o.Failure.Title, Pass: o.Failure.Pass, Discarded: o.Failure.Discard, Failure: o.Failure}
	if r.Verdict.Failed() {
		r.Title, r.Signature = o.Failure.Title, o.Failure.Signature
	}
	if o.NeedsBatch {
		r.Batch = o.Batch
	}
	return r
}
