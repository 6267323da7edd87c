package backend

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	_ "mirfuzz/target/all" // registers the targets
)

// TargetOf returns the target of a case, or nil if there are no tables for it. It goes by the
// arguments, then by the IR section's triple, and last by the opcodes, classes and registers.
func TargetOf(c mir.Case) *target.Target {
	if arch := CommandOf(c).Arch(); arch != "" {
		return target.ForTriple(arch)
	}
	if c.File == nil {
		return nil
	}
	return target.Guess(c.File)
}

// PipelineArgs returns llc's arguments for one of a target's pipelines on a CPU.
func PipelineArgs(t *target.Target, p target.Pipeline, cpu string) []string {
	own := ParseCommand(p.Args)
	var c Command
	if !own.NamesTarget() {
		c = c.With(NewOption("mtriple", cmp.Or(p.Triple, t.Arches[0])))
	}
	if own.CPU() == "" && cpu != "generic" {
		c = c.With(NewOption("mcpu", cpu))
	}
	return c.With(own...).Args()
}

// SelectPipelines returns those of a target's pipelines that a command line asks for: the named
// ones, or all of a form, or all that take MIR (IR, if it has none), each with args added.
// If args name passes, it returns one pipeline that runs those.
func SelectPipelines(t *target.Target, names []string, formName string, args []string) ([]target.Pipeline, error) {
	form := target.AnyForm
	if formName != "" {
		var err error
		if form, err = target.ParseForm(formName); err != nil {
			return nil, err
		}
	}
	var all, chosen []target.Pipeline
	var known []string
	for _, p := range t.Pipelines {
		if p.Form&form != 0 {
			p.Args = slices.Concat(p.Args, args)
			all, known = append(all, p), append(known, p.Name)
		}
	}
	if form == target.IR || formName == "" && (len(names) > 0 || len(t.Pipelines) == 0) {
		for _, p := range irPipelines(t, args, len(names) == 0) {
			all, known = append(all, p), append(known, p.Name)
		}
	}
	custom := ParseCommand(args).NamesPasses()
	switch {
	case ParseCommand(args).ChoosesPasses() && (form == target.IR || formName == "" && len(t.Pipelines) == 0 || slices.ContainsFunc(all, func(p target.Pipeline) bool {
		return p.Form == target.IR && slices.Contains(names, p.Name)
	})):
		return nil, errors.New("IR goes through all of llc's own pipeline, so no option after '--' may choose passes")
	case len(all) == 0:
		return nil, fmt.Errorf("%s has no %s form", t.Name, form)
	case custom && len(names) > 0:
		return nil, errors.New("give either --pipeline or passes after '--', not both")
	case custom && formName == "":
		return nil, errors.New("passes after '--' need --form: the form of function that they accept")
	case custom:
		return []target.Pipeline{customPipeline(t, form, args, all[0].CPUs)}, nil
	case len(names) == 0:
		return all, nil
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("%s has no pipeline %q; it has %s", t.Name, name, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// customPipeline returns a pipeline of the user's own passes.
func customPipeline(t *target.Target, form target.Form, args, cpus []string) target.Pipeline {
	c := ParseCommand(args)
	p := target.Pipeline{Name: "custom", Doc: strings.Join(args, " "), Form: form, Args: args, CPUs: cpus}
	runs := func(pass string) bool {
		return slices.ContainsFunc(c.ListedPasses(), func(name string) bool { return LookupPass(name).Name == pass })
	}
	p.LeavesSSA = c.Has(startOptions...) || runs("twoaddressinstruction")
	p.Frame = runs("prologepilog") || c.Has(startOptions...) && !c.Has(stopOptions...)
	p.NoKillFlags = runs("regallocfast") || slices.ContainsFunc(c, func(o Option) bool { return o.ChoosesPasses() && strings.Contains(o.Value, "regallocfast") })
	if cpu := c.CPU(); cpu != "" {
		p.CPUs = []string{cpu}
	}
	for _, q := range t.Pipelines {
		if q.MaxLanes > 0 && c.Has("stress-regalloc") {
			p.MaxLanes = q.MaxLanes
		}
	}
	return p
}

// irPipelines returns a target's pipelines for IR, with args added. A level or a selector in args replaces
// a pipeline's own, and with distinct only the first of those that then agree is kept.
func irPipelines(t *target.Target, args []string, distinct bool) (pipelines []target.Pipeline) {
	isSelector := func(o Option) bool { return o.Name == "global-isel" || o.Name == "fast-isel" }
	given := ParseCommand(args)
	for _, p := range t.IRPipelines() {
		own := ParseCommand(p.Args)
		if slices.ContainsFunc(given, Option.IsLevel) {
			own = slices.DeleteFunc(own, Option.IsLevel)
		}
		if slices.ContainsFunc(given, isSelector) {
			own = own.Without("global-isel", "global-isel-abort")
		}
		p.Args = Override(own.Args(), args)
		if !distinct || !slices.ContainsFunc(pipelines, func(q target.Pipeline) bool { return slices.Equal(p.Args, q.Args) }) {
			pipelines = append(pipelines, p)
		}
	}
	return pipelines
}
