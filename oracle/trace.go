package oracle

import (
	"errors"
	"math"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A Step is one executed instruction.
type Step struct {
	Instr *mir.Instr
	// Observer is its name if it is one, else "".
	Observer string
	// Values holds, for each operand, what it read or wrote. Those that did neither are empty.
	// They are valid only until the next step.
	Values []target.Value
}

// Trace runs one thread of a function as the input of a comparison, and calls visit after each
// instruction. Each run has inputs of its own, and callees leave memory alone. The error says why the
// run did not reach a return.
func Trace(code *target.Code, run int, visit func(Step)) error {
	c := new(comparison)
	if err := c.load(code, code, Options{}, true); err != nil {
		return err
	}
	m := &c.in
	c.showPhi = func(in *mir.Instr, values []target.Value) { visit(Step{Instr: in, Values: values}) }
	m.watch = func(s *step) error {
		if c.log.broken != "" {
			return undefined(c.log.broken)
		}
		if len(c.log.turns) > 0 && m.shapes == nil {
			return undefined("a branch depends on an undefined value")
		}
		shown := Step{Instr: s.in.Instr, Values: m.threads[0].values[:len(s.access)]}
		if s.observer != nil {
			shown.Observer = s.observer.name
		}
		visit(shown)
		return nil
	}
	if end := c.runInput([]*input{c.seeded(run)}, m.stepLimit(), math.MaxInt32); !errors.Is(end, errReturned) && !errors.Is(end, errUnreachable) {
		return end
	}
	return nil
}
