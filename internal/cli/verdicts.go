package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/baseline"
	"mirfuzz/internal/escape"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/report"
	"mirfuzz/verdict"
)

// A judgedFile is what check or diff found in one file.
type judgedFile struct {
	path     string
	results  []judgedFunc
	warnings []string
	err      error      // why it could not be read, or a lit.Skip
	refused  []skipJSON // the commands that were skipped, if others ran
	walked   bool       // it was found in a folder
}

// A judgedFunc is the result for one function. Known says that --known lists its failure.
type judgedFunc struct {
	baseline.Result
	known bool
}

// excused reports whether a failure is no news, and so does not count for the exit status.
func (f judgedFunc) excused() bool {
	return f.known || f.Standing == baseline.Shared || f.Standing == baseline.Reached
}

type verdictJSON struct {
	File    string       `json:"file"`
	Name    string       `json:"name"`
	Verdict verdict.Kind `json:"verdict"`
	Reason  string       `json:"reason"`
	Pass    string       `json:"pass,omitempty"`
	Line    int          `json:"line,omitempty"`

	Proved    bool     `json:"proved"`
	Blocks    int      `json:"blocks"`
	Reached   int      `json:"reached"`
	Unchecked []string `json:"unchecked"`
	Range     string   `json:"range,omitempty"`
	Source    string   `json:"source,omitempty"`
	Inputs    []string `json:"inputs,omitempty"`
	Culprit   string   `json:"culprit,omitempty"`

	Signature  string            `json:"signature,omitempty"`
	Known      bool              `json:"known,omitempty"`
	Base       baseline.Standing `json:"base,omitempty"`
	BaseReason string            `json:"base_reason,omitempty"`
}

func rowOf(path string, f judgedFunc) verdictJSON {
	r := f.Result.Result
	row := verdictJSON{File: path, Name: r.Name, Verdict: r.Verdict, Reason: r.Reason, Pass: r.Pass, Source: r.Source,
		Proved: r.Proved && r.Verdict == verdict.OK, Blocks: r.Blocks, Reached: r.Reached, Unchecked: append([]string{}, r.Unchecked...)}
	row.Signature, row.Known, row.Base, row.BaseReason = r.Signature, f.known, f.Standing, f.Why
	if r.Range != (check.Range{}) {
		row.Range = r.Range.String()
	}
	if r.Culprit != nil {
		row.Culprit = r.Culprit.String()
	}
	if m := r.Mismatch; m != nil {
		row.Inputs = m.Inputs
		if m.Before != nil {
			row.Line = m.Before.Line
		}
	} else if r.Verdict == verdict.Invalid && r.Failure != nil {
		row.Line = r.Failure.Line
	}
	if r.Pass != "" && r.Failure == nil {
		row.Reason += "; first wrong after " + r.Pass
	}
	return row
}

// evidence says what an ok rests on.
func (row verdictJSON) evidence() string {
	text := "proved"
	if !row.Proved {
		text = fmt.Sprintf("tested, %d of %d blocks reached", row.Reached, row.Blocks)
	}
	if row.Range != "" {
		text += "; " + row.Range
	}
	return text
}

type skipJSON struct {
	File   string   `json:"file"`
	Reason string   `json:"reason"`
	Args   []string `json:"args,omitempty"`
}

// A verdictPrinter prints a line or an object for each function.
type verdictPrinter struct {
	cmd *cobra.Command
	// summary says to end with counts, and verbose to print every line of a folder's files.
	asJSON, summary, verbose bool
	// gate is set under --base.
	gate *baseline.Gate

	report struct {
		Functions []verdictJSON `json:"functions"`
		Skipped   []skipJSON    `json:"skipped,omitempty"`
		Refused   []skipJSON    `json:"skipped_commands,omitempty"`
		Patch     *corpus.Patch `json:"patch,omitempty"`
	}
	// counted are the verdicts that decide the exit status.
	counted []verdict.Kind
	files   int
	err     error // the first in writing
}

