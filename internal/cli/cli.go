// Package cli holds the bodies of the mirfuzz and mirreduce commands, a file for each.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"mirfuzz/internal/verdict"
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
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath())
	})
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
	return int(exitBadInput)
}

// splitArgs separates a command's own arguments from llc's, which follow "--".
func splitArgs(cmd *cobra.Command, args []string) (own, llc []string) {
	if n := cmd.ArgsLenAtDash(); n >= 0 {
		return args[:n], args[n:]
	}
	return args, nil
}

// llcHelp describes the --llc flag.
const llcHelp = "the llc to run: a path, a name on PATH or a major version (default $LLC, else the newest found, preferring one with assertions)"
