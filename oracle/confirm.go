package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
)

// confirm decides what a mismatch on some inputs is worth. It returns a *Mismatch that can be held
// against the passes, nil if the two sides agree after all, an undefined if the inputs are to be
// skipped, or a doubt.
func (s *search) confirm(inputs []*input, m *Mismatch) error {
	const maxRepairs = 64
	c := s.c
	for range maxRepairs {
		if m.pointers[0] == 0 || !c.in.frame.place(&c.out.frame, m.pointers[0], m.pointers[1]) {
			mended, err := s.mend(inputs)
			if err != nil {
				return err
			}
			if mended == nil {
				return c.weigh(inputs, m)
			}
			// The inputs that the search derives from this one then keep the promise too.
			*inputs[0] = *mended
		} else {
			c.bindFrames()
		}
		err := c.runBoth(inputs)
		var differs bool
		m, differs = errors.AsType[*Mismatch](err)
		if !differs {
			return err
		}
	}
	return undefined("the input breaks too many promises")
}

// mend returns an input that keeps the first promise which the given ones break, or nil if they break none that
// matters. The error says that it has found none.
func (s *search) mend(inputs []*input) (*input, error) {
	c, t := s.c, &s.c.tracer
	_ = c.traceFully(inputs) // how it ends is known
	switch n := t.nodes[t.spoiler]; {
	case c.mem.raced:
		return nil, undefined("threads race on memory")
	case t.spoiler == 0:
		return nil, nil
	case n.aliased:
		return nil, undefined(n.step.in.Opcode + " reaches memory that it promises to be apart from")
	default:
		skip := undefined(c.log.broken)
		if len(inputs) > 1 || s.mends[n.step] >= maxMends {
			return nil, skip
		}
		// Mending has a budget of its own, since a mismatch may come when the search has spent all of its.
		c.budget, s.mendBudget = s.mendBudget, c.budget
		defer func() { c.budget, s.mendBudget = s.mendBudget, c.budget }()
		// Of the inputs that keep it, one on which the two sides still differ tells the most.
		var in *input
		seen := 0
		for in = range s.solutions(inputs[0], t.spoiler, []goal{{n.step, keepPromise, n.steps}}) {
			if _, differs := errors.AsType[*Mismatch](c.runBoth([]*input{in})); differs || seen == maxMends {
				break
			}
			seen++
		}
		if in != nil {
			return in, nil
		}
		if s.mends == nil {
			s.mends = map[*step]int{}
		}
		s.mends[n.step]++
		return nil, skip
	}
}

// maxMends is how many ways to keep a promise are tried, and how often the search fails to find one before it gives up.
const maxMends = 4

// weigh is confirm for inputs that break no promise.
func (c *comparison) weigh(inputs []*input, m *Mismatch) error {
	if m.pointers[0] == 0 && c.hangsOnPlacement(inputs, m) {
		return fmt.Errorf("%s depends on the address of a stack object, which the passes may have moved", cmp.Or(m.Observer, "the path"))
	}
	_ = c.runBoth(inputs) // for what the log says of this mismatch
	log := &c.log
	guess, turned, followed := log.guess, len(log.turns) > 0, log.nextTurn == len(log.turns) || log.turns[log.nextTurn].branch > c.out.branches
	// No pass needs to know what an opcode computes to know that it needs its operands.
	lost := m.Damage == LostValue && log.gained == nil && !log.unsure && c.in.shapes != nil && (c.passes >= OnlyMoving || c.keepsOpaques())
	if lost && log.opaqueReadPoison {
		// It may know some bits of a result whose operands are undefined, though.
		trail := c.explain(inputs, m).Trail
		lost = !slices.ContainsFunc(c.out.program.steps, func(s step) bool { return s.opaque != nil && slices.Contains(trail, s.in.Instr) })
	}
	switch i := c.in.frame.pointee(m.pointers[0]); {
	case turned && (c.passes < OnlyMoving || !followed):
		return undefined("a branch depends on an undefined value")
	case m.pointers[0] != 0 && onStack(c.abi, m.pointers[1]) && c.mayMove(i):
		return fmt.Errorf("%s has another address on the stack, which the passes may have moved", m.Observer)
	case c.in.generic && c.selectionMayKnowMore() != "":
		return fmt.Errorf("the traces differ at %s, but %s", m.Observer, c.selectionMayKnowMore())
	case guess == "" || m.sure || lost:
		return c.explain(inputs, m)
	case log.gained != nil:
		return errors.New(c.rewritten())
	}
	c.cautious = true
	defer func() { c.cautious = false }()
	if again, ok := errors.AsType[*Mismatch](c.runBoth(inputs)); ok && (c.trustsOpaques || isCertain(again, log)) {
		return c.explain(inputs, again)
	}
	if c.trustsOpaques && c.in.shapes != nil {
		guess = "perhaps only by the order of operands, memory accesses or mode changes, since there is " + guess
	}
	return errors.New(cmp.Or(c.rewritten(), fmt.Sprintf("the traces differ at %s, but %s", cmp.Or(m.Observer, "the end"), guess)))
}

