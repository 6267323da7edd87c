package backend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mirfuzz/mir"
)

func find(t testing.TB, spec string) *LLC {
	t.Helper()
	l, err := Find(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func parse(t testing.TB, text string) *mir.File {
	t.Helper()
	file, err := mir.Parse("test.mir", text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func newCase(t testing.TB, args string, texts ...string) mir.Case {
	t.Helper()
	return mir.Case{File: parse(t, strings.Join(texts, "")), Args: strings.Fields(args)}
}

// function returns a document with one block, whose lines are given.
func function(name string, lines ...string) string {
	return fmt.Sprintf("---\nname: %s\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    %s\n...\n", name, strings.Join(lines, "\n    "))
}

func translate(t testing.TB, l *LLC, c mir.Case) mir.Case {
	t.Helper()
	c, err := l.Translate(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func runBatch(t testing.TB, l *LLC, c mir.Case, lim Limits) []Outcome {
	t.Helper()
	outcomes, err := l.Batch(t.Context(), c, lim)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

func run(t testing.TB, l *LLC, c mir.Case, lim Limits) Result {
	t.Helper()
	r, err := l.Run(t.Context(), c, lim)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// script writes a shell script at path, or in a new folder if path is "", and returns where.
func script(t testing.TB, path, body string) string {
	t.Helper()
	if path == "" {
		path = filepath.Join(t.TempDir(), "llc")
	}
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}
