package oracle

import (
	"mirfuzz/internal/mir"
	"mirfuzz/internal/target"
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

// worldOf returns the inputs of a run. Special values, where they are wanted, follow random ones.
// Every other run of those turns on one value, most often a constant of the input.
func worldOf(run int, special bool, input *target.Code) world {
	w := world{seed: mix(uint64(run), 0), special: special && run >= minRuns}
	if !w.special || run%2 == 0 {
		return w
	}
	w.pivot = mix(w.seed, 2)
	seen := uint64(0)
	for in := range input.Func.Instrs {
		if n := len(in.Ops); run > minRuns+1 && n > 0 && in.Ops[n-1].Kind == mir.TypedImm && in.Ops[n-1].Imm != 0 {
			if seen++; mix(w.seed, seen)%seen == 0 {
				w.pivot = uint64(in.Ops[n-1].Imm)
			}
		}
	}
	return w
}
