package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/gen/ir"
	"mirfuzz/gen/mutate"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// corpusKey is the key of the one pipeline of a run that mutates the user's files. It has a track for each file and command.
const corpusKey = "corpus"

// shownSkips is how many reasons for skipping are shown.
const shownSkips = 8

// planCorpus checks what a run that mutates the user's files is asked to do, and finds the files.
func (plan *Plan) planCorpus() (err error) {
	if info, err := os.Stat(plan.Corpus); err != nil {
		return fmt.Errorf("--corpus: %w", err)
	} else if !info.IsDir() {
		return fmt.Errorf("--corpus: %s is not a folder; give the folder that holds your .mir, .ll or .bc files", plan.Corpus)
	}
	var known []string
	for _, row := range mutate.Mutations {
		known = append(known, row.Name)
	}
	for _, row := range ir.Mutations {
		known = append(known, row.Name)
	}
	for _, name := range plan.Without {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no mutation %q; the mutations are %s", name, strings.Join(known, ", "))
		}
	}
	if _, err := plan.form(); err != nil {
		return err
	}
	if plan.Target != "" || len(plan.Pipelines) > 0 {
		targets, err := plan.targets()
		if err == nil && len(plan.Pipelines) > 0 {
			err = (&Plan{Config: plan.Config}).selectPipelines(targets)
		}
		if err != nil {
			return err
		}
	}
	if plan.paths, err = lit.Walk(plan.Corpus); err != nil {
		return fmt.Errorf("--corpus: %w", err)
	}
	plan.paths = slices.DeleteFunc(plan.paths, func(path string) bool { return lit.Within(path, plan.Out) })
	if len(plan.paths) == 0 {
		return fmt.Errorf("--corpus: there is no .mir, .ll or .bc file in %s", plan.Corpus)
	}
	return nil
}

func (plan *Plan) form() (target.Form, error) {
	if plan.Form == "" {
		return target.AnyForm, nil
	}
	return target.ParseForm(plan.Form)
}

// loadCorpus reads the user's files, and makes a track of each command that is to run on one.
func (plan *Plan) loadCorpus(ctx context.Context) error {
	p := &pipeline{key: corpusKey, target: &target.Target{Name: corpusKey}}
	skipped := lit.Tally{}
	for _, path := range plan.paths {
		var files []*userFile
		err := contain(func() (err error) {
			files, err = plan.commandsOf(ctx, path)
			return err
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if stopsRun(err) {
			return err
		}
		if err != nil && lit.AsSkip(err) == "" {
			plan.Display.Note(fmt.Sprintf("skipping a file: %v", err))
			err = lit.Skip{Reason: "cannot be read"}
		}
		if err != nil {
			skipped.Add(err.Error())
		}
		// The key does not depend on where the folder is, so that shards on other machines agree.
		name, _ := filepath.Rel(plan.Corpus, path) // it is inside
		for _, s := range files {
			key := corpusKey + "/" + filepath.ToSlash(name) + "/" + corpus.ID(lit.Quote(s.Args))
			p.tracks = append(p.tracks, &track{pipeline: p, key: key, file: s})
			plan.files = append(plan.files, s)
		}
	}
	reasons := strings.TrimSuffix(skipped.Top(shownSkips), "\n")
	if len(p.tracks) == 0 {
		return fmt.Errorf("--corpus: none of the files in %s can be used:\n%s", plan.Corpus, reasons)
	}
	plan.Display.Note(fmt.Sprintf("corpus: files to mutate: %d; commands: %d; files skipped: %d", len(plan.paths)-skipped.Total(), len(p.tracks), skipped.Total()))
	plan.noteLines(reasons)
	// A short run gets a sample of the whole tree.
	slices.SortFunc(p.tracks, func(a, b *track) int { return cmp.Compare(a.hash(), b.hash()) })
	plan.pipelines = []*pipeline{p}
	return nil
}

func (plan *Plan) noteLines(text string) {
	for line := range strings.Lines(text) {
		plan.Display.Note(strings.TrimSuffix(line, "\n"))
	}
}

// commandsOf returns a file's commands: its RUN lines, or in their place the passes or pipelines that were asked for.
func (plan *Plan) commandsOf(ctx context.Context, path string) (files []*userFile, err error) {
	selection := lit.Selection{LLC: plan.llcs.newest().LLC, Passes: plan.Passes}
	if plan.Target != "" {
		selection.Target, _ = target.Named(plan.Target) // planCorpus has checked it
	}
	extra := slices.Clone(plan.Args)
	if plan.CPU != "" && backend.ParseCommand(extra).CPU() == "" {
		extra = append(extra, "-mcpu="+plan.CPU)
	}
	form, _ := plan.form() // planCorpus has checked it
	selection.IR = (plan.Form == "" || form == target.IR) && len(plan.Passes) == 0
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext == ".ll" || ext == ".bc":
		selection.Args = extra
	case len(plan.Pipelines) > 0:
		selection.Args, selection.Passes = backend.WithPasses(extra), nil
	case backend.ParseCommand(extra).NamesPasses():
		selection.Args = extra
	}
	cases, err := selection.Load(ctx, path)
	if err != nil {
		return nil, err
	}
	switch {
	case isProgram(cases[0]):
		files, err = plan.programCommands(cases, extra)
	case form == target.IR:
		err = lit.Skip{Reason: "MIR, which --form ir leaves out"}
	default:
		files, err = plan.functionCommands(cases, extra, form)
	}
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		file.path = path
	}
	return plan.safe(ctx, files)
}

