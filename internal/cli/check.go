package cli

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

func checkCommand() *cobra.Command {
	var llc string
	var asJSON bool
	var limits backend.Limits
	cmd := &cobra.Command{
		Use:   "check [--llc L] [--json] FILE... [-- ARGS]",
		Short: "Run llc on MIR files, and judge each function",
		Long: "Check runs llc on each file, with ARGS or else with each of the file's RUN lines, and compares what\n" +
			"each function computes before and after. A function that several RUN lines run gets its worst verdict.",
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, llcArgs := splitArgs(cmd, args)
			if len(paths) == 0 {
				return fmt.Errorf("name at least one file (see '%s --help')", cmd.CommandPath())
			}
			l, err := backend.Find(cmd.Context(), llc)
			if err != nil {
				return err
			}
			files := make([]judgedFile, len(paths))
			g, ctx := errgroup.WithContext(cmd.Context())
			g.SetLimit(runtime.NumCPU())
			for i, path := range paths {
				g.Go(func() (err error) {
					files[i], err = checkFile(ctx, &check.Checker{LLC: l, Limits: limits}, path, llcArgs)
					return err
				})
			}
			if err := g.Wait(); err != nil {
				return err
			}
			return printVerdicts(cmd, files, asJSON)
		},
	}
	cmd.Flags().StringVar(&llc, "llc", "", llcHelp)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdicts as JSON")
	cmd.Flags().DurationVar(&limits.Time, "timeout", 0, "the CPU time after which llc hangs (default 4s, and 20s for each MB of input)")
	return cmd
}

// checkFile judges one file. Its error is for llc itself; a bad file is the file's own result.
func checkFile(ctx context.Context, ck *check.Checker, path string, llcArgs []string) (judgedFile, error) {
	judged := judgedFile{path: inputName(path)}
	cases, err := loadCases(path, llcArgs)
	if err == nil && len(cases[0].File.Funcs) == 0 {
		err = fmt.Errorf("%s: there is no machine function in the file", judged.path)
	}
	if judged.err = err; err != nil {
		return judged, nil
	}
	for _, c := range cases {
		results, err := ck.Case(ctx, c)
		if err != nil {
			return judged, err
		}
		for i := range results {
			if results[i], err = ck.BlameFunc(ctx, c, i, results[i]); err != nil {
				return judged, err
			}
			if i == len(judged.results) {
				judged.results = append(judged.results, results[i])
			} else if severity(results[i].Verdict) > severity(judged.results[i].Verdict) {
				judged.results[i] = results[i]
			}
		}
	}
	judged.warnings = undefinedReads(judged.path, cases[0])
	return judged, nil
}

// severity orders verdicts as the exit status does.
func severity(k verdict.Kind) int {
	if k.Failed() {
		return 3
	}
	return slices.Index([]verdict.Kind{verdict.OK, verdict.Inconclusive, verdict.Invalid}, k)
}

// undefinedReads warns of the first read in each function of a lane that nothing defines.
func undefinedReads(path string, c mir.Case) []string {
	t := target.Of(c)
	var warnings []string
	for _, f := range c.File.Funcs {
		if t == nil || f.Get("tracksRegLiveness") != "true" {
			continue
		}
		if reads := t.Resolve(f).Undefined(true); len(reads) > 0 {
			p := reads[0]
			warnings = append(warnings, fmt.Sprintf("%s:%d: warning: %s: operand '%s'", path, p.Instr.Line, p.Rule, p.Instr.Ops[p.Operand]))
		}
	}
	return warnings
}
