package cover

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"mirfuzz/internal/paste"
)

// A Diff is a patch, or a series of them.
type Diff struct {
	name  string
	files []*gitdiff.File
}

// ReadDiff reads a git diff or a unified one. Name is for messages.
func ReadDiff(name string, data []byte) (*Diff, error) {
	text, err := paste.Decode(name, data)
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(text + "\n"))
	if err != nil {
		return nil, fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	files = slices.DeleteFunc(files, func(f *gitdiff.File) bool { return f.IsDelete || len(f.TextFragments) == 0 })
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: there is no changed line in it; give the output of 'git diff' or 'diff -u', not indented or quoted", name)
	}
	return &Diff{name, files}, nil
}

// Changed returns the files with only the lines that the diff adds or changes. A deletion counts as
// a change of the line after it. The notes name what it had to leave out.
func (d *Diff) Changed(files []File) (changed []File, notes []string, err error) {
	lines := map[string]map[int]bool{}
	var without, missing []string
	for _, patch := range d.files {
		f, ok := closest(files, patch)
		if !ok {
			without = append(without, patch.NewName)
			continue
		}
		source := f.Source()
		for _, hunk := range patch.TextFragments {
			start, ok := locate(source, hunk)
			if !ok {
				missing = append(missing, fmt.Sprintf("%s:%d", patch.NewName, hunk.NewPosition))
				continue
			}
			if lines[f.Path] == nil {
				lines[f.Path] = map[int]bool{}
			}
			for _, line := range hunk.Lines {
				if line.Op != gitdiff.OpContext {
					lines[f.Path][start] = true
				}
				if line.New() {
					start++
				}
			}
		}
	}
	if len(missing) > 0 {
		notes = append(notes, "llc's sources lack the change at "+strings.Join(missing, ", ")+"; was llc built with this patch?")
	}
	if len(without) > 0 {
		notes = append(notes, "llc has no counters for "+strings.Join(slices.Compact(without), ", "))
	}
	if len(lines) == 0 {
		return nil, nil, fmt.Errorf("%s: %s", d.name, strings.Join(notes, " And "))
	}
	for _, f := range files {
		if numbers := lines[f.Path]; numbers != nil {
			changed = append(changed, File{f.Path, slices.DeleteFunc(slices.Clone(f.Lines), func(l Line) bool { return !numbers[l.Number] })})
		}
	}
	return changed, notes, nil
}

// closest returns the file that a patch is for. The two may have been in different trees, so their
// paths need only end alike: in a folder and a name, or in the name alone if the file has the change.
func closest(files []File, patch *gitdiff.File) (File, bool) {
	want := strings.Split(path.Clean(patch.NewName), "/")
	var best File
	most := 0
	for _, f := range files {
		have := strings.Split(filepath.ToSlash(f.Path), "/")
		shared := 0
		for shared < min(len(want), len(have)) && want[len(want)-1-shared] == have[len(have)-1-shared] {
			shared++
		}
		if shared == 0 {
			continue
		}
		source := f.Source()
		score := shared
		if _, ok := locate(source, patch.TextFragments[0]); ok && source != nil {
			score += len(want)
		} else if shared < min(2, len(want)) {
			continue
		}
		if score > most {
			best, most = f, score
		}
	}
	return best, most > 0
}

// locate returns the number of the line at which the new side of a hunk starts. Like patch, it takes
// the match that is nearest to the stated place. With no source it trusts the hunk.
func locate(source []string, hunk *gitdiff.TextFragment) (int, bool) {
	stated := int(hunk.NewPosition)
	if hunk.NewLines == 0 {
		return stated + 1, true // an empty range is given by the line before it
	}
	if source == nil {
		return stated, true
	}
	var want []string
	for _, line := range hunk.Lines {
		if line.New() {
			want = append(want, line.Line)
		}
	}
	var starts []int
	for i := 0; i+len(want) <= len(source); i++ {
		if slices.EqualFunc(source[i:i+len(want)], want, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) {
			starts = append(starts, i+1)
		}
	}
	if len(starts) == 0 {
		return 0, false
	}
	distance := func(start int) int { return max(start-stated, stated-start) }
	return slices.MinFunc(starts, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) }), true
}
