package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/campaign"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/progress"
	"mirfuzz/internal/report"
)

// runFlags are the flags of "run" that are not fields of a campaign.Config as they stand.
type runFlags struct {
	llcs               []string
	base, shard, known string
	seed               uint64
	noFeedback         bool
}

func runCommand() *cobra.Command {
	var cfg campaign.Config
	var own runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] [-- ARGS]",
		Short: "Fuzz llc, and store each distinct failure with a reduced test",
		Long: `Fuzz llc, and store each distinct failure with a reduced test.

The same --out resumes a campaign, and Ctrl-C ends one with its summary.
ARGS are added to each pipeline's. With --form, ARGS that name passes are a pipeline of your own.
With --corpus, mutants of your own files run under their RUN lines, or under --pipeline or ARGS that name passes.
The exit status is 1 if the campaign has a finding that --known does not list, and 3 if nothing
failed and nothing could be compared.

With --base, both builds get the same functions, and most of the time goes where their outputs differ.
Only a regression, a bug that the base lacks, gives status 1.`,
		Example: `  mirfuzz run --time 60s
  mirfuzz run --llc build/bin/llc --target amdgpu --pipeline coalescer --time 10h --out night
  mirfuzz run --llc patched/bin/llc --base base/bin/llc --time 60s
  mirfuzz run --corpus llvm/test/CodeGen/AMDGPU --pass register-coalescer
  mirfuzz run --target aarch64 --form ssa -- -run-pass=aarch64-mi-peephole-opt`,
		Args: operands(0, 0, "no file (--out names the campaign's folder, and --corpus one to mutate)"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := own.apply(cmd, args, &cfg); err != nil {
				return err
			}
			if err := own.findBase(cmd, &cfg); err != nil {
				return err
			}
			return runCampaign(cmd.Context(), cfg)
		},
	}
	cmd.Flags().StringVar(&own.base, "base", "", baseHelp)
	own.register(cmd.Flags(), &cfg)
	return cmd
}

// register defines the flags of "run". Some of them serve "cover" too.
func (own *runFlags) register(flags *pflag.FlagSet, cfg *campaign.Config) {
	flags.StringArrayVar(&own.llcs, "llc", nil, llcHelp+"; give several to find regressions")
	flags.StringVar(&cfg.Target, "target", "", "the target to fuzz (default all that llc has)")
	flags.StringSliceVar(&cfg.Pipelines, "pipeline", nil, "a `pipeline` to fuzz; see 'mirfuzz list' (repeatable; default all)")
	flags.StringVar(&cfg.CPU, "mcpu", "", "the one CPU to fuzz (default several for each pipeline)")
	flags.StringVar(&cfg.Form, "form", "", "fuzz only this form: ir, generic, ssa, virtual or physical")
	flags.StringSliceVar(&cfg.Without, "without", nil, "a `feature` that is never to be generated, or with --corpus a mutation (see 'mirfuzz list'); also a hidden option of llc's, or hidden-options for all")
	flags.DurationVar(&cfg.Time, "time", 10*time.Minute, "how long to run, such as 60s or 10h; with --count, only if given")
	flags.IntVar(&cfg.Count, "count", 0, "stop after `N` functions, over all shards")
	flags.Uint64Var(&own.seed, "seed", 0, "the seed (default that of the campaign in --out, else random, or 0 with --no-feedback)")
	flags.IntVarP(&cfg.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "how many llcs to run at once")
	flags.StringVarP(&cfg.Out, "out", "o", "mirfuzz-out", "the campaign's `DIR`")
	flags.StringVar(&cfg.Corpus, "corpus", "", "mutate your own .mir, .ll and .bc files in `DIR`, which is only read, in place of generating functions")
	flags.StringSliceVar(&cfg.Passes, "pass", nil, "with --corpus, "+passHelp)
	flags.StringVar(&own.shard, "shard", "0/1", "run part `I/N` of the seed's functions")
	flags.BoolVar(&own.noFeedback, "no-feedback", false, "learn nothing, so that the seed alone decides the functions")
	flags.BoolVar(&cfg.Execute, "execute", false, "also run the witnesses of wrong code that come from --corpus, or that were in --out before")
	flags.StringVar(&own.known, "known", "", knownHelp)
}

