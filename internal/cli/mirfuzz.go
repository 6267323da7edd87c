package cli

import "github.com/spf13/cobra"

// Mirfuzz runs the mirfuzz command and returns its exit status.
func Mirfuzz() int {
	root := &cobra.Command{
		Use:   "mirfuzz",
		Short: "Find crashes and wrong code in the machine passes of a real llc",
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return execute(root)
}

// commands are the subcommands of mirfuzz.
var commands = []func() *cobra.Command{
	listCommand,
	genCommand,
	checkCommand,
	diffCommand,
	execCommand,
	runCommand,
	reportCommand,
	replayCommand,
	coverCommand,
	mergeCommand,
	fmtCommand,
	bisectCommand,
	witnessCommand,
	llvmCommand,
}
