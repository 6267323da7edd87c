package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A Result is the oracle's answer for one function.
type Result struct {
	// Verdict is OK, Miscompile or Inconclusive.
	Verdict verdict.Kind
	Reason  string
	// Compared says that at least one defined value was compared.
	Compared bool
	Mismatch *Mismatch
	// Abstracted says why interpreting gave no answer, if the verdict is that on the abstractions.
	Abstracted string
}

// How many runs a function gets at least. One that compares values needs special ones: a few show
// an operand that was mixed up, and it takes many to tell two computations apart.
// More runs follow until each edge has been taken, up to maxRuns.
const (
	minRuns     = 2
	operandRuns = 6
	compareRuns = 20
	maxRuns     = 24
)

// stepLimit is how long the input may run. The output gets several times what the input took.
func stepLimit(code *target.Code) int { return 2000 + 100*code.Func.NumInstrs() }

// Compare reports whether after refines before.
func Compare(before, after *target.Code, opts Options) Result {
	r := compare(before, after, opts)
	if m := r.Mismatch; m != nil {
		m.FlagOnly = compare(before, withoutLiveness(after), opts).Verdict == verdict.OK
		if m.FlagOnly && m.Damage == WrongValue { // it came through an address that the flag has ended
			m.Damage, m.Got = LostValue, "undef"
		}
		r.Reason = m.Error()
	}
	return r
}

// withoutLiveness returns code with no killed or dead flag.
func withoutLiveness(code *target.Code) *target.Code {
	f := code.Func.Clone()
	for in := range f.Instrs {
		for k := range in.Ops {
			in.Ops[k].Flags &^= mir.Killed | mir.Dead
		}
	}
	return code.Target.Resolve(f)
}

// compare interprets both sides, and takes their abstractions if that gives no full answer.
func compare(before, after *target.Code, opts Options) Result {
	c := comparisons.Get().(*comparison)
	defer comparisons.Put(c)
	var first Result
	if err := c.load(before, after, nil, nil, opts); err != nil {
		first = inconclusive(err)
	} else if first = c.interpret(); first.Verdict == verdict.Miscompile || first.Verdict == verdict.OK && !c.missedEdges() {
		return first
	}
	r := compareAbstractions(before, after, opts)
	if first.Verdict == verdict.OK && r.Verdict != verdict.Miscompile {
		return first
	}
	r.Abstracted = cmp.Or(first.Reason, "no input takes one of the edges")
	return r
}

// missedEdges reports whether a walk should look at edges that no run took. Passes that only move
// must be right there too. Where numbered asm feeds the branches, such an edge is rare and is left.
func (c *comparison) missedEdges() bool {
	return c.opts.passes != rewriting && !c.in.numbered && slices.Contains(c.in.taken, false)
}

// load compiles both sides. Their abstractions are nil if they are to be interpreted.
func (c *comparison) load(before, after *target.Code, a, b *abstraction, opts Options) error {
	in, out := &c.programs[0], &c.programs[1]
	if err := in.compile(before, a, nil, opts); err != nil {
		return err
	}
	if err := out.compile(after, b, in, opts); err != nil {
		return fmt.Errorf("in the output, %w", err)
	}
	c.opts, c.compared, c.byTail = opts, false, false
	c.in.load(in)
	c.out.load(out)
	return nil
}

func (c *comparison) interpret() Result {
	in, out, before := c.in.program, c.out.program, c.in.code
	least := minRuns
	if in.compares || out.compares {
		if least = compareRuns; in.digest == out.digest {
			least = operandRuns
		}
	}
	special := least > minRuns && !promisesNoAlias(before)
	var doubt error
	for run := 0; run < least || run < maxRuns && len(in.blocks) > 1 && (run < 2*minRuns || slices.Contains(c.in.taken, false)); run++ {
		err := c.run(worldOf(run, special, before), run < max(least, 2*minRuns))
		if m, ok := errors.AsType[*Mismatch](err); ok {
			m.Run = run
			return c.verdict(m)
		}
		if doubt == nil {
			doubt = err
		}
		if errors.Is(err, errStepLimit) && run >= minRuns {
			break
		}
	}
	return c.verdict(doubt)
}

// verdict returns the result of runs that ended in a mismatch, a doubt or nil.
func (c *comparison) verdict(err error) Result {
	switch m, differs := errors.AsType[*Mismatch](err); {
	case differs && c.overwritesSpare():
		return Result{Verdict: verdict.Inconclusive, Reason: "the input reads a register that llc may have reserved for itself", Compared: true}
	case differs:
		return Result{Verdict: verdict.Miscompile, Reason: m.Error(), Compared: true, Mismatch: m}
	case err != nil:
		return Result{Verdict: verdict.Inconclusive, Reason: err.Error(), Compared: c.compared}
	case !c.compared:
		return Result{Verdict: verdict.Inconclusive, Reason: "no defined value is observed"}
	}
	return Result{Verdict: verdict.OK, Compared: true}
}

// A comparison records the input's trace, and then runs the output against it.
type comparison struct {
	opts     Options
	programs [2]program
	in, out  machine
	events   []event
	trace    target.Value // what the events read, end to end
	next     int          // the event that the output must produce next
	compared bool
	byTail   bool // nothing else was compared, so the last writes of physical registers are

	// These are for abstractions.
	walk     walk
	floating map[stretch]*floatingEvents
	lost     map[uint64]bool // the shapes that the output has fewer of, with nothing in their place
}

// comparisons keeps the storage of those that have ended.
var comparisons = sync.Pool{New: func() any { return newComparison() }}

func newComparison() *comparison {
	c := &comparison{floating: map[stretch]*floatingEvents{}}
	c.in.observe, c.out.observe, c.in.walk, c.out.walk = c.record, c.match, &c.walk, &c.walk
	return c
}

// run compares one run, if it is wanted or the input takes a new edge in it. Its error is a
// *Mismatch, or the reason for which it proves nothing.
func (c *comparison) run(w world, wanted bool) error {
	c.events, c.trace, c.next = c.events[:0], c.trace.Slice(0, 0), 0
	taken := c.in.edgesTaken()
	c.in.reset(w, c.in.program)
	c.in.fedPoison = false
	inErr := c.in.run(stepLimit(c.in.code))
	if inErr == nil && !wanted && c.in.edgesTaken() == taken {
		return nil
	}
	c.out.reset(w, c.in.program)
	c.out.trusting = c.in.fedPoison && c.in.relaxed && c.opts.passes == rewriting
	outErr := c.out.run(8*c.in.steps + stepLimit(c.out.code))
	if _, ok := errors.AsType[*Mismatch](outErr); ok {
		return outErr
	}
	switch {
	case inErr != nil:
		return inErr
	case outErr != nil:
		return fmt.Errorf("in the output, %w", outErr)
	}
	if m := c.matchExit(); m != nil {
		return m
	}
	return nil
}
