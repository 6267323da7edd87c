package oracle

import (
	"cmp"
	"fmt"
	"slices"

	"mirfuzz/verdict"
)

// result sums up the search.
func (c *comparison) result() Result {
	s := &c.search
	r := Result{Verdict: verdict.Inconclusive, Compared: c.compared, Uninterpreted: cmp.Or(c.in.uninterpreted, c.out.uninterpreted)}
	r.Blocks, r.Reached = c.countBlocks(s.reached)
	switch {
	case s.mismatch != nil && c.overwritesSpare():
		r.Reason = "the input reads a register that llc may have reserved for itself"
	case s.mismatch != nil:
		r.Verdict, r.Reason, r.Compared, r.Mismatch = verdict.Miscompile, s.mismatch.Error(), true, s.mismatch
	case s.doubt != nil:
		r.Reason = s.doubt.Error()
	case r.Reached == 0 && s.skip != nil && c.in.mayObserve():
		r.Reason = s.skip.Error()
	case !c.compared:
		r.Reason = "no defined value is observed"
	case 100*r.Reached < minReached*r.Blocks:
		r.Reason = fmt.Sprintf("the tests reach only %d of %d blocks", r.Reached, r.Blocks)
		if s.skip != nil {
			r.Reason += "; in some runs " + s.skip.Error()
		}
	default:
		r.Reason = c.unseen()
		if r.Reason == "" {
			r.Verdict = verdict.OK
		}
	}
	return r
}

// unseen says what the function does that no run shows, or returns "".
func (c *comparison) unseen() string {
	either := func(key string) bool { return c.in.code.Func.Get(key) == "true" || c.out.code.Func.Get(key) == "true" }
	switch {
	case either("exposesReturnsTwice"):
		return "a second return of a call such as setjmp is not modelled"
	case either("hasEHFunclets"):
		return "funclets are not modelled"
	case c.in.asmOnStack && c.insertsPrologue:
		return "an operand of inline asm is on the stack, where it is not followed"
	}
	return ""
}

// countBlocks counts the blocks that control can reach, but for the empty ones that stand for
// "unreachable" and those that only a smashed stack leads to, and those of them that are marked.
func (c *comparison) countBlocks(marks []bool) (blocks, marked int) {
	p := c.in.program
	var reachable []bool
	for bi, b := range p.blocks {
		if !marks[bi] && reachable == nil {
			reachable = p.flow().Reachable(0)
		}
		if marks[bi] {
			blocks, marked = blocks+1, marked+1
		} else if reachable[bi] && (len(b.steps) > 0 || len(p.flow().Succs[bi]) > 0) && !slices.ContainsFunc(b.steps, reportsSmashing) {
			blocks++
		}
	}
	return blocks, marked
}

func reportsSmashing(s step) bool {
	return s.observer != nil && s.observer.callee == "__stack_chk_fail"
}

// mayObserve reports whether the program has an observer that reads a register, or may store.
func (p *program) mayObserve() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool {
		if s.observer != nil {
			return len(s.observer.reads) > 0 || s.observer.isCall()
		}
		d := p.code.Target.DescribeInstr(s.in.Instr)
		return d == nil || d.Stores
	})
}
