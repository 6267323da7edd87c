package report

import (
	_ "embed"
	"html/template"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/corpus"
	"mirfuzz/internal/escape"
	"mirfuzz/verdict"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"number": number, "percent": percent, "duration": duration, "plural": plural, "join": strings.Join, "lines": markLines,
		"share": func(part, whole int) int { return 100 * part / max(whole, 1) },
	}).Parse(pageSource))
)

type page struct {
	*Report
	Name    string
	Style   template.CSS
	Rows    []row
	Kinds   []verdict.Kind
	Wrong   int
	TopRate int
	Chart   chart
}

type row struct {
	Finding
	Stored            *corpus.Finding
	Command, Markdown string
}

// page returns the HTML page.
func (r *Report) page() (string, error) {
	p := page{Report: r, Name: filepath.Base(r.Dir), Style: template.CSS(pageStyle), Chart: r.chart()}
	for _, f := range r.Findings {
		markdown, err := r.Markdown(f)
		if err != nil {
			markdown = "The test cannot be read: " + err.Error()
		}
		p.Rows = append(p.Rows, row{Finding: f, Stored: f.stored, Command: command(f.stored), Markdown: markdown})
		if f.Kind == verdict.Miscompile {
			p.Wrong++
		}
		if !slices.Contains(p.Kinds, f.Kind) {
			p.Kinds = append(p.Kinds, f.Kind)
		}
	}
	for _, pipeline := range r.Pipelines {
		p.TopRate = max(p.TopRate, pipeline.Rate())
	}
	var b strings.Builder
	err := pageTemplate.Execute(&b, p)
	return escape.Text(b.String()), err
}

// A line is a line of a listing, cut around its mark.
type line struct {
	Before, Mark, After, Note string
	Marked                    bool
}

func markLines(l corpus.Listing) []line {
	lines := make([]line, len(l.Lines))
	for i, text := range l.Lines {
		lines[i].Before = text
		if i+1 == l.Line && 0 <= l.Start && l.Start <= l.End && l.End <= len(text) {
			lines[i] = line{text[:l.Start], text[l.Start:l.End], text[l.End:], l.Note, true}
		}
	}
	return lines
}
