package oracle

import (
	"errors"
	"fmt"
	"math"
)

// runInput runs the input, with an input for each thread, and returns how it ended.
func (c *comparison) runInput(inputs []*input, limit int, laps int32) error {
	log, m := &c.log, &c.in
	log.reset(int(m.goals))
	c.mem.reset(inputs[0].seed)
	m.reset(inputs)
	end := m.run(limit, laps)
	// Starting a run costs about as much as these steps.
	c.budget -= m.steps*len(inputs) + 10 + m.size/400
	_, log.undefined = errors.AsType[undefined](end)
	log.complete, log.end = errors.Is(end, errReturned), end
	return end
}

// runOnce is runInput within the usual limits.
func (c *comparison) runOnce(inputs ...*input) error {
	return c.runInput(inputs, c.in.stepLimit(), maxLaps)
}

// trace is runOnce that fills the tracer.
func (c *comparison) trace(inputs []*input) error { return c.traceFinding(inputs, false) }

// traceFully is trace that also finds the promises about aliasing that are broken.
func (c *comparison) traceFully(inputs []*input) error { return c.traceFinding(inputs, true) }

func (c *comparison) traceFinding(inputs []*input, aliases bool) error {
	c.tracer.reset(c.in.size)
	c.in.tracer, c.tracer.findsAliases = &c.tracer, aliases
	defer func() { c.in.tracer = nil }()
	end := c.runOnce(inputs...)
	c.budget -= 2 * c.in.steps
	return end
}

// traceOutput is runOutput that fills the tracer.
func (c *comparison) traceOutput(inputs []*input, end error) error {
	for _, l := range c.mem.lines {
		l.history = nil
	}
	c.tracer.reset(c.out.size)
	c.out.tracer = &c.tracer
	defer func() { c.out.tracer = nil }()
	return c.runOutput(inputs, end)
}

// runBoth runs the input, and the output against it.
func (c *comparison) runBoth(inputs []*input) error {
	return c.runOutput(inputs, c.runOnce(inputs...))
}

// runOutput runs the output against the run of the input that has just ended so. It returns nil if
// they agree as far as the input got, a *Mismatch, an undefined if the run is of no use, or a doubt.
func (c *comparison) runOutput(inputs []*input, end error) error {
	log, m := &c.log, &c.out
	if !log.complete && !log.undefined && !errors.Is(end, errUnreachable) && !errors.Is(end, errStepLimit) && !errors.Is(end, errGuessed) {
		return end
	}
	if len(log.events) == 0 {
		return nil
	}
	m.reset(inputs)
	// A prologue may probe or fill a large frame in a loop.
	limit := 20*c.in.steps + m.stepLimit() + int(m.frame.info.StackSize/4)
	err := m.run(limit, math.MaxInt32)
	c.budget -= m.steps * len(inputs)
	if mismatch, ok := errors.AsType[*Mismatch](err); ok {
		if log.overlap != nil {
			return log.overlap
		}
		return mismatch
	}
	switch e := log.pending(); {
	case errors.Is(err, errStepLimit) && e != nil && !c.in.generic:
		return &Mismatch{Damage: WrongPath, Observer: e.name, Before: e.instr(), Want: e.name, Got: fmt.Sprintf("a loop that runs for over %d steps", limit)}
	case errors.Is(err, errOtherBranch) && c.passes < OnlyMoving:
		return err
	case errors.Is(err, errOtherBranch) && e != nil && c.in.digest == m.digest:
		return &Mismatch{Damage: WrongPath, Observer: e.name, Before: e.instr(), After: m.step.in.Instr, Want: e.name, Got: "another branch on the way"}
	case errors.Is(err, errOtherBranch):
		return errors.New(err.Error()) // a doubt, since these passes keep the branches
	case !errors.Is(err, errReturned) && !errors.Is(err, errTraceEnded):
		return fmt.Errorf("in the output, %w", err)
	case log.overlap != nil:
		return log.overlap
	case log.complete && len(inputs) == 1:
		if mismatch := c.matchLastWrites(); mismatch != nil {
			return mismatch
		}
	}
	return nil
}
