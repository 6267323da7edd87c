package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mirfuzz/check"
	"mirfuzz/verdict"
)

// A judgedFile is what check or diff found in one file.
type judgedFile struct {
	path     string
	results  []check.Result
	warnings []string
	err      error // why it could not be read
}

type verdictJSON struct {
	File    string       `json:"file"`
	Name    string       `json:"name"`
	Verdict verdict.Kind `json:"verdict"`
	Reason  string       `json:"reason"`
	Pass    string       `json:"pass,omitempty"`
	Line    int          `json:"line,omitempty"`
}

// printVerdicts prints a line or an object for each function, and returns the exit status.
func printVerdicts(cmd *cobra.Command, files []judgedFile, asJSON bool) error {
	var text strings.Builder
	var kinds []verdict.Kind
	rows := []verdictJSON{}
	for _, file := range files {
		for _, warning := range file.warnings {
			cmd.PrintErrln(warning)
		}
		if file.err != nil {
			cmd.PrintErrf("%s: %v\n", cmd.Root().Name(), file.err)
			rows, kinds = append(rows, verdictJSON{File: file.path, Verdict: verdict.Invalid, Reason: file.err.Error()}), append(kinds, verdict.Invalid)
		}
		for _, r := range file.results {
			row := verdictJSON{File: file.path, Name: r.Name, Verdict: r.Verdict, Reason: r.Reason, Pass: r.Pass}
			if r.Mismatch != nil && r.Mismatch.Before != nil {
				row.Line = r.Mismatch.Before.Line
			}
			if r.Pass != "" && r.Failure == nil {
				row.Reason += "; first wrong after " + r.Pass
			}
			rows, kinds = append(rows, row), append(kinds, r.Verdict)
			writeVerdict(&text, row, r)
		}
	}
	if asJSON {
		enc := json.NewEncoder(cmd.OutOrStdout())
		enc.SetIndent("", "  ")
		enc.SetEscapeHTML(false)
		if err := enc.Encode(map[string][]verdictJSON{"functions": rows}); err != nil {
			return err
		}
	} else if _, err := fmt.Fprint(cmd.OutOrStdout(), text.String()); err != nil {
		return err
	}
	return statusOf(kinds)
}

func writeVerdict(w *strings.Builder, row verdictJSON, r check.Result) {
	w.WriteString(row.File)
	if row.Line > 0 {
		fmt.Fprintf(w, ":%d", row.Line)
	}
	fmt.Fprintf(w, ": %s: %s", row.Name, row.Verdict)
	if r.Failure != nil && r.Pass != "" {
		w.WriteString(" in " + r.Pass)
	}
	if row.Reason != "" {
		w.WriteString(": " + row.Reason)
	}
	w.WriteString("\n")
	if m := r.Mismatch; m != nil && m.Before != nil && m.After != nil {
		fmt.Fprintf(w, "    before: %s\n    after:  %s\n", m.Before, m.After)
	}
}
