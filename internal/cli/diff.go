package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/check"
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
			before, t, err := loadWithTarget(args[0], targetName)
			if err != nil {
				return err
			}
			after, err := loadFile(args[1])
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
				judged.results = append(judged.results, r)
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

// loadWithTarget reads a file for the interpreter. The case has the arguments of its first RUN line, if any.
func loadWithTarget(path, name string) (mir.Case, *target.Target, error) {
	file, err := loadFuncs(path)
	if err != nil {
		return mir.Case{}, nil, err
	}
	c := mir.Case{File: file}
	if commands := mir.Commands(file.String()); len(commands) > 0 {
		c.Args = commands[0]
	}
	if name != "" {
		t, err := target.Named(name)
		return c, t, err
	}
	if t := backend.TargetOf(c); t != nil {
		return c, t, nil
	}
	return c, nil, fmt.Errorf("%s: cannot tell that it is for a target with tables; name one with --target (see 'mirfuzz list')", inputName(path))
}
