package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/catalogue"
	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

func TestTheShippedIndexIsCurrent(t *testing.T) {
	entries, err := readEntries(dir)
	must(t, err)
	sources, err := readSources(dir, entries)
	must(t, err)
	index := catalogue.Shipped()
	if len(index) != len(sources) {
		t.Fatalf("it has %d tests of %d: run 'go run ./tools/catalogue'", len(index), len(sources))
	}
	for i, s := range sources {
		if got := index[i]; got.File != s.file || got.Entry != s.entry || got.Digest != corpus.ID(string(s.text)) {
			t.Fatalf("%s has changed: run 'go run ./tools/catalogue'", s.file)
		}
	}
	// A change to how causes are given shows in a sample, which is the same when tests are added.
	l, err := backend.Find(t.Context(), testenv.Version(t, newest))
	must(t, err)
	sampled := 0
	for i, s := range sources {
		if index[i].Digest[0] != '0' || s.shelf != live || index[i].Kind == verdict.Hang {
			continue
		}
		sampled++
		now, err := describe(t.Context(), l, s)
		must(t, err)
		if now.Kind == verdict.Crash { // its place holds for one build
			now.Signature, now.Cause = index[i].Signature, index[i].Cause
		}
		if diff := cmp.Diff(index[i], now, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: run 'go run ./tools/catalogue -all':\n%s", s.file, diff)
		}
	}
	if sampled == 0 {
		t.Error("the sample is empty")
	}
}

func TestTheScoreHolds(t *testing.T) {
	s := scoreOf(catalogue.Shipped())
	for _, c := range []struct {
		what           string
		faults, of, in int
	}{
		{"entries are joined", len(s.joined), s.entries, 7},
		{"entries are split", len(s.split), s.repeated, 2},
		{"tests match a wrong entry", len(s.wrong), s.matched, 20},
		{"tests match none", len(s.missed), s.matched, 7},
		{"tests of a new bug would match an entry", len(s.mistaken), s.tests, 8},
	} {
		if c.of == 0 || c.faults*c.in > c.of {
			t.Errorf("%d of %d %s, which is more than 1 in %d; see 'go run ./tools/catalogue -score'", c.faults, c.of, c.what, c.in)
		}
	}
}
