package cover

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/internal/report"
)

// A Report is what was reached, as the JSON has it.
type Report struct {
	Version int    `json:"version"`
	LLC     string `json:"llc"`
	Counts
	Files []FileReport `json:"files"`
}

// Counts are of lines that hold code.
type Counts struct {
	Lines   int `json:"lines"`
	Reached int `json:"reached"`
}

// A FileReport is one file's part of a Report.
type FileReport struct {
	Path string `json:"path"`
	Counts
	Unreached []int `json:"unreached"`
}

// NewReport sums up the files of the llc with this version.
func NewReport(llc string, files []File) Report {
	r := Report{Version: 1, LLC: llc, Files: []FileReport{}}
	for _, f := range files {
		unreached := f.Unreached()
		counts := Counts{len(f.Lines), len(f.Lines) - len(unreached)}
		r.Files = append(r.Files, FileReport{f.Path, counts, unreached})
		r.Lines += counts.Lines
		r.Reached += counts.Reached
	}
	return r
}

// Table has a row for each file, and one for their sum.
func (r Report) Table() string {
	rows := [][]string{{"FILE", "LINES", "REACHED", "%"}}
	folder := r.commonFolder()
	for _, f := range r.Files {
		rows = append(rows, f.row(strings.TrimPrefix(f.Path, folder)))
	}
	return report.Table(append(rows, r.row("total")))
}

func (c Counts) row(name string) []string {
	percent := "-"
	if c.Lines > 0 {
		permille := 1000 * c.Reached / c.Lines // rounded down, so that 100.0 means all
		percent = fmt.Sprintf("%d.%d", permille/10, permille%10)
	}
	return []string{name, strconv.Itoa(c.Lines), strconv.Itoa(c.Reached), percent}
}

// commonFolder returns what all the paths start with, up to a separator.
func (r Report) commonFolder() string {
	if len(r.Files) == 0 {
		return ""
	}
	folder, _ := filepath.Split(r.Files[0].Path)
	for slices.ContainsFunc(r.Files, func(f FileReport) bool { return !strings.HasPrefix(f.Path, folder) }) {
		folder, _ = filepath.Split(folder[:len(folder)-1])
	}
	return folder
}

// Listing shows the unreached lines as grep does, with a blank line after each run of them.
func (r Report) Listing() string {
	var text strings.Builder
	folder := r.commonFolder()
	for _, f := range r.Files {
		if len(f.Unreached) == 0 {
			continue
		}
		source := File{Path: f.Path}.Source()
		for i, number := range f.Unreached {
			fmt.Fprintf(&text, "%s:%d:", strings.TrimPrefix(f.Path, folder), number)
			if number >= 1 && number <= len(source) {
				text.WriteString(" " + source[number-1])
			}
			text.WriteString("\n")
			if i == len(f.Unreached)-1 || f.Unreached[i+1] > number+1 {
				text.WriteString("\n")
			}
		}
	}
	return text.String()
}
