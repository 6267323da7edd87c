package backend

import (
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
		c = c.With(NewOption("mtriple", t.Arches[0]))
	}
	if own.CPU() == "" && cpu != "generic" {
		c = c.With(NewOption("mcpu", cpu))
	}
	return c.With(own...).Args()
}

// SelectPipelines returns those of a target's pipelines that a command line asks for: the named
// ones, or all of a form, or all, each with args added. If args name passes, it returns one
// pipeline that runs those.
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
	custom := ParseCommand(args).NamesPasses()
	switch {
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
