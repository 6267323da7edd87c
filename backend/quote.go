package backend

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote joins the words of a command so that a shell reads the same words back. The result is one
// line of printable text: a word with a control character is written as $'a\033b', which needs
// bash, zsh or another shell that follows POSIX.1-2024.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case !utf8.ValidString(word) || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) }):
			word = escape(word)
		// zsh expands =name, and every shell takes a first word of a=b for an assignment.
		case word == "" || word[0] == '=' || i == 0 && word[0] != '-' && strings.Contains(word, "="),
			strings.ContainsAny(word, " '\"\\|;&<>()$`*?[]{}#~!^"):
			word = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// escape writes a word as $'...', with each byte that is not plain ASCII in octal.
func escape(word string) string {
	text := []byte("$'")
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			text = fmt.Appendf(text, `\%03o`, b)
		} else {
			text = append(text, b)
		}
	}
	return string(text) + "'"
}
