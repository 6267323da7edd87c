package campaign

import (
	"slices"
	"time"

	"mirfuzz/gen"
)

// A favourite is a generated function on which a patched llc differed from its base.
type favourite struct {
	allowed, used gen.Set
	choices       gen.Recording
	options       []string
}

// maxFavourites bounds those of a pipeline.
const maxFavourites = 64

// differences say how two builds have differed in one pipeline.
type differences struct {
	functions, differed int
	seconds             float64
	// Of the functions that imitate no favourite, freshDiffered have differed.
	fresh, freshDiffered int
	// favourites is replaced and never changed, so a batch may read it without a lock.
	favourites []favourite
}

func (d *differences) rate() float64 { return float64(d.differed) / max(d.seconds, 0.001) }

// add takes in a batch. The mutant of a favourite is kept only while there is room, lest one family crowd out the others.
func (d *differences) add(b *batch, trials []*trial, spent time.Duration) {
	d.seconds += spent.Seconds()
	kept := slices.Clone(d.favourites)
	for _, t := range trials {
		if !t.imitates {
			d.fresh++
		}
		if !t.differs {
			continue
		}
		if d.differed++; !t.imitates {
			d.freshDiffered++
		}
		if b.file == nil && (!t.mutant || len(kept) < maxFavourites/2) {
			kept = append(kept, favourite{t.allowed, t.used, t.choices, t.options})
		}
	}
	d.favourites = kept[max(0, len(kept)-maxFavourites):]
}

// imitating returns how many of four functions are to imitate a favourite: few if new ones differ often enough anyway.
func (d *differences) imitating() int {
	if 20*d.freshDiffered > d.fresh {
		return 1
	}
	return 3
}

// imitate may give a trial the features of one of the batch's favourites, and returns the choices to
// start from, if it is to be a mutant of that. Swarm draws features.
func (b *batch) imitate(t *trial, swarm func(gen.Choices) gen.Set, ch gen.Choices) (script gen.Recording) {
	if len(b.favourites) == 0 || ch.Intn(4) >= b.imitating {
		return nil
	}
	parent, other := b.favourites[ch.Intn(len(b.favourites))], b.favourites[ch.Intn(len(b.favourites))]
	if t.imitates, t.mutant = true, ch.Intn(2) == 0; t.mutant {
		t.allowed = parent.allowed
		return gen.Mutate(parent.choices, other.choices, ch)
	}
	// What two favourites have in common is likely to hold all that a difference needs.
	t.allowed = parent.used&other.used | swarm(ch)&parent.allowed
	return nil
}
