package cli

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"mirfuzz/internal/corpus"
	"mirfuzz/internal/report"
)

func reportCommand() *cobra.Command {
	var asJSON, signatures bool
	var knownFile, page, markdown string
	cmd := &cobra.Command{
		Use:   "report [--json] DIR",
		Short: "Show a campaign's findings, and write its HTML page",
		Long: `Show a campaign's findings, the worst first, and what became of each pipeline's functions.
It also writes DIR/report.html, one page that needs no other file. The campaign may still be running.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			known, err := readKnown(knownFile)
			if err != nil {
				return err
			}
			r, err := readReport(args[0], known)
			if err != nil {
				return err
			}
			switch {
			case signatures:
				fmt.Print(r.Signatures())
				return nil
			case markdown != "":
				return printMarkdown(r, markdown)
			case asJSON:
				enc := json.NewEncoder(os.Stdout)
				enc.SetEscapeHTML(false)
				enc.SetIndent("", "  ")
				if err := enc.Encode(r); err != nil {
					return err
				}
			default:
				fmt.Printf("%s\n%s\n\n%s", r.PipelinesTable(), r.Totals(), r.FindingsTable())
			}
			if page != "" {
				return r.WritePage(page)
			}
			writePage(r)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON in place of the tables")
	flags.BoolVar(&signatures, "signatures", false, "print only the signatures, as a file for --known")
	flags.StringVar(&markdown, "markdown", "", "print only a bug report on the finding with this `ID`")
	flags.StringVar(&knownFile, "known", "", "mark the findings listed in `FILE` as known, and rank them last")
	flags.StringVar(&page, "html", "", "write the page to `FILE` (default DIR/report.html)")
	cmd.MarkFlagsMutuallyExclusive("json", "signatures", "markdown")
	return cmd
}

func readReport(dir string, known corpus.Known) (*report.Report, error) {
	c, err := corpus.Read(dir)
	if err != nil {
		return nil, err
	}
	return report.New(c, known)
}

func readKnown(path string) (corpus.Known, error) {
	if path == "" {
		return nil, nil
	}
	return corpus.ReadKnown(path)
}

// writePage writes a campaign's page into its folder. A folder that cannot be written still gets its table.
func writePage(r *report.Report) {
	if err := r.WritePage(r.PagePath()); err != nil {
		fmt.Fprintf(os.Stderr, "no HTML page: %v\n", err)
		return
	}
	fmt.Fprintf(os.Stderr, "HTML page: %s\n", r.PagePath())
}

func printMarkdown(r *report.Report, id string) error {
	for _, f := range r.Findings {
		if f.ID == id {
			text, err := r.Markdown(f)
			fmt.Print(text)
			return err
		}
	}
	return fmt.Errorf("%s has no finding %q", r.Dir, id)
}
