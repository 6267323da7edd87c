package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mirfuzz/corpus"
	"mirfuzz/internal/campaign"
	"mirfuzz/internal/cover"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/progress"
	"mirfuzz/internal/userfile"
)

// coverCampaignFlags are those of "run" that describe the campaign that "cover" runs.
var coverCampaignFlags = []string{"target", "pipeline", "mcpu", "form", "without", "time", "count", "seed", "corpus", "pass", "no-feedback", "out"}

type coverOptions struct {
	run runFlags
	cfg campaign.Config

	llc, diff, save string
	files, objects  []string
	lines, json     bool
}

func coverCommand() *cobra.Command {
	var o coverOptions
	cmd := &cobra.Command{
		Use:   "cover [flags] [DIR | PROFILE]... [-- ARGS]",
		Short: "Show which lines of llc a campaign's functions reach",
		Long: `Run a campaign on an llc that was built for coverage, and show the lines that it reaches in each file.
'mirfuzz llvm build --quick --coverage' makes such an llc.

Given a campaign's DIR, it runs the findings that are stored there, and a sample of functions for each pipeline that it ran.
Given a PROFILE that --save has written, it shows that. Several add up. ARGS are added to each pipeline's.
The exit status does not depend on what was reached, or on whether llc failed.`,
		Example: `  mirfuzz cover --llc cov/bin/llc --time 5m --save night.profdata
  mirfuzz cover --llc cov/bin/llc night.profdata --file MachineSink --lines
  git diff main | mirfuzz cover --llc cov/bin/llc --diff -`,
		RunE: o.execute,
	}
	flags, ofRun := cmd.Flags(), pflag.NewFlagSet("run", pflag.ContinueOnError)
	o.run.register(ofRun, &o.cfg)
	o.cfg.Time, ofRun.Lookup("time").DefValue = time.Minute, time.Minute.String()
	out := ofRun.Lookup("out")
	o.cfg.Out, out.DefValue, out.Usage = "", "", "keep the campaign, with its findings, in `DIR`"
	for _, name := range append([]string{"jobs"}, coverCampaignFlags...) {
		flags.AddFlag(ofRun.Lookup(name))
	}
	flags.StringVar(&o.llc, "llc", "", llcHelp)
	flags.StringVar(&o.diff, "diff", "", "count only the lines that the diff in `FILE` changes, and list the unreached ones; - is standard input")
	flags.StringSliceVar(&o.files, "file", nil, "show only files with this `TEXT` in their path, headers too (repeatable)")
	flags.BoolVar(&o.lines, "lines", false, "list the lines that nothing reached")
	flags.BoolVar(&o.json, "json", false, "print JSON, which has the unreached lines, in place of the table")
	flags.StringVar(&o.save, "save", "", "write the profile to `FILE`, for this command or for llvm-cov")
	flags.StringArrayVar(&o.objects, "object", nil, "the instrumented program or library in `FILE`, if --llc is a script (repeatable)")
	return cmd
}

func (o *coverOptions) execute(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	stored, llcArgs := splitArgs(cmd, args)
	if err := o.check(cmd, stored, llcArgs); err != nil {
		return err
	}
	diff, err := o.readDiff()
	if err != nil {
		return err
	}
	recorder, err := cover.NewRecorder(o.cfg.Jobs)
	if err != nil {
		return err
	}
	defer recorder.Close() //nolint:errcheck // a leftover harms nothing
	if o.cfg.Out == "" {
		o.cfg.Out = recorder.Scratch()
	}
	if o.llc != "" {
		o.run.llcs = []string{o.llc}
	}
	if err := o.run.apply(cmd, args, &o.cfg); err != nil {
		return err
	}
	llc := o.cfg.LLCs[0]

	// Whatever is wrong with the tools, the diff or the filter is found before the time is spent.
	files, err := recorder.Attach(ctx, llc, o.objects)
	if err != nil {
		return err
	}
	_, notes, err := o.choose(files, diff)
	if err != nil {
		return err
	}
	noteEach(notes)

	if len(stored) > 0 {
		err = o.runStored(ctx, recorder, stored, lit.Options(llcArgs))
	} else {
		err = o.runCampaign(ctx, cmd.Flags().Changed("out"))
		ctx = context.WithoutCancel(ctx) // Ctrl-C ends the campaign, and the table still comes
	}
	if err != nil {
		return err
	}
	files, warnings, err := recorder.Files(ctx)
	if err != nil {
		return err
	}
	if warnings != "" {
		note(warnings)
	}
	if files, _, err = o.choose(files, diff); err != nil {
		return err
	}
	return errors.Join(o.print(cover.NewReport(llc.Version, files)), o.saveProfile(recorder))
}

