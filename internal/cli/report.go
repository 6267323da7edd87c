package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/internal/escape"
	"mirfuzz/internal/report"
)

func reportCommand() *cobra.Command {
	var asJSON, signatures, releases bool
	var knownFile, page, markdown string
	cmd := &cobra.Command{
		Use:   "report [flags] DIR",
		Short: "Show a campaign's findings, and write its HTML page",
		Long: `Show a campaign's findings, the worst first, and what became of each pipeline's functions.
It also writes DIR/report.html, one page that needs no other file. The campaign may still be running.`,
		Args: operands(1, 1, "one campaign's folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if markdown != "" && knownFile != "" {
				return errors.New("--known changes nothing in the bug report of --markdown; leave it out")
			}
			if signatures && markdown != "" || (signatures || markdown != "") && (asJSON || page != "") {
				return errors.New("--signatures and --markdown print nothing else, so neither goes with the other, --json or --html")
			}
			if signatures && releases {
				return errors.New("--releases changes nothing in the list of --signatures; leave it out")
			}
			known, err := readKnown(knownFile)
			if err != nil {
				return err
			}
			c, err := corpus.Read(args[0])
			if err == nil && releases {
				err = tryReleases(cmd.Context(), c, markdown)
			}
			if err != nil {
				return err
			}
			r, err := report.New(c, known)
			if err != nil {
				return err
			}
			noteDamage(r.Damaged)
			switch {
			case signatures:
				if n := r.Undescribed(); n > 0 {
					note(fmt.Sprintf("%d of these findings still have an earlier release's causes, which may cover no new finding; "+
						"to renew them, first resume the campaign on its llc, with --count 1", n))
				}
				return printText(r.Signatures())
			case markdown != "":
				return printMarkdown(r, markdown)
			case asJSON:
				err = printJSON(r)
			default:
				text := r.PipelinesTable() + "\n" + findingsText(r)
				for _, p := range r.Patches {
					text += "\n" + report.PatchSummary(p)
				}
				err = printText(text)
			}
			if err != nil {
				return err
			}
			if page == "" {
				savePage(r)
				return nil
			}
			backup, err := r.SavePageAs(page)
			if backup != "" {
				note("what " + page + " held is kept as " + backup)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON in place of the tables")
	flags.BoolVar(&signatures, "signatures", false, "print only the signatures, as a file for --known")
	flags.BoolVar(&releases, "releases", false, "first try each finding on the installed releases that it has not been tried on")
	flags.StringVar(&markdown, "markdown", "", "print only a bug report on the finding with this `ID`")
	flags.StringVar(&knownFile, "known", "", "mark the findings listed in `FILE` as known, and rank them last")
	flags.StringVar(&page, "html", "", "write the page to `FILE` (default DIR/report.html)")
	return cmd
}

// readKnown reads a list of known failures, and names the lines that no new finding can have.
func readKnown(path string) (corpus.Known, error) {
	if path == "" {
		return nil, nil
	}
	known, err := corpus.ReadKnown(path)
	obsolete := cause.Obsolete(known)
	for _, line := range obsolete {
		note(fmt.Sprintf("%s: this line is of an earlier release, and covers no new finding: %s", path, line))
	}
	if len(obsolete) > 0 {
		note(renewKnown)
	}
	return known, err
}

const renewKnown = "to renew the list, resume its campaign with 'mirfuzz run --llc LLC --out DIR --count 1', and run 'mirfuzz report --signatures DIR' again"

func findingsText(r *report.Report) string { return r.Totals() + "\n\n" + r.FindingsTable() }

// note prints a line for the user that is no part of the result.
func note(text string) { _, _ = fmt.Fprintln(stderr, escape.Line(text)) }

func noteDamage(damaged []report.Damage) {
	for _, d := range damaged {
		note("damaged, and left alone: " + d.Error)
	}
}

// printFindings ends a command that has changed a campaign: it renews the page and prints the findings.
func printFindings(r *report.Report) error {
	noteDamage(r.Damaged)
	if ids := r.UnusedIDs(); len(ids) > 0 && r.Unknown() > 0 {
		note("no finding here has these IDs of --known, which may be an earlier release's: " + strings.Join(ids, " "))
		note(renewKnown)
	}
	defer savePage(r)
	return printText(findingsText(r))
}

// savePage writes a campaign's page into its folder. A folder that cannot be written still gets its table.
func savePage(r *report.Report) {
	if path, err := r.SavePage(); err != nil {
		note("no HTML page: " + err.Error())
	} else {
		note("HTML page: " + path)
	}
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
