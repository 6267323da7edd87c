package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirfuzz/internal/mir"
	"mirfuzz/internal/target"
	"mirfuzz/internal/verdict"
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
	if m := r.Mismatch; m != nil && m.Damage == LostValue {
		m.FlagOnly = compare(before, withoutLiveness(after), opts).Verdict == verdict.OK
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
	return c.opts.Passes != Rewriting && !c.in.numbered && slices.Contains(c.in.taken, false)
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
	case differs:
		return Result{Verdict: verdict.Miscompile, Reason: m.Error(), Compared: true, Mismatch: m}
	case err != nil:
		return Result{Verdict: verdict.Inconclusive, Reason: err.Error(), Compared: c.compared}
	case !c.compared:
		return Result{Verdict: verdict.Inconclusive, Reason: "no defined value is observed"}
	}
	return Result{Verdict: verdict.OK, Compared: true}
}

// promisesNoAlias reports whether a memory operand says something of its address that two equal
// pointers could belie.
func promisesNoAlias(code *target.Code) bool {
	for in := range code.Func.Instrs {
		if strings.ContainsAny(in.Mem, "%@!") || strings.Contains(in.Mem, "invariant") {
			return true
		}
	}
	return false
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

// An event is one execution of an observer of the input.
type event struct {
	*observer
	off int // in the trace
}

var errTraceEnded = errors.New("the input's trace ends here")

// run compares one run, if it is wanted or the input takes a new edge in it. Its error is a
// *Mismatch, or the reason for which it proves nothing.
func (c *comparison) run(w world, wanted bool) error {
	c.events, c.trace, c.next = c.events[:0], c.trace.Slice(0, 0), 0
	taken := c.in.edgesTaken()
	c.in.reset(w, c.in.program)
	inErr := c.in.run(stepLimit(c.in.code))
	if inErr == nil && !wanted && c.in.edgesTaken() == taken {
		return nil
	}
	c.out.reset(w, c.in.program)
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

func (c *comparison) record(obs *observer, values []target.Value) error {
	if e := (event{obs, len(c.trace.Bits)}); c.floats(obs) {
		c.recordFloating(e)
	} else {
		c.events = append(c.events, e)
	}
	for _, k := range obs.reads {
		c.trace.Bits = append(c.trace.Bits, values[k].Bits...)
		c.trace.Poison = append(c.trace.Poison, values[k].Poison...)
		poisonPadding(c.trace.Poison[len(c.trace.Poison)-len(values[k].Poison):], obs.in.Operands[k].Bits)
	}
	return nil
}

// poisonPadding marks the bits that round each element of a type, such as s1, up to whole bytes.
func poisonPadding(poison []byte, bits int) {
	if bits%8 == 0 {
		return
	}
	for top := bits / 8; top < len(poison); top += bits/8 + 1 {
		poison[top] |= 0xFF << (bits % 8)
	}
}

// match checks an event of the output against the input's next one.
func (c *comparison) match(obs *observer, values []target.Value) error {
	if c.floats(obs) {
		return c.matchFloating(obs, values)
	}
	if c.next == len(c.events) {
		return errTraceEnded
	}
	e := c.events[c.next]
	c.next++
	if e.key != obs.key {
		if slices.ContainsFunc(c.in.observers, func(o *observer) bool { return o.loose }) {
			return fmt.Errorf("%s comes where the input has %s, and they may have been moved", obs.name, e.name)
		}
		if e.isCall() || obs.isCall() {
			return fmt.Errorf("%s comes where the input has %s, and calls are not followed", obs.name, e.name)
		}
		return &Mismatch{Damage: WrongPath, Observer: e.name, Before: e.instr(), After: obs.instr(), Want: e.name, Got: obs.name}
	}
	return c.matchOperands(e, obs, values)
}

// matchOperands checks what an observer of the output reads against an event of the input.
func (c *comparison) matchOperands(e event, obs *observer, values []target.Value) error {
	off := e.off
	for i, k := range e.reads {
		o := &e.in.Operands[k]
		want := c.trace.Slice(off, o.Loc.Size)
		if off += o.Loc.Size; e.bytes != nil {
			want = want.Slice(0, e.bytes[i])
		}
		if !anyDefined(want) || o.Role == target.Mode && c.in.relaxed {
			continue
		}
		j, ok := -1, o.Kind == mir.Phys
		if e.bytes != nil {
			if ok = len(obs.reads) == len(e.reads); ok {
				j = obs.reads[i]
			}
		} else if obs.in != nil {
			j, ok = counterpart(e.in, obs.in, k)
		}
		var got target.Value
		switch {
		case !ok || j >= 0 && len(values[j].Bits) < len(want.Bits):
			return fmt.Errorf("the operands of %s do not match the input's", obs.name)
		case j < 0:
			got = c.out.read(o.Loc)
		default:
			got = values[j]
		}
		c.compared = c.compared || o.Role < target.Frame
		if m := differ(want, got, false); m != nil {
			if e.vague || private(want.Word().Bits) {
				return fmt.Errorf("%s reads another value, but it may be another instruction or a stack address", obs.name)
			}
			if m.Damage == LostValue && o.Kind == mir.Phys && c.in.code.Target.MayReserve(o.Loc, m.Lane*laneSize) {
				return fmt.Errorf("%s reads a register that llc may have reserved for itself", obs.name)
			}
			m.Observer, m.Before, m.After, m.Operand, m.Register = e.name, e.instr(), obs.instr(), k, register(o)
			return m
		}
	}
	return nil
}

func (obs *observer) isCall() bool { return obs.in != nil && obs.in.Op.Kind == target.Call }

func (obs *observer) instr() *mir.Instr {
	if obs.in == nil {
		return nil
	}
	return obs.in.Instr
}

func register(o *target.Operand) string {
	return mir.Operand{Kind: o.Kind, Text: o.Text, Sub: o.Sub}.String()
}

func anyDefined(v target.Value) bool {
	return slices.ContainsFunc(v.Poison, func(p byte) bool { return p != 0xFF })
}
