package lit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Tally counts reasons.
type Tally map[string]int

// particulars are what differs between two reports of one cause: registers, blocks and numbers.
var particulars = regexp.MustCompile(`[%$][\w.]*\w|\b(0x[0-9a-fA-F]+|\d+)\b`)

// Add counts a reason, less its particulars.
func (t Tally) Add(reason string) {
	reason, _, _ = strings.Cut(reason, "\n")
	t[particulars.ReplaceAllString(reason, "_")]++
}

// Total returns how many reasons were added.
func (t Tally) Total() (n int) {
	for _, count := range t {
		n += count
	}
	return n
}

// Top returns an indented line for each of the n commonest reasons, and one for the rest.
func (t Tally) Top(n int) string {
	reasons := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[b]-t[a], cmp.Compare(a, b)) })
	var text strings.Builder
	rest := t.Total()
	for _, reason := range reasons[:min(n, len(reasons))] {
		fmt.Fprintf(&text, "%7d  %s\n", t[reason], reason)
		rest -= t[reason]
	}
	if rest > 0 {
		fmt.Fprintf(&text, "%7d  for other reasons\n", rest)
	}
	return text.String()
}
