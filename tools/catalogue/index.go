package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/verdict"
)

const indexFile = "README.md"

// A bug is one cause. Its lead is the test that stands for it: its MIR test or, if it has none, its witness.
type bug struct {
	lead    entry
	witness *entry
	// others show it in another way.
	others []entry
}

func (c *bug) isWrongCode() bool {
	if c.witness != nil {
		return c.witness.kind == verdict.Miscompile
	}
	return c.lead.kind == verdict.Miscompile
}

// causesOf groups the entries, wrong code first.
func causesOf(entries []entry) ([]*bug, error) {
	byName := map[string]*bug{}
	var causes []*bug
	for _, e := range entries {
		if e.sentence != "" && e.sameAs == "" {
			if byName[e.name] != nil {
				return nil, fmt.Errorf("%s: two tests of this name have a sentence", e.path())
			}
			byName[e.name] = &bug{lead: e}
			causes = append(causes, byName[e.name])
		}
	}
	for _, e := range entries {
		switch c := byName[cmp.Or(e.sameAs, e.name)]; {
		case c == nil:
			return nil, fmt.Errorf("%s: no test named %s stands for a cause", e.path(), cmp.Or(e.sameAs, e.name))
		case e.sameAs != "":
			c.others = append(c.others, e)
		case e.extension == witness:
			c.witness = &e
		}
	}
	return slices.Concat(those(causes, (*bug).isWrongCode), slices.DeleteFunc(causes, (*bug).isWrongCode)), nil
}

func those(causes []*bug, keep func(*bug) bool) []*bug {
	return slices.DeleteFunc(slices.Clone(causes), func(c *bug) bool { return !keep(c) })
}

// index returns the page that lists the causes, first those that IR reaches.
func index(entries []entry) (string, error) {
	causes, err := causesOf(entries)
	if err != nil {
		return "", err
	}
	reached := those(causes, func(c *bug) bool { return c.witness != nil })
	executed := those(reached, func(c *bug) bool { return c.witness.executed != "" })
	var b strings.Builder
	fmt.Fprintf(&b, "# Catalogue of LLVM bugs\n\n"+
		"mirfuzz has found %d causes, which %d reduced lit tests show. **IR reaches %d of them** through llc %d's own pipeline.\n"+
		"Of those, %d are wrong code, and %d of these were confirmed by running them.\n\n"+
		"The sentences and the grouping are model-labelled, and no LLVM maintainer has reviewed them.\n"+
		"[docs/catalogue.md](../docs/catalogue.md) says how to read, run and add to the tests. `go run ./tools/catalogue` writes this page from their comments.\n",
		len(causes), len(entries), len(reached), newest, len(those(reached, (*bug).isWrongCode)), len(executed))
	section(&b, fmt.Sprint("Reached from IR, on llc ", newest), reached)
	for _, s := range shelves {
		section(&b, s.title, those(causes, func(c *bug) bool { return c.witness == nil && c.lead.shelf == s }))
	}
	return b.String(), nil
}

func section(b *strings.Builder, title string, causes []*bug) {
	fmt.Fprintf(b, "\n## %s\n\nCauses: %d. Wrong code: %d.\n\n", title, len(causes), len(those(causes, (*bug).isWrongCode)))
	b.WriteString("| Test | Pass | Kind | Target | Fails on | Passes on | What goes wrong |\n|---|---|---|---|---|---|---|\n")
	for _, c := range causes {
		e := c.lead
		tests, kind, sentence := fmt.Sprintf("[%s](%s)", e.name, e.path()), string(e.kind), strings.ReplaceAll(e.sentence, "|", `\|`)
		if w := c.witness; w != nil {
			tests, kind = fmt.Sprintf("[%s](%s)", w.name, w.path()), string(w.kind)
			if e.extension == mirTest {
				tests += fmt.Sprintf(" ([MIR](%s))", e.path())
			}
			if w.executed != "" {
				kind += ", executed"
			}
		}
		if e.upstream != "" {
			sentence += fmt.Sprintf(" [Reported upstream](%s).", e.upstream)
		}
		var others []string
		for _, other := range c.others {
			others = append(others, fmt.Sprintf("[%s](%s) (%s)", other.name, other.path(), other.kind))
		}
		if len(others) > 0 {
			sentence += " Same cause: " + strings.Join(others, ", ") + "."
		}
		fmt.Fprintf(b, "| %s | `%s` | %s | %s | %s | %s | %s |\n", tests, e.pass, kind, e.target, e.fails, e.passes, sentence)
	}
}
