package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"mirfuzz/corpus"
	"mirfuzz/internal/report"
)

func reportCommand() *cobra.Command {
	var asJSON, signatures bool
	var knownFile, page, markdown string
	cmd := &cobra.Command{
		Use:   "report [flags] DIR",
		Short: "Show a campaign's findings, and write its HTML page",
		Long: `Show a campaign's findings, the worst first, and what became of each pipeline's functions.
It also writes DIR/report.html, one page that needs no other file. The campaign may still be running.`,
		Args: operands(1, 1, "one campaign's folder"),
		RunE: func(_ *cobra.Command, args []string) error {
			if signatures && markdown != "" || (signatures || markdown != "") && (asJSON || page != "") {
				return errors.New("--signatures and --markdown print nothing else, so neither goes with the other, --json or --html")
			}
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
				return printText(r.Signatures())
			case markdown != "":
				return printMarkdown(r, markdown)
			case asJSON:
				err = printJSON(r)
			default:
				err = printText(r.PipelinesTable() + "\n" + findingsText(r))
			}
			if err != nil {
				return err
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

func findingsText(r *report.Report) string { return r.Totals() + "\n\n" + r.FindingsTable() }

// printFindings ends a command that has changed a campaign: it prints the findings and renews the page.
func printFindings(r *report.Report) error {
	defer writePage(r)
	return printText(findingsText(r))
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
			return errors.Join(err, printText(text))
		}
	}
	return fmt.Errorf("%s has no finding %q", r.Dir, id)
}
