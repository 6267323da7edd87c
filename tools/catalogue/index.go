package main

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/verdict"
)

const indexFile = "README.md"

// index returns the page that lists the entries, wrong code first.
func index(entries []entry) string {
	var b strings.Builder
	b.WriteString("# Catalogue of LLVM bugs\n\n" +
		"One reduced lit test for each cause that mirfuzz has found. The sentences are model-labelled, and no LLVM maintainer has reviewed them.\n" +
		"[docs/catalogue.md](../docs/catalogue.md) says how to read, run and add to the tests. `go run ./tools/catalogue` writes this page from their comments.\n")
	for _, s := range shelves {
		var wrong, rest []string
		for _, e := range entries {
			if e.shelf != s {
				continue
			}
			sentence := strings.ReplaceAll(e.sentence, "|", `\|`)
			if e.upstream != "" {
				sentence += fmt.Sprintf(" [Reported upstream](%s).", e.upstream)
			}
			row := fmt.Sprintf("| [%s](%s) | `%s` | %s | %s | %s | %s | %s |\n", e.name, e.path(), e.pass, e.kind, e.target, e.fails, e.passes, sentence)
			if e.kind == verdict.Miscompile {
				wrong = append(wrong, row)
			} else {
				rest = append(rest, row)
			}
		}
		fmt.Fprintf(&b, "\n## %s\n\nTests: %d. Wrong code: %d.\n\n", s.title, len(wrong)+len(rest), len(wrong))
		b.WriteString("| Test | Pass | Kind | Target | Fails on | Passes on | What goes wrong |\n|---|---|---|---|---|---|---|\n")
		b.WriteString(strings.Join(slices.Concat(wrong, rest), ""))
	}
	return b.String()
}

// ranges writes sorted releases as "8, 12-14".
func ranges(majors []int) string {
	var parts []string
	for i := 0; i < len(majors); {
		j := i
		for j+1 < len(majors) && majors[j+1] <= majors[j]+1 {
			j++
		}
		if parts = append(parts, fmt.Sprint(majors[i])); majors[j] > majors[i] {
			parts[len(parts)-1] += fmt.Sprint("-", majors[j])
		}
		i = j + 1
	}
	return strings.Join(parts, ", ")
}
