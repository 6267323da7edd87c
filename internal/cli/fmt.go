package cli

import (
	"github.com/spf13/cobra"

	"mirfuzz/target"
)

func fmtCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fmt FILE",
		Short: "Print a MIR file in tidy form",
		Long: `Print a MIR file as LLVM's reviewers like it: registers and blocks numbered in order, classes on
the defs, and no field at its default. Every instruction and comment is kept. FILE may be a paste
or a diff, and "-" is standard input. No llc is needed.`,
		Args: operands(1, 1, "one file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := loadFile(args[0])
			if err != nil {
				return err
			}
			file.Tidy(target.IsInfoDefault)
			_, err = cmd.OutOrStdout().Write(file.Bytes())
			return err
		},
	}
}
