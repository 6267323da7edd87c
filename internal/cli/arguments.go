package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mirfuzz/backend"
	"mirfuzz/internal/lit"
)

// applyCommonRules makes cmd and each command under it refuse what it would otherwise ignore in
// line, the whole command line, and trust the arguments for llc that the user typed.
func applyCommonRules(cmd *cobra.Command, line []string) {
	cmd.DisableFlagsInUseLine = true // cobra would put "[flags]" after "-- ARGS"
	for _, sub := range cmd.Commands() {
		applyCommonRules(sub, line)
	}
	if !cmd.Runnable() {
		return
	}
	ownRules := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := errors.Join(ignoredFlag(cmd, line), strayLLCArgs(cmd, args)); err != nil {
			return cmd.FlagErrorFunc()(cmd, err)
		}
		if _, llcArgs := splitArgs(cmd, args); takesLLCArgs(cmd) {
			// They may be a whole pasted command, of which only the options reach llc.
			cmd.SetContext(backend.Trust(backend.Trust(cmd.Context(), llcArgs), lit.Options(llcArgs)))
		}
		if ownRules == nil {
			return nil
		}
		return ownRules(cmd, args)
	}
}

// mayBeEmpty is the annotation of a flag for which "" is a value like any other.
const mayBeEmpty = "may be empty"

// ignoredFlag returns an error if line gives two values to a flag that holds one, or gives a flag an empty
// value. That comes from an unset variable of the shell, and would count as if the flag had been left out.
func ignoredFlag(cmd *cobra.Command, line []string) error {
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	given := map[string]string{}
	var ignored error
	err := flags.ParseAll(line, func(flag *pflag.Flag, value string) error {
		_, isList := flag.Value.(pflag.SliceValue)
		if first, ok := given[flag.Name]; ok && !isList && value != first {
			ignored = fmt.Errorf("--%s takes one value, and was given both %q and %q", flag.Name, first, value)
		} else if _, allowed := flag.Annotations[mayBeEmpty]; value == "" && !allowed {
			ignored = fmt.Errorf("--%s was given an empty value", flag.Name)
		}
		given[flag.Name] = value
		return nil
	})
	return errors.Join(err, ignored)
}

// strayLLCArgs returns an error if a command that takes no options for llc has one after "--".
// Other words there are its operands, as usual.
func strayLLCArgs(cmd *cobra.Command, args []string) error {
	if takesLLCArgs(cmd) {
		return nil
	}
	_, afterDash := splitArgs(cmd, args)
	for _, word := range afterDash {
		if _, err := os.Stat(word); err != nil && len(word) > 1 && word[0] == '-' {
			return fmt.Errorf("'%s' takes no arguments for llc, and was given %q", cmd.CommandPath(), word)
		}
	}
	return nil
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

// argsHelp says what lit.Arguments does.
const argsHelp = `ARGS that name passes but no target run for the target of the RUN lines, and ARGS that name neither
are added to each RUN line.`

// llcHelp describes the --llc flag.
const llcHelp = "the `llc` to run: a path, a build tree, a name on PATH or a major version (default $LLC, else the newest found, preferring one with assertions)"