// add takes the next file, and prints its lines at once.
func (p *verdictPrinter) add(file judgedFile) {
	var text strings.Builder
	all := p.verbose || !file.walked
	for _, warning := range file.warnings {
		p.cmd.PrintErrln(warning)
	}
	if reason := lit.AsSkip(file.err); reason != "" {
		p.report.Skipped = append(p.report.Skipped, skipJSON{File: file.path, Reason: reason})
		if all {
			fmt.Fprintf(&text, "%s: skipped: %s\n", escape.Line(file.path), reason)
		}
	} else {
		p.files++
	}
	p.report.Refused = append(p.report.Refused, file.refused...)
	for i := 0; i < len(file.refused) && all; i++ {
		fmt.Fprintf(&text, "%s: skipped one command: %s\n", escape.Line(file.path), file.refused[i].Reason)
	}
	if file.err != nil && lit.AsSkip(file.err) == "" {
		complain(p.cmd, file.err)
		p.report.Functions = append(p.report.Functions, verdictJSON{File: file.path, Verdict: verdict.Invalid, Reason: file.err.Error(), Unchecked: []string{}})
		if p.gate == nil || !file.walked {
			p.counted = append(p.counted, verdict.Invalid)
		}
	}
	for _, r := range file.results {
		row := rowOf(file.path, r)
		p.report.Functions = append(p.report.Functions, row)
		if all || (r.Verdict.Failed() || r.Verdict == verdict.Invalid) && r.Standing != baseline.Shared {
			writeVerdict(&text, row, r.Result.Result)
		}
		// A file that the user has named, and that no build reads, has tested nothing.
		if r.Verdict == verdict.Invalid && !file.walked || !r.excused() && (p.gate == nil || r.Verdict != verdict.Inconclusive) {
			p.counted = append(p.counted, r.Verdict)
		}
	}
	if !p.asJSON && p.err == nil {
		p.err = printText(text.String())
	}
}

// finish prints what is left, and returns the exit status.
func (p *verdictPrinter) finish() error {
	summary := stdout
	if p.gate != nil {
		p.report.Patch = p.gate.Summary()
	}
	if p.asJSON {
		if summary = stderr; p.report.Functions == nil {
			p.report.Functions = []verdictJSON{}
		}
		p.err = printJSON(p.report)
	}
	if p.summary && p.err == nil {
		_, p.err = io.WriteString(summary, p.counts())
	}
	if p.gate != nil && p.err == nil && p.files > 0 {
		_, p.err = io.WriteString(summary, "\n"+report.PatchSummary(p.report.Patch))
	}
	if p.err != nil {
		return p.err
	}
	if p.files == 0 {
		return errors.New("nothing was checked: every file was skipped")
	}
	if status := statusOf(p.counted); status != nil || p.gate == nil {
		return status
	}
	return patchStatus(p.report.Patch, false)
}

// shownReasons is how many reasons a summary gives for each count.
const shownReasons = 10

// counts returns the summary: how many functions got each verdict, and the commonest reasons for having none.
func (p *verdictPrinter) counts() string {
	verdicts, inconclusive := lit.Tally{}, lit.Tally{}
	for _, row := range p.report.Functions {
		verdicts.Add(string(row.Verdict))
		if row.Verdict == verdict.Inconclusive {
			inconclusive.Add(row.Reason)
		}
	}
	text := fmt.Sprintf("\nfiles checked: %d; functions: %d\n%s", p.files, verdicts.Total(), verdicts.Top(len(verdicts)))
	if len(inconclusive) > 0 {
		text += "commonest reasons for inconclusive:\n" + inconclusive.Top(shownReasons)
	}
	return text + countSkips("files skipped", p.report.Skipped) + countSkips("commands skipped in files that were checked", p.report.Refused)
}

func countSkips(heading string, skips []skipJSON) string {
	if len(skips) == 0 {
		return ""
	}
	reasons := lit.Tally{}
	for _, skip := range skips {
		reasons.Add(skip.Reason)
	}
	return fmt.Sprintf("%s: %d\n%s", heading, len(skips), reasons.Top(shownReasons))
}

// standings are what a line says under --base.
var standings = map[baseline.Standing]string{
	baseline.Regression: "a regression",
	baseline.Reached:    "an old bug, newly reached: ",
	baseline.Shared:     "as on the base",
	baseline.Fixed:      "fixed by the patch",
}

func writeVerdict(w *strings.Builder, row verdictJSON, r check.Result) {
	w.WriteString(escape.Line(row.File))
	if row.Line > 0 {
		fmt.Fprintf(w, ":%d", row.Line)
	}
	if row.Name != "" {
		w.WriteString(": " + escape.Line(row.Name))
	}
	w.WriteString(": " + string(row.Verdict))
	if row.Verdict == verdict.OK {
		w.WriteString(" (" + row.evidence() + ")")
	}
	if r.Failure != nil && r.Pass != "" {
		w.WriteString(" in " + r.Pass)
	}
	if row.Reason != "" {
		w.WriteString(": " + row.Reason)
	}
	if row.Known {
		w.WriteString(" (known)")
	}
	if text := standings[row.Base]; text != "" {
		w.WriteString(" (" + text + row.BaseReason + ")")
	}
	w.WriteString("\n")
	if m := r.Mismatch; m != nil && m.Before != nil && m.After != nil {
		fmt.Fprintf(w, "    before: %s\n    after:  %s\n", m.Before, m.After)
	}
	for _, detail := range [][2]string{{"inputs: ", strings.Join(row.Inputs, ", ")}, {"culprit: ", row.Culprit}, {"source: ", row.Source}} {
		if detail[1] != "" {
			w.WriteString("    " + detail[0] + escape.Line(detail[1]) + "\n")
		}
	}
}
