package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/internal/progress"
	"mirfuzz/internal/toolchain"
)

func llvmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "llvm",
		Short: "List, install or build the llc to test",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(llvmListCommand(), llvmInstallCommand(), llvmBuildCommand())
	return cmd
}

func llvmListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [flags]",
		Short: "Show each llc found: its version, assertions and targets",
		Args:  operands(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, chosen, err := everyLLC(cmd.Context())
			if err != nil && len(all) == 0 {
				return err
			} else if err != nil {
				cmd.PrintErrf("$LLC: %v\n", err)
			}
			if asJSON {
				return listJSON(all, chosen)
			}
			return listTable(all, chosen)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every target")
	return cmd
}

// everyLLC returns the llcs found, the oldest first, and the default one, which $LLC may add to them.
// The error says why there is no default.
func everyLLC(ctx context.Context) (all []*backend.LLC, chosen *backend.LLC, err error) {
	all = backend.List(ctx)
	chosen, err = backend.Find(ctx, "")
	if err == nil && !slices.ContainsFunc(all, func(l *backend.LLC) bool { return sameLLC(l, chosen) }) {
		all = append(all, chosen)
		slices.SortStableFunc(all, func(a, b *backend.LLC) int { return a.Major - b.Major })
	}
	return all, chosen, err
}

// findLLCs returns the llc that each --llc names, once, or with none the default one.
func findLLCs(ctx context.Context, specs []string) (llcs []*backend.LLC, err error) {
	if len(specs) == 0 {
		specs = []string{""}
	}
	for _, spec := range specs {
		llc, err := backend.Find(ctx, spec)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(llcs, func(l *backend.LLC) bool { return l.Path == llc.Path }) {
			llcs = append(llcs, llc)
		}
	}
	return llcs, nil
}

func anyAssertions(llcs []*backend.LLC) bool {
	return slices.ContainsFunc(llcs, func(l *backend.LLC) bool { return l.Assertions })
}

func sameLLC(a, b *backend.LLC) bool {
	if a == nil || b == nil {
		return false
	}
	fileA, errA := os.Stat(a.Path)
	fileB, errB := os.Stat(b.Path)
	return errA == nil && errB == nil && os.SameFile(fileA, fileB)
}

func listJSON(all []*backend.LLC, chosen *backend.LLC) error {
	type entry struct {
		Path       string   `json:"path"`
		Version    string   `json:"version"`
		Major      int      `json:"major"`
		Assertions bool     `json:"assertions"`
		Sanitizer  bool     `json:"sanitizer"`
		Default    bool     `json:"default"`
		Targets    []string `json:"targets"`
	}
	var entries []entry
	for _, l := range all {
		entries = append(entries, entry{l.Path, l.Version, l.Major, l.Assertions, l.Sanitizer, sameLLC(l, chosen), l.Targets})
	}
	return printJSON(map[string]any{"format": 1, "llcs": entries})
}

func listTable(all []*backend.LLC, chosen *backend.LLC) error {
	rows := "  VERSION\tASSERTIONS\tTARGETS\tPATH\n"
	for _, l := range all {
		mark, assertions := " ", "no"
		if sameLLC(l, chosen) {
			mark = "*"
		}
		if l.Assertions {
			assertions = "yes"
		}
		if l.Sanitizer {
			assertions += ", sanitizer"
		}
		rows += fmt.Sprintf("%s %s\t%s\t%s\t%s\n", mark, l.Version, assertions, someTargets(l), l.Path)
	}
	if err := printColumns(rows); err != nil {
		return err
	}
	if chosen != nil {
		_, _ = fmt.Fprintln(stderr, "* is used when there is no --llc.")
	}
	if !anyAssertions(all) {
		_, _ = fmt.Fprintln(stderr, "None has assertions, which catch and name more bugs: 'mirfuzz llvm build' makes one.")
	}
	return nil
}

// someTargets names those of l's targets that a build has by default, and counts the rest.
func someTargets(l *backend.LLC) string {
	names := slices.DeleteFunc([]string{"amdgcn", "aarch64", "x86-64"}, func(name string) bool { return !l.HasTarget(name) })
	switch rest := len(l.Targets) - len(names); {
	case len(l.Targets) <= 3:
		return strings.Join(l.Targets, " ")
	case len(names) == 0:
		return fmt.Sprintf("%s and %d more", l.Targets[0], rest-1)
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(names, " "), rest)
	}
}

func llvmInstallCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "install [flags] N",
		Short: "Install the llc of LLVM N from apt, conda-forge or Homebrew",
		Args:  operands(1, 1, "one major version, such as 19"),
		RunE: func(cmd *cobra.Command, args []string) error {
			major, err := strconv.Atoi(args[0])
			if err != nil || major < 1 {
				return fmt.Errorf("%q is not a major version, such as 19", args[0])
			}
			spec := strconv.Itoa(major)
			if err := toolchain.CheckSource(from); err != nil {
				return err
			}
			l, err := backend.Find(cmd.Context(), spec)
			if err == nil {
				_, _ = fmt.Fprintf(stderr, "%v is already installed, so no package manager is run\n", l)
			} else if err := toolchain.Install(cmd.Context(), major, from, os.Stderr); err != nil {
				return err
			} else if l, err = backend.Find(cmd.Context(), spec); err != nil {
				return fmt.Errorf("the package was installed, but it has no llc %d that runs here", major)
			}
			return printText(l.Path + "\n")
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the package manager: "+strings.Join(toolchain.SourceNames(), ", ")+" (default the first that has the release)")
	return cmd
}

