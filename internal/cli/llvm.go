package cli

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mirfuzz/internal/toolchain"
)

func llvmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "llvm",
		Short: "List, install or build the llc to test",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(llvmBuildCommand())
	return cmd
}

func llvmBuildCommand() *cobra.Command {
	var (
		targets string
		jobs    int
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "build [N | CHECKOUT]",
		Short: "Build an llc with assertions",
		Long: `Build an llc with assertions, from the distribution's source package of LLVM N (by default the
newest) or from a checkout of llvm-project, which is left as it is. Every command then finds it.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			names := strings.FieldsFunc(targets, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
			if len(names) == 0 || jobs < 1 {
				return fmt.Errorf("a build needs at least one target and one job")
			}
			build, err := toolchain.PlanBuild(cmd.Context(), strings.Join(args, ""), names, jobs)
			if err != nil {
				return err
			}
			fmt.Fprint(os.Stderr, build.Describe())
			if dryRun {
				return build.Check()
			}
			if err := build.Run(cmd.Context(), buildProgress()); err != nil {
				return err
			}
			fmt.Println(build.LLC)
			return nil
		},
	}
	cmd.Flags().StringVar(&targets, "targets", strings.Join(toolchain.DefaultTargets, ","), "LLVM's names of the targets to build")
	cmd.Flags().IntVarP(&jobs, "jobs", "j", runtime.NumCPU(), "how many compilers to run at once")
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "only say what the build needs")
	return cmd
}

// buildProgress shows a bar for each stage on a terminal, and a line every half minute in a log.
func buildProgress() toolchain.Progress {
	var (
		bar  *progressbar.ProgressBar
		last time.Time
	)
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	return func(stage string, done, total int) {
		switch {
		case total == 0:
			fmt.Fprintln(os.Stderr, stage)
			bar, last = nil, time.Now()
		case terminal:
			if bar == nil {
				bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr),
					progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionFullWidth())
			}
			bar.ChangeMax(total)
			_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
		case time.Since(last) > 30*time.Second || done == total:
			fmt.Fprintf(os.Stderr, "%s: %d of %d steps\n", stage, done, total)
			last = time.Now()
		}
	}
}
