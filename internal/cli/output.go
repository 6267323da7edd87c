package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"text/tabwriter"
)

// printText writes a result to standard output.
func printText(text string) error {
	_, err := io.WriteString(os.Stdout, text)
	return err
}

func printJSON(v any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

// printColumns prints lines of tab-separated cells, aligned.
func printColumns(rows string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, rows)
	return errors.Join(err, table.Flush())
}
