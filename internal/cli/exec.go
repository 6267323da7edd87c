package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mirfuzz/internal/escape"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/verdict"
)

func execCommand() *cobra.Command {
	var targetName string
	var run uint16
	cmd := &cobra.Command{
		Use:   "exec [flags] FILE",
		Short: "Interpret each function, showing the lanes that are written and observed",
		Args:  operands(1, 1, "one file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := loadCase(args[0])
			if err != nil {
				return err
			}
			t, err := findTarget(targetName, args[0], c)
			if err != nil {
				return err
			}
			if t == nil {
				cmd.PrintErrf("%s: inconclusive: there are no tables for its target\n", inputName(args[0]))
				return exitInconclusive
			}
			w := bufio.NewWriter(stdout)
			var kinds []verdict.Kind
			for _, f := range c.File.Funcs {
				_, _ = w.WriteString(escape.Line(f.Name()) + ":\n") // Flush reports a failed write
				err := oracle.Trace(t.Resolve(f), int(run), func(s oracle.Step) { _, _ = w.WriteString(showStep(s)) })
				if err != nil {
					_, _ = fmt.Fprintf(w, "  inconclusive: %v\n", err)
					kinds = append(kinds, verdict.Inconclusive)
				}
			}
			if err := w.Flush(); err != nil {
				return err
			}
			return statusOf(kinds)
		},
	}
	cmd.Flags().StringVar(&targetName, "target", "", targetHelp)
	cmd.Flags().Uint16Var(&run, "run", 0, "use set `N` of inputs; others take other branches")
	return cmd
}

// showStep gives the instruction, then a line for each value that it writes or observes.
func showStep(s oracle.Step) string {
	var text strings.Builder
	fmt.Fprintf(&text, "  %s\n", s.Instr)
	for k, v := range s.Values {
		o := s.Instr.Ops[k]
		name := mir.Operand{Kind: o.Kind, Text: o.Text, Sub: o.Sub}
		switch {
		case len(v.Bits) == 0:
		case o.IsDef():
			fmt.Fprintf(&text, "      %s = %s\n", name, oracle.Lanes(v))
		case s.Observer != "":
			fmt.Fprintf(&text, "      %s observes %s = %s\n", s.Observer, name, oracle.Lanes(v))
		}
	}
	return text.String()
}
