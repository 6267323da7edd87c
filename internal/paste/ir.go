package paste

import (
	"regexp"
	"slices"
	"strings"
)

// bodyKey matches the "body: |" of a machine function, in any wrapping. A label of IR has no "|".
var bodyKey = regexp.MustCompile(`^[-+>:|│→.\s\d]*body\s*:\s*\|`)

// topLevel matches the start of what a module may hold beside definitions of functions.
var topLevel = regexp.MustCompile(`^(module\s+asm\s+"|target\s+(triple|datalayout)\s*=|declare\s.*@.*\(|@\S+\s*=\s)`)

// IsIR reports whether text holds a module of LLVM IR, and no MIR.
func IsIR(text string) bool {
	found := false
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, "+ \t")
		if startsIR(line) || strings.HasPrefix(line, "# Machine code") || strings.Contains(line, "body") && bodyKey.MatchString(line) {
			return false
		}
		found = found || startsDefinition(line) || topLevel.MatchString(line)
	}
	return found
}

func startsDefinition(line string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(line, " \t"), "define")
	return ok && indentOf(rest) != ""
}

// IR returns the module in text, for which IsIR holds. If a Markdown fence holds a definition, the
// module is what is in the first such fence, and the lines before it are left blank.
func IR(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return text
	}
	lines := strings.SplitAfter(text, "\n")
	open := -1
	for i, line := range lines {
		switch {
		case !isEdge(line):
		case open < 0:
			open = i
		case slices.ContainsFunc(lines[open:i], startsDefinition):
			return strings.Repeat("\n", open+1) + strings.Join(lines[open+1:i], "")
		default:
			open = -1
		}
	}
	return text
}
