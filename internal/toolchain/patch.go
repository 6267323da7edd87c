package toolchain

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// An Edit changes the text of one source file.
type Edit struct {
	// File is a path from LLVM's "llvm" folder, such as lib/CodeGen/SplitKit.cpp.
	File  string
	Apply func(text string) (string, error)
}

// llcInput matches the names in a diff that llc is built from, and captures the path from the "llvm" folder.
var llcInput = regexp.MustCompile(`^(?:[ab]/|(?:.*?/)??llvm[^/]*/)?((?:lib|include|tools/llc|utils/TableGen|cmake)/.*)`)

// ReadPatch turns a unified diff into the edits of a quick build. It also returns the names that are
// no part of llc, such as tests. A change to anything but an existing .cpp file is an error.
func ReadPatch(diff string) (edits []Edit, unused []string, err error) {
	files, _, err := gitdiff.Parse(strings.NewReader(strings.ReplaceAll(diff, "\r\n", "\n")))
	if err != nil {
		return nil, nil, err
	}
	for _, f := range files {
		name := f.NewName
		if f.IsDelete {
			name = f.OldName
		}
		match := llcInput.FindStringSubmatch(path.Clean(name))
		switch {
		case match == nil:
			unused = append(unused, name)
		case f.IsNew || f.IsDelete || f.IsRename || f.IsCopy:
			return nil, nil, needsFullBuild("it adds, deletes or moves " + match[1])
		case !compilesAlone(match[1]):
			return nil, nil, needsFullBuild("it changes " + match[1] + ", which other files depend on")
		default:
			edits = append(edits, Edit{match[1], func(text string) (string, error) { return applyOnce(text, f.TextFragments) }})
		}
	}
	switch {
	case len(files) == 0:
		return nil, nil, errors.New("it is not a unified diff, such as 'git diff' prints")
	case len(edits) == 0:
		return nil, nil, fmt.Errorf("it changes no source of llc, only %s", strings.Join(unused, ", "))
	}
	return edits, unused, nil
}

// compilesAlone reports whether a change to the file affects only its own object.
func compilesAlone(file string) bool {
	return path.Ext(file) == ".cpp" && (strings.HasPrefix(file, "lib/") || path.Dir(file) == "tools/llc")
}

func needsFullBuild(why string) error {
	return fmt.Errorf("%s, so it needs the full build: apply it to a checkout, and run 'mirfuzz llvm build CHECKOUT'", why)
}

// applyOnce applies the hunks, unless the text has them already, as the checkout that a diff came from does.
func applyOnce(text string, hunks []*gitdiff.TextFragment) (string, error) {
	patched, err := apply(text, hunks, false)
	if err == nil {
		return patched, nil
	}
	// A hunk that only deletes, and has no context, would reverse on any text.
	bare := slices.ContainsFunc(hunks, func(h *gitdiff.TextFragment) bool { return h.NewLines == 0 })
	if _, reverseErr := apply(text, hunks, true); reverseErr == nil && !bare {
		return text, nil
	}
	return "", err
}

// apply puts each hunk at the nearest place where all its lines match. gitdiff's own Apply allows no offset.
func apply(text string, hunks []*gitdiff.TextFragment, reverse bool) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	var out []string
	done, offset := 0, 0
	for _, h := range hunks {
		var before, after []string
		for _, l := range h.Lines {
			if l.Old() {
				before = append(before, l.Line)
			}
			if l.New() {
				after = append(after, l.Line)
			}
		}
		stated := int(h.OldPosition)
		if reverse {
			before, after, stated = after, before, int(h.NewPosition)
		}
		if len(before) > 0 {
			stated-- // an empty range names the line before it
		}
		at := nearest(lines, before, done, stated+offset)
		if at < 0 {
			return "", fmt.Errorf("the hunk for line %d does not match", h.OldPosition)
		}
		out = append(append(out, lines[done:at]...), after...)
		done, offset = at+len(before), at-stated
	}
	return strings.Join(append(out, lines[done:]...), ""), nil
}

// nearest returns the index of want in lines that is at least from and closest to goal, or -1.
func nearest(lines, want []string, from, goal int) int {
	best := -1
	for i := from; i+len(want) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(want)], want) && (best < 0 || i-goal < goal-best) {
			best = i
		}
	}
	return best
}
