package paste

import (
	"regexp"
	"strings"
)

const programArguments = "Program arguments:"

// shownCommand matches a line that shows an llc command, as opposed to a sentence about llc. Its group
// is the command. Before it may stand a comment mark, a label ("Run:"), a backquote and a shell's prompt.
var shownCommand = regexp.MustCompile("^[#;\\s]*(?:[A-Za-z][A-Za-z ]{0,40}:\\s+)?`?(?:\\S*[$%>] |\\S+@\\S+[^$#]*[$#] )?" +
	`((?:not (?:--crash )?)?(?:\S*[/\\])?llc(?:-\d+|\.exe)?\s+(?:<\s*)?(?:\S*[./%]\S*\s+)?(?:-[-\w].*|\\))$`)

// A Command is a command line that some text shows.
type Command struct {
	Text string
	Line int // where it starts, from 1
}

// Commands returns the commands of a crash log's "Program arguments:" lines, and the llc commands that
// text shows on lines of their own, in comments or not. A command goes on after a final backslash.
func Commands(text string) (commands []Command) {
	var pending strings.Builder
	n, start := 0, 0
	for line := range strings.Lines(text) {
		n++
		if pending.Len() > 0 {
			line = strings.TrimLeft(strings.TrimSpace(line), "#;> \t")
		} else if line, start = commandOf(line), n; line == "" {
			continue
		}
		line, continued := strings.CutSuffix(line, `\`)
		pending.WriteString(line + " ")
		if !continued {
			commands = append(commands, Command{pending.String(), start})
			pending.Reset()
		}
	}
	return commands
}

// commandOf returns the command that a line shows, or "".
func commandOf(line string) string {
	if _, command, ok := strings.Cut(line, programArguments); ok {
		return strings.TrimSpace(command)
	}
	if !strings.Contains(line, "llc") {
		return ""
	}
	m := shownCommand.FindStringSubmatch(strings.TrimSpace(line))
	if m == nil {
		return ""
	}
	command, _, _ := strings.Cut(m[1], "`")
	return command
}

// holdsCommand reports whether a line has a part of lit's script, or shows a command.
func holdsCommand(line string) bool {
	return strings.Contains(line, "RUN:") || strings.Contains(line, "DEFINE:") || commandOf(line) != ""
}
