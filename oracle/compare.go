package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// Options say what the passes promise beyond refinement.
type Options struct {
	// ObserveExit says that they delete nothing for being dead, so that each physical register
	// which is defined at an exit is observed there.
	ObserveExit bool
}

// A Result is the oracle's answer for one function.
type Result struct {
	// Verdict is OK, Miscompile or Inconclusive.
	Verdict verdict.Kind
	Reason  string
	// Compared says that at least one defined value was compared.
	Compared bool
	Mismatch *Mismatch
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

func compare(before, after *target.Code, opts Options) Result {
	c := comparisons.Get().(*comparison)
	defer comparisons.Put(c)
	in, out := &c.programs[0], &c.programs[1]
	if err := in.compile(before, nil); err != nil {
		return Result{Verdict: verdict.Inconclusive, Reason: err.Error()}
	}
	if err := out.compile(after, in); err != nil {
		return Result{Verdict: verdict.Inconclusive, Reason: "in the output, " + err.Error()}
	}
	c.opts, c.compared = opts, false
	c.in.load(in)
	c.out.load(out)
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
			return Result{verdict.Miscompile, m.Error(), true, m}
		}
		if doubt == nil {
			doubt = err
		}
		if errors.Is(err, errStepLimit) && run >= minRuns {
			break
		}
	}
	switch {
	case doubt != nil:
		return Result{Verdict: verdict.Inconclusive, Reason: doubt.Error(), Compared: c.compared}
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
}

// comparisons keeps the storage of those that have ended.
var comparisons = sync.Pool{New: func() any {
	c := new(comparison)
	c.in.observe, c.out.observe = c.record, c.match
	return c
}}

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
	if c.opts.ObserveExit {
		if m := c.matchRegisters(); m != nil {
			return m
		}
	}
	if m := c.matchMemory(); m != nil {
		return m
	}
	return nil
}

func (c *comparison) record(obs *observer, values []target.Value) error {
	c.events = append(c.events, event{obs, len(c.trace.Bits)})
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
	off := e.off
	for _, k := range e.reads {
		o := &e.in.Operands[k]
		want := c.trace.Slice(off, o.Loc.Size)
		off += o.Loc.Size
		if !anyDefined(want) {
			continue
		}
		j, ok := -1, o.Kind == mir.Phys
		if obs.in != nil {
			j, ok = counterpart(e.in, obs.in, k)
		}
		var got target.Value
		switch {
		case !ok || j >= 0 && len(values[j].Bits) != o.Loc.Size:
			return fmt.Errorf("the operands of %s do not match the input's", obs.name)
		case j < 0:
			got = c.out.read(o.Loc)
		default:
			got = values[j]
		}
		c.compared = true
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

// matchRegisters compares the registers that the input defines. One that the output poisons or writes
// once more was a temporary of an expansion, which may take any register that nothing reads.
func (c *comparison) matchRegisters() *Mismatch {
	for _, b := range c.in.code.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			for k := range in.Operands {
				o := &in.Operands[k]
				if o.Kind != mir.Phys || !o.IsDef() || o.Loc == nil || o.Role != target.Data {
					continue
				}
				want, got := c.in.read(o.Loc), c.out.read(o.Loc)
				c.compared = c.compared || anyDefined(want) && anyDefined(got)
				if m := differ(want, got, true); m != nil && !c.isTemporary(o.Loc, m.Lane) {
					m.Observer, m.Before, m.Operand, m.Register = "the exit", in.Instr, k, o.Text
					return m
				}
			}
		}
	}
	return nil
}

// isTemporary reports whether more instructions write a lane of loc in the output than in the input.
func (c *comparison) isTemporary(loc *target.Loc, lane int) bool {
	at := []target.Span{{Off: loc.Spans[0].Off + lane*laneSize, Len: 1}}
	writes := func(code *target.Code) (n int) {
		for _, b := range code.Blocks {
			for _, in := range b.Instrs {
				if in.NumDefs > 0 && in.Operands[0].Loc != nil && target.Overlap(in.Operands[0].Loc.Spans, at) {
					n++
				}
			}
		}
		return n
	}
	return len(loc.Spans) == 1 && writes(c.out.code) > writes(c.in.code)
}

func (c *comparison) matchMemory() *Mismatch {
	stored := c.in.mem.stored()
	c.compared = c.compared || len(stored) > 0
	for _, addr := range append(stored, c.out.mem.stored()...) {
		if m := differ(c.in.mem.line(addr).value(), c.out.mem.line(addr).value(), false); m != nil {
			m.Observer, m.Register = "the exit", fmt.Sprintf("memory at %#x", addr)
			return m
		}
	}
	return nil
}

func anyDefined(v target.Value) bool {
	return slices.ContainsFunc(v.Poison, func(p byte) bool { return p != 0xFF })
}
