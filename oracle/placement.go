package oracle

import (
	"errors"
	"slices"
)

// The output's list of stack objects does not tell where a realigned frame starts, or which object another was
// merged into. A pointer that is observed shows that (see frame.place). A value that is only computed from one,
// such as its low half, does not, and must not be held against the passes.

// maxPlacements bounds the runs that hangsOnPlacement takes.
const maxPlacements = 32

// hangsOnPlacement reports whether a mismatch goes away, or expects another value, if stack objects whose
// address was guessed lie at another place that they could have.
func (c *comparison) hangsOnPlacement(inputs []*input, m *Mismatch) bool {
	in, out := &c.in.frame, &c.out.frame
	moves := in.otherPlaces(out)
	return slices.ContainsFunc(moves[:min(len(moves), maxPlacements)], func(move [2]uint64) bool {
		wasIn, wasOut := in.clone(), out.clone()
		defer func() {
			*in, *out = wasIn, wasOut
			c.bindFrames()
		}()
		if !in.place(out, move[0], move[1]) {
			return false
		}
		c.bindFrames()
		err := c.runBoth(inputs)
		again, differs := errors.AsType[*Mismatch](err)
		return err == nil || differs && again.Before == m.Before && again.Want != m.Want
	})
}

func (c *comparison) bindFrames() {
	c.in.frame.bind(c.in.code)
	c.out.frame.bind(c.out.code)
}

func (f *frame) clone() frame {
	clone := *f
	clone.objects = slices.Clone(f.objects)
	return clone
}

// otherPlaces returns pairs of an address that an object of the input has, and one that it may have in the output.
func (f *frame) otherPlaces(out *frame) (moves [][2]uint64) {
	if f.laidOut {
		return nil
	}
	realigned := f.shifted || !out.laidOut || !out.realigns
	for _, o := range f.objects {
		switch alignment := out.info.MaxAlignment; {
		case o.Fixed || o.isSpillSlot():
		case !o.placed:
			for _, host := range out.objects {
				if !host.Fixed && !host.isSpillSlot() && host.Size >= o.Size {
					moves = append(moves, [2]uint64{o.addr, host.addr})
				}
			}
		case !realigned:
			// The frame starts a step or two from its guess, and an aligned start is the likeliest.
			for step := range uint64(4) {
				moves = append(moves, [2]uint64{o.addr, o.addr + step*alignment - 2*alignment}, [2]uint64{o.addr, o.addr - o.addr%alignment + step*alignment - alignment})
			}
			realigned = true
		}
	}
	return moves
}
