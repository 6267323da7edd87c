// Package cli holds the bodies of the mirfuzz and mirreduce commands, a file for each.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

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
	ctx, stop := interruptible()
	defer stop()

	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(fileOutput())
	root.SetErr(stderr)
	root.SetFlagErrorFunc(flagError)
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(info.Main.Version, "(devel)")
		root.Flags().Bool("version", false, "print the version") // cobra's own would take -v
	}
	applyCommonRules(root, os.Args[1:])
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

// interruptible returns a context that ends with Ctrl-C, SIGTERM or the closing of the terminal.
// After that, another Ctrl-C or SIGTERM ends the process at once.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
		// The terminal and the shell may each send one, so SIGHUP stays caught.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
