// Package cli holds the bodies of the mirfuzz and mirreduce commands, a file for each.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mirfuzz/verdict"
)

// An exitStatus is the error of a command that has said all it has to say and ends with this status.
type exitStatus int

const (
	exitFailure      exitStatus = 1
	exitBadInput     exitStatus = 2
	exitInconclusive exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// statusOf is how a command with these verdicts ends: a failure beats bad input, which beats no answer.
func statusOf(kinds []verdict.Kind) error {
	var status error
	for _, k := range kinds {
		switch {
		case k.Failed():
			return exitFailure
		case k == verdict.Invalid:
			status = exitBadInput
		case k == verdict.Inconclusive && status == nil:
			status = exitInconclusive
		}
	}
	return status
}

// execute runs a command until it ends or is interrupted, and returns its exit status.
func execute(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(flagError)
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(info.Main.Version, "(devel)")
		root.Flags().Bool("version", false, "print the version") // cobra's own would take -v
	}
	plainUsage(root)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	complain(root, err)
	return int(exitBadInput)
}

// complain prints an error under the program's name.
func complain(cmd *cobra.Command, err error) { cmd.PrintErrf("%s: %v\n", cmd.Root().Name(), err) }

// plainUsage keeps cobra from adding "[flags]" to a usage line, where it would follow "-- ARGS".
func plainUsage(cmd *cobra.Command) {
	cmd.DisableFlagsInUseLine = true
	for _, sub := range cmd.Commands() {
		plainUsage(sub)
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath())
}

// takesLLCArgs reports whether a command's usage line has arguments for llc.
func takesLLCArgs(cmd *cobra.Command) bool { return strings.HasSuffix(cmd.Use, "[-- ARGS]") }

// flagError explains a bad flag. One that is unknown is often llc's, on the wrong side of "--".
func flagError(cmd *cobra.Command, err error) error {
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown && takesLLCArgs(cmd) {
		err = fmt.Errorf("%w; llc's arguments go after '--'", err)
	}
	return usageError(cmd, err)
}

const many = math.MaxInt

// operands accepts from least to most arguments of a command's own, which want describes.
func operands(least, most int, want string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if takesLLCArgs(cmd) {
			args, _ = splitArgs(cmd, args)
		}
		switch {
		case len(args) == 0 && least > 0:
			return usageError(cmd, fmt.Errorf("expected %s", want))
		case len(args) < least || len(args) > most:
			return usageError(cmd, fmt.Errorf("expected %s, got %q", want, args))
		}
		return nil
	}
}

// splitArgs separates a command's own arguments from llc's, which follow "--".
func splitArgs(cmd *cobra.Command, args []string) (own, llc []string) {
	if n := cmd.ArgsLenAtDash(); n >= 0 {
		return args[:n], args[n:]
	}
	return args, nil
}

// argsHelp says what suite.Combine does.
const argsHelp = `ARGS that name passes but no target run for the target of the RUN lines, and ARGS that name neither
are added to each RUN line.`

// llcHelp describes the --llc flag.
const llcHelp = "the `llc` to run: a path, a build tree, a name on PATH or a major version (default $LLC, else the newest found, preferring one with assertions)"