// check refuses what would be ignored, and paths that cannot serve.
func (o *coverOptions) check(cmd *cobra.Command, stored, llcArgs []string) error {
	if i := slices.IndexFunc(coverCampaignFlags, cmd.Flags().Changed); i >= 0 && len(stored) > 0 {
		return fmt.Errorf("--%s is for a new campaign, and %s takes the place of one", coverCampaignFlags[i], stored[0])
	}
	for _, path := range stored {
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	switch {
	case len(stored) > 0 && len(llcArgs) > 0 && !slices.ContainsFunc(stored, isFolder):
		return errors.New("a profile runs no llc, so it takes no arguments after '--'")
	case o.save != "" && (isFolder(o.save) || !isFolder(filepath.Dir(o.save))):
		return fmt.Errorf("--save: %s is not the name of a file in a folder that exists", o.save)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func noteEach(notes []string) {
	for _, text := range notes {
		note(text)
	}
}

// readDiff returns nil without --diff.
func (o *coverOptions) readDiff() (*cover.Diff, error) {
	if o.diff == "" {
		return nil, nil
	}
	data, err := readInput(o.diff)
	if err != nil {
		return nil, err
	}
	return cover.ReadDiff(inputName(o.diff), data)
}

// choose returns the files and lines that the flags ask for.
func (o *coverOptions) choose(files []cover.File, diff *cover.Diff) (chosen []cover.File, notes []string, err error) {
	if diff != nil {
		if files, notes, err = diff.Changed(files); err != nil {
			return nil, nil, err
		}
	} else if len(o.files) == 0 {
		files = cover.WithoutHeaders(files)
	}
	if len(o.files) > 0 {
		files, err = cover.Matching(files, o.files)
	}
	return files, notes, err
}

func (o *coverOptions) runStored(ctx context.Context, recorder *cover.Recorder, paths, llcArgs []string) error {
	for _, path := range paths {
		if !isFolder(path) {
			if err := recorder.Add(ctx, path); err != nil {
				return err
			}
			continue
		}
		c, err := corpus.Read(path)
		if err != nil {
			return err
		}
		notes, err := cover.RunStored(ctx, o.cfg.LLCs[0], c, llcArgs, o.cfg.Jobs)
		if err != nil {
			return err
		}
		noteEach(notes)
	}
	return nil
}

func (o *coverOptions) runCampaign(ctx context.Context, kept bool) error {
	o.cfg.Display = progress.New(os.Stderr)
	plan, err := campaign.NewPlan(o.cfg)
	if err != nil {
		return err
	}
	if err := plan.Probe(ctx); err != nil {
		return err
	}
	store, err := corpus.Open(o.cfg.Out)
	if err != nil {
		return err
	}
	defer store.Close() //nolint:errcheck // the lock ends with the process
	store.Note = o.cfg.Display.Note
	summary, err := campaign.Run(ctx, plan, store)
	o.cfg.Display.Close()
	if err != nil {
		return err
	}
	said := fmt.Sprintf("ran %d functions", summary.Functions)
	switch {
	case summary.Failed > 0 && kept:
		said += fmt.Sprintf(", of which %d failed; 'mirfuzz report' shows the findings in %s", summary.Failed, o.cfg.Out)
	case summary.Failed > 0:
		said += fmt.Sprintf(", of which %d failed; --out would keep the findings", summary.Failed)
	}
	note(said)
	return nil
}

func (o *coverOptions) print(r cover.Report) error {
	switch {
	case o.json:
		return printJSON(r)
	case o.diff != "":
		return printText(fmt.Sprintf("%s%s%d of %d changed lines of code were not reached\n", r.Listing(), r.Table(), r.Lines-r.Reached, r.Lines))
	case o.lines:
		return printText(r.Listing() + r.Table())
	}
	return printText(r.Table())
}

func (o *coverOptions) saveProfile(recorder *cover.Recorder) error {
	if o.save == "" {
		return nil
	}
	profile, err := recorder.Profile()
	if err != nil {
		return err
	}
	backup, err := userfile.Write(o.save, profile)
	if backup != "" {
		note(fmt.Sprintf("the old %s is now %s", o.save, backup))
	}
	return err
}
