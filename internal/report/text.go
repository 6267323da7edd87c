package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"mirfuzz/corpus"
	"mirfuzz/internal/escape"
)

// Totals is one line on what became of the campaign's functions.
func (r *Report) Totals() string {
	return fmt.Sprintf("%s in %s: %s rejected, %s out of registers, %s failed, %s compared, %s inconclusive",
		plural(r.Functions, "function"), duration(r.Seconds), number(r.Rejected), number(r.Discarded),
		number(r.Failed), number(r.Compared), number(r.Inconclusive))
}

// FindingsTable is the table of findings, in order of rank.
func (r *Report) FindingsTable() string {
	damaged := ""
	if n := len(r.DamagedFindings()); n > 0 {
		damaged = fmt.Sprintf("Damaged, and not listed: %s.\n", plural(n, "finding"))
	}
	if len(r.Findings) == 0 && damaged != "" {
		return damaged + r.waiting()
	}
	if len(r.Findings) == 0 {
		return "No findings.\n" + r.waiting()
	}
	rows := [][]string{{"ID", "KIND", "PASS", "HITS", "INSTRS", "CATALOGUE", "FAILS ON", "TITLE"}}
	for _, f := range r.Findings {
		title := shorten(f.Title, 110)
		if tags := f.Tags(); len(tags) > 0 {
			title = "[" + strings.Join(tags, ", ") + "] " + title
		}
		rows = append(rows, []string{f.ID, string(f.Kind), f.Pass, number(f.Count), number(f.Instructions), cmp.Or(f.Catalogue, "-"), cmp.Or(f.FailsOn(), "-"), title})
		for _, s := range f.Symptoms {
			rows = append(rows, []string{"  also", string(s.Kind), "", "", number(s.Instructions), "", "", shorten(s.Title, 110)})
		}
	}
	summary := plural(len(r.Findings), "finding")
	if like := r.count(func(f Finding) bool { return f.Like != "" }); like > 0 {
		summary += fmt.Sprintf(" (%d like another)", like)
	}
	if known := r.count(func(f Finding) bool { return f.Known }); known > 0 {
		summary += fmt.Sprintf(" (%d known)", known)
	}
	summary = fmt.Sprintf("%s, each in %s\n", summary, escape.Line(r.campaign.FindingDir("ID")))
	if listed := r.count(func(f Finding) bool { return f.Catalogue != "" }); listed > 0 {
		summary += fmt.Sprintf("In the catalogue of LLVM's bugs, as far as their tests show: %d of %d.\n", listed, len(r.Findings))
	}
	if untried := r.count(func(f Finding) bool { return f.Reduced && len(f.Releases) == 0 }); untried > 0 {
		summary += fmt.Sprintf("Not yet tried on the installed releases: %s. 'mirfuzz report --releases' does that.\n", plural(untried, "finding"))
	}
	return Table(rows) + summary + damaged + r.waiting()
}

// waiting is a line on the failures of a campaign that is running, or was killed.
func (r *Report) waiting() string {
	if len(r.Waiting) == 0 {
		return ""
	}
	return fmt.Sprintf("Not yet reduced, and not listed: %s. The run does that, or the next with this --out.\n", plural(len(r.Waiting), "signature"))
}

// PipelinesTable is the table of pipelines, and the commonest reasons for which functions were not judged.
func (r *Report) PipelinesTable() string {
	rows := [][]string{{"PIPELINE", "FUNCTIONS", "PER SECOND", "REJECTED", "DISCARDED", "FAILED", "COMPARED", "INCONCLUSIVE", "FINDINGS"}}
	reasons := map[string]int{}
	for _, p := range r.Pipelines {
		rows = append(rows, []string{p.Name, number(p.Functions), number(p.Rate()), number(p.Rejected), number(p.Discarded),
			number(p.Failed), number(p.Compared) + " (" + percent(p.Compared, p.Passed) + ")", number(p.Inconclusive), number(p.Findings)})
		for _, reason := range p.Reasons {
			reasons[p.Name+"\x00"+reason.Reason] = reason.Count
		}
	}
	if len(reasons) == 0 {
		return Table(rows)
	}
	var sorted []Reason
	for key := range maps.Keys(reasons) {
		sorted = append(sorted, Reason{key, reasons[key]})
	}
	slices.SortFunc(sorted, compareReasons)
	why := [][]string{{"NOT JUDGED", "PIPELINE", "REASON"}}
	for _, reason := range sorted[:min(len(sorted), 10)] {
		name, text, _ := strings.Cut(reason.Reason, "\x00")
		why = append(why, []string{number(reason.Count), name, shorten(text, 110)})
	}
	return Table(rows) + "\n" + Table(why)
}

// Rate is the functions that one worker judges in a second.
func (p Pipeline) Rate() int {
	if p.Seconds == 0 {
		return 0
	}
	return int(float64(p.Functions)/p.Seconds + 0.5)
}

// Signatures lists the findings in the format of a --known file.
func (r *Report) Signatures() string {
	var b strings.Builder
	line := func(signature string) {
		// One that cannot be printed as it is goes by its ID.
		text := strings.Join(strings.Fields(signature), " ")
		if escape.Line(text) != text {
			text = corpus.ID(signature)
		}
		fmt.Fprintln(&b, text)
	}
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "# %s\n", escape.Line(f.ID))
		for _, text := range f.stored.Lines() {
			line(text)
		}
	}
	for _, id := range r.DamagedFindings() {
		fmt.Fprintln(&b, "# damaged")
		line(id)
	}
	return b.String()
}

// Table lays rows out in columns.
func Table(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escape.Line(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // a Builder takes every write
	}
	_ = w.Flush()
	return b.String()
}

func shorten(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		return string(runes[:n-3]) + "..."
	}
	return s
}

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	share := 100 * float64(part) / float64(whole)
	if 0 < part && part < whole {
		share = min(max(share, 0.1), 99.9) // only all is 100%, and only none is 0%
	}
	return fmt.Sprintf("%.1f%%", share)
}

func duration(seconds float64) string {
	text := time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}
