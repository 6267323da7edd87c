package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"text/tabwriter"

	"golang.org/x/term"

	"mirfuzz/internal/escape"
)

// stdout and stderr are where commands print results and messages. They escape control characters.
// Only a progress bar writes to os.Stderr itself.
var stdout, stderr = escape.Writer(os.Stdout), escape.Writer(os.Stderr)

// fileOutput is standard output for the contents of a file, such as MIR. A pipe or a file gets every
// byte as it is. Commands have it as cmd.OutOrStdout().
func fileOutput() io.Writer {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return stdout
	}
	return os.Stdout
}

// printText writes a result to standard output.
func printText(text string) error {
	_, err := io.WriteString(stdout, text)
	return err
}

func printJSON(v any) error {
	out := json.NewEncoder(stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

// printColumns prints lines of tab-separated cells, aligned.
func printColumns(rows string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, escape.Text(rows))
	return errors.Join(err, table.Flush())
}
