package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mirfuzz/internal/catalogue"
)

// A score says how well the causes and the matches of an index's tests agree with their entries. Each list has a line for each fault.
type score struct {
	tests, entries int
	// repeated counts the entries that have several tests, and matched the tests of those entries.
	repeated, matched int
	// joined has the entries that share a cause with another, and split those that have several. Extra counts their causes beyond the first.
	joined, split []string
	extra         int
	// wrong and missed have the tests that, matched against all the others, get another entry or none.
	wrong, missed []string
	// mistaken has the tests that get an entry although their own is taken out of the index, as a new bug would.
	mistaken []string
}

func scoreOf(index catalogue.Index) score {
	s := score{tests: len(index)}
	causes, entries, size := map[string][]string{}, map[string][]string{}, map[string]int{}
	for _, t := range index {
		if size[t.Entry]++; !slices.Contains(causes[t.Entry], t.Cause) {
			causes[t.Entry], entries[t.Cause] = append(causes[t.Entry], t.Cause), append(entries[t.Cause], t.Entry)
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(causes)) {
		own := causes[entry]
		s.entries++
		if size[entry] > 1 {
			s.repeated++
		}
		if len(own) > 1 {
			s.split, s.extra = append(s.split, entry+": "+strings.Join(own, " | ")), s.extra+len(own)-1
		}
		if i := slices.IndexFunc(own, func(cause string) bool { return len(entries[cause]) > 1 }); i >= 0 {
			s.joined = append(s.joined, entry+": "+own[i])
		}
	}
	for _, t := range index {
		matchWithout := func(out func(*catalogue.Test) bool) string {
			return slices.DeleteFunc(slices.Clone(index), out).Match(t.Finding())
		}
		if got := matchWithout(func(other *catalogue.Test) bool { return other.Entry == t.Entry }); got != "" {
			s.mistaken = append(s.mistaken, t.File+": "+got)
		}
		if size[t.Entry] == 1 {
			continue
		}
		s.matched++
		if got := matchWithout(func(other *catalogue.Test) bool { return other == t }); got == "" {
			s.missed = append(s.missed, t.File)
		} else if got != t.Entry {
			s.wrong = append(s.wrong, t.File+": "+got)
		}
	}
	return s
}

func (s score) String() string {
	var b strings.Builder
	section := func(faults []string, format string, args ...any) {
		fmt.Fprintf(&b, "%d %s\n", len(faults), fmt.Sprintf(format, args...))
		for _, fault := range faults {
			fmt.Fprintf(&b, "\t%s\n", fault)
		}
	}
	section(s.joined, "of %d entries share a cause with another", s.entries)
	section(s.split, "of the %d entries with several tests are split, into %d causes too many", s.repeated, s.extra)
	section(s.wrong, "of their %d tests match another entry, when matched against the other tests", s.matched)
	section(s.missed, "of them match none")
	section(s.mistaken, "of all %d tests match another entry, when their own is taken out", s.tests)
	return b.String()
}
