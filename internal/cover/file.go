package cover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/internal/paste"
)

// A File is one of llc's sources.
type File struct {
	// Path is where it was when llc was built.
	Path string
	// Lines are those that hold code, in order.
	Lines []Line
}

// A Line is one that holds code.
type Line struct {
	Number  int
	Reached bool
}

// Unreached returns the numbers of the lines that nothing reached.
func (f File) Unreached() []int {
	numbers := []int{}
	for _, line := range f.Lines {
		if !line.Reached {
			numbers = append(numbers, line.Number)
		}
	}
	return numbers
}

// Source returns the file's text line by line, or nil if it cannot be read.
func (f File) Source() []string {
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return nil
	}
	text, err := paste.Decode(f.Path, data)
	if err != nil {
		return nil
	}
	return strings.Split(text, "\n")
}

// WithoutHeaders leaves out the files that others include. Where only a part of llc has counters,
// so have only some of the uses of a header.
func WithoutHeaders(files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		return !slices.Contains([]string{".cpp", ".cc", ".cxx", ".c"}, filepath.Ext(f.Path))
	})
}

// Matching returns the files whose path contains one of the parts. Each part must match some file.
func Matching(files []File, parts []string) ([]File, error) {
	for _, part := range parts {
		if !slices.ContainsFunc(files, func(f File) bool { return strings.Contains(f.Path, part) }) {
			return nil, fmt.Errorf("no file with counters has %q in its path; %s", part, describe(files))
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(f.Path, part) })
	}), nil
}

// describe says which files there are to choose from.
func describe(files []File) string {
	const most = 12
	var names []string
	for _, f := range files[:min(len(files), most)] {
		names = append(names, filepath.Base(f.Path))
	}
	if len(files) > most {
		names = append(names, fmt.Sprintf("and %d more", len(files)-most))
	}
	return "there are " + strings.Join(names, ", ")
}
