package gen

import (
	"slices"

	"mirfuzz/target"
)

// This file chooses the variables that ordinary code reads and writes. Before allocation a variable is a
// virtual register that may have several defs, and after it a physical register.

func (o *ordinary) kindOf(r ref) *kind { return o.v.kindOf[r.class.id] }

func (o *ordinary) isCalleeSaved(r ref) bool {
	return r.reg == nil && o.v.registers[r.name].calleeSaved
}

func (o *ordinary) isScratch(r ref) bool { return slices.Contains(o.target.Vocabulary.Scratch, r.name) }

// clash reports whether a write of one variable ends the value of the other.
func clash(a, b ref) bool {
	return a.reg == b.reg && (a.reg != nil || a.loc.Spans[0].Off == b.loc.Spans[0].Off)
}

func clashesWithAny(r ref, refs []ref) bool {
	return slices.ContainsFunc(refs, func(other ref) bool { return other.class != nil && clash(r, other) })
}

func without(refs []ref, r ref) []ref {
	return slices.DeleteFunc(refs, func(other ref) bool { return clash(r, other) })
}

func (o *ordinary) wrote(r ref) {
	o.known, o.pending, o.constants = append(without(o.known, r), r), append(without(o.pending, r), r), without(o.constants, r)
}

func (o *ordinary) read(r ref) { o.pending = without(o.pending, r) }

// newVariable returns one that holds nothing of value, if there is one, and that clashes with none of taken.
func (o *ordinary) newVariable(k *kind, taken ...ref) ref {
	if o.form != target.Physical {
		return o.newReg(k.classes[0])
	}
	var best ref
	least := 100
	first := o.ch.Intn(len(o.registers[k]))
	for i, r := range slices.Concat(o.registers[k][first:], o.registers[k][:first], k.regs) {
		cost := 0
		for _, harm := range []struct {
			done bool
			cost int
		}{
			{clashesWithAny(r, taken), 50}, {o.at.frameless && o.isCalleeSaved(r), 20}, {clashesWithAny(r, o.pointers), 6},
			{i >= len(o.registers[k]), 4}, {clashesWithAny(r, o.pending) || clashesWithAny(r, o.postponed), 3},
		} {
			if harm.done {
				cost += harm.cost
			}
		}
		if cost < least {
			best, least = r, cost
		}
	}
	return best
}

// ofKind returns those of refs that are of a kind and known here. The result lasts as long as the function is being made.
func (o *ordinary) ofKind(refs []ref, k *kind) []ref {
	first := len(o.refLists)
	for _, r := range refs {
		if o.kindOf(r) == k && slices.Contains(o.known, r) {
			o.refLists = append(o.refLists, r)
		}
	}
	return o.refLists[first:]
}

// value returns a variable to read: most often an unread or a recent one, and now and then a new argument.
func (o *ordinary) value(k *kind, others ...ref) ref {
	if unread := o.ofKind(o.pending, k); len(unread) > 0 && o.chance(60) {
		if r := unread[len(unread)-1-o.ch.Intn(min(2, len(unread)))]; !slices.Contains(others, r) {
			return r
		}
	}
	known := o.ofKind(o.known, k)
	for range 2 {
		if len(known) > 0 && (len(known) > 2 || o.chance(70)) {
			if r := pick(o.ch, known); !slices.Contains(others, r) || o.chance(10) {
				return r
			}
		}
	}
	return o.argument(k, others...)
}

// argument returns a variable that is read before anything is written to it. It gets its value at the entry.
func (o *ordinary) argument(k *kind, others ...ref) ref {
	r := o.newVariable(k, append(slices.Clone(o.known), others...)...)
	o.known = slices.Insert(without(o.known, r), 0, r)
	for n := o.at.dominator; n != nil && r.reg != nil; n = n.dominator {
		n.known = slices.Insert(n.known, 0, r)
	}
	return r
}

// pointer returns one of the few variables that memory is reached through, so that accesses often overlap.
func (o *ordinary) pointer() ref {
	if known := o.ofKind(o.pointers, o.v.kinds[0]); len(known) > 0 && o.chance(60) {
		return known[len(known)-1]
	}
	if len(o.pointers) > 1 || len(o.pointers) == 1 && o.chance(85) {
		return o.pointers[o.ch.Intn(min(2, len(o.pointers)))]
	}
	r := o.argument(o.v.kinds[0])
	o.pointers = append(o.pointers, r)
	return r
}

// destination returns a variable to write. To write one from a dominating block makes a PHI.
func (o *ordinary) destination(k *kind, taken ...ref) ref {
	if o.chance(25) || !o.at.dominates && o.chance(40) {
		if r, ok := o.outerVariable(k); ok && !clashesWithAny(r, taken) {
			return r
		}
	}
	return o.newVariable(k, taken...)
}

func (o *ordinary) outerVariable(k *kind) (ref, bool) {
	if o.at.dominator == nil {
		return ref{}, false
	}
	outer := o.ofKind(o.at.dominator.known, k)
	for range min(2, len(outer)) {
		if r := pick(o.ch, outer); !clashesWithAny(r, o.pointers) && (!o.at.frameless || !o.isCalleeSaved(r)) {
			return r, true
		}
	}
	return ref{}, false
}

// postpone keeps a value from being read before some later block, into which a pass may then sink its def.
func (o *ordinary) postpone(r ref) {
	if later := pick(o.ch, o.nodes[o.at.index:]); later != o.at && later.isDominatedBy(o.at) {
		later.owed, o.postponed = append(later.owed, r), append(o.postponed, r)
		o.known, o.pending = without(o.known, r), without(o.pending, r)
	}
}

// defineFresh returns a new variable with a value that no pass can know.
func (o *ordinary) defineFresh(k *kind) ref {
	r := o.newVariable(k)
	o.defineUnknown(r)
	return r
}

func (o *ordinary) defineUnknown(r ref) {
	if k := o.kindOf(r); k.load != nil && !o.chance(o.asmShare) && o.use(memory, 100) {
		st := o.draft(k.load)
		st.dsts[0] = r
		o.emit(st)
		return
	}
	o.opaque(r)
	o.wrote(r)
}
