package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"mirfuzz/corpus"
	"mirfuzz/internal/report"
)

func mergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge --out DIR DIR...",
		Short: "Join campaigns' folders into one",
		Long: `Join campaigns' folders into one, keeping each finding once with its best reproducer.
The order does not matter, and merging a folder again adds only what it has gained since.
A test that you have edited is kept, and a damaged finding is named and copied as it is.`,
		Args: operands(1, many, "the folders to merge"),
		RunE: func(_ *cobra.Command, dirs []string) (err error) {
			if out == "" {
				return errors.New("merge needs --out DIR, the folder to merge into")
			}
			var campaigns []*corpus.Campaign
			for _, dir := range dirs {
				c, err := corpus.Read(dir)
				if err != nil {
					return err
				}
				campaigns = append(campaigns, c)
			}
			store, err := corpus.Open(out)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, store.Close()) }()
			store.Note = note
			for _, c := range campaigns {
				inputs, err := store.Merge(c)
				for _, d := range slices.Concat(c.Damaged, inputs) {
					note(fmt.Sprintf("damaged, and left alone: %v", d.Err))
				}
				if err != nil {
					return err
				}
			}
			r, err := report.New(store.Campaign, nil)
			if err != nil {
				return err
			}
			return printFindings(r)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `DIR` to merge into, which may be new or hold a campaign")
	return cmd
}
