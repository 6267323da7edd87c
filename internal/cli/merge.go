package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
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
				cause.SketchStored(c)
				campaigns = append(campaigns, c)
			}
			// Where two releases have given a bug two IDs, the one that comes first stays. That is the older, whatever the order.
			campaigns = slices.Concat(slices.DeleteFunc(slices.Clone(campaigns), isCurrent), slices.DeleteFunc(campaigns, func(c *corpus.Campaign) bool { return !isCurrent(c) }))
			store, err := corpus.Open(out)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, store.Close()) }()
			store.Note = note
			cause.SketchStored(store.Campaign)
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

// isCurrent reports whether a campaign has no finding that an earlier release has given its cause.
func isCurrent(c *corpus.Campaign) bool {
	for _, f := range c.Findings {
		if f.Undescribed() || f.FormerCause != "" {
			return false
		}
	}
	return true
}
