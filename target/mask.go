package target

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirfuzz/mir"
)

// A Mask is what a register mask says a call preserves. Both lists are sorted.
type Mask struct {
	// Always is preserved in every release that the llc may be, and Ever in at least one. They are
	// equal where the release is known: see [Target.ForRelease].
	Always, Ever []Span
}

// Mask returns the register mask that an operand's text names or lists.
func (t *Target) Mask(text string) (Mask, bool) {
	if list, ok := strings.CutPrefix(text, "CustomRegMask("); ok {
		return t.customMask(strings.TrimSuffix(list, ")")), true
	}
	m := t.maskCache.get(text)
	if m == nil {
		if m = t.namedMask(text, t.possible); m == nil {
			m = t.namedMask(text, t.nearest)
		}
		m = t.maskCache.put(text, cmp.Or(m, unknownMask))
	}
	return *m, m != unknownMask
}

// unknownMask stands in the cache for a name that no release has. To look through them all again would be slow.
var unknownMask = new(Mask)

func (t *Target) customMask(list string) Mask {
	set := NewByteSet(t.FileSize())
	for name := range strings.SplitSeq(list, ",") {
		if r := t.Phys(strings.TrimSpace(name)); r != nil {
			set.Put(r.Spans, true)
		}
	}
	spans := set.spans()
	return Mask{spans, spans}
}

// namedMask joins the masks of this name in some snapshots. It returns nil if none has one.
func (t *Target) namedMask(name string, snapshots []Snapshot) *Mask {
	var loading sync.WaitGroup
	for _, s := range snapshots {
		loading.Go(func() { s.Load() })
	}
	loading.Wait()
	var always, ever ByteSet
	for _, s := range snapshots {
		d := s.Load()
		preserved, ok := d.Masks[name]
		if !ok {
			continue
		}
		if set := t.bytesOf(d, preserved); ever == nil {
			always, ever = set, slices.Clone(set)
		} else {
			always.Meet(set, false)
			ever.Meet(set, true)
		}
	}
	if ever == nil {
		return nil
	}
	return &Mask{slices.Clip(always.spans()), slices.Clip(ever.spans())}
}

// bytesOf returns the bytes of some of a description's registers.
func (t *Target) bytesOf(d *Description, regs Numbers) ByteSet {
	l := t.layout()
	set := NewByteSet(l.size)
	var spans []Span
	for reg := range regs.All {
		if d != l.Description {
			reg = l.Register(d.Registers[reg].Name)
		}
		spans = l.spans(spans[:0], reg)
		set.Put(spans, true)
	}
	return set
}

// CalleeSaved reports whether a callee saves a part of r: under the C calling convention of some
// subtarget, or under one of the other conventions that the target's rules list.
func (t *Target) CalleeSaved(r *PhysReg) bool {
	some, _ := t.calleeSaved().Has(r.Spans)
	return some
}

func (t *Target) findCalleeSaved() ByteSet {
	l := t.layout()
	saved := NewByteSet(l.size)
	for _, st := range l.Subtargets {
		saved.Meet(t.bytesOf(l.Description, st.CalleeSaved), true)
	}
	for name := range strings.FieldsSeq(t.Registers.Conventions) {
		saved.Put(t.namedMask(name, t.Snapshots).Ever, true)
	}
	return saved
}

// wideLaneMasksSince is the first release that prints a lane mask with 16 digits.
const wideLaneMasksSince = 11

// LiveInLoc returns the bytes that a live-in covers: those of its register, less the subregisters
// that its lane mask leaves out. It returns nil if the register is unknown, or if the releases that
// the llc may be read the lane mask differently.
func (t *Target) LiveInLoc(l mir.LiveIn) *Loc {
	r := t.Phys(l.Reg)
	if r == nil {
		return nil
	}
	if l.Mask == "" {
		return &r.Loc
	}
	mask, err := strconv.ParseUint(l.Mask, 0, 64)
	if err != nil {
		return nil
	}
	var exact, loose []*Loc
	for _, s := range t.possible {
		if s.Release < wideLaneMasksSince && len(l.Mask) == len("0x0123456789ABCDEF") && len(t.possible) > 1 {
			continue
		}
		if loc, isExact := t.liveLanes(s.Load(), r, mask); isExact {
			exact = append(exact, loc)
		} else if loc != nil {
			loose = append(loose, loc)
		}
	}
	// A mask that llc printed names only lanes that the register has, which rules some releases out.
	if len(exact) == 0 {
		exact = loose
	}
	return agreed(exact)
}

// liveLanes reads a lane mask as one release does, and reports whether r has all the lanes that it names.
func (t *Target) liveLanes(d *Description, r *PhysReg, mask uint64) (loc *Loc, exact bool) {
	reg := d.Register(r.Name[1:])
	if reg == 0 {
		return nil, false
	}
	live := NewByteSet(t.FileSize())
	live.Put(r.Spans, mask != 0)
	var lanes uint64
	for index, sub := range d.SubRegs(reg) {
		own := d.Indices[index].LaneMask
		if lanes |= own; own&mask != 0 {
			continue
		}
		if dead := t.Phys("$" + d.Registers[sub].Name); dead != nil {
			live.Put(dead.Spans, false)
		}
	}
	loc = &Loc{}
	for _, s := range r.Spans {
		for off := s.Off; off < s.End(); off++ {
			if some, _ := live.Has([]Span{{off, 1}}); some {
				loc.Spans, loc.Size = appendSpan(loc.Spans, Span{off, 1}), loc.Size+1
			}
		}
	}
	if lanes == 0 {
		lanes = 1 // the one lane of a register without subregisters
	}
	return loc, mask&^lanes == 0
}

// agreed returns the first of locs if all have the same spans, and else nil.
func agreed(locs []*Loc) *Loc {
	if len(locs) == 0 || slices.ContainsFunc(locs, func(loc *Loc) bool { return !slices.Equal(loc.Spans, locs[0].Spans) }) {
		return nil
	}
	return locs[0]
}
