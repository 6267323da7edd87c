package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/gen/mutate"
	"mirfuzz/target"
)

func listCommand() *cobra.Command {
	var targetName, llc string
	cmd := &cobra.Command{
		Use:   "list [flags]",
		Short: "List the targets, the pipelines, the generator's features and the mutations",
		Args:  operands(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if llc != "" {
				if targetName == "" {
					return errors.New("--llc needs --target: the triple of a backend that only this llc has")
				}
				if _, err := backend.Find(cmd.Context(), llc); err != nil {
					return err
				}
			}
			targets, err := targetsNamed(targetName)
			if err != nil {
				return err
			}
			var text strings.Builder
			if targetName == "" {
				listTargets(&text, slices.Concat(targets, target.Inferred()))
			} else {
				listTargets(&text, targets)
			}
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
	cmd.Flags().StringVar(&llc, "llc", "", "the llc to ask about a --target that has no snapshot")
	return cmd
}

// listTargets writes a line for each target, with its forms and what the oracle knows of it.
func listTargets(text *strings.Builder, targets []*target.Target) {
	text.WriteString("Targets:\n")
	for _, t := range targets {
		forms := target.IR
		for _, p := range t.Pipelines {
			forms |= p.Form
		}
		judged := "semantics"
		switch {
		case slices.Contains(target.All(), t):
		case len(t.Description().Usable) > 0:
			judged = "copies and spills"
		default:
			judged = "no oracle"
		}
		fmt.Fprintf(text, "  %s\t%s\t%s\n", t.Name, forms, judged)
	}
	text.WriteString("\n")
}

// targetsNamed returns the target with this name, or all for "".
func targetsNamed(name string) ([]*target.Target, error) {
	if name == "" {
		return target.All(), nil
	}
	t, err := target.Named(name)
	return []*target.Target{t}, err
}
