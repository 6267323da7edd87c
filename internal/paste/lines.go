package paste

import "strings"

// The functions of this file tell what a line of YAML is, whatever has happened to its indentation.

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// isMarker reports whether line starts or ends a YAML document.
func isMarker(line string) bool {
	line = strings.TrimSpace(line)
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) &&
		(len(line) == 3 || line[3] <= ' ' && isBlankOrComment(line[3:]) || startsIR(line))
}

// startsIR reports whether line is the "--- |" of an IR section.
func startsIR(line string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), "--- ")
	return ok && strings.HasPrefix(strings.TrimSpace(rest), "|")
}

// splitKey splits the line "key: rest".
func splitKey(line string) (key, rest string, ok bool) {
	key, rest, ok = strings.Cut(line, ":")
	key = strings.TrimSpace(key)
	if !ok || key == "" || rest != "" && rest[0] > ' ' || strings.ContainsFunc(key, notInKey) {
		return "", "", false
	}
	return key, rest, true
}

func notInKey(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

func keyOf(line string) string {
	key, _, _ := splitKey(line)
	return key
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func withoutBlankLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			b.WriteString(line)
		}
	}
	return b.String()
}
