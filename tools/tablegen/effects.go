package main

import "slices"

// effects are what an instruction does beside computing its results.
type effects struct{ loads, stores, other bool }

// inferEffects returns the effects of each instruction that some pattern selects on its own. Most
// descriptions leave them out, and TableGen takes them from the nodes of the first such pattern.
func (db records) inferEffects() map[string]effects {
	inferred := map[string]effects{}
	note := func(name string, pattern any) {
		nodes := mentioned(nil, pattern)
		if _, done := inferred[name]; !done && len(nodes) > 0 && !slices.Contains(nodes, "null_frag") {
			var e effects
			db.addEffects(&e, nodes)
			inferred[name] = e
		}
	}
	for _, name := range db.all("Instruction") {
		note(name, db[name].Pattern)
	}
	for _, name := range db.all("Pattern") {
		selected := slices.DeleteFunc(mentioned(nil, db[name].ResultInstrs), func(n string) bool { return !db[n].is("Instruction") })
		if len(selected) == 1 {
			note(selected[0], db[name].PatternToMatch)
		}
	}
	return inferred
}

func (db records) addEffects(e *effects, nodes []string) {
	for _, name := range nodes {
		r := db[name]
		properties := append(defs(r.Properties), defs(r.IntrProperties)...)
		has := func(names ...string) bool {
			return slices.ContainsFunc(names, func(p string) bool { return slices.Contains(properties, p) })
		}
		switch {
		case r.is("PatFrags"):
			db.addEffects(e, mentioned(nil, r.Fragments))
		case r.is("Intrinsic"):
			e.loads = e.loads || !has("IntrNoMem", "IntrWriteMem")
			e.stores = e.stores || !has("IntrNoMem", "IntrReadMem")
			e.other = e.other || has("IntrHasSideEffects") ||
				!has("IntrNoMem", "IntrReadMem", "IntrWriteMem", "IntrArgMemOnly", "IntrInaccessibleMemOnly", "IntrInaccessibleMemOrArgMemOnly")
		default:
			e.loads, e.stores, e.other = e.loads || has("SDNPMayLoad"), e.stores || has("SDNPMayStore"), e.other || has("SDNPSideEffect")
		}
	}
}

// effectsOf puts what an instruction states before what was inferred. With neither, it has side effects.
func effectsOf(r *record, inferred effects, hasPattern bool) effects {
	pick := func(stated any, otherwise bool) bool { return isSet(stated) || stated == nil && otherwise }
	return effects{pick(r.MayLoad, inferred.loads), pick(r.MayStore, inferred.stores), pick(r.HasSideEffects, inferred.other || !hasPattern)}
}
