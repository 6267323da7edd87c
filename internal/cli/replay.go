package cli

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/campaign"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/report"
	"mirfuzz/verdict"
)

func replayCommand() *cobra.Command {
	var spec string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay [flags] DIR [-- ARGS]",
		Short: "Say which of a campaign's findings still fail",
		Long: `Run each finding's reduced test, and say whether it still fails, fails in another way (changed),
is fixed, or cannot be judged on this llc (unknown). The folder is left as it is.
ARGS are added to each test's command. An option that a file may not give, such as -load, must be given here again.
The exit status is 1 if any test still fails, 2 if one cannot be run, and 3 if one cannot be judged.`,
		Args: operands(1, 1, "one campaign's folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dirs, llcArgs := splitArgs(cmd, args)
			c, err := corpus.Read(dirs[0])
			if err != nil {
				return err
			}
			r, err := report.New(c, nil)
			if err != nil {
				return err
			}
			noteDamage(r.Damaged)
			llc, err := backend.Find(cmd.Context(), spec)
			if err != nil {
				return err
			}
			rows := make([]replayRow, len(r.Findings))
			workers, ctx := errgroup.WithContext(cmd.Context())
			workers.SetLimit(runtime.GOMAXPROCS(0))
			for i, f := range r.Findings {
				workers.Go(func() (err error) {
					rows[i] = replayRow{ID: f.ID, Kind: f.Kind, Pass: f.Pass, Title: f.Title}
					rows[i].Replayed, err = campaign.Replay(ctx, llc, c, f.ID, lit.Options(llcArgs))
					return err
				})
			}
			if err := workers.Wait(); err != nil {
				return err
			}
			for _, id := range r.DamagedFindings() {
				rows = append(rows, replayRow{ID: id, Replayed: campaign.Replayed{Status: campaign.Unknown, Verdict: verdict.Invalid, Reason: "the finding is damaged"}})
			}
			return printReplay(llc, rows, asJSON)
		},
	}
	cmd.Flags().StringVar(&spec, "llc", "", llcHelp)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON in place of the table")
	return cmd
}

type replayRow struct {
	ID    string       `json:"id"`
	Kind  verdict.Kind `json:"kind"`
	Pass  string       `json:"pass"`
	Title string       `json:"title"`
	campaign.Replayed
}

func printReplay(llc *backend.LLC, rows []replayRow, asJSON bool) error {
	table := [][]string{{"ID", "STATUS", "KIND", "PASS", "TITLE"}}
	count := map[campaign.Status]int{}
	var verdicts []verdict.Kind
	for _, row := range rows {
		title := row.Title
		if row.Status == campaign.Changed || row.Status == campaign.Unknown {
			title += fmt.Sprintf(" (now %s: %s)", row.Verdict, row.Reason)
		}
		table = append(table, []string{row.ID, string(row.Status), string(row.Kind), row.Pass, title})
		count[row.Status]++
		verdicts = append(verdicts, row.Verdict)
	}
	var err error
	if asJSON {
		err = printJSON(map[string]any{"version": corpus.Version, "llc": llc.Version, "findings": rows})
	} else {
		err = printText(fmt.Sprintf("%sOn %v: %d still fail, %d changed, %d fixed, %d unknown\n", report.Table(table), llc,
			count[campaign.Fails], count[campaign.Changed], count[campaign.Fixed], count[campaign.Unknown]))
	}
	return cmp.Or(err, statusOf(verdicts))
}
