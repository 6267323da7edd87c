package lit

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"mirfuzz/backend"
)

// A simpleCommand is one program of a shell's line.
type simpleCommand struct {
	words []string // less the redirections
	stdin string   // the file after "<"
	next  string   // the operator after it: "|", "&&", "||", ";", "&", or "" at the end
}

var (
	redirection = regexp.MustCompile(`^(\d*(>&|>>|>|<&|<<|<)|&>)`)
	separator   = regexp.MustCompile(`^(\|\||&&|[|;&])`)
)

// splitShell splits a line as lit's own shell does, and expands nothing.
//
// A line that is only shown may come from a crash log, which quotes little. There "<" and ">" within
// a word are part of it, and so is a backslash of a Windows path.
func splitShell(line string, shown bool) ([]simpleCommand, error) {
	var commands []simpleCommand
	var c simpleCommand
	redirect := ""
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		if op := redirection.FindString(line); op != "" && !strings.HasPrefix(line, "<source>") {
			redirect, line = op, line[len(op):]
			continue
		}
		if op := separator.FindString(line); op != "" {
			c.next, line = op, line[len(op):]
			commands, c, redirect = append(commands, c), simpleCommand{}, ""
			continue
		}
		if shown && line[0] == '#' {
			break
		}
		word, rest, err := shellWord(line, shown)
		if err != nil {
			return nil, err
		}
		switch redirect {
		case "":
			c.words = append(c.words, word)
		case "<", "0<":
			c.stdin = word
		}
		line, redirect = rest, ""
	}
	return append(commands, c), nil
}

// shellWord reads the word that line starts with.
func shellWord(line string, shown bool) (word, rest string, err error) {
	ends := " \t|;&<>"
	if shown {
		ends = " \t|;&"
	}
	var text []byte
	i, quote := 0, byte(0)
	for ; i < len(line) && (quote != 0 || i == 0 || strings.IndexByte(ends, line[i]) < 0); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && i+1 < len(line) && escapes(quote, line[i+1], shown):
			i++
			text = append(text, line[i])
		default:
			text = append(text, c)
		}
	}
	if quote != 0 {
		return "", "", errors.New("the command has a quote that is not closed")
	}
	return string(text), line[i:], nil
}

// escapes reports whether a backslash before c, within this quote or none, stands for c alone.
func escapes(quote, c byte, shown bool) bool {
	switch quote {
	case '\'':
		return false
	case '"':
		return c == '"' || c == '\\' || c == '$'
	}
	return !shown || strings.IndexByte("\"'\\ |;&<>", c) >= 0
}

// Quote joins arguments for a RUN line, so that lit and Commands read the same ones back. A RUN line
// cannot hold a line break, so each control character becomes a space.
func Quote(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = strings.Map(printable, strings.ReplaceAll(arg, "%", "%%"))
	}
	return backend.Quote(words...)
}

func printable(r rune) rune {
	if !unicode.IsPrint(r) {
		return ' '
	}
	return r
}
