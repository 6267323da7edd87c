package mutate

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// passForms gives the form that a pass accepts, as far as the targets' pipelines tell. A pipeline
// may start in an earlier form than its later passes see, so the latest form of any pipeline counts.
var passForms = func() map[string]target.Form {
	forms := map[string]target.Form{}
	for _, t := range target.All() {
		for _, p := range t.Pipelines {
			for _, pass := range p.Passes() {
				forms[pass] = max(forms[pass], p.Form)
			}
		}
	}
	return forms
}()

func withoutTypes(f *mir.Func) *mir.Func {
	f = f.Clone()
	for in := range f.Instrs {
		for k := range in.Ops {
			in.Ops[k].Type = ""
		}
	}
	return f
}

// formFor returns the form that mutants of f must keep. A function with one def for each register
// may be meant for a pass that needs SSA, or for one that must never see a REG_SEQUENCE.
func formFor(f *mir.Func, passes []string) target.Form {
	const either = target.SSA | target.Virtual
	var hasPHI, hasPseudo bool
	for in := range f.Instrs {
		hasPHI = hasPHI || in.IsPHI()
		hasPseudo = hasPseudo || in.Opcode == "REG_SEQUENCE" || in.Opcode == "INSERT_SUBREG"
	}
	form := target.FormOf(f)
	// A type may be left on a register long after selection.
	if untyped := target.FormOf(withoutTypes(f)); untyped == target.Virtual ||
		slices.ContainsFunc(passes, func(pass string) bool { return passForms[pass] > target.Generic }) {
		form = untyped
	}
	switch {
	case form == target.Virtual && hasPHI:
		return either
	case form != target.SSA:
		return form
	}
	passes = slices.DeleteFunc(slices.Clone(passes), func(pass string) bool { return pass == "liveintervals" || pass == "slotindexes" })
	late := slices.IndexFunc(passes, func(pass string) bool { return passForms[pass] > target.SSA })
	switch {
	case late == 0 && !hasPHI && !hasPseudo && f.Get("isSSA") != "true":
		return target.Virtual
	case late >= 0 && !slices.Contains(passes[:late], "twoaddressinstruction"):
		return either
	case hasPHI || hasPseudo || len(passes) > 0 && passForms[passes[0]] == target.SSA:
		return target.SSA
	}
	return either
}
