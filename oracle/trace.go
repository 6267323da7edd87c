package oracle

import (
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

// Trace runs a function as the input of a comparison, and calls visit after each instruction.
// Each run has inputs of its own. The error says why the run did not reach a return.
func Trace(code *target.Code, run int, visit func(Step)) error {
	p, m := new(program), new(machine)
	var w world
	if p.compile(code, nil, nil, Options{}) == nil {
		w = worldOf(run, p.compares && !promisesNoAlias(code), code)
	} else {
		a := abstract(code)
		if err := p.compile(a.code, a, nil, Options{}); err != nil {
			return err
		}
		w = p.pathWorld(run)
	}
	m.load(p)
	m.observe, m.walk = func(*observer, []target.Value) error { return nil }, new(walk)
	// Which way a walk goes depends on the edges that the runs before it took.
	for earlier := 0; p.abstraction != nil && earlier <= min(run, maxPathRuns); earlier++ {
		if m.walk.start(m); earlier < min(run, maxPathRuns) {
			m.reset(p.pathWorld(earlier), p)
			_ = m.run(stepLimit(code))
		}
	}
	m.watch = func(s *step, values []target.Value) {
		step := Step{Instr: s.in.Instr, Values: values}
		if s.observer != nil {
			step.Observer = s.observer.name
		}
		visit(step)
	}
	m.reset(w, p)
	return m.run(stepLimit(code))
}