// An llcBuild is a planned build, full or quick.
type llcBuild interface {
	Describe() string
	Check(context.Context) error
	Run(context.Context, toolchain.Progress) error
}

func llvmBuildCommand() *cobra.Command {
	var (
		o             toolchain.QuickOptions
		targets       string
		quick, dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "build [flags] [N | CHECKOUT]",
		Short: "Build an llc with assertions, with a patch, or for coverage",
		Long: `Build an llc from the distribution's source package of LLVM N (by default the newest) or from a
checkout of llvm-project, which is left as it is. It prints the llc's path.

The full build has assertions, and every command then finds it. A quick build compiles only a few
files, and takes the rest from the static libraries of llvm-N-dev.`,
		Example: `  mirfuzz llvm build ~/llvm-project
  mirfuzz llvm build --patch fix.diff 19
  mirfuzz llvm build --quick --coverage 19`,
		Args: operands(0, 1, "at most one version or checkout"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.From = strings.Join(args, "")
			names := strings.FieldsFunc(targets, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
			given := cmd.Flags().Changed
			partial := given("patch") || given("files")
			switch {
			case len(names) == 0 || o.Jobs < 1:
				return errors.New("a build needs at least one target and one job")
			case partial && given("quick") && !quick:
				return errors.New("--patch and --files make a quick build, so they cannot go with --quick=false")
			case (quick || partial) && given("targets"):
				return errors.New("--targets is for the full build; with --quick, --patch or --files, llc has every target")
			case given("patch") && o.Patch == "", given("files") && len(o.Files) == 0:
				return errors.New("--patch and --files cannot be empty")
			case quick || partial:
				build, err := planQuick(cmd.Context(), o)
				if err != nil {
					return err
				}
				return runBuild(cmd.Context(), build, build.LLC, dryRun)
			}
			build, err := toolchain.PlanBuild(cmd.Context(), o.From, names, o.Jobs, o.Coverage)
			if err != nil {
				return err
			}
			return runBuild(cmd.Context(), build, build.LLC, dryRun)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&quick, "quick", false, "compile only a few files, and take the rest from llvm-N-dev")
	f.StringVar(&o.Patch, "patch", "", "make a quick build with the diff in `FILE`, which may change only .cpp files")
	f.StringSliceVar(&o.Files, "files", nil, "make a quick build that compiles these files, such as SplitKit or lib/Target/X86/X86InstrInfo.cpp")
	f.BoolVar(&o.Coverage, "coverage", false, "count the lines that run, which needs clang; a quick build counts those of --patch and --files, or else of nine files of lib/CodeGen")
	f.StringVar(&targets, "targets", strings.Join(toolchain.DefaultTargets, ","), "LLVM's names of the targets of a full build")
	f.IntVarP(&o.Jobs, "jobs", "j", runtime.NumCPU(), "how many compilers to run at once")
	f.BoolVarP(&dryRun, "dry-run", "n", false, "only say what the build needs")
	return cmd
}

// planQuick plans a quick build with the edits in the file o.Patch, if there is one.
func planQuick(ctx context.Context, o toolchain.QuickOptions) (*toolchain.Quick, error) {
	if o.Patch != "" {
		diff, err := os.ReadFile(o.Patch)
		if err != nil {
			return nil, err
		}
		var unused []string
		if o.Edits, unused, err = toolchain.ReadPatch(string(diff)); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Patch, err)
		}
		for _, name := range unused {
			_, _ = fmt.Fprintf(stderr, "%s is no part of llc, so its change is left out.\n", name)
		}
		if o.Patch, err = filepath.Abs(o.Patch); err != nil {
			return nil, err
		}
	}
	return toolchain.PlanQuick(ctx, o)
}

func runBuild(ctx context.Context, build llcBuild, llc string, dryRun bool) error {
	_, _ = fmt.Fprint(stderr, build.Describe())
	if dryRun {
		return build.Check(ctx)
	}
	if err := build.Run(ctx, buildProgress()); err != nil {
		return err
	}
	return printText(llc + "\n")
}

// buildProgress shows a bar for each stage on a terminal, and a line every half minute in a log.
func buildProgress() toolchain.Progress {
	var (
		bar  *progressbar.ProgressBar
		last time.Time
	)
	terminal := progress.IsTerminal(os.Stderr)
	return func(stage string, done, total int) {
		switch {
		case total == 0:
			_, _ = fmt.Fprintln(stderr, stage)
			bar, last = nil, time.Now()
		case terminal:
			if bar == nil {
				bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr),
					progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionFullWidth())
			}
			bar.ChangeMax(total)
			_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
		case time.Since(last) > 30*time.Second || done == total:
			_, _ = fmt.Fprintf(stderr, "%s: %d of %d steps\n", stage, done, total)
			last = time.Now()
		}
	}
}
