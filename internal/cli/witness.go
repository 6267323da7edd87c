package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/escape"
	executor "mirfuzz/internal/execute"
	"mirfuzz/internal/userfile"
	"mirfuzz/internal/witness"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

type witnessFlags struct {
	llc, output string
	limit       time.Duration
	execute     bool
}

func witnessCommand() *cobra.Command {
	var w witnessFlags
	cmd := &cobra.Command{
		Use:   "witness [flags] FILE [-- ARGS]",
		Short: "Look for IR that reaches the failure of a MIR test",
		Long: `Witness lifts a failing MIR test into LLVM IR, in many variations, until llc's own pipeline fails on one
in the same way and in the same pass. It reduces that IR, and writes it beside the test as NAME.witness.ll.
If it finds none, it says what it tried and exits with 3.
` + argsHelp,
		Args: operands(1, 1, "one file"),
		RunE: w.run,
	}
	cmd.Flags().StringVar(&w.llc, "llc", "", llcHelp)
	cmd.Flags().StringVarP(&w.output, "output", "o", "", "write the witness to this `file`, or to standard output for -")
	cmd.Flags().DurationVar(&w.limit, "time", time.Minute, "how long to search, and then how long to reduce")
	cmd.Flags().BoolVar(&w.execute, "execute", false, "link and run a wrong-code witness, and show the wrong answer beside the right one")
	return cmd
}

func (w *witnessFlags) run(cmd *cobra.Command, args []string) error {
	paths, llcArgs := splitArgs(cmd, args)
	if w.limit <= 0 {
		return usageError(cmd, errors.New("--time must be more than 0"))
	}
	data, err := readInput(paths[0])
	if err != nil {
		return err
	}
	l, err := backend.Find(cmd.Context(), w.llc)
	if err != nil {
		return err
	}
	cases, err := readCases(cmd.Context(), l, paths[0], data, llcArgs)
	if err != nil {
		return err
	}
	name := inputName(paths[0])
	if isIR(cases[0].File) {
		return fmt.Errorf("%s is LLVM IR already: 'mirfuzz check' judges it, and mirreduce reduces it", name)
	}
	r, err := w.find(cmd, l, cases)
	switch test := r.Test; {
	case err != nil:
		return err
	case test.Verdict == verdict.OK:
		return fmt.Errorf("%s does not fail on %v", name, l)
	case test.Verdict == verdict.Invalid:
		return fmt.Errorf("%v rejects %s: %s", l, name, test.Reason)
	case !test.Verdict.Failed():
		cmd.PrintErrf("%s: no witness, since the test is %s: %s\n", name, test.Verdict, escape.Line(test.Reason))
		return exitInconclusive
	case !r.Found():
		report := fmt.Sprintf("%s: no witness of the %s. Tried:\n  %s\n", name, describeFailure(test), strings.Join(r.Tried, "\n  "))
		for _, other := range r.Others {
			report += "Also seen, and not counted: " + describeFailure(other.Failure) + "\n"
		}
		if err := printText(report); err != nil {
			return err
		}
		return exitInconclusive
	}
	return w.deliver(cmd, l, paths[0], r)
}

// find searches from the first of a file's commands that fails.
func (w *witnessFlags) find(cmd *cobra.Command, l *backend.LLC, cases []mir.Case) (r witness.Result, err error) {
	for _, c := range cases {
		r, err = witness.Find(cmd.Context(), &check.Checker{LLC: l}, c, witness.Options{Search: w.limit, Reduce: w.limit})
		if err != nil || r.Test.Verdict.Failed() {
			break
		}
	}
	return r, err
}

func describeFailure(r check.Result) string {
	text := string(r.Verdict)
	if r.Pass != "" {
		text += " in " + r.Pass
	}
	return escape.Line(text + " (" + r.Title + ")")
}

// deliver writes a witness, and runs it if that is asked for.
func (w *witnessFlags) deliver(cmd *cobra.Command, l *backend.LLC, input string, r witness.Result) error {
	path, say := w.output, printText
	if path == "" && input != "-" {
		path = strings.TrimSuffix(input, filepath.Ext(input)) + ".witness.ll"
	}
	if path == "" || path == "-" {
		path, say = "<stdout>", func(text string) error { cmd.PrintErr(text); return nil }
		if _, err := cmd.OutOrStdout().Write(r.Text); err != nil {
			return err
		}
	} else {
		backup, err := userfile.Write(path, r.Text)
		if backup != "" {
			cmd.PrintErrf("%s keeps what %s held\n", backup, path)
		}
		if err != nil {
			cmd.PrintErrf("%s", r.Text) // so that the search is not lost
			return err
		}
	}
	report := fmt.Sprintf("%s: witness of the %s, with llc %s\n", path, describeFailure(r.Failure), backend.Quote(r.Case.Args...))
	for _, note := range r.Notes {
		report += "note: " + note + "\n"
	}
	if err := say(report); err != nil || !w.execute {
		return err
	}
	if r.Failure.Verdict != verdict.Miscompile {
		return say("not run: only wrong code is\n")
	}
	outcome, err := executor.Run(cmd.Context(), l, r.Case.File.IR, r.Case.Args)
	if err != nil {
		return err
	}
	if outcome.Wrong {
		outcome.Text = "executed: " + outcome.Text
	}
	return say(outcome.Text + "\n")
}
