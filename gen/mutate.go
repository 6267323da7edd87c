package gen

import "slices"

// A Recording is the choices that made a function. Any recording makes a well-formed function, so
// mutation works on recordings and never on MIR.
type Recording []uint32

// A Recorder is a source of choices that keeps those it gives.
type Recorder struct {
	script Recording
	rest   Choices
	made   Recording
}

// Record returns a Recorder that follows script, which may be empty, and then draws from rest.
// A choice in the script that is out of range wraps around.
func Record(script Recording, rest Choices) *Recorder {
	return &Recorder{script: script, rest: rest, made: make(Recording, 0, max(len(script), 512))}
}

// Intn returns the next choice, from 0 to n-1.
func (r *Recorder) Intn(n int) int {
	var choice int
	if i := len(r.made); i < len(r.script) {
		choice = int(r.script[i]) % n
	} else {
		choice = r.rest.Intn(n)
	}
	r.made = append(r.made, uint32(choice))
	return choice
}

// Recording returns the choices given so far.
func (r *Recorder) Recording() Recording { return r.made }

// Mutate returns a copy of parent with a few changes, which may take choices from other.
func Mutate(parent, other Recording, ch Choices) Recording {
	child := slices.Clone(parent)
	for n := 1 + ch.Intn(3); n > 0 && len(child) > 0; n-- {
		child = mutations[ch.Intn(len(mutations))](child, other, ch.Intn(len(child)), ch)
	}
	return child
}

// mutations each change a recording at one place.
var mutations = []func(r, other Recording, at int, ch Choices) Recording{
	// Choose again.
	func(r, _ Recording, at int, ch Choices) Recording {
		r[at] = uint32(ch.Intn(1 << 30))
		return r
	},
	// Take the next choice: often the next register or subregister.
	func(r, _ Recording, at int, _ Choices) Recording {
		r[at]++
		return r
	},
	// Drop a stretch.
	func(r, _ Recording, at int, ch Choices) Recording {
		return slices.Delete(r, at, at+len(stretch(r, at, ch)))
	},
	// Repeat a stretch.
	func(r, _ Recording, at int, ch Choices) Recording {
		return slices.Insert(r, at, slices.Clone(stretch(r, at, ch))...)
	},
	// Keep the start, and go on at random.
	func(r, _ Recording, at int, _ Choices) Recording { return r[:at] },
	// Splice: keep the start, and go on as the other did.
	func(r, other Recording, at int, ch Choices) Recording {
		return append(r[:at], other[ch.Intn(len(other)+1):]...)
	},
}

// stretch returns a few choices from a place on.
func stretch(r Recording, at int, ch Choices) Recording {
	return r[at:min(len(r), at+1+ch.Intn(16))]
}