// isCertain reports whether a mismatch of a cautious run stands whatever the uninterpreted instructions do.
// One of the input may have the undefined behaviour that the output shows, and one of the output gives poison.
func isCertain(m *Mismatch, log *log) bool {
	return m.Damage != NewUndefined && (m.Damage != LostValue || !log.outputOpaque)
}

// mayMove reports whether the output may rightly have another address for a stack object of the input or,
// if i is -1, for a place on the stack that is in none.
func (c *comparison) mayMove(i int) bool {
	if i >= 0 {
		return !c.in.frame.objects[i].placed
	}
	// Where the stack grows up its addresses are small numbers, as most other values are.
	return c.in.frame.dynamic || c.insertsPrologue && !c.abi.GrowsUp
}

// selectionMayKnowMore says what an instruction selector may rightly use that generic MIR does not show, or returns "".
func (c *comparison) selectionMayKnowMore() string {
	if c.source.Narrowed {
		return "an attribute of the IR promises more than generic MIR shows"
	}
	if pointer := c.otherPointer(); pointer != "" {
		return "generic MIR does not show how selection reaches memory through a " + pointer
	}
	if c.log.madeNaN {
		return "the output computes a NaN, whose sign and payload LLVM does not keep"
	}
	for in := range c.out.code.Func.Instrs {
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return isThreadLocal(o.Text) }) && !strings.Contains(c.triple, "linux") {
			return "selection reaches a thread-local variable in a way that generic MIR does not show"
		}
	}
	for _, obs := range c.in.observers {
		if obs.callee != "" && c.out.symbols[obs.callee] < c.in.symbols[obs.callee] {
			return "selection may have expanded " + obs.name
		}
	}
	return ""
}

// addedCall returns a call of the output that stands for an instruction of a generic input, or nil.
func (c *comparison) addedCall() *observer {
	for _, obs := range c.out.observers {
		if c.in.generic && obs.callee != "" && c.in.symbols[obs.callee] == 0 {
			return obs
		}
	}
	return nil
}

// otherPointer returns a type of pointer in a generic input that is no plain address of the ABI's size, or "".
func (c *comparison) otherPointer() string {
	for i := range c.in.program.steps {
		for _, o := range c.in.program.steps[i].in.Operands {
			if !c.out.generic && strings.HasPrefix(o.Type, "p") && o.Bits != 8*c.abi.PointerBytes {
				return o.Type
			}
		}
	}
	return ""
}

// isThreadLocal reports whether the target flags of an operand speak of thread-local storage.
func isThreadLocal(text string) bool {
	flags, _, ok := strings.Cut(text, ") ")
	return ok && (strings.Contains(flags, "tls") || strings.Contains(flags, "tlvp") || strings.Contains(flags, "secrel"))
}
