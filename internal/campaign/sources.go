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
	"mirfuzz/gen/mutate"
	"mirfuzz/internal/progress"
	"mirfuzz/internal/suite"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// corpusKey is the key of the one pipeline of a run that mutates the user's files. It has a track for each source.
const corpusKey = "corpus"

// shownSkips is how many reasons for skipping are shown.
const shownSkips = 8

// planCorpus checks what a run that mutates the user's files is asked to do, and finds the files.
func (plan *Plan) planCorpus() (err error) {
	if info, err := os.Stat(plan.Corpus); err != nil {
		return fmt.Errorf("--corpus: %w", err)
	} else if !info.IsDir() {
		return fmt.Errorf("--corpus: %s is not a folder; give the folder that holds your .mir files", plan.Corpus)
	}
	var known []string
	for _, row := range mutate.Mutations {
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
	if plan.files, err = suite.Walk(plan.Corpus); err != nil {
		return fmt.Errorf("--corpus: %w", err)
	}
	plan.files = slices.DeleteFunc(plan.files, func(path string) bool { return suite.Within(path, plan.Out) })
	if len(plan.files) == 0 {
		return fmt.Errorf("--corpus: there is no .mir file in %s", plan.Corpus)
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
func (plan *Plan) loadCorpus(ctx context.Context, display *progress.Display) error {
	p := &pipeline{key: corpusKey, target: &target.Target{Name: corpusKey}}
	skipped := suite.Tally{}
	for _, path := range plan.files {
		var sources []*source
		err := contain(func() (err error) {
			sources, err = plan.sourcesOf(ctx, path)
			return err
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil && suite.AsSkip(err) == "" {
			display.Note(fmt.Sprintf("skipping a file: %v", err))
			err = suite.Skip{Reason: "cannot be read"}
		}
		if err != nil {
			skipped.Add(err.Error())
		}
		// The key does not depend on where the folder is, so that shards on other machines agree.
		name, _ := filepath.Rel(plan.Corpus, path) // it is inside
		for _, s := range sources {
			key := corpusKey + "/" + filepath.ToSlash(name) + "/" + corpus.ID(mir.QuoteArgs(s.Args))
			p.tracks = append(p.tracks, &track{pipeline: p, key: key, source: s})
		}
	}
	reasons := strings.TrimSuffix(skipped.Top(shownSkips), "\n")
	if len(p.tracks) == 0 {
		return fmt.Errorf("--corpus: none of the files in %s can be used:\n%s", plan.Corpus, reasons)
	}
	display.Note(fmt.Sprintf("corpus: files to mutate: %d; commands: %d; files skipped: %d", len(plan.files)-skipped.Total(), len(p.tracks), skipped.Total()))
	noteLines(display, reasons)
	// A short run gets a sample of the whole tree.
	slices.SortFunc(p.tracks, func(a, b *track) int { return cmp.Compare(a.hash(), b.hash()) })
	plan.pipelines, plan.sources = []*pipeline{p}, slices.Clone(p.tracks)
	return nil
}

func noteLines(display *progress.Display, text string) {
	for line := range strings.Lines(text) {
		display.Note(strings.TrimSuffix(line, "\n"))
	}
}

// sourcesOf returns a file's commands: its RUN lines, or in their place the passes or pipelines that were asked for.
func (plan *Plan) sourcesOf(ctx context.Context, path string) (sources []*source, err error) {
	selection := suite.Selection{LLC: plan.llcs[0].LLC, Passes: plan.Passes}
	if plan.Target != "" {
		selection.Target, _ = target.Named(plan.Target) // planCorpus has checked it
	}
	extra := slices.Clone(plan.Args)
	if plan.CPU != "" && target.Flag(extra, "mcpu") == "" {
		extra = append(extra, "-mcpu="+plan.CPU)
	}
	switch {
	case len(plan.Pipelines) > 0:
		selection.Args, selection.Passes = backend.WithPasses(extra), nil
	case slices.ContainsFunc([]string{"run-pass", "passes", "start-before", "start-after"}, func(name string) bool { return target.Flag(extra, name) != "" }):
		selection.Args = extra
	}
	cases, err := selection.Load(ctx, path)
	if err != nil {
		return nil, err
	}
	// CHECK lines are most of a test, and llc would read them with every mutant.
	cases[0].File.DropComments()
	cases[0].File.DropDefaults()
	add := func(c mir.Case, form target.Form) {
		c.Args = backend.WithVerifiers(c.Args)
		if !slices.ContainsFunc(sources, func(s *source) bool { return slices.Equal(s.Args, c.Args) }) {
			sources = append(sources, &source{Case: c, path: path, form: form})
		}
	}
	for _, c := range cases {
		if c.Args = backend.Override(c.Args, extra); len(plan.Pipelines) == 0 {
			form, _ := plan.form() // planCorpus has checked it
			add(c, form)
		}
		t := target.Of(c)
		for i := 0; t != nil && i < len(plan.Pipelines); i++ {
			if chosen, err := t.Select(plan.Pipelines[i:i+1], plan.Form, nil); err == nil {
				args := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == "-run-pass=none" })
				add(mir.Case{File: c.File, Args: backend.Override(chosen[0].Args, args)}, chosen[0].Form)
			}
		}
	}
	if len(sources) == 0 {
		return nil, suite.Skip{Reason: "its target has no such pipeline"}
	}
	return sources, nil
}

// noteSkips says how many functions have turned out to be of no use, and why.
func (plan *Plan) noteSkips(display *progress.Display) {
	skipped, used := suite.Tally{}, 0
	for _, t := range plan.sources {
		used += len(t.source.seeds)
		for _, reason := range t.source.skipped {
			skipped.Add(reason)
		}
	}
	if len(plan.sources) > 0 {
		display.Note(fmt.Sprintf("corpus: functions taken up: %d; skipped: %d", used, skipped.Total()))
		noteLines(display, skipped.Top(shownSkips))
	}
}

// nothingToRun is the error of a plan whose every track has been dropped.
func (plan *Plan) nothingToRun() error {
	reasons := strings.Join(plan.refusals[:min(len(plan.refusals), 3)], "; ")
	if plan.Corpus != "" {
		return fmt.Errorf("--corpus: no function in %s can be mutated: %s", plan.Corpus, reasons)
	}
	return errors.New("nothing to run: " + reasons)
}
