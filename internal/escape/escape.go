// Package escape keeps a user's text from acting on a terminal. A function's name, a path or one of
// llc's messages may hold control characters, which can move the cursor and hide or forge a verdict.
package escape

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s with each control character but newline and tab written out, as in \u001b. JSON
// spells them the same way, so escaped JSON holds the same strings. A byte that is not UTF-8 becomes \xff.
func Text(s string) string {
	var b strings.Builder
	copied := 0
	for i, r := range s {
		switch {
		case r == '\n', r == '\t':
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)):
			fmt.Fprintf(&b, `%s\x%02x`, s[copied:i], s[i])
			copied = i + 1
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&b, `%s\u%04x`, s[copied:i], r)
			copied = i + utf8.RuneLen(r)
		}
	}
	return b.String() + s[copied:]
}

// Line is Text for what must stay on one line and in one cell of a table.
func Line(s string) string { return oneLine.Replace(Text(s)) }

var oneLine = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// Writer returns a writer that passes Text of each write on to w.
func Writer(w io.Writer) io.Writer { return writer{w} }

type writer struct{ to io.Writer }

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
