package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/gen/mutate"
	"mirfuzz/target"
)

func listCommand() *cobra.Command {
	var targetName string
	cmd := &cobra.Command{
		Use:   "list [flags]",
		Short: "List the pipelines, the generator's features and the mutations",
		Args:  operands(0, 0, "no argument"),
		RunE: func(*cobra.Command, []string) error {
			targets, err := targetsNamed(targetName)
			if err != nil {
				return err
			}
			var text strings.Builder
			for _, t := range targets {
				fmt.Fprintf(&text, "Pipelines of %s:\n", t.Name)
				for _, p := range slices.Concat(t.Pipelines, t.IRPipelines()) {
					fmt.Fprintf(&text, "  %s\t%s\t%s: %s\n", p.Name, p.Form, p.Doc, strings.Join(p.Args, " "))
				}
				fmt.Fprintf(&text, "\nFeatures of %s:\n", t.Name)
				var forms target.Form
				for _, p := range t.Pipelines {
					forms |= p.Form
				}
				for _, f := range gen.Features(t) {
					fmt.Fprintf(&text, "  %s\t%s\t%s\n", f.Name, f.Forms&forms, f.Doc)
				}
				text.WriteString("\n")
			}
			text.WriteString("Features of IR:\n")
			for _, f := range ir.Features() {
				fmt.Fprintf(&text, "  %s\t%s\t%s\n", f.Name, f.Forms, f.Doc)
			}
			text.WriteString("\nMutations of 'run --corpus':\n")
			for _, m := range mutate.Mutations {
				fmt.Fprintf(&text, "  %s\t%s\n", m.Name, m.Doc)
			}
			text.WriteString("\nMutations of IR:\n")
			for _, m := range ir.Mutations {
				fmt.Fprintf(&text, "  %s\t%s\n", m.Name, m.Doc)
			}
			return printColumns(text.String())
		},
	}
	cmd.Flags().StringVar(&targetName, "target", "", "only this target")
	return cmd
}

// targetsNamed returns the target with this name, or all for "".
func targetsNamed(name string) ([]*target.Target, error) {
	if name == "" {
		return target.All(), nil
	}
	t, err := target.Named(name)
	return []*target.Target{t}, err
}