// apply checks the command line, and completes cfg from it.
func (own *runFlags) apply(cmd *cobra.Command, args []string, cfg *campaign.Config) (err error) {
	given := cmd.Flags().Changed
	_, cfg.Args = splitArgs(cmd, args)
	switch {
	case cfg.Time <= 0:
		return errors.New("--time must be more than 0")
	case given("count") && cfg.Count < 1:
		return errors.New("--count must be at least 1")
	case cfg.Jobs < 1:
		return errors.New("-j must be at least 1")
	case given("pass") && cfg.Corpus == "":
		return errors.New("--pass needs --corpus; to run passes of your own, give '--form F -- -run-pass=...'")
	case given("pass") && given("pipeline"):
		return errors.New("--pass selects RUN lines, and --pipeline replaces them; give one of the two")
	case !given("out") && lit.Within(cfg.Out, cfg.Corpus):
		return fmt.Errorf("the campaign's folder, %s, would be inside the corpus; name one with --out", cfg.Out)
	}
	if given("count") && !given("time") {
		cfg.Time = 0
	}
	if given("seed") {
		cfg.Seed = &own.seed
	}
	cfg.Feedback = !own.noFeedback
	if cfg.Shard, err = campaign.ParseShard(own.shard); err != nil {
		return err
	}
	if cfg.Known, err = readKnown(own.known); err != nil {
		return err
	}
	cfg.LLCs, err = findLLCs(cmd.Context(), own.llcs)
	return err
}

const knownHelp = "a `FILE` of signatures, causes and IDs that do not change the exit status"

func runCampaign(ctx context.Context, cfg campaign.Config) error {
	// When a terminal closes, the other end of "| tee log" dies with it. A write to it must fail, and not kill us.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	cfg.Display = progress.New(os.Stderr)
	plan, err := campaign.NewPlan(cfg)
	if err != nil {
		return err
	}
	if !anyAssertions(cfg.LLCs) {
		cfg.Display.Note("note: without assertions, llc lets through broken invariants that would name a bug at its source; 'mirfuzz llvm build' makes one that has them")
	}
	// The folder is made only once there is something to run.
	if err := plan.Probe(ctx); err != nil {
		return err
	}
	store, err := corpus.Open(cfg.Out)
	if err != nil {
		return err
	}
	defer store.Close() //nolint:errcheck // the lock ends with the process
	store.Note = cfg.Display.Note
	summary, stopped := campaign.Run(ctx, plan, store)
	cfg.Display.Close()

	r, err := report.New(store.Campaign, cfg.Known)
	if err != nil {
		return errors.Join(stopped, err)
	}
	var printed error
	unknown := r.Unknown()
	if summary.Patch == nil {
		printed = printFindings(r)
	} else {
		savePage(r)
		unknown, printed = printRegressions(summary.Patch, store.Campaign, cfg)
	}
	why := "this says why: " + backend.Quote("mirfuzz", "report", cfg.Out)
	if summary.Unreached != "" && !summary.Idle {
		note("pipelines that this run did not get to: " + summary.Unreached)
	}
	// Findings count for the whole folder. But only this run can show that this llc was tested.
	switch {
	case stopped != nil:
		return fmt.Errorf("%w\nThe campaign stopped early. What it had stored is safe, and the same command resumes it", stopped)
	case printed != nil && ctx.Err() == nil: // after a signal, the terminal may be gone
		return printed
	case unknown > 0:
		return exitFailure
	case summary.Functions > 0 && summary.Rejected == summary.Functions:
		return errors.New("llc rejected every function; " + why)
	case len(summary.Stalled) > 0:
		note("llc got through no batch of " + strings.Join(summary.Stalled, ", ") + "; a pass may hang, which a longer run would show")
		return exitInconclusive
	case summary.Patch != nil:
		return patchStatus(summary.Patch, summary.Idle)
	case summary.Compared == 0 && summary.Failed == 0 && !summary.Idle:
		note("llc did not fail, but no output was compared, so wrong code would have gone unseen; " + why)
		return exitInconclusive
	}
	return nil
}
