package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/baseline"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

const targetHelp = "the target (default the one that the RUN line, the IR or the registers name)"

func diffCommand() *cobra.Command {
	var targetName string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff [flags] BEFORE AFTER",
		Short: "Say whether each function of AFTER computes what it does in BEFORE",
		Args:  operands(2, 2, "two files"),
		RunE: func(cmd *cobra.Command, args []string) error {
			before, err := loadCase(args[0])
			if err != nil {
				return err
			}
			after, err := loadFile(args[1])
			if err != nil {
				return err
			}
			t, err := findTarget(targetName, args[0], before, withFirstCommand(after))
			if err != nil {
				return err
			}
			outputs := map[string]*mir.Func{}
			for _, f := range after.Funcs {
				outputs[f.Name()] = f
			}
			opts := check.OptionsFor(before).WithOutput(before.File, after)
			judged := judgedFile{path: inputName(args[0])}
			for _, f := range before.File.Funcs {
				r := check.Result{Name: f.Name(), Verdict: verdict.Invalid, Reason: inputName(args[1]) + " has no function of this name"}
				if out := outputs[f.Name()]; out != nil {
					r = check.Compare(t, f, out, opts)
				}
				judged.results = append(judged.results, judgedFunc{Result: baseline.Result{Result: r}})
			}
			out := verdictPrinter{cmd: cmd, asJSON: asJSON}
			out.add(judged)
			return out.finish()
		},
	}
	cmd.Flags().StringVar(&targetName, "target", "", targetHelp)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdicts as JSON")
	return cmd
}

// loadCase reads a file for the oracle alone.
func loadCase(path string) (mir.Case, error) {
	file, err := loadFuncs(path)
	if err != nil {
		return mir.Case{}, err
	}
	return withFirstCommand(file), nil
}

// withFirstCommand returns a case with the arguments of the file's first command, if it has one.
func withFirstCommand(file *mir.File) mir.Case {
	c := mir.Case{File: file}
	if commands := lit.Commands(file.String()); len(commands) > 0 {
		c.Args = commands[0]
	}
	return c
}

// findTarget returns the target that the flag names, else the one that a case names, else the one that
// a case's registers and opcodes belong to. It is nil for a target of LLVM's that has no tables here.
func findTarget(flag, path string, cases ...mir.Case) (*target.Target, error) {
	if flag != "" {
		t, err := target.Named(flag)
		if err != nil && target.InLLVM(flag) {
			return nil, nil // the oracle says that it has no tables
		}
		return t, err
	}
	for _, c := range cases {
		if arch := backend.CommandOf(c).Arch(); arch != "" {
			return target.ForTriple(arch), nil
		}
	}
	for _, c := range cases {
		if t := backend.TargetOf(c); t != nil {
			return t, nil
		}
	}
	return nil, fmt.Errorf("%s: cannot tell its target; name one with --target (see 'mirfuzz list')", inputName(path))
}
