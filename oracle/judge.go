package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// How many runs an abstraction with branches gets: the first figure, and then more while some edge
// has not been taken, up to the second.
const (
	pathRuns    = 32
	maxPathRuns = 200
)

// compareAbstractions judges what could not be interpreted. It takes a strict comparison to say
// that the output is right, and a relaxed one to say that it is wrong. What lies between is what
// a pass may do if it knows more than we do.
func compareAbstractions(before, after *target.Code, opts Options) Result {
	in, out := abstract(before), abstract(after)
	gone := in.first(func(shape uint64) bool { return out.shapes[shape] < in.shapes[shape] })
	if gained := out.first(func(shape uint64) bool { return in.shapes[shape] == 0 }); gained != nil {
		return inconclusive(rewritten(gone, gained))
	}
	unsure := map[uint64]bool{}
	if opts.passes == anyPasses {
		if opts.passes = rewriting; gone == nil && maps.Equal(in.known, out.known) && in.moves <= out.moves && in.phis >= out.phis {
			opts.passes = moving
			in.chained(unsure)
		}
	}
	c := newComparison()
	if err := c.load(in.code, out.code, in, out, opts); err != nil {
		return inconclusive(err)
	}
	err := c.walkAll()
	if err == nil {
		return c.verdict(nil)
	}
	r := c.verdict(excuse(err, gone, in.branches != out.branches, opts))
	if in.branches != out.branches || opts.passes == rewriting && in.hidesFlow {
		return r
	}
	c.relax(unsure)
	if m, ok := errors.AsType[*Mismatch](c.walkAll()); ok && c.proves(m) {
		return c.verdict(m)
	}
	return r
}

// relax starts the relaxed comparison. The shapes that the output has fewer of join the unsure
// ones if they may have become other instructions. So do those that name a spill
// slot, since a pass may give the slot's number to another value.
func (c *comparison) relax(unsure map[uint64]bool) {
	in, out := c.in.abstraction, c.out.abstraction
	c.in.relaxed, c.out.relaxed, c.in.unsure, c.lost = true, true, unsure, map[uint64]bool{}
	lost := c.lost
	if c.opts.passes == rewriting || gains(out.known, in.known) || gains(out.shapes, in.shapes) || out.moves > in.moves {
		lost = unsure
	}
	for shape, n := range in.shapes {
		lost[shape] = lost[shape] || out.shapes[shape] < n
	}
	for _, op := range in.opaques {
		unsure[op.shape] = unsure[op.shape] || op.slot != 0
	}
	clear(c.in.taken)
}

// proves reports whether a mismatch of the relaxed comparison can be held against the passes.
func (c *comparison) proves(m *Mismatch) bool {
	switch op := c.in.abstraction.opaques[m.Before]; {
	case op != nil && c.in.unsure[op.shape]:
		return false
	case c.opts.passes == rewriting:
		return m.Damage == LostValue
	}
	return true
}

func inconclusive(why error) Result {
	return Result{Verdict: verdict.Inconclusive, Reason: why.Error()}
}

// gains reports whether a counts more of something than b.
func gains(a, b map[uint64]int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(key uint64) bool { return a[key] > b[key] })
}

func rewritten(gone, gained *mir.Instr) error {
	switch {
	case gone == nil:
		return fmt.Errorf("the output gains %s, which is uninterpreted", gained.Opcode)
	case gone.Opcode == gained.Opcode:
		return fmt.Errorf("an operand of %s, which is uninterpreted, has changed", gone.Opcode)
	}
	return fmt.Errorf("the output loses %s and gains %s, which are uninterpreted", gone.Opcode, gained.Opcode)
}

// excuse says why the strict comparison's error is no accusation.
func excuse(err error, gone *mir.Instr, otherBranches bool, opts Options) error {
	m, differs := errors.AsType[*Mismatch](err)
	switch {
	case errors.Is(err, errStepLimit):
		return err
	case gone != nil:
		return fmt.Errorf("the output loses %s, which is uninterpreted", gone.Opcode)
	case otherBranches:
		return errors.New("the passes changed the branches of a function that cannot be interpreted")
	case !differs:
		return err
	case opts.passes == rewriting:
		return fmt.Errorf("the traces differ at %s, but the passes may know what an uninterpreted opcode or a branch does", m.Observer)
	}
	return fmt.Errorf("the traces differ at %s, but perhaps only by the order of operands, memory accesses or mode changes", m.Observer)
}

// walkAll compares the two sides along many paths. It returns the first mismatch, else the first
// doubt. A path that goes on for too long is no doubt if another ends.
func (c *comparison) walkAll() error {
	var doubt error
	ended, cut := false, 0
	for run := 0; c.wantsPath(run) && (ended || cut < operandRuns); run++ {
		c.walk.start(&c.in)
		clear(c.floating)
		err := c.run(c.in.pathWorld(run), true)
		if err == nil && c.in.relaxed {
			err = c.missingStore()
		}
		if m, ok := errors.AsType[*Mismatch](err); ok {
			m.Run = run
			return m
		}
		if err == errStepLimit { //nolint:errorlint // only the input's
			cut++
			continue
		}
		ended, doubt = true, cmp.Or(doubt, err)
	}
	if !ended {
		return errStepLimit
	}
	return doubt
}

func (c *comparison) wantsPath(run int) bool {
	if c.in.abstraction.branches == 0 {
		return run < operandRuns
	}
	return run < pathRuns || run < min(maxPathRuns, pathRuns+c.in.edges) && slices.Contains(c.in.taken, false)
}