// functionCommands is commandsOf for the cases of a file of MIR.
func (plan *Plan) functionCommands(cases []mir.Case, extra []string, form target.Form) (files []*userFile, err error) {
	// CHECK lines are most of a test, and llc would read them with every mutant.
	cases[0].File.DropComments()
	mir.DropDefaults(cases[0].File, target.IsInfoDefault)
	for _, c := range cases {
		c.Args = backend.Override(c.Args, extra)
		if len(plan.Pipelines) == 0 {
			files = addCommand(files, c, form)
		}
		t := backend.TargetOf(c)
		for i := 0; t != nil && i < len(plan.Pipelines); i++ {
			if chosen, err := backend.SelectPipelines(t, plan.Pipelines[i:i+1], plan.Form, nil); err == nil && chosen[0].Form != target.IR {
				args := slices.DeleteFunc(backend.ParseCommand(c.Args), func(o backend.Option) bool { return o.String() == "-run-pass=none" }).Args()
				files = addCommand(files, mir.Case{File: c.File, Args: backend.Override(chosen[0].Args, args)}, chosen[0].Form)
			}
		}
	}
	if len(files) == 0 {
		return nil, lit.Skip{Reason: "its target has no such pipeline"}
	}
	return files, nil
}

// addCommand adds a case to a file's commands, with llc's verifiers, unless it is among them.
func addCommand(files []*userFile, c mir.Case, form target.Form) []*userFile {
	c.Args = backend.WithVerifiers(c.Args)
	if slices.ContainsFunc(files, func(s *userFile) bool { return slices.Equal(s.Args, c.Args) }) {
		return files
	}
	return append(files, &userFile{Case: c, form: form})
}

// safe returns the commands that do nothing but compile, and names the others. If none is left, the error is a Skip.
func (plan *Plan) safe(ctx context.Context, files []*userFile) (kept []*userFile, err error) {
	for _, file := range files {
		switch err := plan.llcs.newest().LLC.Vet(ctx, file.Case); {
		case errors.Is(err, backend.ErrUnsafe):
			plan.Display.Note(fmt.Sprintf("skipping a command of %s: %v", file.path, err))
		case err != nil:
			return nil, err
		default:
			kept = append(kept, file)
		}
	}
	if len(kept) == 0 {
		return nil, lit.Skip{Reason: "it asks llc for something that a file may not"}
	}
	return kept, nil
}

// noteSkippedFunctions says how many functions have turned out to be of no use, and why.
func (plan *Plan) noteSkippedFunctions() {
	skipped, used := lit.Tally{}, 0
	for _, file := range plan.files {
		used += len(file.seeds)
		for _, reason := range file.unfit {
			if reason == "" {
				used++
			} else {
				skipped.Add(reason)
			}
		}
		for _, reason := range file.skipped {
			skipped.Add(reason)
		}
	}
	if len(plan.files) > 0 {
		plan.Display.Note(fmt.Sprintf("corpus: functions taken up: %d; skipped: %d", used, skipped.Total()))
		plan.noteLines(skipped.Top(shownSkips))
	}
}
