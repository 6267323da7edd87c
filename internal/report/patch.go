package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mirfuzz/corpus"
)

// PatchSummary says what a patch has changed, broken and fixed.
func PatchSummary(p *corpus.Patch) string {
	var text strings.Builder
	if p.Differed == 0 {
		return fmt.Sprintf("The patch was not exercised: the two builds gave the same output on all %d functions.\n", p.Functions)
	}
	fmt.Fprintf(&text, "The patch changed the output on %d of %d functions", p.Differed, p.Functions)
	if p.Unjudged > 0 {
		fmt.Fprintf(&text, ", of which %d could not be judged", p.Unjudged)
	}
	text.WriteString(".\nThe first pass to differ:\n")
	untraced := p.Differed
	for _, pass := range slices.SortedFunc(maps.Keys(p.Passes), func(a, b string) int { return cmp.Or(p.Passes[b]-p.Passes[a], cmp.Compare(a, b)) }) {
		fmt.Fprintf(&text, "%8d  %s\n", p.Passes[pass], strings.ReplaceAll(pass, ",", " or "))
		untraced -= p.Passes[pass]
	}
	if untraced > 0 {
		fmt.Fprintf(&text, "%8d  (not traced)\n", untraced)
	}

	lines := map[string][]string{}
	for _, family := range slices.Sorted(maps.Keys(p.Failures)) {
		f := p.Failures[family]
		heading, more := standing(f)
		lines[heading] = append(lines[heading], fmt.Sprintf("%8d %7d  %s%s\n", f.OnlyPatched, f.OnlyBase, family, more))
	}
	if lines[regressions] == nil && lines[undecided] == nil {
		text.WriteString("\nNo regression.\n")
	}
	for _, heading := range []string{regressions, undecided, reached, fixed, avoided} {
		if lines[heading] != nil {
			fmt.Fprintf(&text, "\n%s:\n%8s %7s  (functions that fail on that build alone)\n%s", heading, "patched", "base", strings.Join(lines[heading], ""))
		}
	}
	return text.String()
}

// The headings under which a summary lists failures.
const (
	regressions = "Regressions"
	undecided   = "Failures that there was no time to look into"
	reached     = "Old bugs that the patch reaches on other functions"
	fixed       = "Fixed by the patch, or no longer reached"
	avoided     = "Old bugs that the patch avoids on some functions"
)

// standing returns the heading for a family of failures, or "" if the patch makes no difference to it, and what to add to its line.
func standing(f *corpus.PatchFailure) (heading, more string) {
	switch {
	case f.Regression && f.Finding != "":
		return regressions, " (" + f.Finding + ")"
	case f.Regression:
		return regressions, ""
	case f.Undecided():
		return undecided, ""
	case f.OnlyPatched > 0:
		return reached, "; " + f.Old
	case f.OnlyBase > 0 && f.Both == 0:
		return fixed, ""
	case f.OnlyBase > 0:
		return avoided, ""
	}
	return "", ""
}
